import { z } from 'zod';

// References are resolved on every pass, so both of Crossplane's `resolve` policies hold.
const policy = z.strictObject({
  resolution: z.enum(['Required', 'Optional']).optional(),
  resolve: z.enum(['Always', 'IfNotPresent']).optional(),
});

export const objectName = z
  .string()
  .max(253)
  .regex(
    /^[A-Za-z0-9]([\w.@=+-]*[A-Za-z0-9])?$/,
    'must be letters, digits, "-" and ".", and start and end with a letter or digit',
  );

export const namespaceName = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'must be lower-case letters, digits and "-"');

export const referenceSchema = z.strictObject({ name: objectName, policy: policy.optional() });

export const selectorSchema = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchControllerRef: z.boolean().optional(),
  policy: policy.optional(),
});

export type NamedReference = z.output<typeof referenceSchema>;
export type Selector = z.output<typeof selectorSchema>;
