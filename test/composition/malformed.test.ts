import { expect, test } from 'vitest';
import { render } from '../../lib/composition/render/render.ts';
import { definitionSchemas } from '../../lib/composition/schema/definition.ts';
import { checkInstance } from '../../lib/composition/schema/instance.ts';
import { validate } from '../../lib/manifest/validate.ts';
import { base, checkComposition, composite, step } from './documents.ts';

const WRONG = [null, '', '(', 0, -1.5, true, [], [null], {}, { toString: 1 }];

/** Every copy of `value` in which one member has been replaced by something wrong. */
function* damaged(value: any): Generator<any> {
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value)) {
    for (const member of [...WRONG, ...damaged(value[key])]) {
      yield Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: member });
    }
  }
}

test('a damaged Composition, composite or child is rejected, fails or renders, and never throws', () => {
  const patches = [
    { type: 'PatchSet', patchSetName: 'set' },
    { type: 'ToCompositeFieldPath', fromFieldPath: 'status.id', toFieldPath: 'status.id' },
    {
      type: 'CombineFromComposite',
      combine: { strategy: 'string', string: { fmt: '%s' }, variables: [{ fromFieldPath: 'status.id' }] },
      toFieldPath: 'spec.forProvider.list[*]',
      transforms: [
        { type: 'string', string: { type: 'Regexp', regexp: { match: '(a)', group: 1 } } },
        { type: 'match', match: { patterns: [{ type: 'regexp', regexp: 'a', result: 'b' }] } },
      ],
    },
  ];
  const list = {
    patchSets: [{ name: 'set', patches: [{ fromFieldPath: 'metadata.labels', policy: { mergeOptions: {} } }] }],
    resources: [{ name: 'a', base: base({ list: [''] }), patches, connectionDetails: [{ name: 'a', value: 'b' }] }],
  };
  const outcomes = new Set<string>();
  for (const { spec, ...input } of damaged({
    spec: { pipeline: [step('one', list)] },
    composite: composite({ claimRef: { name: 'a' } }, { labels: { a: 'b' } }),
    observed: { a: { status: { id: 'a', conditions: [{ type: 'Ready', status: 'True' }] } } },
  })) {
    const checked = checkComposition(spec);
    if (!input.composite || !input.observed) continue;
    outcomes.add(Object.keys('value' in checked ? render({ ...input, composition: checked.value }) : checked)[0]);
  }
  expect([...outcomes].sort()).toEqual(['children', 'failure', 'problems']);
});

test('a damaged definition or claim is rejected or accepted, and never throws', () => {
  const field = { type: 'string', pattern: 'a', default: 'a', enum: ['a'], anyOf: [{ minLength: 1 }] };
  const spec = { required: ['list'], properties: { list: { items: field }, map: { additionalProperties: field } } };
  const outcomes = new Set<string>();
  for (const { definition, claim } of damaged({
    definition: {
      group: 'example.org',
      names: { kind: 'X', plural: 'xs' },
      versions: [
        { name: 'v1', served: true, referenceable: true, schema: { openAPIV3Schema: { properties: { spec } } } },
      ],
    },
    claim: { list: ['a'], map: { a: 'a' }, compositionRef: { name: 'a' } },
  })) {
    const checked = validate(definitionSchemas.v1, definition);
    outcomes.add(Object.keys('value' in checked ? checkInstance(checked.value, 'v1', claim) : checked)[0]);
  }
  expect([...outcomes].sort()).toEqual(['machinery', 'problems']);
});
