import type { Caller, Context, Service } from './core/context.ts';
import { AwsError, awsError } from './core/errors.ts';
import { type CloudEvent, envelope, type TrailEntry, trailNotice } from './core/events.ts';
import { type Faults, isWrite } from './core/faults.ts';
import { HOME_ACCOUNT, type Session, sessionOf } from './core/identity.ts';
import type { Listings } from './core/paging.ts';
import { Random } from './core/random.ts';
import { resourceNamed } from './core/resource.ts';
import type { Tags } from './core/table.ts';
import { checkRequired, delivered, type Members } from './core/wire.ts';
import { type Notice, World, type WorldState } from './core/world.ts';
import { asSdkError, modelledAction, services } from './services.ts';

export interface Call extends Caller {
  readonly service: Service;
  readonly action: string;
  /** As AWS receives it. */
  readonly input: Members;
  readonly write: boolean;
}

export interface InventoryItem {
  readonly service: Service;
  /** As in the resource's ARN: `vpc`, `instance`, `natgateway`, `user`. */
  readonly type: string;
  readonly account: string;
  /** `global` for IAM. */
  readonly region: string;
  readonly id: string;
  readonly tags: Tags;
  /** False for what is gone but still listed, such as a terminated instance. */
  readonly live: boolean;
  /** The ARN of the principal whose call made it. */
  readonly createdBy: string;
}

const SNAPSHOT_FORMAT = 1;

interface Snapshot {
  readonly format: number;
  readonly random: readonly number[];
  readonly world: WorldState;
}

function parseSnapshot(text: string): Snapshot {
  const snapshot = JSON.parse(text, (_, value) => (typeof value?.$date === 'number' ? new Date(value.$date) : value));
  if (snapshot?.format === SNAPSHOT_FORMAT) return snapshot;
  throw new Error(`This is not a sandbox snapshot of format ${SNAPSHOT_FORMAT}. Remove it to start from nothing.`);
}

/** AWS's side of the network: it carries out the calls that reach it, lets time pass and sends events. */
export class Cloud {
  readonly eventListeners = new Set<(event: CloudEvent) => void>();
  readonly random: Random;
  readonly #world: World;
  readonly #listings: Listings = new Map();
  readonly #clock: () => number;
  readonly #faults: () => Faults;

  constructor(options: { clock: () => number; faults: () => Faults; seed: number; restore: string | undefined }) {
    const snapshot = options.restore === undefined ? undefined : parseSnapshot(options.restore);
    this.random = new Random(snapshot?.random ?? options.seed);
    this.#world = new World(snapshot?.world);
    this.#clock = options.clock;
    this.#faults = options.faults;
  }

  /** A `direct` call meets no lag and no short pages. */
  execute({ input, write: _, ...call }: Call, direct: boolean): Members {
    this.tick();
    const { service, action } = call;
    const { operation, handler } = modelledAction(service, action);
    const context = this.#context(call, direct);
    const entry = { operation, input, requestId: this.random.uuid(), eventId: this.random.uuid() };
    this.#world.atomically(() => services[service].prepare?.({ ...context, faults: {}, consistent: true }));

    let outcome: { result: object; notices: Notice[] };
    try {
      outcome = this.#world.atomically(() => {
        checkRequired(operation, input, service);
        const output = handler(input, context);
        if (!input.DryRun) return output;
        throw awsError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412);
      });
    } catch (error) {
      if (error instanceof AwsError) this.#trail(context, { ...entry, error });
      throw asSdkError(service, error);
    }
    const output = delivered(outcome.result) as Members;
    this.#trail(context, { ...entry, output });
    this.#publish(outcome.notices, context.now);
    return { ...output, $metadata: { httpStatusCode: 200, requestId: entry.requestId } };
  }

  tick(): void {
    const now = this.#clock();
    for (let due = this.#world.takeDue(now); due; due = this.#world.takeDue(now)) {
      const { type, id, step, at, ...caller } = due;
      const resource = resourceNamed(type);
      const { service, steps } = resource.definition;
      const context = { ...this.#context({ ...caller, service, action: step }, false), now: at };
      const row = resource.get(context, id);
      if (row) this.#publish(this.#world.atomically(() => steps?.[step]?.(context, row)).notices, at);
    }
  }

  session(accessKeyId: string): Session | undefined {
    const anyone = { service: 'sts', action: '', account: HOME_ACCOUNT, region: '', principal: '' } as const;
    return sessionOf(this.#context(anyone, true), accessKeyId);
  }

  inventory(): InventoryItem[] {
    this.tick();
    return this.#world.tables().flatMap((table) => {
      const { account, region } = table.scope;
      const resource = resourceNamed(table.scope.type);
      const { service, type, inventoryId } = resource.definition;
      return [...table.histories.keys()].flatMap((key) => {
        const row = table.latest(key);
        if (!row || row.implicit) return [];
        const id = inventoryId?.(row.data) ?? row.id;
        const { tags, createdBy } = row;
        return { service, type, account, region, id, tags: { ...tags }, live: resource.isLive(row), createdBy };
      });
    });
  }

  snapshot(): string {
    const snapshot: Snapshot = { format: SNAPSHOT_FORMAT, random: this.random.state(), world: this.#world.state() };
    return JSON.stringify(snapshot, function (this: Members, key: string, value: unknown): unknown {
      const original = this[key];
      return original instanceof Date ? { $date: original.getTime() } : value;
    });
  }

  #context(call: Omit<Call, 'input' | 'write'>, direct: boolean): Context {
    const faults = this.#faults();
    return {
      ...call,
      now: this.#clock(),
      random: this.random,
      faults: direct ? {} : faults,
      consistent: direct,
      lagShare: faults.lagMs && !direct ? this.random.integer(1, 1000) / 1000 : 0,
      transitionMs: faults.transitionMs ?? 0,
      world: this.#world,
      listings: this.#listings,
    };
  }

  #trail(context: Context, entry: TrailEntry): void {
    if (!isWrite(context.action)) return;
    // The id is drawn even if nobody listens, so that listening doesn't change a run.
    const id = this.random.uuid();
    for (const listener of this.eventListeners) listener(envelope(trailNotice(context, entry), id, context.now));
  }

  #publish(notices: Notice[], now: number): void {
    for (const notice of notices) {
      const event = envelope(notice, this.random.uuid(), now);
      for (const listener of this.eventListeners) listener(event);
    }
  }
}
