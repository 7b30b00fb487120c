import DataLoader from 'dataloader';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Place } from '../model/cloud.ts';
import type { Clock, Telemetry } from '../model/ports.ts';
import type { Store } from '../store/store.ts';
import { isRead } from './clouds.ts';
import { classify, KnownFailure } from './failures.ts';

type Limit = { burst: number; perSecond: number };

/** EC2's documented token buckets. IAM publishes none, so its calls are paced like EC2's. The first match wins. */
const LIMITS: [RegExp, Limit][] = [
  [/^(Run|Start)Instances$/, { burst: 5, perSecond: 2 }],
  [/^(Create|Delete)Tags$/, { burst: 100, perSecond: 10 }],
  [/^(Create|Delete)NatGateway$/, { burst: 10, perSecond: 1 }],
  [/^(Create|Delete|Modify)VpcEndpoint/, { burst: 4, perSecond: 0.3 }],
];
const READS: Limit = { burst: 100, perSecond: 20 };
const WRITES: Limit = { burst: 50, perSecond: 5 };

/** Bounds the calls that are already under way when the first throttle is heard of. */
const MOST_AT_ONCE = 10;
/** Leaves the account's other callers a little, and absorbs the queue's jitter. */
const SHARE = 0.97;
const MOST_CLASHES = 10;

/** The calls of one action in one place. */
interface Line {
  inFlight: LimitFunction;
  throttled: boolean;
  /** When the last turn that was handed out ends. Read once, when the first write comes. */
  busyUntil?: Promise<number>;
  turns: DataLoader<number, number>;
}

/**
 * Keeps one invocation's calls within AWS's rate limits. It costs no write until AWS throttles. From then on, calls
 * get a turn from a schedule in the table, which all invocations share, and fail at once with the time to come back.
 */
export class Pacer {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #telemetry: Telemetry;
  readonly #lines = new Map<string, Line>();

  constructor({ store, clock, telemetry }: { store: Store; clock: Clock; telemetry: Telemetry }) {
    this.#store = store;
    this.#clock = clock;
    this.#telemetry = telemetry;
  }

  /** `hasTurn`: the caller was told to come back now, so it does not join the end of the line. */
  async send<Output>(
    { action, place }: { action: string; place: Place },
    send: () => Promise<Output>,
    hasTurn = false,
  ): Promise<Output> {
    const name = `pace/${place.account}/${place.region}/${action}`;
    const line = this.#line(name, action);
    const waitsInLine = !hasTurn && !isRead(action) && (await this.#busyUntil(line, name)) > this.#clock();
    const sent = waitsInLine ? undefined : await line.inFlight(() => this.#unlessThrottled(line, send));
    if (sent) return sent.output;
    const retryAt = await line.turns.load(0).catch(() => undefined);
    throw new KnownFailure('throttled', `AWS limits the rate of ${action}, so it waits for its turn.`, retryAt);
  }

  async #unlessThrottled<Output>(line: Line, send: () => Promise<Output>): Promise<{ output: Output } | undefined> {
    if (line.throttled) return undefined;
    try {
      return { output: await send() };
    } catch (error) {
      if (error instanceof KnownFailure || classify(error).class !== 'throttled') throw error;
      this.#telemetry.metric('Throttles', 1);
      line.throttled = true;
      return undefined;
    }
  }

  #busyUntil(line: Line, name: string): Promise<number> {
    // The schedule only saves calls, so failing to read it must not make a call's outcome look unknown.
    line.busyUntil ??= this.#store.setting<number>(name).then(
      (schedule) => schedule?.value ?? 0,
      () => 0,
    );
    return line.busyUntil;
  }

  #line(name: string, action: string): Line {
    const limit = LIMITS.find(([pattern]) => pattern.test(action))?.[1] ?? (isRead(action) ? READS : WRITES);
    const line = this.#lines.get(name) ?? {
      inFlight: pLimit(Math.min(limit.burst, MOST_AT_ONCE)),
      throttled: false,
      turns: new DataLoader<number, number>((callers) => this.#reserve(name, limit, callers.length), { cache: false }),
    };
    this.#lines.set(name, line);
    return line;
  }

  /** Turns fall on whole seconds, as SQS delays do, so that those of one second share an invocation and its reads. */
  async #reserve(name: string, { perSecond }: Limit, count: number): Promise<number[]> {
    const gap = 1000 / (perSecond * SHARE);
    for (let clashes = 0; clashes < MOST_CLASHES; clashes++) {
      const schedule = await this.#store.setting<number>(name);
      const start = Math.max(schedule?.value ?? 0, this.#clock());
      if (await this.#store.putSetting(name, start + count * gap, schedule?.version)) {
        return Array.from({ length: count }, (_, at) => Math.ceil((start + (at + 1) * gap) / 1000) * 1000);
      }
    }
    throw new Error(`${name} keeps changing`);
  }
}
