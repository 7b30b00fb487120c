import { z } from 'zod';
import { chunks } from '../../model/message.ts';
import { LAG_WINDOW_MS } from '../../model/ports.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { conditionOf, isReady } from '../../model/status.ts';
import { RequestFailure } from '../failure.ts';
import { operation } from '../operation.ts';
import { aboutToRender } from '../rollout.ts';
import { MOST_STATUS_KEYS } from '../routes.ts';
import { type BriefStatus, briefStatusSchema, keySchema, noQuery } from '../schemas.ts';
import { mayReach, onlyClaims } from '../scope.ts';

const RECORDS_A_READ = 100;
const RENDERING = { sync: 'converging', reason: 'Updating', message: 'Its Composition has a new revision.' } as const;

export const status = operation({
  name: 'status',
  summary: 'Read the status of many resources',
  query: noQuery,
  body: z.strictObject({ keys: z.array(keySchema).max(MOST_STATUS_KEYS) }),
  answer: z.object({ items: z.array(briefStatusSchema).describe('Resources that do not exist are left out.') }),

  async handle(call, _query, { keys }) {
    const { store, clock } = call.context;
    if (!keys.every((key) => mayReach(call, key))) throw new RequestFailure(403, onlyClaims(call.confinedTo ?? ''));
    const items: BriefStatus[] = [];
    for (const some of chunks([...new Set(keys)], RECORDS_A_READ)) {
      const records = await store.getAll(some);
      const behind = await aboutToRender(records, store);
      items.push(
        ...records.map((record) => ({ ...briefOf(record, clock()), ...(behind.has(record.key) && RENDERING) })),
      );
    }
    // After the installation is resumed, a status says that it is paused until the sweep gets there.
    const held = items.filter(({ reason }) => reason === 'InstallationPaused');
    if (held.length > 0 && !(await store.brake())) for (const item of held) item.stuck = false;
    return { items };
  },
});

function briefOf({ key, generation, changedAt, deletion, state, status }: ResourceRecord, now: number): BriefStatus {
  const { reason = 'NotObserved', message = '' } = conditionOf(status, 'Synced') ?? {};
  const mayTurnUp = reason === 'CreateUncertain' && now < (state.intent?.settlesAt ?? changedAt + LAG_WINDOW_MS);
  return {
    key,
    generation,
    sync: status.sync,
    ready: isReady(status),
    deleting: deletion !== undefined,
    stuck: (status.sync === 'dirty' && !mayTurnUp) || reason === 'ReconcilePaused' || reason === 'ChildPaused',
    reason,
    message: message || (conditionOf(status, 'Ready')?.message ?? ''),
  };
}
