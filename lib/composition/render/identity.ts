import { createHash } from 'node:crypto';
import { v5 } from 'uuid';

// Owner tags are made from what this file derives. A change here would orphan every composed resource.
const UID_NAMESPACE = v5('trueup.io', v5.DNS);
const MAX_NAME_LENGTH = 63;
const HASH_LENGTH = 10;

/** The same key always gives the same uid, so claims applied to an empty table find their resources again. */
export function derivedUid(key: string): string {
  return v5(key, UID_NAMESPACE);
}

/** A DNS label that reads as `words`. Its suffix, a hash of `identity`, keeps apart names that read alike. */
export function derivedName(words: readonly string[], identity: readonly string[]): string {
  const hash = createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, HASH_LENGTH);
  const parts = words.map((word) => word.toLowerCase().replace(/[^a-z0-9]+/g, '-'));
  // The longest word is cut first, so that a long composite name leaves the template's readable.
  let room = MAX_NAME_LENGTH - HASH_LENGTH - parts.length;
  const shortestFirst = [...parts.entries()].sort(([, left], [, right]) => left.length - right.length);
  for (const [done, [index, part]] of shortestFirst.entries()) {
    const kept = part.slice(0, Math.floor(room / (parts.length - done))).replace(/^-|-$/g, '');
    parts[index] = kept;
    room -= kept.length;
  }
  return [...parts.filter(Boolean), hash].join('-');
}
