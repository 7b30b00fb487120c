import { expect, test } from 'vitest';
import { base, checkComposition, composition, lines, step } from './documents.ts';

const patch = (field) => ({ fromFieldPath: `spec.${field}`, toFieldPath: `spec.forProvider.${field}` });
const useSet = (patchSetName) => ({ type: 'PatchSet', patchSetName });
const vpc = { name: 'vpc', base: base() };
const withResource = (fields) => ({ resources: [{ ...vpc, ...fields }] });
const withPatch = (fields) => withResource({ patches: [{ ...patch('a'), ...fields }] });
const withTransform = (transform) => withPatch({ transforms: [transform] });
const withString = (string) => withTransform({ type: 'string', string });
const many = (length, make) => Array.from({ length }, (_, index) => make(index));

test('both spellings give the same templates, with patch sets expanded in place', () => {
  const list = {
    patchSets: [{ name: 'common', patches: [patch('b'), patch('a')] }],
    ...withResource({ patches: [patch('a'), useSet('common'), patch('tags[0]')] }),
  };
  const [classic] = composition(list).templates;
  const [piped] = composition({ mode: 'Pipeline', pipeline: [step('one', list)] }).templates;
  expect(classic.fromComposite.map(({ from }) => from[0].text)).toEqual(['spec.a', 'spec.b', 'spec.a', 'spec.tags[0]']);
  expect(classic.patchedPaths.map((path) => path.slice(2))).toEqual([['a'], ['b'], ['tags', 0]]);
  expect(classic.basePath).toEqual(['spec', 'resources', 0, 'base']);
  expect(piped).toEqual({ ...classic, basePath: ['spec', 'pipeline', 0, 'input', 'resources', 0, 'base'] });
});

test('a later step patches a resource when it has no base, and replaces it when it has', () => {
  const first = ['kept', 'replaced'].map((name) => ({ name, base: base({ n: 1 }), patches: [patch('a')] }));
  const second = [{ name: 'kept', patches: [patch('b')] }, { name: 'replaced', base: base({ n: 2 }) }, vpc];
  const { templates } = composition({
    pipeline: [step('one', { resources: first }), step('two', { resources: second })],
  });
  expect(templates.map((each) => [each.name, each.base, each.fromComposite.length, each.basePath[2]])).toEqual([
    ['kept', base({ n: 1 }), 2, 0],
    ['replaced', base({ n: 2 }), 0, 1],
    ['vpc', base(), 0, 1],
  ]);
});

test('resources without names are named by position, and what an export adds is read', () => {
  const { templates } = composition({
    mode: 'Resources',
    environment: null,
    patchSets: [],
    publishConnectionDetailsWithStoreConfigRef: { name: 'default' },
    resources: [{ base: base() }, { base: base(), patches: null }],
  });
  expect(templates.map(({ name }) => name)).toEqual(['resource-0', 'resource-1']);
});

test('200 resources are allowed', () => {
  expect(composition({ resources: many(200, () => ({ base: base() })) }).templates).toHaveLength(200);
});

