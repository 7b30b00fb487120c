import { storeSpec } from '../../engine/admission.ts';
import type { Assessment, Driver, PassContext } from '../../engine/driver.ts';
import { parseKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { compositionSchema } from '../schema/composition.ts';
import { checkTemplates } from './bases.ts';
import { hashOf, logOf, revisionKey, revisionOf } from './revision.ts';
import { validateAsMeant } from './typed-text.ts';
import { awaitUsers, refuseWhileInUse } from './usage.ts';

async function assessDeletion(record: ResourceRecord, context: PassContext): Promise<Assessment> {
  const waiting = await awaitUsers(record, context);
  const keys = waiting.finished ? logOf(record).hashes.map((hash) => revisionKey(record, hash)) : [];
  const revisions = await context.store.getAll(keys);
  if (revisions.length === 0) return waiting;
  return {
    ...waiting,
    finished: false,
    step: {
      name: 'prune',
      summary: 'delete its revisions',
      async perform({ store, record: { state } }) {
        for (const revision of revisions) await store.remove(revision);
        return state;
      },
    },
  };
}

export const compositionDriver: Driver = {
  async admit({ metadata, spec = {} }, source, context) {
    if (metadata.namespace)
      return { problems: [{ path: ['metadata', 'namespace'], message: 'a Composition has no namespace' }] };
    const checked = validateAsMeant(compositionSchema, spec, source, ['spec']);
    if ('problems' in checked) return { problems: checked.problems };
    return checkTemplates(checked.meant, checked.value.templates, source, context);
  },

  refuseDeletion: refuseWhileInUse,

  /** As in Crossplane, going back to earlier content gives its revision the next number, and changes nothing else. */
  async assess(record, context) {
    if (record.deletion) return assessDeletion(record, context);
    const log = logOf(record);
    const hash = hashOf(record);
    const number = log.hashes.at(-1) === hash ? log.number : log.number + 1;
    const state = { ...record.state, notes: { hashes: [...log.hashes.filter((each) => each !== hash), hash], number } };
    const revision = revisionOf(record, number);
    if ((await context.store.get(revision.key))?.spec.revision === number) {
      const details = { currentRevision: { name: parseKey(revision.key).name, number } };
      return { state, verdict: { reason: 'ReconcileSuccess', message: '', ready: { reason: 'Available' }, details } };
    }
    return {
      state,
      verdict: { reason: 'Updating', message: `Recording revision ${number}.` },
      step: {
        name: 'revise',
        summary: `record revision ${number}`,
        bookkeeping: true,
        async perform(session) {
          await storeSpec(revision, record.key, session);
          session.note({ type: 'action', message: `Recorded revision ${number}, ${revision.metadata.name}.` });
          return session.record.state;
        },
      },
    };
  },
};
