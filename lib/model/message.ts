import type { Key } from './key.ts';
import type { Sync } from './status.ts';

/**
 * Why a resource is looked at. `dependency`: something that it uses changed. `dependant`: something that uses it did,
 * which matters only while it is not clean.
 */
export type Cause = 'spec' | 'dependency' | 'dependant' | 'event' | 'sweep' | 'retry';

/** What an event said of an outside change. `ids` are the local addresses that it named. */
export type Actor = { principal?: string | undefined; call?: string | undefined; time: string; ids: string[] };

export type Wakeup = { key: Key; cause: Cause; attempt?: number | undefined; actor?: Actor | undefined };

/** A message only says "look". Losing, repeating or reordering one costs time, never correctness. */
export type Message =
  | { type: 'look'; wakeups: Wakeup[] }
  /** Look at whatever has an edge on these topics. */
  | { type: 'notify'; topics: string[]; after?: string | undefined }
  /** Compare these in bulk, and wake those that need a pass. */
  | { type: 'audit'; keys: Key[] }
  /** The same for all IAM resources of an account, from one listing. */
  | { type: 'audit-iam'; account: string }
  /** Page the table into audits. With `strays`, also look for owner tags that have no record. */
  | { type: 'sweep'; strays?: boolean | undefined; progress?: SweepProgress | undefined }
  /**
   * Report resources that carry our owner tag and have no record, at home or where the record `beside` is. Without a
   * kind, one job for each. With `ids`, only among those.
   */
  | { type: 'strays'; kind?: string | undefined; beside?: Key | undefined; ids?: string[] | undefined };

/** How far a sweep has come, so that no one invocation has to page the whole table. */
export type SweepProgress = { after: Key; tally: Record<Sync, number>; places: string[] };

export const MOST_KEYS_IN_A_MESSAGE = 100;
export const LONGEST_DELAY_MS = 900_000;

/** Edits go in the `fast` lane, so that they never wait behind the sweep in the `slow` one. */
export type Envelope = { message: Message; lane: 'fast' | 'slow'; delayMs?: number | undefined };

export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

export function lookAt(wakeups: Wakeup[], lane: Envelope['lane'] = 'fast', delayMs = 0): Envelope[] {
  return chunks(wakeups, MOST_KEYS_IN_A_MESSAGE).map((some) => ({
    message: { type: 'look', wakeups: some },
    lane,
    delayMs,
  }));
}

/** What an edge can be on. An edge wakes its resource when the topic is notified. */
export const topics = {
  /** A record, whether or not it exists yet. */
  record: (key: Key): string => `record:${key}`,
  /** For selectors: any record of a type, one with this label, or one that this resource composed. */
  type: (type: string): string => `type:${type}`,
  label: (type: string, name: string, value: string): string => `label:${type}:${name}=${value}`,
  composed: (type: string, controller: Key): string => `composed:${type}:${controller}`,
  /** Whichever record comes to hold an address, for literal ids. */
  holder: (address: string): string => `holder:${address}`,
  /** Cloud events that name an address of which the resource does not hold the binding. */
  events: (address: string): string => `events:${address}`,
};
