import { z } from 'zod';
import { isObject } from '../model/json.ts';
import { nearestName, quote } from './wording.ts';

const LONGEST_LIST = 12;
const REQUIRED = 'this field is required';

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'a map',
  record: 'a map',
};

/** Zod names the object's schema only while it asks for a message, so its fields are noted then, by the issue's keys. */
const validFields = new WeakMap<readonly string[], string[]>();

/** Zod's error map. Only a value that should have been one of a few names is ever repeated: others may be secret. */
export function issueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.expected === 'never' || issue.expected === 'undefined') return 'this field is not allowed here';
      return wrongType([issue.expected], issue.input);
    case 'invalid_value':
      return notOneOf(issue.values, issue.input);
    case 'invalid_union':
      if (issue.discriminator && isObject(issue.input) && Array.isArray(issue.options)) {
        return notOneOf(issue.options, issue.input[issue.discriminator]);
      }
      return wrongType(expectedTypes(issue.errors), issue.input);
    case 'unrecognized_keys':
      if (issue.inst instanceof z.ZodObject) validFields.set(issue.keys, Object.keys(issue.inst.shape));
      return undefined;
    case 'too_small':
      if (issue.minimum === 1 && issue.origin in UNITS && !issue.exact) return 'must not be empty';
      return outOfRange(
        issue.origin,
        issue.exact ? 'exactly' : issue.inclusive ? 'at least' : 'more than',
        issue.minimum,
      );
    case 'too_big':
      return outOfRange(
        issue.origin,
        issue.exact ? 'exactly' : issue.inclusive ? 'at most' : 'less than',
        issue.maximum,
      );
    case 'invalid_format':
      return issue.format === 'regex' ? `must match ${issue.pattern}` : undefined;
    default:
      return issue.input === undefined ? REQUIRED : undefined;
  }
}

export interface UnknownField {
  key: string;
  nearest: string | undefined;
  message: string;
}

export function unknownFieldsOf(issue: z.core.$ZodIssue): UnknownField[] {
  if (issue.code !== 'unrecognized_keys') return [];
  const fields = validFields.get(issue.keys) ?? [];
  return issue.keys.map((key) => {
    const nearest = nearestName(key, fields);
    let message = `unknown field ${quote(key)}`;
    if (nearest) message += `; did you mean ${quote(nearest)}?`;
    else if (fields.length > 0 && fields.length <= LONGEST_LIST)
      message += `; the fields here are ${fields.join(', ')}`;
    return { key, nearest, message };
  });
}

function expectedTypes(branches: z.core.$ZodIssue[][]): string[] {
  return branches.flat().flatMap((issue) => {
    if (issue.path.length > 0) return [];
    if (issue.code === 'invalid_union') return expectedTypes(issue.errors);
    return issue.code === 'invalid_type' ? [issue.expected] : [];
  });
}

function wrongType(expected: string[], input: unknown): string {
  if (input === undefined) return REQUIRED;
  const wanted = [...new Set(expected.map((type) => TYPE_NAMES[type] ?? type))].join(' or ') || 'another value';
  const isBare = typeof input === 'number' || typeof input === 'boolean';
  return `expected ${wanted}, but found ${sortOf(input)}${adviceFor(expected, input, isBare)}`;
}

function adviceFor(expected: string[], input: unknown, isBare: boolean): string {
  if (isBare) return expected.includes('string') ? '; put it in quotes' : '';
  if (typeof input !== 'string') return '';
  if (expected.includes('number') && /^-?\d{16,}$/.test(input)) return '; it is too large to hold exactly';
  const looksRight =
    (expected.includes('number') && /^-?\d+(\.\d+)?$/.test(input)) ||
    (expected.includes('boolean') && /^(true|false)$/.test(input));
  return looksRight ? '; remove the quotes' : '';
}

function sortOf(input: unknown): string {
  if (input === null) return 'nothing';
  if (typeof input === 'string') return 'text';
  if (typeof input === 'number') return `the number ${input}`;
  if (typeof input === 'boolean') return `the boolean ${input}`;
  return Array.isArray(input) ? 'a list' : 'a map';
}

function notOneOf(values: readonly unknown[], input: unknown): string {
  const names = values.filter((value) => value !== undefined).map(String);
  const more = names.length > LONGEST_LIST ? ` and ${names.length - LONGEST_LIST} more` : '';
  const choices = `${names.length > 1 ? 'one of ' : ''}${names.slice(0, LONGEST_LIST).join(', ')}${more}`;
  if (input === undefined) return `${REQUIRED}; use ${choices}`;
  if (typeof input !== 'string') {
    return `expected ${choices}, but found ${sortOf(input)}${names.includes(JSON.stringify(input)) ? '; put it in quotes' : ''}`;
  }
  const nearest = nearestName(input, names);
  if (nearest === input) return `expected ${choices}, but found text; remove the quotes`;
  return `${quote(input)} is not valid here; ${nearest ? `did you mean ${quote(nearest)}?` : `use ${choices}`}`;
}

const UNITS: Record<string, string> = { string: 'character', array: 'item' };

function outOfRange(origin: string, relation: string, bound: number | bigint): string {
  const unit = UNITS[origin];
  return unit ? `must have ${relation} ${bound} ${unit}${bound === 1 ? '' : 's'}` : `must be ${relation} ${bound}`;
}
