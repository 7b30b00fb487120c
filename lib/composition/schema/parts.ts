import { z } from 'zod';
import { quote } from '../../manifest/wording.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Path } from '../../model/problem.ts';
import { attempt, RenderFailure } from '../render/failure.ts';
import { parseFieldPath } from '../render/field-path.ts';
import { compilePattern } from '../render/pattern.ts';

export function report(context: z.RefinementCtx, path: Path, message: string): never {
  context.addIssue({ code: 'custom', path: [...path], message });
  return z.NEVER;
}

/** Runs one of the renderer's own parsers now, so that its failure rejects the document and not a later render. */
export function parsed<T>(context: z.RefinementCtx, path: Path, parse: () => T): T {
  const result = attempt(parse);
  return result instanceof RenderFailure ? report(context, path, result.message) : result;
}

/** A field of Crossplane's that trueup doesn't honour. An empty one asks for nothing. */
export function unsupported(message: string): z.ZodOptional<z.ZodUnknown> {
  return z
    .unknown()
    .refine((value) => typeof value === 'object' && Object.keys(value ?? {}).length === 0, message)
    .optional();
}

/** For `superRefine` on a list whose items must differ in `field`. */
export function uniqueBy<Field extends string>(
  field: Field,
): (items: { [key in Field]?: string | undefined }[], context: z.RefinementCtx) => void {
  return (items, context) => {
    const seen = new Set<string>();
    for (const [index, item] of items.entries()) {
      const name = item[field];
      if (name === undefined) continue;
      if (seen.has(name)) report(context, [index, field], `${quote(name)} is used twice; give each its own name`);
      seen.add(name);
    }
  };
}

export const nameSchema = z.string().min(1).max(253);
export const namedSchema = z.strictObject({ name: nameSchema });
export const anyJson = z.custom<Json>();
export const anyObject = z.custom<JsonObject>(isObject, 'expected a map');

export const targetPathSchema = z
  .string()
  .transform((text, context) => parsed(context, [], () => parseFieldPath(text)));

export const sourcePathSchema = targetPathSchema.superRefine((path, context) => {
  if (path.wildcard) report(context, [], 'a wildcard works only in toFieldPath; name one index or key');
});

export const patternSchema = z.string().superRefine((source, context) => {
  parsed(context, [], () => compilePattern(source));
});
