import type { Manifest } from '../manifest/envelope.ts';
import type { SourceDocument } from '../manifest/source.ts';
import type { Cloud, Place } from '../model/cloud.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { JsonObject } from '../model/json.ts';
import type { Key } from '../model/key.ts';
import type { Kind } from '../model/kind.ts';
import type { Envelope, Wakeup } from '../model/message.ts';
import type { Clock, Installation, Random } from '../model/ports.ts';
import type { Problem } from '../model/problem.ts';
import type { ResourceRecord, State } from '../model/record.ts';
import type { Verdict } from '../model/status.ts';
import type { IndexEntry } from '../store/items.ts';
import type { Store } from '../store/store.ts';
import type { Observer } from './observer.ts';

/** What the API and the pass both work with. */
export interface Context {
  installation: Installation;
  store: Store;
  catalog: Catalog;
  clock: Clock;
  random: Random;
}

export interface Catalog {
  /** The built-in drivers, by type. */
  drivers: Map<string, Driver>;
  /** The AWS kinds, by kind. */
  kinds: Map<string, Kind>;
  /** Serves every type outside the built-in groups: claims and composites. */
  custom?: Driver | undefined;
}

export type Source = Pick<SourceDocument, 'typedText'> | undefined;

/** What one type of record means. The pass, its lease and its status are the same for all. */
export interface Driver {
  /** Its API versions. Any, if left out. */
  versions?: string[];
  /** Gives a manifest's spec as it is to be stored, and any uid that must not be random, or says why it is not stored. */
  admit(
    manifest: Manifest,
    source: Source,
    context: Context,
  ): Promise<{ spec: JsonObject; uid?: string } | { problems: Problem[] } | { skipped: string }>;
  /** Reads, compares and decides. It changes nothing but edges, through `subscribe`. */
  assess(record: ResourceRecord, context: PassContext): Promise<Assessment>;
  /** Why it may not be marked for deletion now. */
  refuseDeletion?(record: ResourceRecord, context: Context): Promise<string | undefined>;
  /** Its spec as reads show it, where that is more than was authored. */
  shownSpec?(record: ResourceRecord): JsonObject;
  shownMetadata?(record: ResourceRecord): Pick<ResourceRecord, 'labels' | 'annotations'>;
}

export interface PassContext extends Context {
  /** Why this pass runs. After its first step, the cause is `retry`. */
  wakeup: Wakeup;
  lagWindowMs: number;
  observer: Observer;
  /** Writes edges, so that whatever is read afterwards wakes this resource when it changes. */
  subscribe(...topics: string[]): Promise<void>;
  /** The index entries of a type. Concurrent passes share one read. */
  list(type: string): Promise<IndexEntry[]>;
}

export interface Assessment {
  /** What to remember. It is written before `step` is performed. The pass fills in `edges`. */
  state: State;
  verdict: Verdict;
  step?: Step | undefined;
  /** Nothing is left to do or to undo: remove the record. */
  finished?: boolean | undefined;
  /** When to look again: at a time, at growing intervals, or once more shortly. */
  wake?: number | 'poll' | 'recheck' | undefined;
  /** The record's approval has been used, or is for a change that is no longer the one pending. */
  spendsApproval?: boolean | undefined;
  /** The resources whose outputs show this one. They are looked at again once a read shows it changed. */
  shownBy?: Key[] | undefined;
  /** Keeps the edges that the record has, as well as those subscribed to. */
  keepsEdges?: boolean | undefined;
  /** An outside change that this assessment is the first to see. */
  drift?: Pick<HistoryEntry, 'message' | 'changes'> | undefined;
  /** The paths of an earlier outside change, whose maker the wake-up names. */
  attributes?: string[] | undefined;
}

export interface Step {
  name: string;
  /** What it will do, for plans and history. */
  summary: string;
  /** It changes only the table, so it runs while the installation is paused. */
  bookkeeping?: boolean | undefined;
  /** Gives the state as it is afterwards. AWS's failures belong in that state, and are not thrown. */
  perform(session: Session): Promise<State>;
}

/** What a step may do while it holds the lease. */
export interface Session extends Context {
  record: ResourceRecord;
  lagWindowMs: number;
  /** Its calls are cut off before the lease ends. */
  cloudAt(place: Place): Cloud;
  /** How many writes through `cloudAt` AWS has accepted so far. */
  writesAccepted(): number;
  /** Writes the state at once, and keeps the lease. */
  save(state: State): Promise<void>;
  /** Takes the binding of an address that the state already lists. False if another resource has it. */
  bind(address: string): Promise<boolean>;
  note(entry: Omit<HistoryEntry, 'time'>): void;
  send(...envelopes: Envelope[]): void;
}

export function driverOf(catalog: Catalog, type: string): Driver | undefined {
  return catalog.drivers.get(type) ?? catalog.custom;
}

/** The resource that holds an address. A binding whose record no longer lists it was left by a crash. */
export async function holderOf(store: Store, address: string): Promise<ResourceRecord | undefined> {
  const key: Key | undefined = (await store.binding(address))?.value;
  const record = key === undefined ? undefined : await store.get(key);
  return record?.state.bindings?.includes(address) ? record : undefined;
}
