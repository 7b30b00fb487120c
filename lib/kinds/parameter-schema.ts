import { z } from 'zod';
import type { JsonObject } from '../model/json.ts';
import type { Kind } from '../model/kind.ts';
import { referenceSchema, selectorSchema } from '../model/reference.ts';
import { tagsSchema } from './tags.ts';

export const regionSchema = z.string().regex(/^[a-z]{2,4}(-[a-z]+)+-\d{1,2}$/, 'must be a region, such as us-east-1');

/** `a.b[].c` is the steps `a`, `b`, `[]` and `c`. */
function stepsOf(path: string): string[] {
  return path.replaceAll('[]', '.[]').split('.').filter(Boolean);
}

function unwrapped(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional ? schema.unwrap() : schema;
}

/** Whether the member at `path` is a list. */
export function takesMany(schema: z.core.$ZodType, path: string): boolean {
  const member = stepsOf(path).reduce((outer, step) => {
    if (outer instanceof z.ZodArray) return unwrapped(outer.element);
    if (outer instanceof z.ZodObject && outer.shape[step]) return unwrapped(outer.shape[step]);
    throw new Error(`${path} is not in the field's schema`);
  }, schema);
  return member instanceof z.ZodArray;
}

/** Adds an optional member at a path, and the objects on the way to it. */
function withMember(schema: z.core.$ZodType | undefined, [step, ...rest]: string[], member: z.ZodType): z.ZodType {
  if (step === undefined) return member;
  const outer = schema ? unwrapped(schema) : z.strictObject({});
  if (outer instanceof z.ZodArray)
    return outer.clone({ ...outer.def, element: withMember(outer.element, rest, member) });
  if (!(outer instanceof z.ZodObject)) throw new Error(`${step} is not inside an object`);
  const existing = outer.shape[step];
  const inner = withMember(existing, rest, member);
  return outer.safeExtend({ [step]: existing && !(existing instanceof z.ZodOptional) ? inner : inner.optional() });
}

/** A kind's `forProvider`: its fields, their `Ref` and `Selector` siblings, and a refusal for each rejected field. */
export function parameterSchema(kind: Kind): z.ZodType<JsonObject> {
  const members: [string, z.ZodType][] = [['region', regionSchema]];
  for (const [path, field] of Object.entries(kind.fields)) members.push([path, field.type.schema]);
  if (kind.tagging) members.push(['tags', tagsSchema]);
  for (const site of kind.references.filter((each) => !each.literalOnly)) {
    const parent = site.path.slice(0, site.path.lastIndexOf('.') + 1);
    members.push([parent + site.ref, site.many ? z.array(referenceSchema).max(200) : referenceSchema]);
    members.push([parent + site.selector, selectorSchema]);
  }
  for (const [path, reason] of Object.entries(kind.rejected ?? {})) {
    members.push([
      path,
      z
        .unknown()
        .refine(() => false, `is not supported: ${reason}`)
        .meta({ not: {}, description: reason }),
    ]);
  }
  const schema = members.reduce<z.ZodType>(
    (outer, [path, member]) => withMember(outer, stepsOf(path), member),
    z.strictObject({}),
  );
  return schema as z.ZodType<JsonObject>;
}
