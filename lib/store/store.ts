import type { HistoryEntry } from '../model/history.ts';
import type { Key } from '../model/key.ts';
import { type Clock, type Random, randomId } from '../model/ports.ts';
import type { ResourceRecord } from '../model/record.ts';
import { bodyOf, FORMAT, type IndexEntry, indexEntryIn, itemKeys, itemOf, recordIn, recordItem } from './items.ts';
import type { IndexQuery, Page, Table } from './table.ts';

const HISTORY_DAYS = 90;
const PAGE_SIZE = 1000;
const MOST_ATTEMPTS = 20;

export type Versioned<Value> = { value: Value; version: string };

/** Why the whole installation only observes. */
export type Brake = { reason: 'paused'; by: string; at: number } | { reason: 'restored' };
type Control = { tableId: string; paused?: { by: string; at: number } | undefined };

function brakeIn({ tableId, paused }: Control, actualTableId: string): Brake | undefined {
  return tableId === actualTableId ? paused && { reason: 'paused', ...paused } : { reason: 'restored' };
}

/** Everything that trueup keeps. Each write is of one item, and conditional wherever two writers can meet. */
export class Store {
  readonly table: Table;
  readonly #clock: Clock;
  readonly #random: Random;
  #mayLag = false;
  #appended = 0;

  constructor(table: Table, clock: Clock, random: Random) {
    this.table = table;
    this.#clock = clock;
    this.#random = random;
  }

  /** The same store, but that records are read at half the price and may be a moment old. Not for what is acted on. */
  lagging(): Store {
    const store = new Store(this.table, this.#clock, this.#random);
    store.#mayLag = true;
    return store;
  }

  async get(key: Key): Promise<ResourceRecord | undefined> {
    return recordIn(await this.table.get(itemKeys.record(key), this.#mayLag));
  }

  async getAll(keys: Key[]): Promise<ResourceRecord[]> {
    return (await Promise.all(keys.map((key) => this.get(key)))).filter((record) => record !== undefined);
  }

  /** Writes over the version that the record carries (empty: it must be new). Undefined if another write came first. */
  async put(record: ResourceRecord): Promise<ResourceRecord | undefined> {
    const next = { ...record, version: randomId(this.#random) };
    return (await this.table.put(recordItem(next), record.version || undefined)) ? next : undefined;
  }

  /** Reads, edits and writes until no other write comes between. `edit` returns undefined to leave it as it is. */
  async update(
    key: Key,
    edit: (current: ResourceRecord | undefined) => ResourceRecord | undefined,
  ): Promise<{ before: ResourceRecord | undefined; after: ResourceRecord | undefined }> {
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const before = await this.get(key);
      const edited = edit(before);
      const after = edited && (await this.put(edited));
      if (after || !edited) return { before, after };
    }
    throw new Error(`${key} keeps changing. Try again.`);
  }

  remove(record: ResourceRecord): Promise<boolean> {
    return this.table.delete(itemKeys.record(record.key), record.version);
  }

  async index(query: IndexQuery): Promise<Page<IndexEntry>> {
    const page = await this.table.index(query);
    return { ...page, items: page.items.map(indexEntryIn) };
  }

  async *entries(query: Omit<IndexQuery, 'limit'> = {}): AsyncGenerator<IndexEntry> {
    let after = query.after;
    do {
      const page = await this.index({ ...query, after, limit: PAGE_SIZE });
      yield* page.items;
      after = page.cursor;
    } while (after);
  }

  async binding(address: string): Promise<Versioned<Key> | undefined> {
    const item = await this.table.get(itemKeys.binding(address));
    return item && { value: bodyOf(item), version: String(item.version) };
  }

  /** Takes a free binding, or one at the version given. */
  bind(address: string, key: Key, over?: string): Promise<boolean> {
    return this.table.put(itemOf(itemKeys.binding(address), key, randomId(this.#random)), over);
  }

  async unbind(address: string, key: Key): Promise<void> {
    const binding = await this.binding(address);
    if (binding?.value === key) await this.table.delete(itemKeys.binding(address), binding.version);
  }

  addEdge(topic: string, key: Key): Promise<void> {
    return this.table.add({ ...itemKeys.edge(topic, key), format: FORMAT });
  }

  dropEdge(topic: string, key: Key): Promise<void> {
    return this.table.drop(itemKeys.edge(topic, key));
  }

  /** The resources with an edge on a topic. A crash can leave an edge behind, so each is only a lead. */
  async edges(topic: string, limit = PAGE_SIZE, after?: Key): Promise<Page<Key>> {
    const page = await this.table.range(itemKeys.edge(topic, '').pk, { limit, after });
    return { ...page, items: page.items.map((item) => item.sk) };
  }

  async addHistory(key: Key, entries: HistoryEntry[]): Promise<void> {
    const [first] = entries;
    if (!first) return;
    const order = `${first.time}#${String(this.#appended++).padStart(10, '0')}#${randomId(this.#random).slice(0, 8)}`;
    const expiresAt = Math.floor(this.#clock() / 1000) + HISTORY_DAYS * 86_400;
    await this.table.add({ ...itemOf(itemKeys.history(key, order), entries), expiresAt });
  }

  /** Newest first. It outlives the record. */
  async history(key: Key, after?: string, limit = 100): Promise<Page<HistoryEntry>> {
    const page = await this.table.range(itemKeys.history(key, '').pk, { limit, after, descending: true });
    return { ...page, items: page.items.flatMap((item) => bodyOf<HistoryEntry[]>(item).reverse()) };
  }

  async setting<Value>(name: string): Promise<Versioned<Value> | undefined> {
    const item = await this.table.get(itemKeys.setting(name));
    return item && { value: bodyOf(item), version: String(item.version) };
  }

  putSetting(name: string, value: unknown, over: string | undefined): Promise<boolean> {
    return this.table.put(itemOf(itemKeys.setting(name), value, randomId(this.#random)), over);
  }

  /** A table that holds another's id has been restored. */
  async readBrake(): Promise<Brake | undefined> {
    const [tableId, control] = await Promise.all([this.table.id(), this.setting<Control>('control')]);
    return control && brakeIn(control.value, tableId);
  }

  /** The same, for those who may write: the first call stamps the table with its own id. */
  async brake(): Promise<Brake | undefined> {
    const [tableId, control] = await Promise.all([this.table.id(), this.setting<Control>('control')]);
    if (control) return brakeIn(control.value, tableId);
    return (await this.putSetting('control', { tableId }, undefined)) ? undefined : this.readBrake();
  }

  /** Pauses the installation in someone's name, or resumes it. */
  async setBrake(by: string | undefined): Promise<void> {
    const [tableId, control] = await Promise.all([this.table.id(), this.setting<Control>('control')]);
    const next: Control = { tableId, paused: by === undefined ? undefined : { by, at: this.#clock() } };
    if (!(await this.putSetting('control', next, control?.version))) await this.setBrake(by);
  }
}
