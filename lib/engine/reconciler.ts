import DataLoader from 'dataloader';
import { CALL_TIMEOUT_MS, type Clouds, type Guard, isRead } from '../aws/clouds.ts';
import { classify, KnownFailure } from '../aws/failures.ts';
import { type Key, typeOfKey } from '../model/key.ts';
import { type Cause, chunks, type Envelope, LONGEST_DELAY_MS, lookAt, type Wakeup } from '../model/message.ts';
import { LAG_WINDOW_MS, LEASE_MS, type Queue, RECONCILE_TIMEOUT_MS, type Telemetry } from '../model/ports.ts';
import type { IndexEntry } from '../store/items.ts';
import { MOST_POLLS, pollDelay } from './backoff.ts';
import type { Context } from './driver.ts';
import { Observer } from './observer.ts';
import { type Invocation, needsPass, runPass, type Sequel } from './pass.ts';

export interface Engine extends Context {
  clouds: Clouds;
  queue: Queue;
  telemetry: Telemetry;
  lagWindowMs?: number | undefined;
  /** Leases taken before this time are void: the process that held them is known to have ended. */
  voidLeasesBefore?: number | undefined;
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
export async function openInvocation(engine: Engine, outbox: Envelope[], auditing = false): Promise<Invocation> {
  const { store, clock, clouds, telemetry } = engine;
  const since = clock();
  const [tableId, brake] = await Promise.all([store.table.id(), store.brake()]);
  const counted = <Output>(call: Promise<Output>): Promise<Output> =>
    call.catch((error: unknown) => {
      if (classify(error).class === 'throttled') telemetry.metric('Throttles', 1);
      throw error;
    });
  const readOnly: Guard = async ({ action }, send) => {
    if (!isRead(action)) throw new Error(`${action} is a write, and needs a lease`);
    return counted(send());
  };
  const beforeDeadline: Guard = async (_, send) => {
    if (clock() + CALL_TIMEOUT_MS > since + RECONCILE_TIMEOUT_MS)
      throw new KnownFailure('throttled', 'Out of time for this try.');
    return counted(send());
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
    { cache: auditing },
  );
  return {
    ...engine,
    tableId,
    brake,
    lagWindowMs: engine.lagWindowMs ?? LAG_WINDOW_MS,
    observer: new Observer(clouds.open({ auditing, guard: readOnly })),
    list: (type) => lists.load(type),
    lease: (step) => (clock() - since < LAST_STEP_MS ? { step, since, until: since + LEASE_MS } : undefined),
    isLeased: ({ state: { operation } }) =>
      operation !== undefined && operation.until > clock() && operation.since >= (engine.voidLeasesBefore ?? 0),
    writer: () => clouds.open({ guard: beforeDeadline }),
    send: (...envelopes) => outbox.push(...envelopes),
  };
}

function sequelOf(wakeup: Wakeup, sequel: Sequel, now: number): [Wakeup, number] | undefined {
  const { key, cause, actor, attempt = 0 } = wakeup;
  if (sequel === undefined) return undefined;
  if (typeof sequel === 'number') {
    // Rounded up, so that retries that fall due together share a message.
    const delayMs = Math.max(0, Math.ceil((sequel - now) / 100) * 100);
    return [{ key, cause: 'retry' }, Math.min(delayMs, LONGEST_DELAY_MS)];
  }
  const delayMs = sequel === 'recheck' ? RECHECK_DELAYS_MS[attempt] : pollDelay(attempt);
  if (delayMs === undefined || attempt >= MOST_POLLS) return undefined;
  return [{ key, cause: sequel === 'poll' ? 'retry' : cause, actor, attempt: attempt + 1 }, delayMs];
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
    const sequels = await Promise.all(some.map(guardedPass));
    const now = engine.clock();
    const byDelay = new Map<number, Wakeup[]>();
    some.forEach((wakeup, at) => {
      const next = sequelOf(wakeup, sequels[at], now);
      if (next) byDelay.set(next[1], [...(byDelay.get(next[1]) ?? []), next[0]]);
    });
    for (const [delayMs, due] of byDelay) outbox.push(...lookAt(due, 'fast', delayMs));
    await engine.queue.send(outbox.splice(0));
  }
}

/** Compares batches of resources in bulk, and gives a wake-up for each that needs a pass. All batches share listings. */
export async function audit(engine: Engine, batches: AsyncIterable<Key[]> | Iterable<Key[]>): Promise<Wakeup[]> {
  const invocation = await openInvocation(engine, [], true);
  const wakeups: Wakeup[] = [];
  for await (const keys of batches) {
    const records = await engine.store.getAll(keys);
    const needs = await Promise.all(
      records.map((record) => invocation.observer.during(typeOfKey(record.key), () => needsPass(record, invocation))),
    );
    wakeups.push(...records.filter((_, at) => needs[at]).map(({ key }): Wakeup => ({ key, cause: 'sweep' })));
  }
  return wakeups;
}
