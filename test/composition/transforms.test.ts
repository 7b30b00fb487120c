import { describe, expect, test } from 'vitest';
import { patched } from './documents.ts';

const run = (input, ...transforms) =>
  patched([{ fromFieldPath: 'spec.in', toFieldPath: 'spec.forProvider.out', transforms }], { in: input });
const string = (settings) => ({ type: 'string', string: settings });
const fmt = (text) => string({ fmt: text });
const as = (convert) => string({ type: 'Convert', convert });
const to = (toType, format?) => ({ type: 'convert', convert: { toType, format } });
const math = (settings) => ({ type: 'math', math: settings });
const map = { type: 'map', map: { eu: 'eu-west-1', both: ['a', 'b'] } };
const match = (fallback = {}) => ({
  type: 'match',
  match: {
    patterns: [
      { literal: 'eu-west', result: 1 },
      { type: 'regexp', regexp: '(?i)^eu-', result: { zone: 2 } },
    ],
    ...fallback,
  },
});

describe("Go's format verbs", () => {
  test.each([
    ['%s-a', 'x', 'x-a'],
    ['%5s|', 'é😀', '   é😀|'],
    ['%-5s|', 'ab', 'ab   |'],
    ['%.3s', 'abcdef', 'abc'],
    ['fixed%.0s', 'abc', 'fixed'],
    ['%[1]s/%[1]s', 'a', 'a/a'],
    ['100%% %s', 'a', '100% a'],
    ['%q', 'a"\n\x01é', '"a\\"\\n\\x01é"'],
    ['%+q', 'é', '"\\u00e9"'],
    ['%x', 'hi', '6869'],
    ['% X', 'hi', '68 69'],
    ['%d', 123456789012, '123456789012'],
    ['%03d', 7, '007'],
    ['%05d', -7, '-0007'],
    ['%+d', 7, '+7'],
    ['%6.3d', 7, '   007'],
    ['%#x', 255, '0xff'],
    ['%X', 255, 'FF'],
    ['%b', 5, '101'],
    ['%#o', 8, '010'],
    ['%c', 97, 'a'],
    ['%U', 0x1f600, 'U+1F600'],
    ['%f', 1.5, '1.500000'],
    ['%.0f', 3, '3'],
    ['%.0f', 2.5, '2'],
    ['%.0f', 3.5, '4'],
    ['%.2f', 0.125, '0.12'],
    ['%.2f', 2.675, '2.67'],
    ['%07.2f', -1.5, '-001.50'],
    ['%e', 1234.5678, '1.234568e+03'],
    ['%g', 1234567.5, '1.2345675e+06'],
    ['%.3g', 1234, '1.23e+03'],
    ['%G', 0.00001, '1E-05'],
    ['%v', 0.0001, '0.0001'],
    ['%v', 10000000, '10000000'],
    ['%t', true, 'true'],
    ['%v', { b: [1, 'x'], a: false }, 'map[a:false b:[1 x]]'],
    ['%q', ['a', 'b'], '["a" "b"]'],
  ])('%j of %j is %j', (format, input, output) => {
    expect(run(input, fmt(format))).toEqual({ out: output });
  });
});

