import { z } from 'zod';
import { authoredOf } from '../../engine/admission.ts';
import { PLANNED_ACTIONS, type PlannedChange } from '../../model/plan.ts';
import { namespaceName } from '../../model/reference.ts';
import { operation } from '../operation.ts';
import { differenceSchema, keySchema, resultSchema, setName } from '../schemas.ts';
import { isRejected, onScratch, readSubmission, storeSubmission } from '../submission.ts';

const changeSchema = z
  .object({
    key: keySchema,
    controller: keySchema.optional().describe('The claim or composite that composed it.'),
    action: z.enum(PLANNED_ACTIONS),
    needsApproval: z.boolean(),
    message: z.string(),
    differences: z.array(differenceSchema),
  })
  .meta({ id: 'PlannedChange' });

export const plan = operation({
  name: 'plan',
  summary: 'Say what applying manifests would do, and write nothing',
  query: z.strictObject({
    set: setName.describe('As for apply.'),
    namespace: namespaceName.optional().describe('For claims and composites that name none.'),
    delete: z
      .string()
      .refine(
        (keys) => keys.split(',').every((key) => keySchema.safeParse(key).success),
        'must be keys, as apply returns them, with commas between',
      )
      .optional()
      .describe('The keys of resources to plan the deletion of as well, with commas between.'),
  }),
  takesManifests: true,
  answer: z.object({
    results: z.array(resultSchema).describe('What apply would answer.'),
    changes: z.array(changeSchema).describe('One for each resource that would change, or could not become clean.'),
  }),
  refusals: { 413: 'The request is past a limit.', 422: 'At least one document would be rejected.' },
  isRejected: ({ results }) => results.some(isRejected),

  async handle(call, { set, namespace, delete: doomed }) {
    const scratch = onScratch(call.context);
    const results = await storeSubmission(readSubmission(call, namespace), set, call, scratch);
    const records = await scratch.store.getAll([...new Set(results.flatMap(({ key }) => key ?? []))]);
    // A child that an export names again is its composite's to change.
    const manifests = records
      .filter(({ controller }) => !controller)
      .map((record) => ({ key: record.key, authored: authoredOf(record), metadata: { uid: record.uid } }));
    const changes = await call.context.inspect({ type: 'plan', manifests, deletions: doomed?.split(',') ?? [] });
    return { results, changes: changes as PlannedChange[] };
  },
});
