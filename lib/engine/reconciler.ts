import DataLoader from 'dataloader';
import { CALL_TIMEOUT_MS, type Clouds, type Guard, isRead } from '../aws/clouds.ts';
import { KnownFailure } from '../aws/failures.ts';
import { Pacer } from '../aws/pacer.ts';
import type { Audit } from '../model/cloud.ts';
import { type Key, typeOfKey } from '../model/key.ts';
import { type Cause, chunks, type Envelope, LONGEST_DELAY_MS, lookAt, type Wakeup } from '../model/message.ts';
import { LAG_WINDOW_MS, LEASE_MS, type Queue, RECONCILE_TIMEOUT_MS, type Telemetry } from '../model/ports.ts';
import type { IndexEntry } from '../store/items.ts';
import { MOST_POLLS, pollDelay } from './backoff.ts';
import type { Context } from './driver.ts';
import { Observer } from './observer.ts';
import { auditOne, type Invocation, runPass, type Sequel } from './pass.ts';

export interface Engine extends Context {
  clouds: Clouds;
  queue: Queue;
  telemetry: Telemetry;
  lagWindowMs?: number | undefined;
  /** Leases taken before this time are void: the process that held them is known to have ended. */
  voidLeasesBefore?: number | undefined;
  /** When the invocation began, where other work may have used some of its time. */
  startedAt?: number | undefined;
  /** Set for a plan, in which no write may reach AWS. `inBulk`: read as a sweep does. */
  planning?: { inBulk: Audit | undefined } | undefined;
}

/** As many as one Describe call can name. */
const PASSES_AT_ONCE = 200;
/** No step begins later than this, so that its calls end before the invocation does. */
const LAST_STEP_MS = RECONCILE_TIMEOUT_MS - 2 * CALL_TIMEOUT_MS;
const RECHECK_DELAYS_MS = [2000, 20_000];

/** Of several wake-ups for one resource, the one whose cause says most is kept. */
const WEIGHT: Record<Cause, number> = { dependant: 0, retry: 1, sweep: 2, dependency: 3, spec: 4, event: 5 };

function merged(wakeups: Wakeup[]): Wakeup[] {
  const byKey = new Map<Key, Wakeup>();
  for (const wakeup of wakeups) {
    const other = byKey.get(wakeup.key) ?? wakeup;
    const outweighs =
      WEIGHT[wakeup.cause] - WEIGHT[other.cause] ||
      Number(Boolean(wakeup.actor?.principal)) - Number(Boolean(other.actor?.principal));
    byKey.set(wakeup.key, {
      ...(outweighs >= 0 ? wakeup : other),
      attempt: Math.min(wakeup.attempt ?? 0, other.attempt ?? 0),
    });
  }
  // Sorted, so that resources of one kind share their reads.
  return [...byKey.values()].sort((left, right) => (left.key < right.key ? -1 : 1));
}

/** Opens one invocation. Its passes share reads and a deadline, and nothing with any other invocation. */
export async function openInvocation(engine: Engine, outbox: Envelope[], auditing?: Audit): Promise<Invocation> {
  const { store, clock, clouds } = engine;
  const since = engine.startedAt ?? clock();
  const [tableId, brake] = await Promise.all([store.table.id(), store.brake()]);
  const pacer = new Pacer(engine);
  const beforeDeadline = async <Output>(send: () => Promise<Output>): Promise<Output> => {
    if (clock() + CALL_TIMEOUT_MS <= since + RECONCILE_TIMEOUT_MS) return send();
    throw new KnownFailure('throttled', 'Out of time for this try.');
  };
  const readOnly: Guard = async (call, send) => {
    if (!isRead(call.action)) throw new Error(`${call.action} is a write, and needs a lease`);
    return pacer.send(call, () => beforeDeadline(send));
  };
  const entriesOf = async (type: string): Promise<IndexEntry[]> => {
    const entries: IndexEntry[] = [];
    for await (const entry of store.entries({ type })) entries.push(entry);
    return entries;
  };
  const lists = new DataLoader<string, IndexEntry[]>(
    (types) => {
      const reads = new Map([...new Set(types)].map((type) => [type, entriesOf(type)]));
      return Promise.all(types.map((type) => reads.get(type) ?? []));
    },
    { cache: auditing !== undefined },
  );
  return {
    ...engine,
    tableId,
    brake,
    lagWindowMs: engine.lagWindowMs ?? LAG_WINDOW_MS,
    observer: new Observer(clouds.open({ auditing: auditing ?? engine.planning?.inBulk, guard: readOnly })),
    list: (type) => lists.load(type),
    lease: (step) => (clock() - since < LAST_STEP_MS ? { step, since, until: since + LEASE_MS } : undefined),
    isLeased: ({ state: { operation } }) =>
      operation !== undefined && operation.until > clock() && operation.since >= (engine.voidLeasesBefore ?? 0),
    writer({ state }) {
      const hasTurn = Object.values(state.backoffs ?? {}).some(({ failure }) => failure?.retryAt !== undefined);
      let accepted = 0;
      const counting: Guard = async (call, send) => {
        const output = await pacer.send(call, () => beforeDeadline(send), hasTurn);
        if (!isRead(call.action)) accepted++;
        return output;
      };
      return { cloudAt: clouds.open({ guard: engine.planning ? readOnly : counting }), writesAccepted: () => accepted };
    },
    send: (...envelopes) => outbox.push(...envelopes),
  };
}

