import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Envelope, Message } from '../model/message.ts';
import type { Queue } from '../model/ports.ts';

/** What one invocation receives from SQS at most. */
export const MESSAGES_IN_A_BATCH = 10;
const REDELIVERY_MS = 5000;
/** So that a stream of edits slows a sweep and cannot stop it. */
const LONGEST_GIVING_WAY_MS = 200;

type Lane = { waiting: Message[]; running: number; concurrency: number; batch: number };

/** Stands in for the two queues and their mappings: batches of messages, a few invocations at a time. */
export class Lanes implements Queue {
  readonly #lanes: Record<Envelope['lane'], Lane> = {
    fast: { waiting: [], running: 0, concurrency: 4, batch: MESSAGES_IN_A_BATCH },
    slow: { waiting: [], running: 0, concurrency: 1, batch: 1 },
  };
  readonly #run: (messages: Message[], lane: Envelope['lane']) => Promise<Message[]>;
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #givingWay: Promise<void> | undefined;
  #closed = false;

  /** `run` gives the messages that must be delivered again. */
  constructor(run: (messages: Message[], lane: Envelope['lane']) => Promise<Message[]>) {
    this.#run = run;
  }

  async send(envelopes: Envelope[]): Promise<void> {
    for (const { message, lane, delayMs } of this.#closed ? [] : envelopes) {
      if (!delayMs) this.#lanes[lane].waiting.push(message);
      else {
        const timer = setTimeout(() => {
          this.#timers.delete(timer);
          void this.send([{ message, lane }]);
        }, delayMs);
        this.#timers.add(timer);
      }
    }
    for (const lane of new Set(envelopes.map((each) => each.lane))) setImmediate(() => this.#dispatch(lane));
  }

  /** Until nothing is running or due in the lane. */
  async drained(name: Envelope['lane']): Promise<void> {
    const lane = this.#lanes[name];
    while (lane.running > 0 || lane.waiting.length > 0) await once(this.#progress, 'batch');
  }

  /** Lambda gives each lane processes of its own. Here they share one, so the slow lane's reads wait for this. */
  giveWay(): Promise<void> {
    this.#givingWay ??= nextTurn()
      .then(() => Promise.race([this.drained('fast'), sleep(LONGEST_GIVING_WAY_MS, undefined, { ref: false })]))
      .finally(() => (this.#givingWay = undefined));
    return this.#givingWay;
  }

  /** Lets running invocations end, so that none is cut off between a create and its record. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const timer of this.#timers) clearTimeout(timer);
    for (const lane of Object.values(this.#lanes)) lane.waiting.length = 0;
    await Promise.all([this.drained('fast'), this.drained('slow')]);
  }

  #dispatch(name: Envelope['lane']): void {
    const lane = this.#lanes[name];
    while (lane.running < lane.concurrency && lane.waiting.length > 0) {
      lane.running++;
      void this.#run(lane.waiting.splice(0, lane.batch), name).then((failed) => {
        lane.running--;
        void this.send(failed.map((message) => ({ message, lane: name, delayMs: REDELIVERY_MS })));
        this.#dispatch(name);
        this.#progress.emit('batch');
      });
    }
  }
}
