import type { z } from 'zod';
import { isObject, type Json } from '../model/json.ts';
import type { Path, Problem } from '../model/problem.ts';
import { issueMessage, unknownFieldsOf } from './issue-message.ts';
import { BOOLEAN_WORDS, RESERVED_KEY, type SourceDocument } from './source.ts';
import { valueAt } from './value-at.ts';

export { formatPath, nearestName } from './wording.ts';

type Issue = z.core.$ZodIssue;

interface Finding extends Problem {
  /** What the author meant, where the source text leaves no doubt. */
  meant?: string | boolean;
  /** The value as a whole is not of the sort that the schema takes. */
  mismatch?: boolean;
}

/** Gives the text typed at a path, provided that the document still holds `input` there. */
type TypedText = (path: Path, input: unknown) => string | undefined;

const MAX_PROBLEMS = 50;

/**
 * Checks `value`, which stands at `base` in `source`, and leaves it unchanged. Problems' paths start with `base`.
 * A message that the schema gives is kept.
 */
export function validate<T>(
  schema: z.ZodType<T>,
  value: Json,
  source?: Pick<SourceDocument, 'typedText'>,
  base: Path = [],
): { value: T } | { problems: Problem[] } {
  const reserved: Problem[] = [];
  const root = [withoutNulls(value, [...base], reserved)];
  if (reserved.length > 0) return { problems: reserved };
  const typedText: TypedText = (path, input) =>
    valueAt(root[0], path) === input ? source?.typedText([...base, ...path]) : undefined;

  // A repair can uncover another behind a union or a pipe. No place is repaired twice, so this ends.
  const repaired = new Set<string>();
  for (;;) {
    const result = schema.safeParse(root[0], { error: issueMessage, reportInput: true });
    if (result.success) return { value: result.data };
    const findings = findingsOf(result.error.issues, [], typedText);
    const before = repaired.size;
    for (const { path, meant } of findings) {
      if (meant === undefined || repaired.has(JSON.stringify(path))) continue;
      repaired.add(JSON.stringify(path));
      const place = [0, ...path];
      Object.assign(valueAt(root, place.slice(0, -1)) ?? {}, { [place.at(-1) ?? 0]: meant });
    }
    if (repaired.size > before) continue;
    return {
      problems: findings.slice(0, MAX_PROBLEMS).map(({ path, message }) => ({ path: [...base, ...path], message })),
    };
  }
}

/** Also finds the one key that zod would drop without a word. */
function withoutNulls(value: Json, path: (string | number)[], reserved: Problem[]): Json {
  function copy(member: Json, step: string | number): Json {
    path.push(step);
    if (step === '__proto__') reserved.push({ path: [...path], message: RESERVED_KEY });
    const copied = withoutNulls(member, path, reserved);
    path.pop();
    return copied;
  }
  if (Array.isArray(value)) return value.map(copy);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) =>
      member === null || member === undefined ? [] : [[key, copy(member, key)]],
    ),
  );
}

function findingsOf(issues: readonly Issue[], parent: Path, typedText: TypedText): Finding[] {
  const pathOf = (issue: Issue): Path => [
    ...parent,
    ...issue.path.map((step) => (typeof step === 'number' ? step : String(step))),
  ];
  // A misspelt field is one mistake: the field that was meant isn't also reported as missing.
  const misspelt = new Set<string>();
  for (const issue of issues) {
    for (const { nearest } of unknownFieldsOf(issue)) misspelt.add(JSON.stringify([...pathOf(issue), nearest]));
  }
  return issues.flatMap((issue): Finding[] => {
    const path = pathOf(issue);
    if (issue.input === undefined && misspelt.has(JSON.stringify(path))) return [];
    switch (issue.code) {
      case 'unrecognized_keys':
        return unknownFieldsOf(issue).map(({ key, message }) => ({ path: [...path, key], message }));
      case 'invalid_union':
        return bestBranch(issue, path, typedText) ?? [{ path, message: issue.message, mismatch: true }];
      case 'invalid_key':
        return issue.issues.map(({ message }) => ({ path, message: `invalid key: ${message}` }));
      case 'invalid_type':
      case 'invalid_value': {
        const meant = meantBy(issue, typedText(path, issue.input));
        return [
          { path, message: issue.message, meant, mismatch: issue.code === 'invalid_type' && meant === undefined },
        ];
      }
      default:
        return [{ path, message: issue.message }];
    }
  });
}

function meantBy(
  issue: z.core.$ZodIssueInvalidType | z.core.$ZodIssueInvalidValue,
  typed: string | undefined,
): string | boolean | undefined {
  if (typed === undefined) return undefined;
  const word = BOOLEAN_WORDS.get(typed);
  if (issue.code === 'invalid_value') {
    return [typed, word].find((reading) => reading !== undefined && issue.values.includes(reading));
  }
  if (issue.expected === 'string') return typed;
  return issue.expected === 'boolean' ? word : undefined;
}

/** Of the branches that take this sort of value, the one with the least wrong. */
function bestBranch(issue: z.core.$ZodIssueInvalidUnion, path: Path, typedText: TypedText): Finding[] | undefined {
  const faults = (findings: Finding[]): number => findings.filter(({ meant }) => meant === undefined).length;
  return issue.errors
    .map((branch) => findingsOf(branch, path, typedText))
    .filter((findings) => !findings.some((finding) => finding.mismatch && finding.path.length === path.length))
    .sort((left, right) => faults(left) - faults(right))[0];
}
