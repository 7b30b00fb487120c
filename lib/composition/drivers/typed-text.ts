import { z } from 'zod';
import type { Source } from '../../engine/driver.ts';
import { validate } from '../../manifest/validate.ts';
import { valueAt } from '../../manifest/value-at.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Path, Problem } from '../../model/problem.ts';

/**
 * Only a schema can say whether `007` or `yes` was meant as text. A spec that is stored before its schema is known
 * keeps such scalars under this key, as they were typed, by path.
 */
const TYPED_TEXT = 'trueup.io/typed-text';

export function withoutTypedText({ [TYPED_TEXT]: _, ...spec }: JsonObject): JsonObject {
  return spec;
}

/** The source of a document whose `spec` this is, whether or not its file is still at hand. */
export function sourceOfSpec(spec: JsonObject, file?: Source): NonNullable<Source> {
  return {
    typedText(path) {
      const kept = valueAt(spec, [TYPED_TEXT, JSON.stringify(path)]);
      const value = valueAt({ spec }, path);
      const plain = typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined;
      return typeof kept === 'string' ? kept : (file?.typedText(path) ?? plain);
    },
  };
}

export function withTypedText(spec: JsonObject, file: Source): JsonObject {
  const source = sourceOfSpec(spec, file);
  const collect = (value: Json | undefined, path: Path): [string, string][] => {
    if (Array.isArray(value)) return value.flatMap((item, index) => collect(item, [...path, index]));
    if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => collect(member, [...path, key]));
    const text = source.typedText(path);
    const telling = text !== undefined && (typeof value === 'string' || text !== String(value));
    return telling ? [[JSON.stringify(path), text]] : [];
  };
  const typed = collect(withoutTypedText(spec), ['spec']);
  return typed.length > 0 ? { ...spec, [TYPED_TEXT]: Object.fromEntries(typed) } : spec;
}

/** Validates an object, and also gives it as its author meant it: with no defaults, and its scalars of the right type. */
export function validateAsMeant<Value>(
  schema: z.ZodType<Value>,
  value: JsonObject,
  source: Source,
  base: Path,
): { meant: JsonObject } & ({ value: Value } | { problems: Problem[] }) {
  let meant = value;
  const watched = z.preprocess((input) => {
    if (isObject(input)) meant = input;
    return input;
  }, schema);
  const result = validate(watched, value, source, base);
  return { ...result, meant };
}
