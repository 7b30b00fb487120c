import { ancestorsOf } from '../composition/drivers/usage.ts';
import { type Admitted, authoredOf, changedPaths, storeSpec } from '../engine/admission.ts';
import { planningDriver } from '../engine/managed/planning.ts';
import type { Engine } from '../engine/reconciler.ts';
import { requestDeletion } from '../engine/requests.ts';
import { type Key, shortKey } from '../model/key.ts';
import { lookAt, type Message } from '../model/message.ts';
import type { PlannedChange } from '../model/plan.ts';
import type { RecordChange, ResourceRecord } from '../model/record.ts';
import { conditionOf } from '../model/status.ts';
import { withChangeFeed } from '../store/change-feed.ts';
import { ScratchTable } from '../store/scratch-table.ts';
import { Store } from '../store/store.ts';
import { reactTo } from './changes.ts';
import { runJobs } from './jobs.ts';

/** Far more than the longest chain of references and compositions needs. */
const MOST_ROUNDS = 200;
const STUCK = ['RenderFailed', 'InvalidSpec', 'Conflict', 'ObserveFailed', 'ReconcilePaused'];
const WAITING = ['WaitingForDefinition', 'WaitingForComposition', 'WaitingForReference'];

/** The children that a composite has dropped, and deletes only once that is approved. */
function heldDeletions({ key: controller, state, status }: ResourceRecord): PlannedChange[] {
  const dropped = new Set(status.differences.flatMap(({ resource, path }) => (path === '' ? [resource] : [])));
  const message = 'It is no longer composed, and holds data or an address.';
  return Object.values(state.children ?? {})
    .filter((key) => dropped.has(shortKey(key)))
    .map((key) => ({ key, controller, action: 'delete', needsApproval: true, message, differences: [] }));
}

/** The claims and composites that render from a child whose outputs the plan can only stand in for. */
async function lackingOutputs(changes: PlannedChange[], store: Store): Promise<Set<Key>> {
  const unborn = changes.filter(({ controller, action }) => controller && ['create', 'replace'].includes(action));
  const parents = await store.getAll([...new Set(unborn.flatMap(({ controller }) => controller ?? []))]);
  const outer = await Promise.all(parents.map((parent) => ancestorsOf(store, parent)));
  return new Set([...parents, ...outer.flat()].map(({ key }) => key));
}

/** What is to be said of a record for which no AWS action was foreseen. */
function tableChange(
  before: ResourceRecord | undefined,
  after: ResourceRecord | undefined,
  lacksOutputs: boolean,
): PlannedChange | undefined {
  const record = after ?? before;
  if (!record) return undefined;
  const change = { key: record.key, controller: record.controller, needsApproval: false, message: '', differences: [] };
  if (!after) return { ...change, action: 'forget' };
  const { reason = '', message = '' } = conditionOf(after.status, 'Synced') ?? {};
  if (lacksOutputs && (reason === 'RenderFailed' || reason === 'WaitingForReference'))
    return { ...change, action: 'wait', message: `Its new children have no outputs yet. Without those: ${message}` };
  if (STUCK.includes(reason)) return { ...change, action: 'stuck', message, differences: after.status.differences };
  if (WAITING.includes(reason)) return { ...change, action: 'wait', message };
  if (after.generation === before?.generation) return undefined;
  const paths = before ? changedPaths(authoredOf(before), authoredOf(after), '').slice(0, 20) : [];
  const notes = [
    before?.deletion && !after.deletion && 'Calls off its deletion.',
    paths.length > 0 && `Changes ${paths.join(', ')}.`,
  ];
  return { ...change, action: 'store', message: notes.filter(Boolean).join(' ') };
}

/**
 * What applying these manifests, and then these deletions, would do. The real passes run on a scratch copy of the table, with AWS read and
 * never written, so references and compositions play out as they would.
 */
export async function plan(real: Engine, manifests: Admitted[], deletions: Key[] = []): Promise<PlannedChange[]> {
  const changes = new Map<Key, PlannedChange>();
  const feed: RecordChange[] = [];
  const messages: Message[] = [];
  const drivers = new Map(real.catalog.drivers);
  for (const kind of real.catalog.kinds.values()) drivers.set(kind.type, planningDriver(kind, changes));
  const store = new Store(
    withChangeFeed(new ScratchTable(real.store.table), (change) => feed.push(change)),
    real.clock,
    real.random,
  );
  const engine: Engine = {
    ...real,
    store,
    catalog: { ...real.catalog, drivers },
    planning: { inBulk: manifests.length > 50 ? { resources: manifests.length } : undefined },
    voidLeasesBefore: Number.POSITIVE_INFINITY,
    telemetry: { ...real.telemetry, metric: () => undefined },
    queue: {
      send: async (envelopes) =>
        void messages.push(...envelopes.filter(({ delayMs }) => !delayMs).map(({ message }) => message)),
    },
  };
  await store.setBrake(undefined);
  await Promise.all(manifests.map((manifest) => storeSpec(manifest, 'plan', engine)));

  // What the manifests compose is looked at too, since it may have drifted under an unchanged claim.
  const touched = new Set<Key>();
  for (let keys = manifests.map(({ key }) => key); keys.length > 0; ) {
    for (const key of keys) touched.add(key);
    keys = (await store.getAll(keys))
      .flatMap(({ state }) => Object.values(state.children ?? {}))
      .filter((key) => !touched.has(key));
  }
  await engine.queue.send(lookAt([...touched].map((key) => ({ key, cause: 'spec' }))));
  async function settle(): Promise<void> {
    for (let round = 0; messages.length + feed.length > 0; round++) {
      if (round === MOST_ROUNDS) throw new Error('The plan does not come to rest');
      for (const { before, after } of feed) touched.add((after ?? before)?.key ?? '');
      await engine.queue.send(reactTo(feed.splice(0)).envelopes);
      if ((await runJobs(engine, messages.splice(0))).length > 0) throw new Error('The plan could not read the table');
    }
  }
  await settle();
  // An entry that its list does not declare stays after all if another spec has since taken it on.
  const removing = [...changes.values()].filter(({ differences }) =>
    differences.some(({ desired }) => desired === null),
  );
  await engine.queue.send(lookAt(removing.map(({ key }) => ({ key, cause: 'spec' }))));
  await settle();

  // What is in use is refused, so it is asked for again until nothing more goes.
  for (let left = deletions; left.length > 0; ) {
    const answers = await Promise.all(left.map((key) => requestDeletion(key, 'plan', engine)));
    await settle();
    const refused = left.flatMap((key, at) => {
      const answer = answers[at];
      return answer && 'refusal' in answer ? [{ key, message: `It cannot be deleted: ${answer.refusal}.` }] : [];
    });
    const final = refused.length === left.length;
    for (const refusal of final ? refused : []) {
      touched.add(refusal.key);
      changes.set(refusal.key, { ...refusal, action: 'stuck', needsApproval: false, differences: [] });
    }
    left = final ? [] : refused.map(({ key }) => key);
  }

  for (const change of (await store.getAll([...touched])).flatMap(heldDeletions)) {
    touched.add(change.key);
    changes.set(change.key, change);
  }
  const lacking = await lackingOutputs([...changes.values()], store);
  const entries = [...touched]
    .sort()
    .map(
      async (key) => changes.get(key) ?? tableChange(await real.store.get(key), await store.get(key), lacking.has(key)),
    );
  return (await Promise.all(entries)).filter((change) => change !== undefined);
}
