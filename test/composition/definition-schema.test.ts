import { describe, expect, test } from 'vitest';
import { definitionSchemas } from '../../lib/composition/schema/definition.ts';
import { checkInstance } from '../../lib/composition/schema/instance.ts';
import { parseDocuments } from '../../lib/manifest/parse.ts';
import { validate } from '../../lib/manifest/validate.ts';
import { lines } from './documents.ts';

const object = (properties, extra = {}) => ({ type: 'object', properties, ...extra });
const version = (name, extra = {}) => ({ name, served: true, referenceable: true, ...extra });
const withRoot = (properties) => ({ versions: [version('v1', { schema: { openAPIV3Schema: object(properties) } })] });
const withField = (field) => withRoot({ spec: object({ field }) });
const claimNames = { kind: 'Network', plural: 'networks' };
const check = (spec, api = 'v1'): any =>
  validate(definitionSchemas[api], {
    group: 'example.org',
    names: { kind: 'XNetwork', plural: 'xnetworks' },
    versions: [version('v1')],
    ...spec,
  });
function define(spec, api = 'v1') {
  const result = check(spec, api);
  expect(lines(result)).toEqual([]);
  return result.value;
}

describe('a definition', () => {
  test('is read with its defaults, and lists only served versions', () => {
    const versions = [version('v1'), version('v0', { served: false, referenceable: false })];
    expect(
      define({ claimNames, versions, defaultCompositionRef: { name: 'aws' }, conversion: { strategy: 'None' } }),
    ).toMatchObject({
      kind: 'XNetwork',
      claimKind: 'Network',
      claimPlural: 'networks',
      scope: 'LegacyCluster',
      versions: [{ name: 'v1' }],
      referenceableVersion: 'v1',
      defaultCompositionRef: { name: 'aws' },
      defaultCompositionUpdatePolicy: 'Automatic',
      connectionSecretKeys: [],
    });
    expect(define({}, 'v2').scope).toBe('Namespaced');
    expect(define({ scope: 'LegacyCluster', claimNames }, 'v2').claimKind).toBe('Network');
  });

  test.each([
    [/^group: .*at least one dot/, { group: 'example' }],
    [/^claimNames: claims need/, { claimNames, scope: 'Cluster' }],
    [/^connectionSecretKeys: /, { connectionSecretKeys: ['a'], scope: 'Namespaced' }],
    [/^claimNames.kind: must differ/, { claimNames: { ...claimNames, kind: 'Xnetwork' } }],
    [/exactly one version/, { versions: [version('v1'), version('v2')] }],
    [/must be served/, { versions: [version('v1', { served: false })] }],
    [/webhooks are not supported/, { conversion: { strategy: 'Webhook' } }],
    [/field.x-kubernetes-validations: .*CEL/, withField({ 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] })],
    [/unknown field "\$ref"/, withField({ $ref: '#/a' })],
    [/did you mean "maxLength"/, withField({ maxLenght: 1 })],
    [/field.format: "ssn" is not valid/, withField({ format: 'ssn' })],
    [/field.pattern: not a valid regular expression/, withField({ pattern: '(a)\\1' })],
    [/field.default: must be of type integer/, withField({ type: 'integer', default: 'x' })],
    [/field.default.b: unknown field/, withField(object({}, { default: { b: 1 } }))],
    [/go together/, withField({ type: 'array', 'x-kubernetes-list-type': 'map' })],
    [/properties.data: .*only spec and status/, withRoot({ data: { type: 'string' } })],
  ])('is rejected with %s', (problem, spec) => {
    expect(lines(check(spec))).toEqual([expect.stringMatching(problem)]);
  });
});

