import { z } from 'zod';
import { namespaceName, objectName } from '../model/reference.ts';
import { SYNC_STATES } from '../model/status.ts';

export const flag = z.enum(['true', 'false']).optional();
export const noQuery = z.strictObject({});
export const setName = objectName.optional();
export const namespaceQuery = z.strictObject({ namespace: namespaceName.optional() });
export const cursorQuery = z.string().max(2000).optional().describe('The cursor of the page before.');

export const kindName = z
  .string()
  .max(400)
  .regex(/^[A-Za-z][A-Za-z0-9.-]*$/, 'must be a kind or kind.group, such as vpc or vpc.ec2.aws.crossplane.io')
  .describe('A kind or kind.group, singular or plural, in any letter case.');

export const pathSchema = z.object({ ns: namespaceName, kind: kindName, name: objectName });

export const keySchema = z
  .string()
  .max(700)
  .regex(/^\w+\.[\w.-]+(\/[\w.@=+-]+){1,2}$/, 'must be Kind.group/name or Kind.group/namespace/name')
  .describe('Kind.group/name or Kind.group/namespace/name, in exact letter case.');

export const errorSchema = z
  .object({ message: z.string(), code: z.literal('NoSuchResource').optional() })
  .meta({ id: 'Error' });

const text = z.record(z.string(), z.string());
const anyObject = z.record(z.string(), z.unknown());
const sync = z.enum(SYNC_STATES);

export const differenceSchema = z.object({
  path: z.string(),
  desired: z.unknown(),
  observed: z.unknown(),
  change: z.enum(['in-place', 'restart', 'replace']),
  resource: z.string().optional(),
});

export const manifestSchema = z
  .object({ apiVersion: z.string(), kind: z.string(), metadata: anyObject, spec: anyObject })
  .meta({ id: 'Manifest' });

const statusSchema = z.looseObject({
  sync,
  conditions: z.array(
    z.object({
      type: z.enum(['Ready', 'Synced']),
      status: z.enum(['True', 'False', 'Unknown']),
      reason: z.string(),
      message: z.string(),
      observedGeneration: z.int(),
      lastTransitionTime: z.string(),
    }),
  ),
  differences: z.array(differenceSchema),
  approval: z.object({ digest: z.string(), summary: z.string() }).optional(),
  externalName: z.string().optional(),
  atProvider: anyObject.optional(),
});

export const resourceSchema = z
  .object({
    apiVersion: z.string(),
    kind: z.string(),
    metadata: z.object({
      name: z.string(),
      namespace: z.string().optional(),
      uid: z.string(),
      resourceVersion: z.string(),
      generation: z.int(),
      creationTimestamp: z.string(),
      deletionTimestamp: z.string().optional(),
      labels: text,
      annotations: text,
      ownerReferences: z
        .array(
          z.object({
            kind: z.string(),
            group: z.string(),
            name: z.string(),
            namespace: z.string().optional(),
            controller: z.literal(true),
          }),
        )
        .optional(),
    }),
    spec: anyObject,
    status: statusSchema,
  })
  .meta({ id: 'Resource' });

export const resultSchema = z
  .object({
    kind: z.string().describe('Empty where the document gives none.'),
    name: z.string(),
    namespace: z.string().optional(),
    key: keySchema.optional(),
    outcome: z.enum(['created', 'updated', 'unchanged', 'rejected']),
    notice: z.string().optional().describe('Why the document was skipped.'),
    errors: z
      .array(
        z.object({
          line: z.int(),
          path: z.string().describe('Such as spec.forProvider.tags[0].key. Empty for the document as a whole.'),
          segments: z.array(z.union([z.string(), z.int()])).describe('The same path, for programs.'),
          message: z.string(),
        }),
      )
      .optional(),
  })
  .meta({ id: 'ApplyResult' });

export const briefStatusSchema = z
  .object({
    key: keySchema,
    generation: z.int(),
    sync,
    ready: z.boolean(),
    deleting: z.boolean(),
    stuck: z.boolean().describe('It will not become clean, or go away, until a person acts.'),
    reason: z.string(),
    message: z.string(),
  })
  .meta({ id: 'BriefStatus' });

export const historyEntrySchema = z
  .object({
    time: z.string(),
    type: z.enum(['spec', 'request', 'action', 'failure', 'drift', 'status']),
    message: z.string(),
    principal: z.string().optional(),
    call: z.string().optional(),
    callTime: z.string().optional(),
    changes: z.array(z.object({ path: z.string(), before: z.unknown(), after: z.unknown() })).optional(),
  })
  .meta({ id: 'HistoryEntry' });

export const installationSchema = z
  .object({
    name: z.string(),
    account: z.string(),
    region: z.string(),
    allowedKinds: z.array(z.string()).optional(),
    permissionsBoundary: z.string().optional(),
    paused: z.boolean(),
    message: z.string().optional().describe('Why it is paused.'),
  })
  .meta({ id: 'Installation' });

export type ApplyResult = z.output<typeof resultSchema>;
export type BriefStatus = z.output<typeof briefStatusSchema>;
export type InstallationView = z.output<typeof installationSchema>;
