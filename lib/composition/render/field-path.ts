import { MAX_DEPTH } from '../../manifest/limits.ts';
import { quote } from '../../manifest/wording.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Path } from '../../model/problem.ts';
import type { Budget } from './budget.ts';
import { RenderFailure, typeName } from './failure.ts';

export interface FieldPath {
  text: string;
  segments: Path;
  /** Whether a `*` segment stands for every member. */
  wildcard: boolean;
}

/** Crossplane's own limit: writing to an index pads the list up to it. */
const MAX_INDEX = 1024;
const MAX_LENGTH = 1024;
const SEGMENT = /\[([^[\]]+)\]|(?:^|(?<!^)\.|(?<=\]))([^.[\]]+)/gy;

export function parseFieldPath(text: string): FieldPath {
  if (text.length > MAX_LENGTH) throw new RenderFailure(`a field path may have at most ${MAX_LENGTH} characters`);
  const matches = [...text.matchAll(SEGMENT)];
  const parsed = matches.reduce((length, [match]) => length + match.length, 0);
  if (parsed < text.length || text === '') {
    throw new RenderFailure(
      `${quote(text)} is not a field path (see character ${parsed + 1}); write it like spec.tags[0].key or metadata.labels[example.org/team]`,
    );
  }
  if (matches.length > MAX_DEPTH) throw new RenderFailure(`a field path may have at most ${MAX_DEPTH} parts`);
  const segments = matches.map(([, bracketed, plain]) => segment(bracketed ?? plain ?? '', bracketed !== undefined));
  return { text, segments, wildcard: text.includes('[*]') };
}

function segment(text: string, bracketed: boolean): string | number {
  // Digits that don't fit 32 bits, such as an account id, are a key.
  if (bracketed && /^\d+$/.test(text) && Number(text) < 2 ** 32) {
    if (Number(text) > MAX_INDEX) {
      throw new RenderFailure(`index ${text} is above the limit of ${MAX_INDEX}; if it is a key, put it in quotes`);
    }
    return Number(text);
  }
  const key = text.replace(/^['"]+|['"]+$/g, '');
  if (key === '__proto__') throw new RenderFailure('"__proto__" is not allowed in a field path');
  return key;
}

function member(parent: Json, key: string | number): Json | undefined {
  if (typeof key === 'number' && Array.isArray(parent)) return parent[key];
  if (typeof key === 'string' && isObject(parent)) return Object.hasOwn(parent, key) ? parent[key] : undefined;
  const wanted = typeof key === 'number' ? `[${key}] needs a list` : `${quote(key)} needs an object`;
  throw new RenderFailure(`${wanted}, but the path leads to ${typeName(parent)}`);
}

/** The value at `path`, or undefined if it is missing or null. */
export function readPath(root: JsonObject, path: Path): NonNullable<Json> | undefined {
  let value: Json | undefined = root;
  for (const key of path) {
    value = member(value, key);
    if (value === undefined || value === null) return undefined;
  }
  return value;
}

/** Sets a copy of `value` at `path`, making the objects and lists on the way. Null unsets a field. */
export function writePath(root: JsonObject, path: Path, value: Json, budget: Budget): void {
  let parent: Json = root;
  for (const [position, key] of path.entries()) {
    const existing = member(parent, key);
    const next = path[position + 1];
    const child: Json =
      next === undefined ? budget.copy(value, path.length) : (existing ?? (typeof next === 'number' ? [] : {}));
    budget.spend(typeof key === 'number' ? key + 1 : key.length);
    if (Array.isArray(parent) && typeof key === 'number') {
      while (parent.length < key) parent.push(null);
      parent[key] = child;
    } else if (isObject(parent)) {
      if (child === null) delete parent[key];
      else parent[key] = child;
    }
    parent = child;
  }
}

/** The places that `path` names. As in Crossplane, a wildcard reaches only fields that are already there. */
export function expandPath(root: JsonObject, path: FieldPath, budget: Budget): Path[] {
  if (!path.wildcard) return [path.segments];
  let places: { path: Path; value: Json }[] = [{ path: [], value: root }];
  for (const part of path.segments) {
    places = places.flatMap((place) => {
      if (place.value === null) return [];
      const keys = part === '*' ? keysOf(place.value) : [part];
      budget.spend(keys.length * (place.path.length + 8));
      return keys.flatMap((key) => {
        const value = member(place.value, key);
        return value === undefined ? [] : [{ path: [...place.path, key], value }];
      });
    });
  }
  if (places.length === 0) {
    throw new RenderFailure('the wildcard matches nothing; it reaches only fields that are already set');
  }
  return places.map((place) => place.path);
}

function keysOf(value: Json): (string | number)[] {
  if (Array.isArray(value)) return [...value.keys()];
  if (isObject(value)) return Object.keys(value);
  throw new RenderFailure(`[*] needs a list or an object, but the path leads to ${typeName(value)}`);
}
