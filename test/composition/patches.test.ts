import { describe, expect, test } from 'vitest';
import { base, composite, patched, renderResources } from './documents.ts';

const copy = (from, to, policy?) => ({ fromFieldPath: `spec.${from}`, toFieldPath: `spec.forProvider${to}`, policy });
const combine = (fmt, ...paths) => ({
  strategy: 'string',
  string: { fmt },
  variables: paths.map((fromFieldPath) => ({ fromFieldPath })),
});

describe('field paths', () => {
  const spec = { a: 'A', list: [{ k: 'first' }], map: { 'x.y/z': 'dotted', '0': 'zero', '123456789012': 'account' } };
  test.each([
    ['list[0].k', '.out', {}, { out: 'first' }],
    ['map[x.y/z]', '.out', {}, { out: 'dotted' }],
    ['map["x.y/z"]', ".tags['a.b']", {}, { tags: { 'a.b': 'dotted' } }],
    ["map['0']", '.out', {}, { out: 'zero' }],
    ['map.0', '.out', {}, { out: 'zero' }],
    ['map[123456789012]', '.out', {}, { out: 'account' }],
    ['a', '.grid[0][1].k', {}, { grid: [[null, { k: 'A' }]] }],
    ['a', '.rules[*].to', { rules: [{ to: '' }, {}, { to: 'x' }] }, { rules: [{ to: 'A' }, {}, { to: 'A' }] }],
    ['a', '.tags[*]', { tags: { p: '', q: '' } }, { tags: { p: 'A', q: 'A' } }],
    ['a', '.rules[*].to[*]', { rules: [{ to: [1, 2] }] }, { rules: [{ to: ['A', 'A'] }] }],
    ['missing.deeper', '.out', { out: 'base' }, { out: 'base' }],
    ['list[3]', '.out', {}, {}],
    ['constructor', '.out', {}, {}],
  ])('%s to %s', (from, to, before, after) => {
    expect(patched([copy(from, to)], spec, before)).toEqual(after);
  });

  test.each([
    ['a.b', '.out', {}, '"b" needs an object, but the path leads to a string'],
    ['list.length', '.out', {}, '"length" needs an object'],
    ['a', '.out[0]', { out: {} }, '[0] needs a list'],
    ['a', '.rules[*].to', { rules: [] }, 'the wildcard matches nothing'],
  ])('%s to %s fails', (from, to, before, message) => {
    expect(patched([copy(from, to)], spec, before)).toContain(message);
  });

  test('constructor.prototype is ordinary data', () => {
    const result = patched([copy('a', '.constructor.prototype.polluted')], spec);
    expect(JSON.stringify(result)).toBe('{"constructor":{"prototype":{"polluted":"A"}}}');
    expect({}).not.toHaveProperty('polluted');
  });

  test('padding of lists counts against the limit', () => {
    const patches = Array.from({ length: 400 }, (_, index) => copy('a', `.f${index}${'[1024]'.repeat(40)}`));
    expect(patched(patches, spec)).toContain('8 MiB');
  });
});

test.each([[false], [0], ['']])('%j is a value, not a missing input', (value) => {
  expect(patched([copy('a', '.out', { fromFieldPath: 'Required' })], { a: value }, { out: 1 })).toEqual({ out: value });
});

test('toFieldPath defaults to fromFieldPath', () => {
  expect(patched([{ fromFieldPath: 'spec.forProvider.region' }], { forProvider: { region: 'r' } })).toEqual({
    region: 'r',
  });
});

