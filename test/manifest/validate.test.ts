import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseDocuments } from '../../lib/manifest/parse.ts';
import { formatPath, nearestName, validate } from '../../lib/manifest/validate.ts';

const schema = z.strictObject({
  region: z.string().min(1),
  size: z.number().int().max(10).optional(),
  public: z.boolean().optional(),
  tenancy: z.enum(['default', 'dedicated', '-1']).optional(),
  account: z
    .string()
    .regex(/^\d{12}$/, 'must be twelve digits')
    .optional(),
  tags: z
    .union([z.array(z.strictObject({ key: z.string(), value: z.string() })), z.record(z.string().max(5), z.string())])
    .optional(),
  step: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('map'), map: z.string() }),
      z.strictObject({ type: z.literal('math'), factor: z.number() }),
    ])
    .optional(),
  legacy: z.never({ error: 'AWS no longer offers this' }).optional(),
});

function check(yaml: string) {
  const [document] = parseDocuments(`spec: {${yaml}}`);
  const result = validate(schema, (document.value as any).spec, document, ['spec']);
  return 'value' in result
    ? result.value
    : result.problems.map(({ path, message }) => `${formatPath(path)}: ${message}`);
}

test.each([
  ['region: 1.10', { region: '1.10' }],
  ['region: no, public: no', { region: 'no', public: false }],
  ['region: a, public: On, size: null, unknown: ~', { region: 'a', public: true }],
  ['region: a, account: 012345678901, tenancy: -1', { region: 'a', account: '012345678901', tenancy: '-1' }],
  ['region: a, tags: {a: 007, b: True}', { region: 'a', tags: { a: '007', b: 'True' } }],
  ['region: a, tags: [{key: 1e3, value: 0x1F}]', { region: 'a', tags: [{ key: '1e3', value: '0x1F' }] }],
])('accepts %s', (yaml, value) => expect(check(yaml)).toEqual(value));

test.each([
  ['', 'spec.region: this field is required'],
  ['region: null', 'spec.region: this field is required'],
  ['regoin: a', 'spec.regoin: unknown field "regoin"; did you mean "region"?'],
  ['region: ""', 'spec.region: must not be empty'],
  ['region: [a]', 'spec.region: expected text, but found a list'],
  ['region: a, size: "3"', 'spec.size: expected a number, but found text; remove the quotes'],
  ['region: a, size: 1.5', 'spec.size: expected a whole number, but found the number 1.5'],
  ['region: a, size: 11', 'spec.size: must be at most 10'],
  ['region: a, public: "yes"', 'spec.public: expected true or false, but found text'],
  ['region: a, account: 0123', 'spec.account: must be twelve digits'],
  ['region: a, tenancy: Dedicate', 'spec.tenancy: "Dedicate" is not valid here; did you mean "dedicated"?'],
  ['region: a, tenancy: host', 'spec.tenancy: "host" is not valid here; use one of default, dedicated, -1'],
  ['region: a, tags: x', 'spec.tags: expected a list or a map, but found text'],
  ['region: a, tags: [{key: a, valeu: b}]', 'spec.tags[0].valeu: unknown field "valeu"; did you mean "value"?'],
  [
    'region: a, tags: [{key: a, value: b, colour: c}]',
    'spec.tags[0].colour: unknown field "colour"; the fields here are key, value',
  ],
  ['region: a, tags: {a.b: []}', 'spec.tags["a.b"]: expected text, but found a list'],
  ['region: a, tags: {toolong: a}', 'spec.tags.toolong: invalid key: must have at most 5 characters'],
  ['region: a, step: {type: maths}', 'spec.step.type: "maths" is not valid here; did you mean "math"?'],
  ['region: a, step: {}', 'spec.step.type: this field is required; use one of map, math'],
  ['region: a, step: {type: math, facter: 2}', 'spec.step.facter: unknown field "facter"; did you mean "factor"?'],
  ['region: a, legacy: 1', 'spec.legacy: AWS no longer offers this'],
])('rejects %s', (yaml, problem) => expect(check(yaml)).toEqual([problem]));

test('without the source, a number is not guessed to be text', () => {
  expect(validate(schema, { region: 7 })).toEqual({
    problems: [{ path: ['region'], message: 'expected text, but found the number 7; put it in quotes' }],
  });
});

test('a scalar at the root is taken as typed, and the input is left as it was', () => {
  const [document] = parseDocuments('region: 007\nsize: null');
  expect(validate(z.string(), 7, document, ['region'])).toEqual({ value: '007' });
  expect(validate(schema, document.value!, document)).toEqual({ value: { region: '007' } });
  expect(document.value).toEqual({ region: 7, size: null });
});

test('a prototype key is refused rather than dropped', () => {
  const result = validate(schema, JSON.parse('{"region":"a","tags":{"__proto__":"x"}}'));
  expect(result).toMatchObject({ problems: [{ path: ['tags', '__proto__'] }] });
});

test('long values and control characters are not echoed', () => {
  const long = 'x'.repeat(900);
  const problems = check(`region: a, tenancy: "\\e\\x9b${long}", size: ${long}, ${long}: 1`) as string[];
  expect(problems).toHaveLength(3);
  for (const problem of problems) expect(problem).toMatch(/^\P{Cc}{1,300}$/u);
});

test('a name is suggested only when it is close', () => {
  expect(nearestName('vpcID', ['vpcId', 'vpcIdRef'])).toBe('vpcId');
  expect(nearestName('colour', ['region', 'tags'])).toBeUndefined();
});