/** The wake-up that follows a pass, and its delay. */
function nextWakeup(wakeup: Wakeup, sequel: Sequel, now: number): [Wakeup, number] | undefined {
  const { key, cause, actor, attempt = 0 } = wakeup;
  // Rounded up, so that retries that fall due together share a message.
  const until = (time: number): number => Math.min(Math.max(0, Math.ceil((time - now) / 100) * 100), LONGEST_DELAY_MS);
  if (sequel === undefined) return undefined;
  if (typeof sequel === 'number') return [{ key, cause: 'retry' }, until(sequel)];
  const delayMs =
    typeof sequel === 'object'
      ? until(sequel.againAt)
      : sequel === 'recheck'
        ? RECHECK_DELAYS_MS[attempt]
        : pollDelay(attempt);
  if (delayMs === undefined || attempt >= MOST_POLLS) return undefined;
  return [{ key, cause: sequel === 'poll' ? 'retry' : cause, actor, attempt: attempt + 1 }, delayMs];
}

/** What the sweep started stays in its lane. */
function envelopesFor(sequels: [Wakeup, Sequel][], now: number): Envelope[] {
  const groups = new Map<string, { wakeups: Wakeup[]; lane: Envelope['lane']; delayMs: number }>();
  for (const [wakeup, delayMs] of sequels
    .map(([each, sequel]) => nextWakeup(each, sequel, now))
    .filter((next) => next !== undefined)) {
    const lane = wakeup.cause === 'sweep' ? 'slow' : 'fast';
    const group = groups.get(lane + delayMs) ?? { wakeups: [], lane, delayMs };
    groups.set(lane + delayMs, group);
    group.wakeups.push(wakeup);
  }
  return [...groups.values()].flatMap(({ wakeups, lane, delayMs }) => lookAt(wakeups, lane, delayMs));
}

/** Runs a pass for each resource named, then queues what is to be looked at again. */
export async function reconcile(engine: Engine, wakeups: Wakeup[]): Promise<void> {
  if (wakeups.length === 0) return;
  const outbox: Envelope[] = [];
  const invocation = await openInvocation(engine, outbox);
  for (const some of chunks(merged(wakeups), PASSES_AT_ONCE)) {
    const guardedPass = async (wakeup: Wakeup): Promise<Sequel> => {
      if (!invocation.lease('pass')) return 'again';
      try {
        return await invocation.observer.during(typeOfKey(wakeup.key), () => runPass(wakeup, invocation));
      } catch (error) {
        engine.telemetry.log('error', 'A pass failed', { key: wakeup.key, error: String(error) });
        return 'again';
      }
    };
    const sequels = await Promise.all(
      some.map(async (wakeup): Promise<[Wakeup, Sequel]> => [wakeup, await guardedPass(wakeup)]),
    );
    await engine.queue.send([...outbox.splice(0), ...envelopesFor(sequels, engine.clock())]);
  }
}

/** Compares resources in bulk, and wakes each that needs a pass, or that could not be read in time. */
export async function audit(engine: Engine, keys: Key[]): Promise<void> {
  const invocation = await openInvocation({ ...engine, store: engine.store.lagging() }, [], { resources: keys.length });
  for (const some of chunks(keys, PASSES_AT_ONCE)) {
    const checks = (await invocation.store.getAll(some)).map(async (record): Promise<[Wakeup, Sequel]> => {
      const sequel = await invocation.observer.during(typeOfKey(record.key), () => auditOne(record, invocation));
      return [{ key: record.key, cause: 'sweep' }, sequel];
    });
    await engine.queue.send(envelopesFor(await Promise.all(checks), engine.clock()));
  }
}
