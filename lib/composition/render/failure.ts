import type { Json } from '../../model/json.ts';

/** A fault in what the user wrote. Any other error that leaves rendering is a bug of ours. */
export class RenderFailure extends Error {}

/** Runs `work`, and puts `place` in front of the message of a failure. */
export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof RenderFailure ? new RenderFailure(`${place}: ${error.message}`) : error;
  }
}

/** Runs `work`, and gives a failure back as a value. */
export function attempt<T>(work: () => T): T | RenderFailure {
  try {
    return work();
  } catch (error) {
    if (error instanceof RenderFailure) return error;
    throw error;
  }
}

/** Messages name a value's type and not the value, which may be user data or a secret. */
export function typeName(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'number') return Number.isInteger(value) ? 'an integer' : 'a fraction';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
