import { isObject, type Json, type JsonObject } from './json.ts';
import type { Values } from './record.ts';

export function valueAt(object: JsonObject, path: string): Json | undefined {
  let value: Json | undefined = object;
  for (const step of path.split('.')) value = isObject(value) ? value[step] : undefined;
  return value;
}

/** Picks the given dotted paths out of a nested object. */
export function flatten(object: JsonObject, paths: string[]): Values {
  return Object.fromEntries(
    paths.map((path) => [path, valueAt(object, path)]).filter(([, value]) => value !== undefined),
  );
}

export function nest(values: Values): JsonObject {
  const nested = Object.entries(values).map(([path, value]) =>
    path.split('.').reduceRight<Json | undefined>((inner, step) => ({ [step]: inner }), value),
  );
  return nested.filter(isObject).reduce(merge, {});
}

/** Objects merge member by member; anything else in `over` wins whole. */
export function merge(base: JsonObject, over: JsonObject): JsonObject {
  const members = Object.entries(over).map(([name, value]) => {
    const beneath = base[name];
    return [name, isObject(value) && isObject(beneath) ? merge(beneath, value) : (value ?? beneath)];
  });
  return { ...base, ...Object.fromEntries(members) };
}
