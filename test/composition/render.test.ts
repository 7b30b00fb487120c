import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { connectionDetails } from '../../lib/composition/render/connection.ts';
import { derivedUid } from '../../lib/composition/render/identity.ts';
import { render } from '../../lib/composition/render/render.ts';
import { base, composite, composition, renderResources } from './documents.ts';

const metadataOf = (resource, input = {}) =>
  renderResources([{ name: 'vpc', base: base(), ...resource }], input).children[0].manifest.metadata;
const withMetadata = (metadata) => ({ base: { ...base(), metadata } });

describe('identity', () => {
  test('derived values never change, since owner tags are made from them', () => {
    expect(metadataOf({}).name).toBe('prod-vpc-c6dc7aaf10');
    expect(derivedUid('example.org/XNetwork/prod')).toBe('9c9eaf4d-285e-561b-a2a4-02c006e032fc');
  });

  test('names are DNS labels, and differ whenever composite or template does', () => {
    const text = fc.string({ minLength: 1, maxLength: 200, size: 'max' });
    fc.assert(
      fc.property(text, text, (name, template) => {
        const names = [
          [{ name }, template],
          [{ name, namespace: 'team' }, template],
          [{ name }, `${template}x`],
          [{ name: `${name}-a` }, template],
          [{ name }, `a-${template}`],
        ].map(([metadata, child]) => metadataOf({ name: child }, { composite: composite({}, metadata) }).name);
        for (const each of names) expect(each).toMatch(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/);
        expect(new Set(names).size).toBe(names.length);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  const rename = { patches: [{ fromFieldPath: 'metadata.uid', toFieldPath: 'metadata.name' }] };
  test.each([
    [
      'a long composite name',
      { name: 'Subnet_A' },
      { composite: composite({}, { name: 'n'.repeat(200) }) },
      /^n{43}-subnet-a-\w{10}$/,
    ],
    ['the base', withMetadata({ name: 'fixed' }), {}, /^fixed$/],
    ['generateName', withMetadata({ generateName: 'net-' }), {}, /^net-\w{10}$/],
    ['a patch', rename, {}, /^uid-1$/],
    ['an existing child', rename, { names: { vpc: 'prod-x7k2p' } }, /^prod-x7k2p$/],
    ['a template called constructor', { name: 'constructor' }, { names: {} }, /^prod-constructor-/],
  ])('a name from %s', (_, resource, input, name) => {
    expect(metadataOf(resource, input).name).toMatch(name);
  });

  test('two children with one key fail the render', () => {
    const resources = ['a', 'b'].map((name) => ({ name, ...withMetadata({ name: 'same' }) }));
    expect(renderResources(resources).failure).toMatch(/resource "b": resource "a" also renders VPC.* same/);
  });
});

describe('metadata', () => {
  test("a base can't override Crossplane's labels or leave the composite's namespace", () => {
    const resource = withMetadata({ namespace: 'other', labels: { own: 'x', 'crossplane.io/claim-name': 'forged' } });
    const claimed = composite({ claimRef: { name: 'net', namespace: 'team' } }, { namespace: 'home' });
    expect(metadataOf(resource, { composite: claimed })).toEqual({
      name: expect.any(String),
      namespace: 'home',
      annotations: { 'crossplane.io/composition-resource-name': 'vpc' },
      labels: {
        own: 'x',
        'crossplane.io/composite': 'prod',
        'crossplane.io/claim-name': 'net',
        'crossplane.io/claim-namespace': 'team',
      },
    });
  });

  test("a nested composite passes on the outermost one's labels", () => {
    const labels = { 'crossplane.io/composite': 'root', 'crossplane.io/claim-name': 'net' };
    expect(metadataOf({}, { composite: composite({}, { labels }) }).labels).toEqual(labels);
  });

  test('patches can read what Crossplane would have put on the composite', () => {
    const patches = [
      { fromFieldPath: 'spec.writeConnectionSecretToRef' },
      { fromFieldPath: 'metadata.labels[crossplane.io/composite]', toFieldPath: 'spec.owner' },
    ];
    const parsed = composition({ writeConnectionSecretsToNamespace: 'system', resources: [{ base: base(), patches }] });
    expect(renderResources([{ base: base() }], { composition: parsed }).children[0].manifest.spec).toMatchObject({
      writeConnectionSecretToRef: { name: 'uid-1', namespace: 'system' },
      owner: 'prod',
    });
  });
});

test('rendering changes no input, and gives the same from a Composition that was stored as JSON', () => {
  const patches = [
    { fromFieldPath: 'spec.tags', toFieldPath: 'spec.forProvider.tags', policy: { toFieldPath: 'MergeObjects' } },
    {
      fromFieldPath: 'metadata.name',
      toFieldPath: 'spec.forProvider.tags.name',
      transforms: [{ type: 'string', string: { fmt: '%5s' } }],
    },
    { type: 'ToCompositeFieldPath', fromFieldPath: 'status', toFieldPath: 'status.child' },
    { type: 'ToCompositeFieldPath', fromFieldPath: 'status.id', toFieldPath: 'status.child.again' },
  ];
  const input = {
    composite: composite({ tags: { a: '1' } }),
    composition: composition({ resources: [{ name: 'vpc', base: base({ tags: { b: '2' } }), patches }] }),
    observed: { vpc: { status: { id: 'x' } } },
  };
  const stored = JSON.stringify(input);
  const result = render(input);
  expect(result).toMatchObject({ compositePatch: { status: { child: { id: 'x', again: 'x' } } } });
  expect(JSON.stringify(input)).toBe(stored);
  expect(render(JSON.parse(stored))).toEqual(result);
});

test('a child above the size of a document fails the render', () => {
  const patches = ['a', 'b'].map((field) => ({ fromFieldPath: 'spec.big', toFieldPath: `spec.${field}` }));
  const input = { composite: composite({ big: 'x'.repeat(200_000) }) };
  expect(renderResources([{ name: 'vpc', base: base(), patches }], input).failure).toMatch(/"vpc".*256 KiB/);
});

describe('readiness', () => {
  const child = {
    status: { text: 'up', count: 0, on: true, off: false, conditions: [{ type: 'Synced', status: 'True' }] },
  };
  const check = (type, field, extra = {}) => ({ type, fieldPath: `status.${field}`, ...extra });
  test.each([
    [[], false],
    [[{ type: 'None' }], true],
    [[check('NonEmpty', 'count')], true],
    [[check('NonEmpty', 'absent')], false],
    [[check('NonEmpty', 'text.deeper')], false],
    [[check('MatchString', 'text', { matchString: 'up' })], true],
    [[check('MatchString', 'text', { matchString: 'down' })], false],
    [[check('MatchInteger', 'count', { matchInteger: 0 })], true],
    [[check('MatchInteger', 'count', { matchInteger: 1 })], false],
    [[check('MatchTrue', 'on'), check('MatchFalse', 'off')], true],
    [[check('MatchTrue', 'on'), check('MatchTrue', 'off')], false],
    [[check('MatchFalse', 'absent')], false],
    [[{ type: 'MatchCondition' }], false],
    [[{ type: 'MatchCondition', matchCondition: { type: 'Synced' } }], true],
    [[{ type: 'MatchCondition', matchCondition: { type: 'Other', status: 'Unknown' } }], true],
  ])('%j gives %j', (readinessChecks, ready) => {
    const resources = [{ name: 'vpc', base: base(), readinessChecks }];
    expect(renderResources(resources, { observed: { vpc: child } }).children[0].ready).toBe(ready);
    expect(renderResources(resources).children[0].ready).toBe(false);
  });
});

describe('connection details', () => {
  const details = [
    { fromConnectionSecretKey: 'username' },
    { name: 'secret', type: 'FromConnectionSecretKey', fromConnectionSecretKey: 'password' },
    { fromConnectionSecretKey: 'toString' },
    { name: 'id', fromFieldPath: 'status.id' },
    { name: 'ports', type: 'FromFieldPath', fromFieldPath: 'status.ports' },
    { name: 'later', fromFieldPath: 'status.absent' },
    { name: 'scheme', value: 'https' },
  ];
  const input = {
    composition: composition({ resources: [{ name: 'key', base: base(), connectionDetails: details }] }),
    observed: { key: { status: { id: 'i-1', ports: [22] } } },
    secrets: { key: { username: 'u', password: 'p', unlisted: 'x' } },
  };
  test.each([
    [{}, { username: 'u', secret: 'p', id: 'i-1', ports: '[22]', scheme: 'https' }],
    [{ allowedKeys: ['id'] }, { id: 'i-1' }],
    [{ observed: {} }, {}],
  ])('with %j', (change, published) => {
    expect(connectionDetails({ ...input, ...change })).toEqual(published);
  });
});