describe('merge policies', () => {
  const before = { keep: 'old', blank: '', list: [1], deep: { a: 1 } };
  const incoming = { keep: 'new', blank: 'new', list: [1, 2], deep: { b: 2 } };
  const merged = (keep, list) => ({ keep, blank: 'new', list, deep: { a: 1, b: 2 } });
  test.each([
    [undefined, incoming],
    [{ toFieldPath: 'Replace' }, incoming],
    [{ toFieldPath: 'MergeObjects' }, merged('old', [1])],
    [{ toFieldPath: 'MergeObject' }, merged('old', [1])],
    [{ toFieldPath: 'MergeObjectsAppendArrays' }, merged('old', [1, 1, 2])],
    [{ toFieldPath: 'ForceMergeObjects' }, merged('new', [1, 2])],
    [{ toFieldPath: 'ForceMergeObjectsAppendArrays' }, merged('new', [1, 1, 2])],
    [{ toFieldPath: 'AppendArray' }, merged('new', [1, 1, 2])],
    [{ mergeOptions: {} }, merged('new', [1, 2])],
    [{ mergeOptions: { keepMapValues: true } }, merged('old', [1])],
    [{ mergeOptions: { appendSlice: true } }, merged('new', [1, 1, 2])],
  ])('%j', (policy, after) => {
    expect(patched([copy('in', '.out', policy)], { in: incoming }, { out: before })).toEqual({ out: after });
  });

  test('appending to a list leaves out what it already has', () => {
    const patch = copy('tags', '.tags', { mergeOptions: { appendSlice: true } });
    expect(patched([patch], { tags: [{ v: 1, k: 'a' }, { k: 'b' }] }, { tags: [{ k: 'a', v: 1 }] })).toEqual({
      tags: [{ k: 'a', v: 1 }, { k: 'b' }],
    });
  });
});

test('a combine needs all its variables, and its result is transformed', () => {
  const patch = {
    type: 'CombineFromComposite',
    combine: combine('%[2]d-%[1]s', 'spec.a', 'spec.n'),
    toFieldPath: 'spec.forProvider.out',
    transforms: [{ type: 'string', string: { type: 'Convert', convert: 'ToUpper' } }],
  };
  expect(patched([patch], { a: 'x', n: 1 })).toEqual({ out: '1-X' });
  expect(patched([patch], { a: 'x' })).toEqual({});
});

describe('patches to the composite', () => {
  const output = (toFieldPath, policy?) => ({
    type: 'ToCompositeFieldPath',
    fromFieldPath: 'status.atProvider.id',
    toFieldPath,
    policy,
  });
  const needs = (fromFieldPath) => ({
    fromFieldPath,
    toFieldPath: 'spec.forProvider.input',
    policy: { fromFieldPath: 'Required' },
  });
  const made = (id) => ({ status: { atProvider: { id }, conditions: [{ type: 'Ready', status: 'True' }] } });
  const resources = [
    { name: 'user', base: base(), patches: [needs('status.ids')] },
    { name: 'a', base: base(), patches: [output('status.ids[0]')] },
    { name: 'b', base: base(), patches: [output('status.ids[1]')] },
  ];

  test.each([[{}], [{ b: made('B') }]])('a child waits, and is not dropped, with %j observed', (observed) => {
    const { children } = renderResources(resources, { observed });
    expect(children[0]).toEqual({ template: 'user', waitingFor: expect.stringContaining('status.ids is not set') });
    expect(children).toHaveLength(3);
  });

  test('outputs reach an earlier template in the same render, and the patch holds only them', () => {
    const before = { ...composite(), status: { other: 1, ids: ['stale'] } };
    const result = renderResources(resources, { composite: before, observed: { a: made('A'), b: made('B') } });
    expect(result.compositePatch).toEqual({ status: { ids: ['A', 'B'] } });
    expect(result.children[0].manifest.spec.forProvider.input).toEqual(['A', 'B']);
  });

  test('a missing Required output makes the child unready, and holds back no other output', () => {
    const patches = [
      { ...output('status.arn', { fromFieldPath: 'Required' }), fromFieldPath: 'status.atProvider.arn' },
      { type: 'CombineToComposite', combine: combine('id=%s', 'status.atProvider.id'), toFieldPath: 'status.text' },
    ];
    const result = renderResources([{ name: 'a', base: base(), patches }], { observed: new Map([['a', made('A')]]) });
    expect(result.compositePatch).toEqual({ status: { text: 'id=A' } });
    expect(result.children[0]).toMatchObject({
      ready: false,
      notReadyBecause: expect.stringContaining('atProvider.arn'),
    });
  });
});
