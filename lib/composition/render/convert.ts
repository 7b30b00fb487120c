import { isObject, type Json } from '../../model/json.ts';
import type { Conversion } from '../schema/transform.ts';
import { RenderFailure, typeName } from './failure.ts';
import { fixed } from './go-number.ts';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The convert transform. A value that already has the type passes through. */
export function convert(input: Json, conversion: Conversion): Json {
  const output = typeof input === 'string' ? fromString(input, conversion) : fromValue(input, conversion);
  if (output === undefined) {
    const format = conversion.format === 'none' ? '' : ` with format ${conversion.format}`;
    const subject = typeof input === 'string' ? 'this string' : typeName(input);
    throw new RenderFailure(`can't convert ${subject} to ${conversion.toType}${format}`);
  }
  return output;
}

function fromString(text: string, { toType, format }: Conversion): Json | undefined {
  switch (toType) {
    case 'string':
      return text;
    case 'bool':
      if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
      return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
    case 'int':
    case 'int64':
      return /^[+-]?\d+$/.test(text) ? exact(Number(text)) : undefined;
    case 'float64': {
      const number = format === 'quantity' ? quantity(text) : Number(DECIMAL.exec(text)?.[0]);
      return Number.isFinite(number) ? number : undefined;
    }
    case 'object':
    case 'array':
      return format === 'json' ? fromValue(parseJson(text), { toType, format }) : undefined;
  }
}

function fromValue(value: Json, { toType }: Conversion): Json | undefined {
  if (toType === 'object') return isObject(value) ? value : undefined;
  if (toType === 'array') return Array.isArray(value) ? value : undefined;
  if (typeof value !== 'number' && typeof value !== 'boolean') return undefined;
  const number = Number(value);
  if (toType === 'bool') return number === 1;
  if (toType === 'float64') return number;
  if (toType !== 'string') return exact(Math.trunc(number));
  return typeof value === 'boolean' ? String(value) : (number < 0 ? '-' : '') + fixed(Math.abs(number));
}

/** Refuses an integer that a JavaScript number would silently round. */
export function exact(integer: number): number {
  if (!Number.isSafeInteger(integer)) throw new RenderFailure('the integer is too large to be kept exactly (2^53)');
  return integer + 0;
}

/** A Kubernetes quantity, such as 500m or 2Gi. */
function quantity(text: string): number {
  const [, digits, binary, decimal, exponent] = QUANTITY.exec(text) ?? [];
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  return Number(`${digits}e${decimal ? POWERS_OF_TEN[decimal] : (exponent ?? 0)}`);
}

function parseJson(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    throw new RenderFailure('the string is not valid JSON');
  }
}
