import { type Key, parseKey, typeOfKey } from '../model/key.ts';
import { RequestFailure } from './failure.ts';
import type { Call } from './operation.ts';

/** The one test of what a namespace's own routes may reach: its claims and composites. */
export function mayReach({ confinedTo, context }: Call, key: Key): boolean {
  if (confinedTo === undefined) return true;
  return parseKey(key).namespace === confinedTo && !context.catalog.drivers.has(typeOfKey(key));
}

/** The namespace that a call is about, from its path or its query. */
export function namespaceOf({ confinedTo }: Call, asked: string | undefined): string | undefined {
  if (confinedTo !== undefined && asked !== undefined && asked !== confinedTo) {
    throw new RequestFailure(400, `the path names the namespace ${confinedTo} and the query names ${asked}`);
  }
  return confinedTo ?? asked;
}

export function onlyClaims(namespace: string): string {
  return `the routes of the namespace ${namespace} reach only its own claims and composites`;
}