describe("a user's field", () => {
  const run = (schema, field): any => checkInstance(define(withField(schema)), 'v1', { field });
  const text = { type: 'string' };
  const sized = object({ size: { type: 'integer', default: 8 } });
  const intOrString = { 'x-kubernetes-int-or-string': true };
  const keyed = {
    type: 'array',
    items: object({ k: text, v: text }),
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['k'],
  };

  test.each([
    [{ ...text, default: 'a' }, undefined, 'a'],
    [{ ...text, default: 'a' }, null, 'a'],
    [{ ...text, default: 'a' }, '', ''],
    [text, null, undefined],
    [{ ...text, nullable: true, default: 'a', enum: ['a'] }, null, null],
    [sized, undefined, undefined],
    [{ ...sized, default: {} }, undefined, { size: 8 }],
    [{ type: 'array', items: sized }, [{}, { size: 1 }], [{ size: 8 }, { size: 1 }]],
    [{ type: 'object', additionalProperties: sized }, { a: {} }, { a: { size: 8 } }],
    [{ ...sized, 'x-kubernetes-preserve-unknown-fields': true }, { a: { b: [1] } }, { a: { b: [1] }, size: 8 }],
    [object({ constructor: text, toString: text }), {}, {}],
    [intOrString, 1, 1],
    [intOrString, '50%', '50%'],
    [{ type: 'number', multipleOf: 0.1 }, 0.3, 0.3],
    [object({ a: { pattern: '^a$' }, b: { pattern: '(?i)^b$' } }), { a: 'a', b: 'B' }, { a: 'a', b: 'B' }],
  ])('%j takes %j as %j', (schema, given, filled) => {
    const before = structuredClone(given);
    expect(run(schema, given).spec).toEqual({ field: filled });
    expect(given).toEqual(before);
  });

  test.each([
    [text, 1, /^spec.field: must be of type string; put it in quotes/],
    [text, { a: 1 }, /must be of type string/],
    [{ additionalProperties: true, enum: [{ a: 1 }] }, { valueOf: 1 }, /must be one of/],
    [intOrString, 1.5, /integer or string/],
    [{ ...text, enum: ['small', 'large'] }, 'smal', /did you mean "small"/],
    [{ ...text, pattern: '^(a+)+$' }, `${'a'.repeat(100)}!`, /must match pattern/],
    [{ type: 'integer', minimum: 1, exclusiveMinimum: true }, 1, /must be > 1/],
    [{ type: 'integer', maximum: 1 }, 2, /must be <= 1/],
    [{ type: 'array', items: text }, ['a', null], /^spec.field\[1\]: must be of type string/],
    [{ type: 'array', 'x-kubernetes-list-type': 'set' }, [1, 2, 1], /field\[2\]: repeats item 0/],
    [
      keyed,
      [
        { k: 'a', v: '1' },
        { k: 'a', v: '2' },
      ],
      /repeats the k of item 0/,
    ],
    [object({ size: text }, { required: ['size'] }), {}, /^spec.field.size: .*required/],
    [object({ size: text }, { required: ['size'] }), { sise: 'a' }, /^spec.field.sise: .*did you mean "size"/],
    [{ type: 'object' }, { constructor: 1 }, /unknown field "constructor"/],
    [{ type: 'object', additionalProperties: text }, { 'a/b': [] }, /^spec.field\["a\/b"\]: must be of type/],
    [{ type: 'object', additionalProperties: true }, JSON.parse('{"__proto__":{}}'), /cannot be used as a key/],
    [object({ a: text, b: text }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }), {}, /exactly one of/],
    [{ type: 'array', items: object({ a: { default: 'x'.repeat(1e5) } }) }, [{}, {}, {}], /more than 256 KiB/],
  ])('rejection %#', (schema, given, problem) => {
    expect(lines(run(schema, given))).toEqual([expect.stringMatching(problem)]);
  });

  test.each([
    ['cidr', '10.0.0.0/16', '10.0.0.0/33'],
    ['ipv4', '10.0.0.1', '10.0.0'],
    ['ipv6', '::1', ':::'],
    ['byte', 'aGk=', 'a*'],
    ['date', '2024-02-29', '2023-02-29'],
    ['date-time', '2024-01-01T00:00:00+01:00', '2024-01-01'],
    ['duration', '1h30m', '1x'],
    ['email', 'a@example.org', 'a'],
    ['hostname', 'a.example.org', 'a b'],
    ['mac', '00:1a:2b:3c:4d:5e', '00:1a'],
    ['uri', 'https://example.org', 'example'],
    ['uuid4', '9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d', '9b1deb4d-3b7d-1bad-9bdd-2b0d7b3dcb6d'],
    ['int32', 2 ** 31 - 1, 2 ** 31],
  ])('format %s', (format, good, bad) => {
    expect(run({ format }, good).spec).toEqual({ field: good });
    expect(lines(run({ format }, bad))).toEqual([`spec.field: must be a valid ${format}`]);
  });

  test('an unquoted scalar is read as it was typed', () => {
    const [source] = parseDocuments('spec:\n  field: {version: 1.10, public: yes}\n');
    const definition = define(withField(object({ version: text, public: { type: 'boolean' } })));
    expect(checkInstance(definition, 'v1', (source.value as any).spec, { source })).toMatchObject({
      spec: { field: { version: '1.10', public: true } },
    });
  });
});

