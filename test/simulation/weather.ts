import { LEASE_MS, type Random } from '../../lib/model/ports.ts';
import type { Item } from '../../lib/store/table.ts';
import { MINUTE } from '../support/world.ts';

/** What a worker asks of the world. A `reply` is the late answer to an earlier request. */
export interface Request {
  to: 'aws' | 'table' | 'queue' | 'reply';
  name: string;
  write: boolean;
  item?: Item | undefined;
  /** It was sent, and no condition refused it. */
  done?: boolean;
}

export const MISHAPS = ['lose-request', 'lose-reply', 'throttle', 'slow-reply', 'crash-before', 'crash-after'] as const;

/** `resend`: the table's client got no reply and repeats the write by itself, after others may have written. */
export type Fate = (typeof MISHAPS)[number] | 'resend' | 'ok';

/** Decides what goes wrong. */
export interface Weather {
  /** How many may run at once. */
  workers: number;
  /** The requests that are scheduled and can meet a fate. Other ones just go through, which is faster. */
  watches(request: Request): boolean;
  fate(request: Request): Fate;
  /** How long the worker whose turn it is stands still before this request. */
  pauseMs(request: Request): number;
  /** The delay of each delivery of a message that asked for this one. */
  deliveries(delayMs: number): number[];
}

/** Nothing fails. The queue is slow with what is delayed anyway, which spares most of the polls of a long wait. */
export const CALM: Weather = {
  workers: 1,
  watches: ({ write }) => write,
  fate: () => 'ok',
  pauseMs: () => 0,
  deliveries: (delayMs) => [delayMs > 1000 ? Math.max(delayMs, 2 * MINUTE) : delayMs],
};

/** Chances are in percent. */
export interface Storm {
  workers: number;
  /** The fates of the first writes to AWS, in order, so that runs of bad luck at the worst time are common. */
  writes: Fate[];
  aws: number;
  table: number;
  crash: number;
  pause: number;
  messages: number;
}

/** How often each kind of trouble really happened. */
export type Tally = Record<string, number>;

export function count(tally: Tally, what: string): void {
  tally[what] = (tally[what] ?? 0) + 1;
}

export function stormy(storm: Storm, luck: Random, tally: Tally): Weather {
  const chance = (percent: number) => luck() * 100 < percent;
  const any = <Member>(...members: Member[]) => members[Math.floor(luck() * members.length)]!;
  const scripted = [...storm.writes];
  let lastWrite = '';
  const draw = ({ to, write }: Request): Fate => {
    if (to === 'reply') return 'ok';
    if (to === 'aws' && write && scripted.length > 0) return scripted.shift()!;
    if (chance(write ? storm.crash : storm.crash / 5)) return any('crash-before', 'crash-after');
    if (to === 'aws') return chance(storm.aws) ? any('lose-request', 'lose-reply', 'throttle', 'slow-reply') : 'ok';
    if (!write) return chance(storm.table / 5) ? any('lose-request', 'slow-reply') : 'ok';
    return chance(storm.table) ? any('lose-request', 'lose-reply', 'slow-reply', 'resend') : 'ok';
  };
  return {
    workers: storm.workers,
    watches: () => true,
    fate(request) {
      const fate = draw(request);
      if (fate !== 'ok') count(tally, `${request.to} ${fate}`);
      if (request.to !== 'aws' || !request.write) return fate;
      if (fate === 'throttle' && lastWrite === `${request.name} lose-reply`) count(tally, 'throttled resend');
      lastWrite = `${request.name} ${fate}`;
      return fate;
    },
    pauseMs({ to }) {
      // An answer that has grown old in a worker's hands is the most dangerous kind.
      const pauseMs = chance(storm.pause * (to === 'reply' ? 15 : 1))
        ? any(50, 3000, MINUTE, LEASE_MS + 1000, 10 * MINUTE)
        : 0;
      if (pauseMs > LEASE_MS) count(tally, 'paused past the lease');
      return pauseMs;
    },
    deliveries(delayMs) {
      if (!chance(storm.messages)) return [delayMs];
      const [what, delays] = any(
        ...Object.entries({ lost: [], repeated: [0, any(0, 0, 5000)], late: [any(10, 1000, MINUTE)] }),
      );
      count(tally, `message ${what}`);
      return delays.map((extraMs) => delayMs + extraMs);
    },
  };
}
