import { z } from 'zod';
import { namespaceName } from '../../model/reference.ts';
import { operation } from '../operation.ts';
import { type ApplyResult, flag, resultSchema, setName } from '../schemas.ts';
import { namespaceOf } from '../scope.ts';
import { isRejected, onScratch, readSubmission, storeSubmission } from '../submission.ts';

export const apply = operation({
  name: 'apply',
  summary: 'Store manifests',
  query: z.strictObject({
    allOrNothing: flag.describe('Store nothing if any document is rejected.'),
    dryRun: flag.describe('Give the outcomes, and store nothing.'),
    set: setName.describe('Make the resources members of this set.'),
    namespace: namespaceName.optional().describe('For claims and composites that name none.'),
  }),
  takesManifests: true,
  answer: z.object({ results: z.array(resultSchema).describe('One for each document, in order.') }),
  refusals: { 413: 'The request is past a limit.', 422: 'At least one document was rejected.' },
  isRejected: ({ results }) => results.some(isRejected),

  async handle(call, { allOrNothing, dryRun, set, namespace }) {
    const { context } = call;
    const entries = readSubmission(call, namespaceOf(call, namespace));
    if (dryRun === 'true' || allOrNothing === 'true') {
      const results = await storeSubmission(entries, set, call, onScratch(context));
      if (dryRun === 'true') return { results };
      if (results.some(isRejected)) return { results: results.map(withheld) };
    }
    // Stamps a new table with its own id, so that a copy restored from it is known as one.
    await context.store.brake();
    return { results: await storeSubmission(entries, set, call, context) };
  },
});

function withheld(result: ApplyResult): ApplyResult {
  if (result.outcome !== 'created' && result.outcome !== 'updated') return result;
  return { ...result, outcome: 'unchanged', notice: 'not stored, because another document was rejected' };
}
