import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { MAX_DOCUMENT_BYTES } from '../../lib/manifest/limits.ts';
import { parseDocuments } from '../../lib/manifest/parse.ts';

const values = (text: string) => parseDocuments(text).map(({ value }) => value);
const nested = (levels: number) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
const two = [{ a: 1 }, { b: 'x\ny\n' }];

describe('forms of input', () => {
  test.each([
    ['several documents', 'a: 1\n---\nb: |\n  x\n  y\n'],
    ['Windows line ends', 'a: 1\r\n---\r\nb: |\r\n  x\r\n  y\r\n'],
    ['byte-order marks', '\uFEFFa: 1\n\uFEFF---\nb: "x\\ny\\n"'],
    ['empty documents and comments', '# top\n---\n---\na: 1 # one\n--- # next\n\n---\nnull\n---\nb: "x\\ny\\n"\n---\n'],
    ['end markers and directives', '%YAML 1.2\n---\na: 1\n...\n%YAML 1.1\n# c\n---\nb: "x\\ny\\n"\n...\n'],
    ['a bare document after an end marker', 'a: 1\n...\nb: "x\\ny\\n"\n'],
    ['content on the marker line', '--- {a: 1}\n--- {b: "x\\ny\\n"}'],
    ['a YAML array', '- a: 1\n- b: "x\\ny\\n"'],
    ['compact JSON', JSON.stringify(two)],
    ['JSON indented with tabs', JSON.stringify(two, null, '\t')],
    ['a List', stringify({ apiVersion: 'v1', items: two, kind: 'List', metadata: { resourceVersion: '' } })],
    ['a JSON List in an array', JSON.stringify([{ apiVersion: 'v1', kind: 'List', items: two }])],
  ])('%s', (_name, text) => expect(values(text)).toEqual(two));

  test.each(['', '\n', '# nothing', '---\n---', '[]', 'kind: List\nitems: []', 'kind: List\nitems:'])(
    '%j holds no documents',
    (text) => expect(parseDocuments(text)).toEqual([]),
  );

  test("a List of somebody's own group is a manifest", () => {
    const list = { apiVersion: 'example.org/v1', kind: 'List', items: [1] };
    expect([...values(stringify(list)), ...values(JSON.stringify(list))]).toEqual([list, list]);
  });

  test('any JSON object reads back the same from YAML and from JSON', () => {
    const leaf = fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.constantFrom('---', 'a\n---\nb\n', '<<', '007'));
    const key = fc.stringMatching(/^[a-z0-9:. ]{1,6}$/);
    const document = fc.dictionary(key, fc.oneof(leaf, fc.array(leaf), fc.dictionary(key, leaf)));
    fc.assert(
      fc.property(fc.array(document), (all) => {
        const yaml = all.map((one) => stringify(one)).join('---\n');
        for (const text of [yaml, JSON.stringify(all), JSON.stringify(all, null, 2)]) expect(values(text)).toEqual(all);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test('any text gives values or problems, and never throws', () => {
    const piece = fc.constantFrom(...'a:-[]{},"\'#|>!?%\t\n '.split(''), ': ', '&a ', '*a', '<<: ', '\n---\n', '\n...');
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
        for (const { value, problems } of parseDocuments(pieces.join(''))) {
          expect(value === undefined).toBe(problems.length > 0);
        }
      }),
      { seed: 2, numRuns: 2000 },
    );
  });
});

describe('scalars and keys', () => {
  test.each([
    ['2024-01-02', '2024-01-02', undefined],
    ['yes', 'yes', 'yes'],
    ['"yes"', 'yes', undefined],
    ['007', 7, '007'],
    ['1.10', 1.1, '1.10'],
    ['True', true, 'True'],
    ['"007"', '007', undefined],
    ['!!str 007', '007', undefined],
    ['.inf', '.inf', '.inf'],
    ['.nan', '.nan', '.nan'],
    ['12e34567', '12e34567', '12e34567'],
    ['9007199254740993', '9007199254740993', '9007199254740993'],
    ['本番', '本番', undefined],
  ])('%s', (typed, value, text) => {
    const [document] = parseDocuments(`%YAML 1.1\n---\na: [${typed}]`);
    expect([document.value, document.typedText(['a', 0])]).toEqual([{ a: [value] }, text]);
  });

  test('JSON numbers keep their text too', () => {
    expect(values('{"a":9007199254740993}')).toEqual([{ a: '9007199254740993' }]);
    expect(parseDocuments('{"a":1.10}')[0].typedText(['a'])).toBe('1.10');
    expect(parseDocuments('{"a":[12]}')[0].typedText(['a', 0])).toBe('12');
  });

  test('keys are taken as typed', () => {
    expect(values('007: a\n1.10: b\nNull: c\nconstructor: d')).toEqual([
      { '007': 'a', '1.10': 'b', Null: 'c', constructor: 'd' },
    ]);
  });

  test('own keys win over merged ones, and earlier merges over later', () => {
    const [, , last] = parseDocuments('- &a {x: 01, y: 1}\n- &b {x: 2, z: 2}\n- y: 3\n  <<: [*a, *b]\n  w: *b');
    expect(last.value).toEqual({ x: 1, y: 3, z: 2, w: { x: 2, z: 2 } });
    expect(last.typedText(['x'])).toBe('01');
  });
});

test('lines count from the top of the file', () => {
  const [, document] = parseDocuments('a: 1\r\n---\r\n# note\r\nspec:\r\n  list:\r\n    - x\r\n    - y: 1\r\n');
  expect(document.line).toBe(4);
  expect(document.lineOf(['spec', 'list', 1, 'y'])).toBe(7);
  expect(document.lineOf(['spec', 'list', 9, 'y'])).toBe(5);
  expect(document.typedText(['spec', 'list', 1, 'y', 'z'])).toBeUndefined();
});

describe('a refused document loses no other', () => {
  const bomb = [...'bcdefghij'].map((name, index) => `${name}: &${name} [${`*${'abcdefghi'[index]},`.repeat(9)}]`);
  test.each([
    ['an open quote', 'a: "x', 3, /quote/],
    ['an open bracket', 'a: [1, 2', 3, /\]/],
    ['a flood of errors', `[${','.repeat(50_000)}]`, 3, /Unexpected ,/],
    ['a tab', 'a:\n\tb: 1', 4, /Tabs/],
    ['a stray colon', 'a: b: c', 3, /quote text/],
    ['a duplicate key', 'a: 1\nb: 2\n"a": 3', 5, /"a" appears twice/],
    ['a duplicate JSON key', '{"a":1,"a":2}', 3, /"a" appears twice/],
    ['duplicate items', 'kind: List\nitems: []\nitems: []', 5, /"items" appears twice/],
    ['a prototype key', 'a:\n  __proto__: {polluted: 1}', 4, /__proto__/],
    ['a JSON prototype key', '{"__proto__":{"polluted":1}}', 3, /__proto__/],
    ['a template', 'a: {{ name }}', 3, /template/],
    ['an unknown tag', 'a: !Ref b', 3, /!Ref/],
    ['an unknown alias', 'a: *b', 3, /"\*b" is unknown/],
    ['a circular alias', 'a: &a [*a]', 3, /contains itself/],
    ['a circular merge', 'a: &a {<<: *a}', 3, /contains itself/],
    ['a merged scalar', '<<: 1', 3, /merges a map/],
    ['an alias bomb', ['a: &a []', ...bomb].join('\n'), 3, /256 KiB once its YAML aliases/],
    ['a large document', `a: ${'é'.repeat(MAX_DOCUMENT_BYTES / 2)}`, 3, /256 KiB/],
    ['a large item', `- a: ${'é'.repeat(MAX_DOCUMENT_BYTES / 2)}`, 3, /256 KiB/],
    ['a large JSON item', JSON.stringify([{ a: 'x'.repeat(MAX_DOCUMENT_BYTES) }]), 3, /256 KiB/],
    ['65 levels', nested(65), 3, /64 levels/],
    ['65 levels through an alias', `a: &a ${nested(63)}\nb: [*a]`, 3, /64 levels/],
    ['a million levels', '['.repeat(1e6), 3, /64 levels/],
  ])('%s', (_name, bad, line, message) => {
    const documents = parseDocuments(`first: 1\n---\n${bad}\n---\nlast: 1\n`);
    expect(documents.map(({ value }) => value)).toEqual([{ first: 1 }, undefined, { last: 1 }]);
    expect(documents[1].problems).toMatchObject([{ line, message: expect.stringMatching(message) }]);
  });
});

