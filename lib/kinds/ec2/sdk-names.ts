import { z } from 'zod';
import { isObject, type Json } from '../../model/json.ts';

/** provider-aws writes `kmsKeyID` where the SDK has `KmsKeyId`. */
export function sdkName(name: string): string {
  const plain = name.replace(/ID|ARN|API|EBS|DNS|UDP|CPU|IP/g, (word) => word[0] + word.slice(1).toLowerCase());
  return plain.charAt(0).toUpperCase() + plain.slice(1);
}

/** A structure of a spec, with the SDK's names. */
export function toSdk<Request>(value: Json | undefined): Request {
  const rename = (each: Json | undefined): unknown => {
    if (Array.isArray(each)) return each.map(rename);
    if (!isObject(each)) return each;
    return Object.fromEntries(Object.entries(each).map(([name, member]) => [sdkName(name), rename(member)]));
  };
  return rename(value) as Request;
}

/** The members of a reply that a schema has a place for, with the schema's names. */
export function fromSdk<Value>(schema: z.ZodType<Value>, reply: unknown): Value {
  const pick = (shape: z.core.$ZodType, value: unknown): unknown => {
    if (shape instanceof z.ZodOptional) return pick(shape.unwrap(), value);
    if (shape instanceof z.ZodArray && Array.isArray(value)) return value.map((item) => pick(shape.element, item));
    if (value instanceof Date) return value.toISOString();
    if (!(shape instanceof z.ZodObject) || !isObject(value)) return value;
    const members = Object.entries(shape.shape).map(([name, member]) => [name, pick(member, value[sdkName(name)])]);
    return Object.fromEntries(members.filter(([, member]) => member !== undefined));
  };
  return pick(schema, reply) as Value;
}
