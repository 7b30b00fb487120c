import { z } from 'zod';
import type { JsonObject } from '../../model/json.ts';
import type { Path } from '../../model/problem.ts';
import type { FieldPath } from '../render/field-path.ts';
import { anyObject, nameSchema, report, sourcePathSchema } from './parts.ts';
import { type Patch, patchSchema } from './patch.ts';

/** One child of a Composition, with its patch sets expanded. */
export interface Template {
  name: string;
  base: JsonObject;
  /** Where the base stands in the Composition document, from `spec` on. */
  basePath: Path;
  /** The fields of the base that patches write to, each once. A `*` stands for every member. */
  patchedPaths: Path[];
  fromComposite: Patch[];
  toComposite: Patch[];
  readinessChecks: ReadinessCheck[];
  connectionDetails: ConnectionDetail[];
}

const readinessCheckSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('None') }),
  z.strictObject({ type: z.enum(['NonEmpty', 'MatchTrue', 'MatchFalse']), fieldPath: sourcePathSchema }),
  z.strictObject({ type: z.literal('MatchString'), fieldPath: sourcePathSchema, matchString: z.string() }),
  z.strictObject({ type: z.literal('MatchInteger'), fieldPath: sourcePathSchema, matchInteger: z.int() }),
  z.strictObject({
    type: z.literal('MatchCondition'),
    matchCondition: z
      .strictObject({ type: nameSchema.default('Ready'), status: z.enum(['True', 'False', 'Unknown']).default('True') })
      .prefault({}),
  }),
]);

export type ReadinessCheck = z.output<typeof readinessCheckSchema>;

export type ConnectionDetail =
  | { type: 'FromConnectionSecretKey'; name: string; key: string }
  | { type: 'FromFieldPath'; name: string; path: FieldPath }
  | { type: 'FromValue'; name: string; value: string };

/** Older manifests leave out the type, and the name of a key that keeps its own. */
const connectionDetailSchema = z
  .strictObject({
    name: nameSchema.optional(),
    type: z.enum(['FromConnectionSecretKey', 'FromFieldPath', 'FromValue']).optional(),
    fromConnectionSecretKey: nameSchema.optional(),
    fromFieldPath: sourcePathSchema.optional(),
    value: z.string().optional(),
  })
  .transform(({ type, fromConnectionSecretKey: key, fromFieldPath: path, value, name = key }, context) => {
    if (name === undefined) return report(context, ['name'], 'this field is required');
    const sources: ConnectionDetail[] = [];
    if (key !== undefined) sources.push({ type: 'FromConnectionSecretKey', name, key });
    if (path !== undefined) sources.push({ type: 'FromFieldPath', name, path });
    if (value !== undefined) sources.push({ type: 'FromValue', name, value });
    const [detail, another] = sources;
    if (!detail || another) {
      return report(context, [], 'set exactly one of fromConnectionSecretKey, fromFieldPath and value');
    }
    if (type && type !== detail.type) return report(context, ['type'], `the other fields call for ${detail.type}`);
    return detail;
  });

const baseSchema = anyObject.superRefine((base, context) => {
  for (const field of ['apiVersion', 'kind']) {
    if (typeof base[field] !== 'string' || base[field] === '')
      report(context, [field], 'this field is required, as text');
  }
});

export const writtenTemplateSchema = z.strictObject({
  name: nameSchema.regex(/^[^\p{C}]+$/u, 'must not hold control characters').optional(),
  base: baseSchema.optional(),
  patches: z.array(patchSchema).default([]),
  readinessChecks: z.array(readinessCheckSchema).default([]),
  connectionDetails: z.array(connectionDetailSchema).default([]),
});