test.each([
  [map, 'eu', 'eu-west-1'],
  [map, 'both', ['a', 'b']],
  [match(), 'eu-west', 1],
  [match(), 'EU-north', { zone: 2 }],
  [match({ fallbackValue: false }), 'us', false],
  [match({ fallbackTo: 'Input' }), 'us', 'us'],
  [match(), 'us', undefined],
  [math({ multiply: 3 }), 1.5, 4.5],
  [math({ type: 'ClampMin', clampMin: 8 }), 3, 8],
  [math({ type: 'ClampMax', clampMax: 8 }), 3, 3],
  [math({ type: 'ClampMax', clampMax: 8 }), 30, 8],
  [as('ToUpper'), 'straße é', 'STRAßE É'],
  [as('ToLower'), 'AbC', 'abc'],
  [as('ToBase64'), 'héllo', 'aMOpbGxv'],
  [as('ToBase64'), 12, 'MTI='],
  [as('FromBase64'), 'aMOp\nbGxv', 'héllo'],
  [as('ToJson'), { b: '<&>', a: 1 }, '{"a":1,"b":"\\u003c\\u0026\\u003e"}'],
  [as('ToSha1'), 'abc', 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  [as('ToSha256'), {}, '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a'],
  [as('ToSha512'), 'abc', expect.stringMatching(/^ddaf35a193617aba[0-9a-f]{112}$/)],
  [as('ToAdler32'), 'Wikipedia', '300286872'],
  [string({ type: 'TrimPrefix', trim: 'https://' }), 'https://a', 'a'],
  [string({ type: 'TrimSuffix', trim: '-a' }), 'x-a-a', 'x-a'],
  [string({ type: 'TrimSuffix', trim: '' }), 'x', 'x'],
  [string({ type: 'Regexp', regexp: { match: '::(\\d+):', group: 1 } }), 'arn:aws:iam::42:role', '42'],
  [string({ type: 'Regexp', regexp: { match: '[[:digit:]]+' } }), 'a12b', '12'],
  [string({ type: 'Regexp', regexp: { match: 'a(x)?', group: 1 } }), 'a', ''],
  [string({ type: 'Join', join: { separator: ',' } }), ['a', 1, true], 'a,1,true'],
  [string({ type: 'Replace', replace: { search: '.', replace: '$&' } }), 'a.b.c', 'a$&b$&c'],
  [to('int'), '-42', -42],
  [to('int64'), -1.9, -1],
  [to('int64'), true, 1],
  [to('bool'), 'T', true],
  [to('bool'), '0', false],
  [to('bool'), 2, false],
  [to('string'), 0.0000001, '0.0000001'],
  [to('string'), 1e21, '1000000000000000000000'],
  [to('string'), false, 'false'],
  [to('float64'), '1e3', 1000],
  [to('float64', 'quantity'), '500m', 0.5],
  [to('float64', 'quantity'), '2Gi', 2147483648],
  [to('float64', 'quantity'), '1E3', 1000],
  [to('object', 'json'), '{"a":[1]}', { a: [1] }],
  [to('array', 'json'), '[1]', [1]],
])('%j turns %j into %j', (transform, input, output) => {
  expect(run(input, transform)).toEqual({ out: output });
});

test.each([
  [map, 'us', '"us" is not among the map\'s keys ("eu", "both")'],
  [map, 'constructor', 'is not among'],
  [map, 1, 'needs a string, but got an integer'],
  [match(), true, 'needs a string'],
  [math({ multiply: 2 }), '2', 'needs a number'],
  [math({ multiply: 2 ** 40 }), 2 ** 40, 'too large'],
  [fmt('%s'), 1, "%s can't format an integer"],
  [fmt('%d'), 1.5, "%d can't format a fraction"],
  [fmt('%d'), '1', "%d can't format a string"],
  [as('FromBase64'), 'a*==', 'not valid base64'],
  [as('FromBase64'), '/w==', 'not UTF-8'],
  [string({ type: 'Regexp', regexp: { match: '^(a+)+$' } }), `${'a'.repeat(5000)}!`, 'does not match'],
  [string({ type: 'Join', join: { separator: '' } }), 'a', 'needs a list'],
  [to('int'), '1.5', "can't convert"],
  [to('int'), '9007199254740993', 'too large'],
  [to('bool'), 'yes', "can't convert"],
  [to('float64'), '', "can't convert"],
  [to('float64', 'quantity'), '1GB', "can't convert"],
  [to('string'), [1], "can't convert a list"],
  [to('object', 'json'), '[1]', "can't convert"],
  [to('object', 'json'), '{', 'not valid JSON'],
  [to('object', 'json'), '{"__proto__":{"a":1}}', '"__proto__" is not allowed'],
  [to('array', 'json'), '['.repeat(9000) + ']'.repeat(9000), 'levels deep'],
])('failure %#: %j', (transform, input, message) => {
  expect(run(input, transform)).toContain(message);
});

test('transforms run in order, and a failure names resource, patch and transform but not the value', () => {
  expect(run('4', to('int'), math({ multiply: 2 }), fmt('%dGi'))).toEqual({ out: '8Gi' });
  expect(run('hunter2', as('ToLower'), to('int'))).toBe(
    'resource "vpc": patches[0] (spec.in to spec.forProvider.out): transforms[1] (convert): can\'t convert this string to int',
  );
});

test.each([
  ['doubling', 'a', Array(40).fill(fmt('%[1]s%[1]s')), '256 KiB'],
  ['one format', 'a'.repeat(1e5), [fmt('%[1]s'.repeat(1e4))], '256 KiB'],
  [
    'a replacement',
    'a'.repeat(1e5),
    [string({ type: 'Replace', replace: { search: 'a', replace: 'b'.repeat(1e5) } })],
    '256 KiB',
  ],
  ['many steps', 'a'.repeat(2e5), Array(100).fill(as('ToLower')), '8 MiB'],
  ['a large pattern', 'a'.repeat(2e5), [string({ type: 'Regexp', regexp: { match: '(a?){900}b' } })], '8 MiB'],
])('work is bounded: %s', (_, input, transforms, limit) => {
  expect(run(input, ...transforms)).toContain(limit);
});
