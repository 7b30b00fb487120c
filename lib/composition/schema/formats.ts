import { isIPv4, isIPv6 } from 'node:net';
import { z } from 'zod';

const accepts =
  (schema: z.ZodType) =>
  (text: string): boolean =>
    schema.safeParse(text).success;
const matches =
  (pattern: RegExp) =>
  (text: string): boolean =>
    pattern.test(text);
const uuid = (version: string): ((text: string) => boolean) =>
  matches(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?[\\da-f]{4}-?[\\da-f]{12}$`, 'i'));
const isDateTime = accepts(z.iso.datetime({ offset: true }));

/** The string formats of Kubernetes that trueup checks. */
export const STRING_FORMATS: Record<string, (text: string) => boolean> = {
  byte: accepts(z.base64()),
  cidr: accepts(z.union([z.cidrv4(), z.cidrv6()])),
  date: accepts(z.iso.date()),
  'date-time': isDateTime,
  datetime: isDateTime,
  duration: matches(/^[+-]?(0|(\d+(\.\d+)? ?(ns|us|µs|ms|s|m|h|d|w))+)$/),
  email: accepts(z.string().max(320, { abort: true }).pipe(z.email())),
  hexcolor: matches(/^#?([\da-f]{3}|[\da-f]{6})$/i),
  hostname: accepts(z.hostname()),
  ipv4: isIPv4,
  ipv6: isIPv6,
  mac: matches(/^[\da-f]{2}([:-])([\da-f]{2}\1){4}[\da-f]{2}$/i),
  // It marks a string as secret, and allows any.
  password: () => true,
  uri: (text) => text.startsWith('/') || URL.canParse(text),
  uuid: uuid('[\\da-f]'),
  uuid3: uuid('3'),
  uuid4: uuid('4'),
  uuid5: uuid('5'),
};

export const NUMBER_FORMATS: Record<string, (value: number) => boolean> = {
  int32: (value) => value === (value | 0),
  int64: Number.isSafeInteger,
  float: (value) => Number.isFinite(Math.fround(value)),
  double: Number.isFinite,
};
