import { distance } from 'fastest-levenshtein';
import type { Path } from '../model/problem.ts';

const LONGEST_ECHO = 64;

/** Users' text, made short and safe for a message or a terminal. */
export function quote(text: string): string {
  return printable(JSON.stringify(text.length > LONGEST_ECHO ? `${text.slice(0, LONGEST_ECHO)}…` : text));
}

export function printable(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => character.split('').map(escaped).join(''));
}

/** `spec.forProvider.tags[0].key`, or `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === 'number') return `[${step}]`;
      if (step.length > LONGEST_ECHO || !/^[\w-]+$/.test(step)) return `[${quote(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
}

/** The candidate that `name` is most likely a misspelling of, if any is close. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  const typed = name.toLowerCase();
  let nearest: string | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const longer = Math.max(candidate.length, name.length);
    const tolerance = longer < 4 ? 1 : Math.max(2, Math.floor(longer / 3));
    if (Math.abs(candidate.length - name.length) > tolerance) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits <= tolerance && edits < least) [nearest, least] = [candidate, edits];
  }
  return nearest;
}
