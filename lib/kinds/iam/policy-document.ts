import { z } from 'zod';
import { parseDocuments } from '../../manifest/parse.ts';
import { printable } from '../../manifest/wording.ts';
import type { ValueType } from '../../model/field.ts';
import { isObject, type Json, stableJson } from '../../model/json.ts';
import type { Path } from '../../model/problem.ts';

const JSON_STRING_OR_SPACE = /("(?:[^"\\]|\\.)*")|\s+/g;
const JSON_STRING_OR_NUMBER = /("(?:[^"\\]|\\.)*")|-?\d[\d.eE+-]*/g;
const ROOT_ARN = /^arn:aws[a-z-]*:iam::(\d{12}):root$/;
/** What IAM assumes when a policy names no version. */
const OLD_VERSION = '2008-10-17';
const CURRENT_VERSION = '2012-10-17';

/** A policy as a JSON string or as plain YAML, giving compact JSON. Its grammar is for AWS to judge. */
export const policyDocument = z
  .union([z.string(), z.record(z.string(), z.unknown())])
  .transform((input, context): string => {
    if (typeof input === 'string') return compact(input, context);
    checkYaml(input, [], context);
    return JSON.stringify(input);
  });

export const policyText: ValueType<string> = { schema: policyDocument, canonical: canonicalPolicy };

function compact(text: string, context: z.RefinementCtx): string {
  function refuse(message: string): never {
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  }
  const json = text.trim();
  try {
    if (!isObject(JSON.parse(json))) return refuse('a policy must be a JSON object, with a "Statement"');
  } catch (error) {
    const cause = printable(error instanceof Error ? error.message : String(error));
    return refuse(`the policy is not valid JSON: ${cause}. Correct it, or write the policy as plain YAML`);
  }
  // Only the spaces go: writing the parsed value would round its numbers and hide a repeated key.
  const compacted = json.replace(JSON_STRING_OR_SPACE, '$1');
  const problem = parseDocuments(compacted)[0]?.problems[0];
  return problem ? refuse(`in the policy, ${problem.message}`) : compacted;
}

/** YAML reads the account 012345678901 as a smaller number. Asking for text has `validate` supply what was typed. */
function checkYaml(value: unknown, path: Path, context: z.RefinementCtx): void {
  const condition = path.indexOf('Condition');
  const operator = condition === -1 ? undefined : path[condition + 1];
  if (value === null || (typeof value === 'number' && !/Numeric|Date/.test(String(operator)))) {
    context.addIssue({ code: 'invalid_type', expected: 'string', input: value, path: [...path] });
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) checkYaml(item, [...path, index], context);
  } else if (isObject(value)) {
    if (operator !== undefined && Object.keys(value).length === 0) {
      context.addIssue({ code: 'custom', message: 'this condition needs a key with a value', path: [...path] });
    }
    for (const [key, member] of Object.entries(value)) checkYaml(member, [...path, key], context);
  }
}

/** IAM returns documents URL-encoded. moto returns some as they are, and a `%` in those is the policy's own. */
export function decodePolicy(urlEncoded: string): string {
  return urlEncoded.trimStart().startsWith('{') ? urlEncoded : decodeURIComponent(urlEncoded);
}

/** Equal for two spellings of one policy. What isn't understood is kept, so it can only make policies differ. */
export function canonicalPolicy(text: string): Json {
  let policy: Json;
  try {
    // IAM takes a number and its text alike. Quoting before parsing keeps every digit.
    policy = JSON.parse(text.replace(JSON_STRING_OR_NUMBER, (token, string) => string ?? `"${token}"`));
  } catch {
    return text;
  }
  if (!isObject(policy)) return policy;
  const { Version = OLD_VERSION, Id, Statement = [], ...rest } = policy;
  const statements = setOf(Statement, canonicalStatement);
  // The two versions differ only in that the old one reads ${...} as plain text.
  const isEitherVersion = Version === OLD_VERSION && !JSON.stringify(statements).includes('${');
  return {
    ...rest,
    Version: isEitherVersion ? CURRENT_VERSION : Version,
    ...(Id ? { Id } : {}),
    Statement: statements,
  };
}

function canonicalStatement(statement: Json): Json {
  if (!isObject(statement)) return statement;
  const isTrust = statement.Resource === undefined && statement.NotResource === undefined;
  return mapMembers(statement, (value, key) => {
    switch (key) {
      case 'Sid':
        return value === '' ? undefined : value;
      case 'Action':
      case 'NotAction':
        return setOf(value, (action) => (typeof action === 'string' ? action.toLowerCase() : action));
      case 'Resource':
      case 'NotResource':
        return setOf(value);
      case 'Principal':
      case 'NotPrincipal':
        // AWS documents "*" as {"AWS": "*"} for resources, but a role's trust policy takes only the second.
        return canonicalPrincipal(value === '*' && !isTrust && key === 'Principal' ? { AWS: '*' } : value);
      case 'Condition':
        return stableJson(value) === '{}' ? undefined : canonicalCondition(value);
      default:
        return value;
    }
  });
}

function canonicalPrincipal(principal: Json): Json {
  return mapMembers(principal, (names, type) =>
    setOf(names, (name) => (type === 'AWS' && typeof name === 'string' ? name.replace(ROOT_ARN, '$1') : name)),
  );
}

function canonicalCondition(condition: Json): Json {
  return mapMembers(condition, (tests) =>
    mapMembers(tests, (values) => setOf(values, (value) => (typeof value === 'boolean' ? String(value) : value))),
  );
}

/** One item or a list of them, sorted and without repeats. */
function setOf(value: Json, canonical: (item: Json) => Json = (item) => item): Json[] {
  const items = (Array.isArray(value) ? value : [value]).map(canonical);
  const byText = new Map(items.map((item) => [stableJson(item), item]));
  return [...byText].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, item]) => item);
}

function mapMembers(value: Json, map: (member: Json, key: string) => Json | undefined): Json {
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, member]) => [key, map(member ?? null, key)])
      .filter(([, member]) => member !== undefined),
  );
}
