import ipaddr from 'ipaddr.js';
import type { Context } from '../core/context.ts';
import { badParameter } from './checks.ts';

export type Family = 4 | 6;

export interface Cidr {
  readonly family: Family;
  readonly first: bigint;
  readonly length: number;
}

const BITS = { 4: 32, 6: 128 };

export function parseCidr(text: string, family: Family, parameter = 'cidrBlock'): Cidr {
  const valid = family === 4 ? ipaddr.IPv4.isValidCIDRFourPartDecimal(text) : ipaddr.IPv6.isValidCIDR(text);
  if (!valid) throw badParameter(parameter, text, 'This is not a valid CIDR block.');
  const [address, length] = ipaddr.parseCIDR(text);
  return widen({ family, first: BigInt(`0x${Buffer.from(address.toByteArray()).toString('hex')}`), length }, length);
}

export function sizeOf({ family, length }: Cidr): bigint {
  return 1n << BigInt(BITS[family] - length);
}

/** The block of this prefix length that holds `cidr`. */
export function widen(cidr: Cidr, length: number): Cidr {
  return { ...cidr, length, first: cidr.first - (cidr.first % sizeOf({ ...cidr, length })) };
}

export function addressAt({ family, first }: Cidr, offset: bigint): string {
  const bytes = Buffer.from((first + offset).toString(16).padStart(BITS[family] / 4, '0'), 'hex');
  const address = ipaddr.fromByteArray([...bytes]);
  return address instanceof ipaddr.IPv6 ? address.toRFC5952String() : address.toString();
}

export const formatCidr = (cidr: Cidr): string => `${addressAt(cidr, 0n)}/${cidr.length}`;

/** As AWS stores it: without host bits, and IPv6 in its shortest form. */
export function canonicalCidr(text: string, family: Family, parameter?: string): string {
  return formatCidr(parseCidr(text, family, parameter));
}

export function contains(outer: Cidr, inner: Cidr): boolean {
  return (
    outer.family === inner.family && outer.length <= inner.length && widen(inner, outer.length).first === outer.first
  );
}

export const overlap = (a: Cidr, b: Cidr): boolean => contains(a, b) || contains(b, a);

export function newPublicIp({ random }: Context): string {
  return `54.${random.integer(0, 255)}.${random.integer(0, 255)}.${random.integer(1, 254)}`;
}
