import { z } from 'zod';
import { printable } from '../../manifest/wording.ts';
import { isObject } from '../../model/json.ts';
import type { FieldPath } from '../render/field-path.ts';
import { type Format, parseFormat } from '../render/go-format.ts';
import type { MergePolicy } from '../render/merge.ts';
import { isMachineryField } from './machinery.ts';
import { nameSchema, parsed, report, sourcePathSchema, targetPathSchema } from './parts.ts';
import { type Transform, transformSchema } from './transform.ts';

/** Every patch type in one form: read the inputs, combine them, transform the result, write it. */
export interface Patch {
  /** How messages name the patch. */
  label: string;
  direction: 'fromComposite' | 'toComposite';
  from: FieldPath[];
  combine?: Format;
  transforms: Transform[];
  to: FieldPath;
  required: boolean;
  /** Without it, the value replaces what is there. */
  merge?: MergePolicy;
}

const MERGE_POLICIES = {
  Replace: undefined,
  MergeObjects: { keepValues: true, appendLists: false },
  MergeObjectsAppendArrays: { keepValues: true, appendLists: true },
  ForceMergeObjects: { keepValues: false, appendLists: false },
  ForceMergeObjectsAppendArrays: { keepValues: false, appendLists: true },
  // Older names that function-patch-and-transform still reads.
  MergeObject: { keepValues: true, appendLists: false },
  AppendArray: { keepValues: false, appendLists: true },
};

const policySchema = z
  .strictObject({
    fromFieldPath: z.enum(['Optional', 'Required']).optional(),
    toFieldPath: z.enum(Object.keys(MERGE_POLICIES) as (keyof typeof MERGE_POLICIES)[]).optional(),
    mergeOptions: z
      .strictObject({ keepMapValues: z.boolean().default(false), appendSlice: z.boolean().default(false) })
      .optional(),
  })
  .refine((policy) => !(policy.toFieldPath && policy.mergeOptions), 'set toFieldPath or mergeOptions, not both');

const combineSchema = z
  .strictObject({
    variables: z.array(z.strictObject({ fromFieldPath: sourcePathSchema })).min(1),
    strategy: z.literal('string'),
    string: z.strictObject({ fmt: z.string() }),
  })
  .transform(({ variables, string }, context) => ({
    from: variables.map((variable) => variable.fromFieldPath),
    format: parsed(context, ['string', 'fmt'], () => parseFormat(string.fmt, variables.length)),
  }));

const common = { transforms: z.array(transformSchema).default([]), policy: policySchema.optional() };

const writtenPatchSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({
      type: z.enum(['FromCompositeFieldPath', 'ToCompositeFieldPath']).default('FromCompositeFieldPath'),
      fromFieldPath: sourcePathSchema,
      toFieldPath: targetPathSchema.optional(),
      ...common,
    }),
    z.strictObject({
      type: z.enum(['CombineFromComposite', 'CombineToComposite']),
      combine: combineSchema,
      toFieldPath: targetPathSchema,
      ...common,
    }),
    z.strictObject({ type: z.literal('PatchSet'), patchSetName: nameSchema }),
  ],
  {
    error: ({ input }) =>
      isObject(input) &&
      typeof input.type === 'string' &&
      /^(From|To)EnvironmentFieldPath$|^Combine(From|To)Environment$/.test(input.type)
        ? `${input.type} patches are not supported: trueup has no EnvironmentConfigs; pass the value through the composite`
        : undefined,
  },
);

export const patchSchema = writtenPatchSchema.transform((patch, context): Patch | { patchSetName: string } => {
  if (patch.type === 'PatchSet') return { patchSetName: patch.patchSetName };
  const { policy: { fromFieldPath, toFieldPath = 'Replace', mergeOptions } = {}, transforms } = patch;
  const inputs =
    'combine' in patch
      ? { from: patch.combine.from, combine: patch.combine.format, to: patch.toFieldPath }
      : { from: [patch.fromFieldPath], to: patch.toFieldPath ?? patch.fromFieldPath };
  const direction = patch.type.includes('ToComposite') ? 'toComposite' : 'fromComposite';
  const refusal = direction === 'toComposite' ? compositeRefusal(inputs.to) : childRefusal(inputs.to);
  if (refusal) return report(context, [patch.toFieldPath ? 'toFieldPath' : 'fromFieldPath'], refusal);
  const merge = mergeOptions
    ? { keepValues: mergeOptions.keepMapValues, appendLists: mergeOptions.appendSlice }
    : MERGE_POLICIES[toFieldPath];
  return {
    label: printable(`(${inputs.from.map((path) => path.text).join(', ')} to ${inputs.to.text})`),
    direction,
    ...inputs,
    transforms,
    required: fromFieldPath === 'Required',
    ...(merge && { merge }),
  };
});

function childRefusal({ segments: [root], text }: FieldPath): string | undefined {
  if (root === 'spec' || root === 'metadata') return undefined;
  return `a patch can write to a resource's spec or metadata, not to ${printable(text)}; set toFieldPath`;
}

function compositeRefusal({ segments: [root, field = '*'], text }: FieldPath): string | undefined {
  if (root === 'metadata' && (field === 'labels' || field === 'annotations')) return undefined;
  if (root === 'status' && field !== '*' && field !== 'conditions') return undefined;
  if (root === 'spec' && field !== '*' && !isMachineryField(String(field))) return undefined;
  return `a patch can write to the composite's own status and spec fields, labels and annotations, not to ${printable(text)}`;
}
