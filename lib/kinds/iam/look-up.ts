import pLimit from 'p-limit';
import { unlessMissing } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query } from '../../model/kind.ts';
import { isWorthListing, type Listing, listingWith, type Part } from './listing.ts';
import { partsOf } from './names.ts';

/** IAM publishes no rate limits, and throttles bursts. */
const CONCURRENT_READS = 8;

/** `id` is spelt as it was asked for, which may differ in case from the name that IAM has. */
export type Found<Item> = Item & { id: string };

/** One call for each id. IAM's "no such entity" is absence. */
export async function readEach<Item>(
  ids: string[],
  read: (id: string) => Promise<Item | undefined>,
): Promise<Found<Item>[]> {
  const found = await pLimit(CONCURRENT_READS).map(ids, async (id) => {
    const item = await unlessMissing(read(id));
    return item ? [{ ...item, id }] : [];
  });
  return found.flat();
}

/** Those of `ids` that `listed` knows. */
export function pick<Item>(ids: string[], listed: (lowerCaseId: string) => Item | undefined): Found<Item>[] {
  return ids.flatMap((id) => {
    const item = listed(id.toLowerCase());
    return item ? [{ ...item, id }] : [];
  });
}

/** The two ways to read something: in the account's listing, and by name. */
export interface Source<Item> {
  part: Part;
  /** The ids of all that a listing holds. */
  ids(listing: Listing): string[];
  listed(listing: Listing, lowerCaseId: string): Item | undefined;
  read(cloud: Cloud, id: string): Promise<Item | undefined>;
}

/** Makes a kind's `observe`, which takes the cheaper way. */
export function lookingUp<Item>(source: Source<Item>): (cloud: Cloud, query: Query) => Promise<Found<Item>[]> {
  return async (cloud, query) => {
    if (query.by !== 'all' && !(await isWorthListing(cloud, source.part, query.values.length))) {
      return readEach(query.values, (id) => source.read(cloud, id));
    }
    const listing = await listingWith(cloud, source.part);
    return pick(query.by === 'all' ? source.ids(listing) : query.values, (id) => source.listed(listing, id));
  };
}

export function namesOf(part: Part): (listing: Listing) => string[] {
  return (listing) => [...listing[part].values()].map((entity) => entity.name);
}

/** A user, role or group, with what it holds of one sort. */
export type Holder<Held> = { held: Held[] };

/** Makes the `observe` of things with the id `holder/name`, so that each holder is read once for all of them. */
export function lookingInside<Held extends { name: string }>(
  readHolders: (cloud: Cloud, query: Query) => Promise<Found<Holder<Held>>[]>,
): (cloud: Cloud, query: Query) => Promise<Found<Held>[]> {
  const flattened = (holders: Found<Holder<Held>>[]): Found<Held>[] =>
    holders.flatMap(({ id, held }) => held.map((item) => ({ ...item, id: `${id}/${item.name}` })));
  return async (cloud, query) => {
    if (query.by === 'all') return flattened(await readHolders(cloud, query));
    const values = [...new Set(query.values.map((id) => partsOf(id)[0]))];
    const all = flattened(await readHolders(cloud, { by: 'id', values }));
    const byId = new Map(all.map((item) => [item.id.toLowerCase(), item]));
    return pick(query.values, (id) => byId.get(id));
  };
}

/** For a second read that only some callers need. */
export function once<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let result: Promise<Value> | undefined;
  return () => (result ??= read());
}
