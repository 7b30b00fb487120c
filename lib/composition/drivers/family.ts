import { type Assessment, type Context, driverOf, type PassContext, type Step } from '../../engine/driver.ts';
import { requestDeletion } from '../../engine/requests.ts';
import { type Key, shortKey, typeOfKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { conditionOf, isReady, type Verdict } from '../../model/status.ts';
import { publish } from './secret.ts';
import { quoteChild, type Words, worstOf } from './standing.ts';

const MOST_NAMED = 10;

/** A claim or composite, with what it has composed. */
export interface Family {
  record: ResourceRecord;
  children: Map<Key, ResourceRecord>;
  /** The definition and Composition that this pass has found. They may not be deleted while it lasts. */
  holds: Record<Key, 'firm'>;
}

/** One write to one child. */
export interface ChildWrite {
  verb: 'create' | 'update' | 'delete' | 'release' | 'approve';
  key: Key;
  run(context: Context): Promise<unknown>;
}

/** The list is written before the children are, so it may name one that was never written, or is another's. */
export async function familyOf(record: ResourceRecord, { store }: Pick<Context, 'store'>): Promise<Family> {
  const listed = await store.getAll(Object.values(record.state.children ?? {}));
  const own = listed.filter((child) => child.controller === record.key);
  return { record, children: new Map(own.map((child) => [child.key, child])), holds: {} };
}

export function holding(family: Family, key: Key): Family {
  return { ...family, holds: { ...family.holds, [key]: 'firm' } };
}

export function notReady({ status }: ResourceRecord, message: string): NonNullable<Verdict['ready']> {
  const wasUsable = ['Available', 'Unavailable'].includes(conditionOf(status, 'Ready')?.reason ?? '');
  return { reason: wasUsable ? 'Unavailable' : 'Creating', message };
}

/** Leaves every child as it is. */
export function halt({ record, children, holds }: Family, words: Words): Assessment {
  const lapsed = [...children.values()].find((child) => !isReady(child.status));
  return {
    state: { ...record.state, holds: { ...record.state.holds, ...holds }, consent: undefined },
    verdict: { ...words, ...(lapsed && { ready: notReady(record, `${shortKey(lapsed.key)} is not ready.`) }) },
    keepsEdges: true,
    spendsApproval: true,
  };
}

export function describeWrites(writes: Pick<ChildWrite, 'verb' | 'key'>[]): string {
  const named = writes.slice(0, MOST_NAMED).map(({ verb, key }) => `${verb} ${shortKey(key)}`);
  return named.join(', ') + (writes.length > MOST_NAMED ? ` and ${writes.length - MOST_NAMED} more` : '');
}

/** Deletions come last, so that what stays has let go of what leaves. No write is left running when the lease ends. */
export function writing(writes: ChildWrite[]): Step {
  const summary = describeWrites(writes);
  return {
    name: 'compose',
    summary,
    async perform(session) {
      for (const deleting of [false, true]) {
        const due = writes.filter(({ verb }) => (verb === 'delete') === deleting);
        for (const outcome of await Promise.allSettled(due.map((write) => write.run(session)))) {
          if (outcome.status === 'rejected') throw outcome.reason;
        }
      }
      session.note({ type: 'action', message: `Asked to ${summary}.` });
      return { ...session.record.state, consent: undefined };
    },
  };
}

/** The write that marks a child for deletion, why it cannot be marked yet, or nothing if it is marked already. */
export async function dismissal(
  parent: ResourceRecord,
  child: ResourceRecord,
  context: Context,
): Promise<ChildWrite | Words | undefined> {
  const release = parent.deletion?.release ?? false;
  if (child.deletion && Boolean(child.deletion.release) === release) return undefined;
  const refusal = await driverOf(context.catalog, typeOfKey(child.key))?.refuseDeletion?.(child, context);
  if (refusal) return { reason: 'WaitingForDependants', message: `${shortKey(child.key)}: ${refusal}.` };
  return {
    verb: release ? 'release' : 'delete',
    key: child.key,
    run: (session) => requestDeletion(child.key, parent.key, session, { release, controller: parent.key }),
  };
}

/** Marks all children at once. Each waits for its own dependants, and the record outlives them all. */
export async function assessDeletion({ record, children }: Family, context: PassContext): Promise<Assessment> {
  const all = [...children.values()];
  const verdict: Verdict = {
    reason: 'Deleting',
    message: '',
    ready: { reason: 'Deleting' },
    details: { ...record.status.details, children: [...children.keys()] },
  };
  const base = { state: record.state, verdict, keepsEdges: true, spendsApproval: true };
  const outcomes = (await Promise.all(all.map((child) => dismissal(record, child, context)))).flatMap(
    (each) => each ?? [],
  );
  const writes = outcomes.filter((outcome) => 'run' in outcome);
  if (writes.length > 0) return { ...base, step: writing(writes) };
  const worst = worstOf([
    ...all.flatMap((child) => quoteChild(child) ?? []),
    ...outcomes.filter((outcome) => 'reason' in outcome),
  ]);
  if (all.length > 0) return { ...base, verdict: { ...verdict, ...worst } };
  const unpublishing = record.deletion?.release ? undefined : await publish(record, base, undefined, context);
  return unpublishing ?? { ...base, finished: true };
}