describe('limits', () => {
  test('are for each manifest of a list', () => {
    const items = [JSON.parse(nested(64)), ...Array(3).fill({ a: 'x'.repeat(200_000) })];
    expect(values(stringify({ kind: 'List', items }))).toEqual(items);
    expect(values(`# all\n---\n${JSON.stringify(items, null, 1)}`)).toEqual(items);
  });

  test('aliases are bounded across documents', () => {
    const documents = parseDocuments(`- &a {a: ${'x'.repeat(200_000)}}\n${'- *a\n'.repeat(30)}- plain: 1`);
    expect(documents.at(-2)?.problems[0].message).toMatch(/aliases expand past the limit of 5 MB/);
    expect(documents.at(-1)?.value).toEqual({ plain: 1 });
  });

  test('reading can stop early', () => expect(parseDocuments('a: 1\n---\n'.repeat(1000), 501)).toHaveLength(501));

  test('UTF-16 is named', () => {
    expect(parseDocuments(Buffer.from('a: 1', 'utf16le').toString())[0].problems[0].message).toMatch(/UTF-16/);
  });
});

describe("another language's comments", () => {
  test.each([
    ['before the document', '// ours\n{\n"a":"b"\n}', 1],
    ['before a member', '{\n// note\n"a": "b"\n}', 2],
    ['around a member', '{"tags": {\n"a": "b",\n//"old": "x",\n"c": "d"}}', 3],
    ['after a member', '{\n"a": "b", // note\n"c": "d"\n}', 2],
    ['after the last member', '{\n"a": {} // note\n}', 2],
    ['in a list', '{"a": [\n"b",\n/* note */ "c"]}', 3],
    ['around a YAML member', 'tags:\n  // old: x\n', 2],
  ])('are refused %s', (_name, text, line) => {
    const message = expect.stringContaining('only "#" starts a comment');
    expect(parseDocuments(text)).toMatchObject([{ problems: [{ line, message }] }]);
  });

  test('are told from text', () => {
    expect(values('{"// a": "/* b */", c: [/*, //host/share]}\n---\na: // to do')).toEqual([
      { '// a': '/* b */', c: ['/*', '//host/share'] },
      { a: '// to do' },
    ]);
  });
});
