import type { Json } from '../model/json.ts';
import type { Path, Problem } from '../model/problem.ts';

export interface SourceProblem extends Problem {
  line: number;
}

/** One manifest and where it stood in its file. Lines count from 1. */
export interface SourceDocument {
  /** Undefined exactly when there are problems. */
  value: Json | undefined;
  problems: SourceProblem[];
  line: number;
  /** The line of `path`, or of its nearest ancestor that exists. */
  lineOf(path: Path): number;
  /** The text of an unquoted number or boolean, or of a word in `BOOLEAN_WORDS`. */
  typedText(path: Path): string | undefined;
}

/** Text in YAML 1.2, but booleans to Kubernetes, which reads YAML 1.1. */
export const BOOLEAN_WORDS: ReadonlyMap<string, boolean> = new Map([
  ...['y', 'Y', 'yes', 'Yes', 'YES', 'on', 'On', 'ON'].map((word) => [word, true] as const),
  ...['n', 'N', 'no', 'No', 'NO', 'off', 'Off', 'OFF'].map((word) => [word, false] as const),
]);

export const RESERVED_KEY = '"__proto__" cannot be used as a key';

export function refusedDocument(line: number, message: string, at = line, path: Path = []): SourceDocument {
  return {
    value: undefined,
    problems: [{ path, message, line: at }],
    line,
    lineOf: () => line,
    typedText: () => undefined,
  };
}

/** A `List` in any other API group is somebody's own kind. */
export function isKubernetesList(apiVersion: unknown, kind: unknown): boolean {
  return kind === 'List' && (apiVersion === 'v1' || apiVersion === undefined);
}
