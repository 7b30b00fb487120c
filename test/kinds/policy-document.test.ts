// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are IAM's policy variables
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalPolicy, decodePolicy, policyDocument } from '../../lib/kinds/iam/policy-document.ts';
import { parseDocuments } from '../../lib/manifest/parse.ts';
import { validate } from '../../lib/manifest/validate.ts';

const statement = { Effect: 'Allow', Action: 's3:GetObject', Resource: '*' };
const policy = (members: object, top: object = {}) =>
  JSON.stringify({ Version: '2012-10-17', Statement: [{ ...statement, ...members }], ...top });
const trust = (Principal: unknown) => policy({ Principal, Action: 'sts:AssumeRole', Resource: undefined });
const when = (value: unknown) => policy({ Condition: { StringEquals: { key: value } } });
const bare = (number: string) => when('N').replace('"N"', number);
const variable = { Resource: 'arn:aws:s3:::b/${aws:username}' };

describe('canonicalPolicy', () => {
  test.each([
    ['a one-item list', policy({}), policy({ Action: ['s3:GetObject'], Resource: ['*'] })],
    ['a lone statement', policy({}), policy({}, { Statement: statement })],
    ['no version', policy({}), policy({}, { Version: undefined })],
    ['the old version', policy({}), policy({}, { Version: '2008-10-17' })],
    ['no version and the old', policy(variable, { Version: undefined }), policy(variable, { Version: '2008-10-17' })],
    ['an empty Sid and Condition', policy({}), policy({ Sid: '', Condition: {} })],
    ['action case', policy({}), policy({ Action: 'S3:getobject' })],
    ['an account id', trust({ AWS: '012345678901' }), trust({ AWS: ['arn:aws:iam::012345678901:root'] })],
    ['another partition', trust({ AWS: '012345678901' }), trust({ AWS: 'arn:aws-us-gov:iam::012345678901:root' })],
    ['everyone, on a resource', policy({ Principal: '*' }), policy({ Principal: { AWS: ['*'] } })],
    ['a boolean', when(true), when(['true'])],
    ['a number', bare('1.10'), when('1.10')],
  ])('equates %s', (_name, left, right) => expect(canonicalPolicy(left)).toEqual(canonicalPolicy(right)));

  test.each([
    ['versions around a variable', policy(variable), policy(variable, { Version: undefined })],
    ['an unknown version', policy({}), policy({}, { Version: '2024-01-01' })],
    ['effects', policy({}), policy({ Effect: 'Deny' })],
    ['Sids', policy({ Sid: 'A' }), policy({ Sid: 'B' })],
    ['Action and NotAction', policy({}), policy({ Action: undefined, NotAction: 's3:GetObject' })],
    ['resource case', policy({ Resource: 'arn:aws:s3:::b/A' }), policy({ Resource: 'arn:aws:s3:::b/a' })],
    ['everyone, in a trust policy', trust('*'), trust({ AWS: '*' })],
    ['principal types', policy({ Principal: '*' }), policy({ Principal: { Service: '*' } })],
    [
      'a deleted principal',
      trust({ AWS: 'arn:aws:iam::012345678901:role/a' }),
      trust({ AWS: 'AROAAAAAAAAAAAAAAAAAA' }),
    ],
    ['an account and its ARN in a condition', when('012345678901'), when('arn:aws:iam::012345678901:root')],
    ['condition value case', when('a'), when('A')],
    ['long numbers', bare('9007199254740993'), bare('9007199254740992')],
    ['unknown members', policy({}), policy({ Conditions: { a: 'b' } })],
    ['broken documents', '{a', '{b'],
  ])('tells apart %s', (_name, left, right) => expect(canonicalPolicy(left)).not.toEqual(canonicalPolicy(right)));

  const words = fc.uniqueArray(fc.stringMatching(/^[a-z0-9"\\ ]{1,4}$/), { minLength: 1, maxLength: 3 });
  const statements = fc.array(
    fc.record({
      Effect: fc.constantFrom('Allow', 'Deny'),
      Action: words,
      Resource: words,
      Condition: fc.record({ StringLike: fc.record({ a: words, b: words }) }),
    }),
    { minLength: 1, maxLength: 4 },
  );
  const canonical = (Statement: unknown) => canonicalPolicy(JSON.stringify({ Statement }));
  function respell(value: any): any {
    if (Array.isArray(value)) return value.length === 1 ? respell(value[0]) : value.map(respell).reverse();
    if (typeof value !== 'object') return value;
    return Object.fromEntries(
      Object.entries(value)
        .map(([key, member]) => [key, respell(member)])
        .reverse(),
    );
  }

  test('order and one-item lists never matter, and the result is its own canonical form', () => {
    fc.assert(
      fc.property(statements, (all) => {
        expect(canonical(respell(all))).toEqual(canonical(all));
        expect(canonicalPolicy(JSON.stringify(canonical(all)))).toEqual(canonical(all));
      }),
      { seed: 1 },
    );
  });

  test('one more value anywhere always matters', () => {
    fc.assert(
      fc.property(statements, fc.nat(), fc.nat(2), (all, index, place) => {
        const changed = structuredClone(all);
        const { Action, Resource, Condition } = changed[index % all.length];
        [Action, Resource, Condition.StringLike.a][place].push('another');
        expect(canonical(changed)).not.toEqual(canonical(all));
      }),
      { seed: 1 },
    );
  });
});

describe('policyDocument', () => {
  function read(yaml: string) {
    const [document] = parseDocuments(yaml);
    return validate(policyDocument, document.value!, document);
  }

  test('JSON loses its spaces and nothing else', () => {
    expect(policyDocument.parse('{ "a b" : [ 1.10, "c \\" d" ]\n}\n')).toBe('{"a b":[1.10,"c \\" d"]}');
  });

  test('YAML keeps accounts, dates and the Null operator as typed', () => {
    const yaml = `
      Version: 2012-10-17
      Statement:
        Principal: {AWS: 012345678901}
        Condition: {Null: {a: false}, NumericLessThan: {b: 60}}`;
    expect(JSON.parse((read(yaml) as any).value)).toEqual({
      Version: '2012-10-17',
      Statement: { Principal: { AWS: '012345678901' }, Condition: { Null: { a: false }, NumericLessThan: { b: 60 } } },
    });
  });

  test.each([
    [`'{"Statement": [],}'`, /not valid JSON.*position 17/],
    [`'[]'`, /must be a JSON object/],
    [`'{"Condition": {"Bool": {}, "Bool": {}}}'`, /"Bool" appears twice/],
    ['Statement: {Condition: {StringEquals: {a: }}}', /needs a key with a value/],
    ['Statement: {Action: [null]}', /expected text/],
  ])('refuses %s', (yaml, message) => {
    expect(read(yaml)).toMatchObject({ problems: [{ message: expect.stringMatching(message) }] });
  });
});

test('decodePolicy decodes exactly once', () => {
  const text = '{"Resource": "a+b%20c/é 100%"}';
  expect([decodePolicy(encodeURIComponent(text)), decodePolicy(text)]).toEqual([text, text]);
});
