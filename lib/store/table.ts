import type { Json } from '../model/json.ts';

/** The layout of the table, for whoever creates it. */
export const TABLE = {
  partitionKey: 'pk',
  sortKey: 'sk',
  timeToLive: 'expiresAt',
  /** Only records are in it, and only with what changes seldom, so most writes do not touch it. */
  index: {
    name: 'byType',
    partitionKey: 'type',
    sortKey: 'key',
    attributes: ['sync', 'labels', 'place', 'config', 'set'],
  },
} as const;

export type ItemKey = { pk: string; sk: string };
export type Item = ItemKey & { version?: string; [attribute: string]: Json | undefined };
export type Page<Value> = { items: Value[]; cursor?: string | undefined };

export interface RangeQuery {
  limit: number;
  /** The sort key to start after. A page's cursor is one. */
  after?: string | undefined;
  descending?: boolean | undefined;
}

export interface IndexQuery {
  /** All types, if left out. */
  type?: string | undefined;
  /** Narrows a query of one type to keys with this prefix. */
  prefix?: string | undefined;
  limit: number;
  /** The record key to start after. A page's cursor is one. */
  after?: string | undefined;
}

/** The few things that the store asks of DynamoDB. `index` may lag, and other reads are consistent. */
export interface Table {
  /** Differs between a table and one restored from it. */
  id(): Promise<string>;
  /** With `mayLag` it costs half, and may miss the last second's writes. */
  get(key: ItemKey, mayLag?: boolean): Promise<Item | undefined>;
  /** Writes if the stored version is `expected` (undefined: no item) or already the item's own. */
  put(item: Item, expected: string | undefined): Promise<boolean>;
  /** Deletes if the stored version is `expected`, or the item is already gone. */
  delete(key: ItemKey, expected: string): Promise<boolean>;
  /** Unconditional, for items that are never edited. */
  add(item: Item): Promise<void>;
  drop(key: ItemKey): Promise<void>;
  range(pk: string, query: RangeQuery): Promise<Page<Item>>;
  index(query: IndexQuery): Promise<Page<Item>>;
}
