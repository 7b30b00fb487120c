import DataLoader from 'dataloader';
import type { Item, ItemKey, Table } from '../lib/store/table.ts';

export interface TableUse {
  /** By the sort of item: record, binding, edge, history or setting. */
  writes: Record<string, number>;
  /** As DynamoDB bills them, the index included. */
  writeUnits: number;
  readUnits: number;
}

/** JSON's quotes and commas make this a little more than DynamoDB counts. */
const bytesOf = (item: unknown): number => Buffer.byteLength(JSON.stringify(item ?? ''));

export const totalWrites = ({ writes }: TableUse): number =>
  Object.values(writes).reduce((sum, count) => sum + count, 0);

/** Counts a table's operations from now on. The function that it gives returns the counts so far, and starts again. */
export function meter(table: Table): () => TableUse {
  const fresh = (): TableUse => ({ writes: {}, writeUnits: 0, readUnits: 0 });
  let use = fresh();
  const indexed = new Map<string, string>();
  const { get, put, add, drop, range, index, delete: remove } = table;
  const wrote = (item: Item): void => {
    const sort = item.pk.slice(0, item.pk.indexOf('#'));
    use.writes[sort] = (use.writes[sort] ?? 0) + 1;
    const projection = JSON.stringify([item.sync, item.labels, item.place, item.config, item.set]);
    use.writeUnits +=
      Math.ceil(bytesOf(item) / 1024) + Number(sort === 'record' && indexed.get(item.pk) !== projection);
    if (sort === 'record') indexed.set(item.pk, projection);
  };
  const read = async <Result>(
    reading: Promise<Result>,
    price: number,
    billed: (result: Result) => unknown = (result) => result,
  ): Promise<Result> => {
    const result = await reading;
    use.readUnits += Math.ceil(bytesOf(billed(result)) / 4096) * price;
    return result;
  };
  // As in DynamoTable, a batch reads each of its items once.
  const reader = (mayLag: boolean): DataLoader<ItemKey, Item | undefined> =>
    new DataLoader(
      (keys) => {
        const distinct = new Map(keys.map((key) => [key.pk, key]));
        const reads = new Map([...distinct].map(([pk, key]) => [pk, read(get(key, mayLag), mayLag ? 0.5 : 1)]));
        return Promise.all(keys.map(({ pk }) => reads.get(pk)));
      },
      { cache: false, maxBatchSize: 100 },
    );
  const [consistent, lagging] = [reader(false), reader(true)];
  const writing =
    <Rest extends unknown[], Result>(write: (item: Item, ...rest: Rest) => Result) =>
    (item: Item, ...rest: Rest): Result => {
      wrote(item);
      return write(item, ...rest);
    };
  const metered: Omit<Table, 'id'> = {
    get: (key, mayLag) => (mayLag ? lagging : consistent).load(key),
    range: (pk, query) => read(range(pk, query), 1),
    index: (query) =>
      read(index(query), 0.5, ({ items }) => items.map(({ body: _, conditions: __, ...projected }) => projected)),
    put: writing(put),
    add: writing(add),
    drop: writing(drop),
    delete: writing(remove),
  };
  Object.assign(table, metered);
  return () => {
    const sofar = use;
    use = fresh();
    return sofar;
  };
}