describe('machinery', () => {
  const root = withRoot({ metadata: object({ name: { maxLength: 5 } }), spec: object({ size: { type: 'integer' } }) });
  const legacy = () => define({ ...root, claimNames, defaultCompositionUpdatePolicy: 'Manual' });
  const modern = () => define(root, 'v2');
  const compositionRef = { name: 'aws' };
  const claimRef = { apiVersion: 'example.org/v1', kind: 'Network', name: 'a', namespace: 'b' };

  test("is split from the user's fields, with the definition's default policies", () => {
    expect(checkInstance(legacy(), 'v1', { size: 1, compositionRef, environmentConfigRefs: [] })).toMatchObject({
      machinery: { compositionRef, compositionUpdatePolicy: 'Manual', compositeDeletePolicy: 'Background' },
      spec: { size: 1 },
    });
    expect(
      checkInstance(modern(), 'v1', { size: 1, crossplane: { compositionRef, compositionUpdatePolicy: 'Manual' } }),
    ).toEqual({
      machinery: { compositionRef, compositionUpdatePolicy: 'Manual' },
      spec: { size: 1 },
    });
  });

  test.each([
    [/^apiVersion: version "v2" is not served; use v1/, legacy, 'v2', {}, {}],
    [/^spec: expected a map/, legacy, 'v1', [], {}],
    [/did you mean "compositionRef"/, legacy, 'v1', { compositonRef: compositionRef }, {}],
    [/^spec.compositionUpdatePolicy: .*"Manual"/, legacy, 'v1', { compositionUpdatePolicy: 'manual' }, {}],
    [/^spec.claimRef: unknown field/, legacy, 'v1', { claimRef }, { role: 'claim' }],
    [
      /ToRef.namespace: unknown field/,
      legacy,
      'v1',
      { writeConnectionSecretToRef: { name: 'a', namespace: 'b' } },
      { role: 'claim' },
    ],
    [
      /^spec.compositeDeletePolicy: unknown/,
      legacy,
      'v1',
      { compositeDeletePolicy: 'Foreground' },
      { role: 'composite' },
    ],
    [/secret stores are not supported/, legacy, 'v1', { publishConnectionDetailsTo: { name: 'a' } }, {}],
    [/^metadata.name: .*more than 5/, legacy, 'v1', {}, { name: 'too-long' }],
    [/under spec.crossplane/, modern, 'v1', { compositionRef }, {}],
    [/^spec.crossplane.claimRef: unknown/, modern, 'v1', { crossplane: { claimRef } }, {}],
  ])('is rejected with %s', (problem, definition, name, spec, options) => {
    expect(lines(checkInstance(definition(), name, spec, options))).toEqual([expect.stringMatching(problem)]);
  });
});