test.each(
  [
    [{}, /^resources: .*at least one/],
    [{ resources: many(201, () => ({ base: base() })) }, /^resources\[200\]: .*at most 200/],
    [{ resources: [vpc, vpc] }, /^resources\[1\].name: "vpc" is used twice/],
    [{ resources: [vpc, { base: base() }] }, /^resources\[1\].name: .*required/],
    [{ resources: [{ name: 'a' }] }, /^resources\[0\].base: .*required/],
    [withResource({ base: { apiVersion: 'a/v1' } }), /base.kind: .*required/],
    [withResource({ pathces: [] }), /did you mean "patches"/],
    [{ ...withResource({}), mode: 'Pipeline' }, /^resources: .*not read in Pipeline mode/],
    [{ mode: 'Resources', pipeline: [step('a', withResource({}))] }, /^pipeline: .*not read in Resources mode/],
    [{ ...withResource({}), environment: { patches: [{}] } }, /^environment: .*not supported/],
    [
      { ...withResource({}), publishConnectionDetailsWithStoreConfigRef: { name: 'vault' } },
      /secret stores are not supported/,
    ],
    [
      { pipeline: [{ step: 'a', functionRef: { name: 'function-kcl' }, input: { x: 1 } }] },
      /^pipeline\[0\].functionRef.name: function "function-kcl" is not supported/,
    ],
    [{ pipeline: [step('a', withResource({})), step('a', {})] }, /^pipeline\[1\].step: .*twice/],
    [{ pipeline: [step('a', withPatch({ type: 'ToCompositeFieldPath' }))] }, /only to the composite's status/],
    [
      withPatch({ type: 'FromEnvironmentFieldPath' }),
      /patches\[0\].type: FromEnvironmentFieldPath patches are not supported/,
    ],
    [withPatch({ type: 'CombineToEnvironment' }), /CombineToEnvironment patches are not supported/],
    [withPatch({ type: 'FromCompositFieldPath' }), /did you mean "FromCompositeFieldPath"/],
    [withPatch({ patchSetName: 'a' }), /unknown field "patchSetName"/],
    [withPatch({ policy: { toFieldPath: 'Replace', mergeOptions: {} } }), /not both/],
    ...['', '.a', 'a..b', 'a.', 'a[]', 'a.[0]', 'a[0', 'a]'].map((fromFieldPath) => [
      withPatch({ fromFieldPath }),
      /fromFieldPath: .* is not a field path/,
    ]),
    [withPatch({ fromFieldPath: 'spec.a[*]' }), /wildcard works only in toFieldPath/],
    [withPatch({ toFieldPath: 'spec.a[4000000000]' }), /above the limit of 1024/],
    [withPatch({ toFieldPath: 'spec["__proto__"].a' }), /"__proto__" is not allowed/],
    [withPatch({ toFieldPath: `spec${'.a'.repeat(64)}` }), /at most 64 parts/],
    [withPatch({ toFieldPath: 'kind' }), /spec or metadata, not to kind/],
    ...['metadata.name', 'status.conditions[0]', 'spec.compositionRef.name'].map((toFieldPath) => [
      withPatch({ type: 'ToCompositeFieldPath', toFieldPath }),
      /composite's own status/,
    ]),
    [
      { ...withResource({ patches: [useSet('comon')] }), patchSets: [{ name: 'common' }] },
      /patchSetName: .*did you mean "common"/,
    ],
    [{ ...withResource({}), patchSets: [{ name: 'a', patches: [useSet('a')] }] }, /can't include another/],
    [
      {
        ...withResource({ patches: many(101, () => useSet('a')) }),
        patchSets: [{ name: 'a', patches: many(100, () => patch('a')) }],
      },
      /at most 10000 patches/,
    ],
    [
      withResource({
        patches: [
          {
            type: 'CombineFromComposite',
            toFieldPath: 'spec.a',
            combine: { strategy: 'string', string: { fmt: '%s-%s' }, variables: [{ fromFieldPath: 'a' }] },
          },
        ],
      }),
      /combine.string.fmt: %s asks for value 2/,
    ],
    [withString({ fmt: 'plain' }), /given 1 value\(s\) but uses 0/],
    [withString({ fmt: '%s 5%' }), /not a supported format verb/],
    [withString({ fmt: '%T' }), /not a supported format verb/],
    [withString({ fmt: '%999999999s' }), /width of at most/],
    [withString({ type: 'Regexp', regexp: { match: '(?=a)' } }), /regexp.match: not a valid regular expression/],
    [withString({ type: 'Regexp', regexp: { match: '(a)', group: 2 } }), /only 1 group/],
    [withString({ type: 'Regexp', regexp: { match: '[ab]{1000}'.repeat(20) } }), /too large/],
    [withTransform({ type: 'math', math: { type: 'ClampMin' } }), /clampMin: .*required/],
    [withTransform({ type: 'match', match: { fallbackTo: 'Input', fallbackValue: 1 } }), /never used/],
    [withTransform({ type: 'convert', convert: { toType: 'int', format: 'quantity' } }), /needs toType: float64/],
    [withResource({ readinessChecks: [{ type: 'MatchString', fieldPath: 'a' }] }), /matchString: .*required/],
    [withResource({ connectionDetails: [{ name: 'a' }] }), /exactly one of/],
    [withResource({ connectionDetails: [{ name: 'a', type: 'FromFieldPath', value: 'x' }] }), /call for FromValue/],
  ].map(([spec, problem]) => [problem, spec]),
)('rejects with %s', (problem, spec) => {
  expect(lines(checkComposition(spec))).toEqual([expect.stringMatching(problem)]);
});
