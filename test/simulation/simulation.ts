import { setImmediate as turn } from 'node:timers/promises';
import { type AwsClient, CALL_TIMEOUT_MS, type Clouds, type Guard, isRead } from '../../lib/aws/clouds.ts';
import type { Engine } from '../../lib/engine/reconciler.ts';
import { MESSAGES_IN_A_BATCH } from '../../lib/local/lanes.ts';
import { SANDBOX_PRINCIPAL } from '../../lib/local/local-cloud.ts';
import { throttlingError } from '../../lib/local/sandbox/core/faults.ts';
import { createSandbox, timeoutError } from '../../lib/local/sandbox/index.ts';
import { seededRandom } from '../../lib/local/virtual-runtime.ts';
import type { Envelope } from '../../lib/model/message.ts';
import type { Random } from '../../lib/model/ports.ts';
import type { ResourceRecord } from '../../lib/model/record.ts';
import { ScratchTable } from '../../lib/store/scratch-table.ts';
import { Store } from '../../lib/store/store.ts';
import type { Item, Table } from '../../lib/store/table.ts';
import { reactTo } from '../../lib/triggers/changes.ts';
import { reactToEvents } from '../../lib/triggers/cloud-events.ts';
import { runJobs } from '../../lib/triggers/jobs.ts';
import { watchedCatalog } from '../contract/stage.ts';
import { MINUTE, World } from '../support/world.ts';
import { directClouds, sdkClouds } from './clients.ts';
import { withStaleIndex } from './stale-index.ts';
import { CALM, type Fate, type Request, type Weather } from './weather.ts';

/** A promise that trueup made and did not keep. */
export class Violation extends Error {}

/** A moment to start from, any number of times. */
export interface Checkpoint {
  cloud: string;
  table: Table;
  now: number;
}

export function checkpointOf({ sandbox, table, time }: World): Checkpoint {
  return { cloud: sandbox.snapshot(), table, now: time.now };
}

/** Takes a safeguard away from outside the product, to show that the simulation notices. */
export interface Mutation {
  table?(table: Table): Table;
  client?(client: AwsClient): void;
  engine?: Partial<Engine>;
}

export interface SimulationOptions {
  seed: number;
  /** In place of the checkpoint's. */
  table?: Table | undefined;
  indexLagMs?: number;
  mutation?: Mutation | undefined;
}

/** One invocation of `reconcile`. It runs only from one of its requests to the next. */
interface Worker {
  batch: Envelope[];
  /** The number of steps that had been taken when it began. */
  since: number;
  pausedUntil: number;
  parked: { request: Request; go(fate: Fate): Promise<void> }[];
}

const INJECTED = 'The table or queue did not answer';
const REDELIVERY_MS = MINUTE;
const MOST_STEPS = 50_000;

/** The real handlers, run by several workers whose every AWS, table and queue request is scheduled and may fail. */
export class Simulation extends World {
  weather: Weather = CALM;
  steps = 0;
  /** Runs after each request that took effect, while every worker stands still. */
  afterRequest: (request: Request, workerSince: number) => Promise<void> = async () => undefined;
  readonly luck: Random;
  readonly #workers = new Set<Worker>();
  readonly #named = new Map<string, Set<string>>();
  /** Sent by workers, and not yet exposed to the weather. */
  readonly #outbox: Envelope[] = [];
  /** What the network does to the next attempt of an AWS call. */
  #network: Fate = 'ok';

