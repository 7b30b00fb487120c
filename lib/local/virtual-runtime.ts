import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { type ClientOptions, Clouds } from '../aws/clouds.ts';
import { createCatalog } from '../composition/catalog.ts';
import type { Catalog } from '../engine/driver.ts';
import type { Engine } from '../engine/reconciler.ts';
import { kinds } from '../kinds/registry.ts';
import type { Envelope } from '../model/message.ts';
import type { Installation, Random, Telemetry } from '../model/ports.ts';
import type { RecordChange } from '../model/record.ts';
import { withChangeFeed } from '../store/change-feed.ts';
import { ScratchTable } from '../store/scratch-table.ts';
import { Store } from '../store/store.ts';
import type { Table } from '../store/table.ts';
import { type ConditionEvent, reactTo } from '../triggers/changes.ts';
import { reactToEvents } from '../triggers/cloud-events.ts';
import { runJobs } from '../triggers/jobs.ts';
import { MESSAGES_IN_A_BATCH } from './lanes.ts';
import { SANDBOX_PRINCIPAL, sandboxClients } from './local-cloud.ts';
import { createSandbox, type Faults, HOME_ACCOUNT, type Sandbox } from './sandbox/index.ts';

export interface VirtualOptions {
  seed?: number;
  installation?: Partial<Installation>;
  catalog?: Catalog;
  faults?: Faults;
  /** To go on from another runtime's account, table or time. */
  sandbox?: Sandbox;
  table?: Table;
  time?: { now: number };
  /** Another cloud than the sandbox. */
  clients?: ClientOptions;
  telemetry?: Telemetry;
}

const REDELIVERY_MS = 60_000;
const HOUR = 3_600_000;

const fullCatalog = createCatalog(kinds);

export function seededRandom(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  generator.jump();
  return () => uniformFloat64(generator);
}

/** The real handlers in one process, on a clock that jumps to whatever is due next. Nothing runs until it is asked to. */
export class VirtualRuntime {
  readonly time: { now: number };
  readonly sandbox: Sandbox;
  readonly table: Table;
  readonly engine: Engine;
  /** What is on its way: the stream, the event rule and the queues. */
  readonly changes: RecordChange[] = [];
  readonly events: unknown[] = [];
  readonly queued: (Envelope & { dueAt: number })[] = [];
  readonly published: ConditionEvent[] = [];
  /** While false, the cloud's events are lost. */
  hearsEvents = true;

  constructor({ seed = 1, time = { now: Date.UTC(2030, 0, 1) }, ...options }: VirtualOptions = {}) {
    const clock = (): number => time.now;
    const random = seededRandom(seed);
    const installation = {
      name: 'local',
      account: HOME_ACCOUNT,
      region: 'us-east-1',
      partition: 'aws',
      ...options.installation,
    };
    this.time = time;
    this.sandbox = options.sandbox ?? createSandbox({ clock, seed, faults: options.faults });
    this.sandbox.onEvent((event) => this.hearsEvents && this.events.push(event));
    this.table = options.table ?? new ScratchTable();
    this.engine = {
      installation,
      clock,
      random,
      catalog: options.catalog ?? fullCatalog,
      store: new Store(
        withChangeFeed(this.table, (change) => this.changes.push(change)),
        clock,
        random,
      ),
      clouds: new Clouds(installation, options.clients ?? sandboxClients(this.sandbox)),
      queue: { send: async (envelopes) => this.#enqueue(envelopes) },
      telemetry: options.telemetry ?? { metric: () => undefined, log: () => undefined },
    };
  }

  /** Runs one batch that is due now. False if there is none. */
  async step(): Promise<boolean> {
    this.sandbox.tick();
    const reaction = reactTo(this.changes.splice(0));
    this.published.push(...reaction.events);
    this.#enqueue([
      ...reaction.envelopes,
      ...(await reactToEvents(this.events.splice(0), { store: this.engine.store, self: SANDBOX_PRINCIPAL })),
    ]);
    const due = this.queued.filter(({ dueAt }) => dueAt <= this.time.now);
    const lane = due.some((each) => each.lane === 'fast') ? 'fast' : 'slow';
    const batch = due.filter((each) => each.lane === lane).slice(0, MESSAGES_IN_A_BATCH);
    for (const taken of batch) this.queued.splice(this.queued.indexOf(taken), 1);
    const failed = await runJobs(
      this.engine,
      batch.map(({ message }) => message),
    );
    this.#enqueue(failed.map((message) => ({ message, lane, delayMs: REDELIVERY_MS })));
    return batch.length > 0;
  }

  /** Runs until nothing is on its way, or all that is lies further ahead than `horizonMs` from now. */
  async settle(horizonMs = HOUR): Promise<void> {
    const end = this.time.now + horizonMs;
    for (let busy = 0; ; ) {
      if (await this.step()) {
        if (++busy > 100_000) throw new Error('The reconciler does not come to rest');
        continue;
      }
      const next = this.queued.reduce((soonest, { dueAt }) => Math.min(soonest, dueAt), Number.POSITIVE_INFINITY);
      if (next > end) return;
      this.time.now = next;
    }
  }

  /** Lets this much time pass, running what falls due. */
  async advance(durationMs: number): Promise<void> {
    const end = this.time.now + durationMs;
    await this.settle(durationMs);
    this.time.now = end;
    await this.settle(0);
  }

  async sweep({ strays = false, horizonMs = HOUR } = {}): Promise<void> {
    this.#enqueue([{ message: { type: 'sweep', strays }, lane: 'slow' }]);
    await this.settle(horizonMs);
  }

  #enqueue(envelopes: Envelope[]): void {
    for (const envelope of envelopes) this.queued.push({ ...envelope, dueAt: this.time.now + (envelope.delayMs ?? 0) });
  }
}
