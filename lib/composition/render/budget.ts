import { MAX_DEPTH, MAX_DOCUMENT_BYTES } from '../../manifest/limits.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { RenderFailure } from './failure.ts';

const MAX_WORK = 8 * 1024 * 1024;

/** Call this before building a text, with the length that it would have. */
export function checkLength(length: number): void {
  if (length > MAX_DOCUMENT_BYTES) throw new RenderFailure('the result would be longer than the limit of 256 KiB');
}

/**
 * Bounds the time and memory of one render, counted roughly in characters handled. Patch sets, wildcards and
 * transforms multiply each other, so a small Composition can ask for any amount of both.
 */
export class Budget {
  #left = MAX_WORK;

  spend(amount: number): void {
    this.#left -= amount;
    if (this.#left < 0) {
      throw new RenderFailure('one render may process at most 8 MiB; use fewer patches or smaller values');
    }
  }

  /** A deep copy, paid for. Everything that a render changes is made here, so no key in it leads to a prototype. */
  copy(value: Json, depth = 0): Json {
    if (depth > MAX_DEPTH) throw new RenderFailure(`a value is nested more than ${MAX_DEPTH} levels deep`);
    this.spend(typeof value === 'string' ? value.length + 2 : 4);
    if (typeof value !== 'object' || value === null) return value;
    return Array.isArray(value) ? value.map((item) => this.copy(item, depth + 1)) : this.copyObject(value, depth);
  }

  copyObject(object: JsonObject, depth = 0): JsonObject {
    const copy: JsonObject = {};
    for (const key of Object.keys(object)) {
      if (key === '__proto__') throw new RenderFailure('"__proto__" is not allowed as a key');
      const member = object[key];
      this.spend(key.length);
      if (member !== undefined) copy[key] = this.copy(member, depth + 1);
    }
    return copy;
  }
}
