import type { IndexQuery, Item, ItemKey, Page, RangeQuery, Table } from './table.ts';

/** `null` marks an item of the base table as deleted. */
type Partition = Map<string, Item | null>;

function partitionIn(partitions: Map<string, Partition>, name: string): Partition {
  const partition = partitions.get(name) ?? new Map();
  partitions.set(name, partition);
  return partition;
}

async function everything(read: (after: string | undefined) => Promise<Page<Item>> | undefined): Promise<Item[]> {
  const items: Item[] = [];
  let after: string | undefined;
  do {
    const page = await read(after);
    items.push(...(page?.items ?? []));
    after = page?.cursor;
  } while (after);
  return items;
}

function pageOf(beneath: Item[], changed: Partition[], by: 'sk' | 'key', query: RangeQuery, prefix = ''): Page<Item> {
  const merged: Partition = new Map(beneath.map((item) => [String(item[by]), item]));
  for (const partition of changed) for (const [name, item] of partition) merged.set(name, item);
  const { after, descending, limit } = query;
  const names = [...merged.keys()]
    .filter(
      (name) => merged.get(name) && name.startsWith(prefix) && (!after || (descending ? name < after : name > after)),
    )
    .sort();
  const shown = (descending ? names.reverse() : names).slice(0, limit);
  return {
    items: shown.flatMap((name) => merged.get(name) ?? []),
    cursor: names.length > limit ? shown.at(-1) : undefined,
  };
}

/** Keeps all writes in memory, over a table that it only reads or over nothing. Plans and rehearsals run on one. */
export class ScratchTable implements Table {
  readonly #base: Table | undefined;
  readonly #partitions = new Map<string, Partition>();
  readonly #types = new Map<string, Partition>();

  constructor(base?: Table) {
    this.#base = base;
  }

  async id(): Promise<string> {
    return (await this.#base?.id()) ?? 'scratch';
  }

  async get(key: ItemKey): Promise<Item | undefined> {
    await this.#load(key);
    return this.#loaded(key) ?? undefined;
  }

  async put(item: Item, expected: string | undefined): Promise<boolean> {
    await this.#load(item);
    const version = this.#loaded(item)?.version;
    if (version !== expected && version !== item.version) return false;
    this.#write(item, item);
    return true;
  }

  async delete(key: ItemKey, expected: string): Promise<boolean> {
    await this.#load(key);
    if ((this.#loaded(key)?.version ?? expected) !== expected) return false;
    this.#write(key, null);
    return true;
  }

  async add(item: Item): Promise<void> {
    this.#write(item, item);
  }

  async drop(key: ItemKey): Promise<void> {
    this.#write(key, null);
  }

  async range(pk: string, query: RangeQuery): Promise<Page<Item>> {
    const beneath = await everything((after) => this.#base?.range(pk, { limit: 1000, after }));
    return pageOf(beneath, [partitionIn(this.#partitions, pk)], 'sk', query);
  }

  async index(query: IndexQuery): Promise<Page<Item>> {
    const beneath = await everything((after) => this.#base?.index({ ...query, limit: 1000, after }));
    const changed = query.type ? [partitionIn(this.#types, query.type)] : [...this.#types.values()];
    return pageOf(beneath, changed, 'key', query, query.prefix);
  }

  #loaded({ pk, sk }: ItemKey): Item | null | undefined {
    return this.#partitions.get(pk)?.get(sk);
  }

  async #load({ pk, sk }: ItemKey): Promise<void> {
    if (!this.#base || this.#loaded({ pk, sk }) !== undefined) return;
    const item = await this.#base.get({ pk, sk });
    if (this.#loaded({ pk, sk }) === undefined) partitionIn(this.#partitions, pk).set(sk, item ?? null);
  }

  #write(key: ItemKey, item: Item | null): void {
    const indexed = item ?? this.#loaded(key);
    if (indexed?.type) partitionIn(this.#types, String(indexed.type)).set(String(indexed.key), item);
    partitionIn(this.#partitions, key.pk).set(key.sk, item);
  }
}