  constructor(from: Checkpoint, { seed, table, indexLagMs = 0, mutation = {} }: SimulationOptions) {
    const time = { now: from.now };
    const clock = () => time.now;
    const stale = withStaleIndex(
      table ?? new ScratchTable(from.table),
      table ? undefined : from.table,
      indexLagMs,
      clock,
    );
    super({
      // Not the seed of whatever led to the checkpoint, whose tokens are spent.
      seed: seed ^ (from.now % 1_000_003) ^ 0x5eed,
      time,
      catalog: watchedCatalog,
      sandbox: createSandbox({ clock, seed, restore: from.cloud }),
      table: mutation.table?.(stale) ?? stale,
    });
    this.luck = seededRandom(~seed);
    const clouds = mutation.client ? sdkClouds(this, mutation.client) : directClouds(this);
    Object.assign(
      this.engine,
      { clouds, queue: { send: async (sent) => void this.#outbox.push(...sent) } },
      mutation.engine,
    );
    this.sandbox.intercept(async (call, next) => {
      const fate = this.#network;
      this.#network = 'ok';
      if (fate === 'throttle') throw throttlingError(call.service);
      if (fate === 'lose-reply') await next().catch(() => undefined);
      if (fate === 'lose-reply' || fate === 'lose-request') throw timeoutError();
      return next();
    });
  }

  /** Learns the keys that the table already has. */
  async recall(): Promise<void> {
    for (const record of await this.engine.store.getAll(await super.keys())) this.#note(record);
  }

  /** Every key that there has been, which the index may not show yet. */
  override async keys(): Promise<string[]> {
    for (const { after } of this.changes) this.#note(after);
    return [...this.#named.keys()];
  }

  /** Every id that a record has named. */
  everNamed(key: string): string[] {
    return [...(this.#named.get(key) ?? [])];
  }

  #note(record: ResourceRecord | undefined): void {
    if (!record) return;
    const { external, intent } = record.state;
    const ids = [...this.everNamed(record.key), external?.id, intent?.id];
    this.#named.set(record.key, new Set(ids.filter((id) => id !== undefined)));
  }

  get busy(): boolean {
    return this.#workers.size + this.queued.length + this.changes.length + this.#outbox.length > 0;
  }

  /** Starts a worker or serves one request. False if nothing can happen at this time. */
  override async step(): Promise<boolean> {
    await this.#deliver();
    const { now } = this.time;
    const awake = [...this.#workers].filter((worker) => worker.pausedUntil <= now);
    const due = awake.length < this.weather.workers ? this.queued.filter(({ dueAt }) => dueAt <= now) : [];
    const ready = awake.filter((worker) => worker.parked.length > 0);
    if (due.length + ready.length > 0 && ++this.steps > MOST_STEPS) throw new Violation('It does not come to rest');
    if (due.length > 0) this.#start(due);
    else if (ready.length > 0) return this.#serve(this.#any(ready)).then(() => true);
    await turn();
    return due.length + awake.length > 0;
  }

  /** Jumps to whatever is due next, unless that is after `end`. */
  jump(end: number): boolean {
    const times = [...this.queued.map(({ dueAt }) => dueAt), ...[...this.#workers].map((worker) => worker.pausedUntil)];
    const next = Math.min(...times);
    if (next <= end) this.time.now = Math.max(this.time.now, next);
    return next <= end;
  }

  override async settle(horizonMs = 60 * MINUTE): Promise<void> {
    const end = this.time.now + horizonMs;
    while ((await this.step()) || this.jump(end));
  }

  #any<Member>(members: Member[]): Member {
    return members[Math.floor(this.luck() * members.length)]!;
  }

  async #deliver(): Promise<void> {
    this.sandbox.tick();
    const sent = this.#outbox.splice(0);
    for (const { after } of this.changes) this.#note(after);
    if (this.changes.length > 0) sent.push(...reactTo(this.changes.splice(0)).envelopes);
    if (this.events.length > 0)
      sent.push(...(await reactToEvents(this.events.splice(0), { store: this.engine.store, self: SANDBOX_PRINCIPAL })));
    for (const envelope of sent) {
      for (const delayMs of this.weather.deliveries(envelope.delayMs ?? 0))
        this.queued.push({ ...envelope, dueAt: this.time.now + delayMs });
    }
  }

  #start(due: typeof this.queued): void {
    const first = this.weather.workers > 1 ? this.#any(due) : due[0]!;
    const others = due.filter((each) => each !== first && (this.weather.workers === 1 || this.luck() < 0.3));
    const batch = [first, ...others].slice(0, MESSAGES_IN_A_BATCH);
    for (const taken of batch) this.queued.splice(this.queued.indexOf(taken), 1);
    const worker: Worker = { batch, since: this.steps, pausedUntil: 0, parked: [] };
    this.#workers.add(worker);
    const messages = batch.map(({ message }) => message);
    void runJobs(this.#engineOf(worker), messages).then((failed) =>
      this.#end(
        worker,
        batch.filter(({ message }) => failed.includes(message)),
      ),
    );
  }

  #end(worker: Worker, unfinished: Envelope[]): void {
    if (this.#workers.delete(worker))
      this.#outbox.push(...unfinished.map((each) => ({ ...each, delayMs: REDELIVERY_MS })));
  }

  async #serve(worker: Worker): Promise<void> {
    const parked = this.#any(worker.parked);
    const { request, go } = parked;
    worker.pausedUntil = this.time.now + this.weather.pauseMs(request);
    if (worker.pausedUntil > this.time.now) return;
    worker.parked.splice(worker.parked.indexOf(parked), 1);
    const fate = this.weather.fate(request);
    if (fate !== 'crash-before') await go(fate);
    if (fate === 'crash-before' || fate === 'crash-after') this.#end(worker, worker.batch);
    await turn();
    const unexpected = this.logs.splice(0).find((log) => log.level === 'error' && !log.error?.includes(INJECTED));
    if (unexpected) throw new Violation(`A handler threw: ${JSON.stringify(unexpected)}`);
    if (request.done) await this.afterRequest(request, worker.since);
  }

  /** Holds a request until it is served. A worker that has crashed is never served or answered again. */
  #park<Answer>(worker: Worker, request: Request, send: () => Promise<Answer>): Promise<Answer> {
    if (!this.weather.watches(request) && this.#workers.has(worker)) return send();
    return new Promise((resolve) => {
      const go = async (fate: Fate): Promise<void> => {
        const isAws = request.to === 'aws';
        this.#network = isAws ? fate : 'ok';
        if (!isAws && (fate === 'lose-request' || fate === 'throttle'))
          return resolve(Promise.reject(new Error(INJECTED)));
        const answer = send();
        const result = await answer.catch(() => undefined);
        this.#network = 'ok';
        request.done = isAws || result !== false;
        if (fate === 'crash-after') return;
        if (fate === 'slow-reply')
          resolve(this.#park(worker, { to: 'reply', name: request.name, write: false }, () => answer));
        else if (fate === 'resend') resolve(this.#park(worker, { ...request, item: undefined }, send));
        else resolve(!isAws && fate === 'lose-reply' ? Promise.reject(new Error(INJECTED)) : answer);
      };
      worker.parked.push({ request, go });
    });
  }

  #engineOf(worker: Worker): Engine {
    const { store, clouds, queue, clock, random } = this.engine;
    const table: any = { id: () => store.table.id() };
    for (const name of ['get', 'range', 'index', 'put', 'delete', 'add', 'drop']) {
      const write = !['get', 'range', 'index'].includes(name);
      table[name] = (item: Item, other: unknown) =>
        this.#park(worker, { to: 'table', name, write, item: write ? item : undefined }, () =>
          store.table[name](item, other),
        );
    }
    const parking =
      (guard: Guard): Guard =>
      (call, send) =>
        guard(call, () => {
          // A call that is still waiting when its time is up is aborted, as the client's own timer would do.
          const abortAt = clock() + CALL_TIMEOUT_MS;
          const request: Request = { to: 'aws', name: call.action, write: !isRead(call.action) };
          return this.#park(worker, request, () => (clock() < abortAt ? send() : Promise.reject(timeoutError())));
        });
    return {
      ...this.engine,
      store: new Store(table, clock, random),
      clouds: { open: (options: any) => clouds.open({ ...options, guard: parking(options.guard) }) } as Clouds,
      queue: {
        send: async (sent) =>
          sent.length > 0
            ? this.#park(worker, { to: 'queue', name: 'send', write: true }, () => queue.send(sent))
            : undefined,
      },
    };
  }
}
