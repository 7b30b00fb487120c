import { z } from 'zod';
import type { ValueType } from '../../model/field.ts';
import { exactly } from '../value-types.ts';

const MOST_USER_DATA_BYTES = 16 * 1024;

export function userDataBytes(encoded: string): Buffer {
  return Buffer.from(encoded, 'base64');
}

/** Base64, which may be wrapped as the `base64` command and YAML's block scalars leave it. */
export const userData: ValueType<string> = {
  schema: z
    .string()
    .refine(
      (given) => z.base64().safeParse(given.replace(/\s/g, '')).success,
      'must be base64: encode the script first, for example with `base64 < script.sh`',
    )
    .refine((given) => userDataBytes(given).length <= MOST_USER_DATA_BYTES, 'is over 16 KiB when decoded'),
  canonical: (given) => userDataBytes(given).toString('base64'),
};

/** The SDK's list of types is always behind AWS's, so only the form is checked. */
export const instanceType: ValueType<string> = exactly(
  z.string().regex(/^[a-z][a-z\d-]*\.[a-z\d-]+$/, 'must be an instance type, such as t3.micro'),
);

/** AWS pads a price with zeros. */
export const price: ValueType<string> = {
  schema: z.string().regex(/^\d*\.?\d+$/, 'must be a price in US dollars, such as "0.05"'),
  canonical: Number,
};

export const instant: ValueType<string> = {
  schema: z.iso.datetime({ offset: true, error: 'must be a time, such as 2030-01-31T12:00:00Z' }),
  canonical: (given) => new Date(Date.parse(given) - new Date(given).getUTCMilliseconds()).toISOString(),
};

export const NO_ELASTIC_GRAPHICS = 'AWS ended Elastic Graphics in 2024';
export const NO_ELASTIC_INFERENCE = 'AWS no longer offers Elastic Inference';
export const NO_SPOT_BLOCKS = 'AWS no longer offers Spot Instances of a fixed duration';
