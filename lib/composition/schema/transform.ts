import { z } from 'zod';
import { attempt, RenderFailure } from '../render/failure.ts';
import { parseFormat } from '../render/go-format.ts';
import { compilePattern } from '../render/pattern.ts';
import { anyJson, anyObject, parsed, patternSchema, report } from './parts.ts';

const mathSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('Multiply').default('Multiply'), multiply: z.int() }),
  z.strictObject({ type: z.literal('ClampMin'), clampMin: z.int() }),
  z.strictObject({ type: z.literal('ClampMax'), clampMax: z.int() }),
]);

const result = anyJson.optional();

const matchSchema = z
  .strictObject({
    patterns: z
      .array(
        z.discriminatedUnion('type', [
          z.strictObject({ type: z.literal('literal').default('literal'), literal: z.string(), result }),
          z.strictObject({ type: z.literal('regexp'), regexp: patternSchema, result }),
        ]),
      )
      .default([]),
    fallbackValue: result,
    fallbackTo: z.enum(['Value', 'Input']).default('Value'),
  })
  .refine((match) => match.fallbackTo === 'Value' || match.fallbackValue === undefined, {
    path: ['fallbackValue'],
    error: 'fallbackValue is never used with fallbackTo: Input; remove one of them',
  });

const stringConversionSchema = z.enum([
  'ToUpper',
  'ToLower',
  'ToJson',
  'ToBase64',
  'FromBase64',
  'ToSha1',
  'ToSha256',
  'ToSha512',
  'ToAdler32',
]);

const regexpSchema = z
  .strictObject({ match: patternSchema, group: z.int().min(0).default(0) })
  .superRefine(({ match, group }, context) => {
    const groups = attempt(() => compilePattern(match).groupCount());
    if (!(groups instanceof RenderFailure) && group > groups) {
      report(context, ['group'], `the expression has only ${groups} group(s)`);
    }
  });

const stringSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('Format').default('Format'),
    fmt: z.string().transform((text, context) => parsed(context, [], () => parseFormat(text, 1))),
  }),
  z.strictObject({ type: z.literal('Convert'), convert: stringConversionSchema }),
  z.strictObject({ type: z.enum(['TrimPrefix', 'TrimSuffix']), trim: z.string() }),
  z.strictObject({ type: z.literal('Regexp'), regexp: regexpSchema }),
  z.strictObject({ type: z.literal('Join'), join: z.strictObject({ separator: z.string().default('') }) }),
  z.strictObject({
    type: z.literal('Replace'),
    replace: z.strictObject({ search: z.string().min(1), replace: z.string().default('') }),
  }),
]);

const conversionSchema = z
  .strictObject({
    toType: z.enum(['string', 'bool', 'int', 'int64', 'float64', 'object', 'array']),
    format: z.enum(['none', 'quantity', 'json']).default('none'),
  })
  .superRefine(({ toType, format }, context) => {
    const collection = toType === 'object' || toType === 'array';
    if (format === 'quantity' && toType !== 'float64') report(context, ['format'], 'quantity needs toType: float64');
    if (format === 'json' && !collection) report(context, ['format'], 'json needs toType: object or array');
    if (format === 'none' && collection) report(context, ['format'], `toType: ${toType} needs format: json`);
  });

export const transformSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('map'),
    map: anyObject.refine((map) => Object.keys(map).length > 0, 'must not be empty'),
  }),
  z.strictObject({ type: z.literal('match'), match: matchSchema }),
  z.strictObject({ type: z.literal('math'), math: mathSchema }),
  z.strictObject({ type: z.literal('string'), string: stringSchema }),
  z.strictObject({ type: z.literal('convert'), convert: conversionSchema }),
]);

export type Transform = z.output<typeof transformSchema>;
export type MathTransform = z.output<typeof mathSchema>;
export type MatchTransform = z.output<typeof matchSchema>;
export type StringTransform = z.output<typeof stringSchema>;
export type StringConversion = z.output<typeof stringConversionSchema>;
export type Conversion = z.output<typeof conversionSchema>;
