import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import type { ValueType } from '../model/field.ts';
import { isObject, type Json, stableJson } from '../model/json.ts';

/** A value that is compared as it is. */
export function exactly<Value extends Json>(schema: z.ZodType<Value>): ValueType<Value> {
  return { schema, canonical: (value) => value };
}

export const text: ValueType<string> = exactly(z.string().max(2048));
export const flag: ValueType<boolean> = exactly(z.boolean());

export function oneOf<const Member extends string>(...members: [Member, ...Member[]]): ValueType<Member> {
  return exactly(z.enum(members));
}

/** AWS stores the network's address, whatever host bits were sent. */
export function canonicalCidr(block: string): string {
  if (!ipaddr.isValidCIDR(block)) return block;
  const [address, length] = ipaddr.parseCIDR(block);
  const network = address.kind() === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6;
  return `${network.networkAddressFromCIDR(block).toString()}/${length}`;
}

export const cidr: ValueType<string> = {
  schema: z.cidrv4('must be an IPv4 CIDR block, such as 10.0.0.0/16'),
  canonical: canonicalCidr,
};

export const cidr6: ValueType<string> = {
  schema: z.cidrv6('must be an IPv6 CIDR block, such as 2001:db8::/56'),
  canonical: canonicalCidr,
};

/** A list in which order and repeats mean nothing. */
export function setOf<Value>(member: ValueType<Value>): ValueType<Value[]> {
  return {
    schema: z.array(member.schema).max(1000),
    canonical: (values) => {
      const byText = new Map(values.map(member.canonical).map((value) => [stableJson(value), value]));
      return [...byText].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, value]) => value);
    },
  };
}

/** Keeps of an observed structure only the members that the spec declares, since AWS fills in the others. */
export function declaredPart<Value extends Json | undefined>(observed: Value, desired: Json | undefined): Value {
  const pick = (actual: Json | undefined, wanted: Json | undefined): Json | undefined => {
    if (Array.isArray(actual) && Array.isArray(wanted)) return actual.map((item, at) => pick(item, wanted[at]) ?? null);
    if (!isObject(actual) || !isObject(wanted)) return actual;
    const declared = Object.keys(wanted).filter((name) => wanted[name] !== undefined);
    return Object.fromEntries(declared.map((name) => [name, pick(actual[name], wanted[name])]));
  };
  return pick(observed, desired) as Value;
}
