import pLimit from 'p-limit';
import { unlessMissing } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query, Selection } from '../../model/kind.ts';
import { OWN_PATH } from '../../model/owner.ts';
import { isWorthListing, type Listing, listingWith, type Part } from './listing.ts';
import { partsOf, sameName } from './names.ts';

/** IAM publishes no rate limits, and throttles bursts. */
const CONCURRENT_READS = 8;
const AWS_OWN_PATH = /^\/aws-(service-role|reserved)\//;

/** `id` is spelt as it was asked for, which may differ in case from the name that IAM has. */
export type Found<Item> = Item & { id: string };
type Observe<Item> = (cloud: Cloud, query: Query) => Promise<Found<Item>[]>;

/** Two spellings of one name must not look like two resources. */
function distinct(ids: string[]): string[] {
  return [...new Map(ids.map((id) => [id.toLowerCase(), id])).values()];
}

/** The same query for other ids. */
export function askingFor(query: Query, values: string[]): Selection {
  return { ...query, by: 'id', values };
}

/** One call for each id. IAM's "no such entity" is absence. */
export async function readEach<Item>(
  { values, unread }: Selection,
  read: (id: string) => Promise<Item>,
): Promise<Found<Item>[]> {
  const found = await pLimit(CONCURRENT_READS).map(distinct(values), async (id) => {
    try {
      const item = await unlessMissing(read(id));
      return item ? [{ ...item, id }] : [];
    } catch (error) {
      if (!unread) throw error;
      for (const value of values) if (sameName(value, id)) unread(value, error);
      return [];
    }
  });
  return found.flat();
}

/** Those of `ids` that `listed` knows. */
export function pick<Item>(ids: string[], listed: (lowerCaseId: string) => Item | undefined): Found<Item>[] {
  return distinct(ids).flatMap((id) => {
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
  read(cloud: Cloud, id: string): Promise<Item>;
}

/** A listing only saves calls. If it fails, a pass reads by name, and an audit leaves its resources to passes. */
async function listingForBatch(cloud: Cloud, part: Part, reads: number): Promise<Listing | undefined> {
  try {
    return (await isWorthListing(cloud, part, reads)) ? await listingWith(cloud, part, 'brief') : undefined;
  } catch (error) {
    if (cloud.auditing) throw error;
    return undefined;
  }
}

/** Makes a kind's `observe`, which takes the cheaper way. */
export function lookingUp<Item>({ part, ids, listed, read }: Source<Item>): Observe<Item> {
  return async (cloud, query) => {
    if (query.by === 'all') {
      const listing = await listingWith(cloud, part);
      return pick(ids(listing), (id) => listed(listing, id));
    }
    const listing = await listingForBatch(cloud, part, query.values.length);
    return listing ? pick(query.values, (id) => listed(listing, id)) : readEach(query, (id) => read(cloud, id));
  };
}

/** Without the roles that AWS or trueup keeps for itself: we cannot change them or what they hold. */
export function namesOf(part: Part): (listing: Listing) => string[] {
  return (listing) =>
    [...listing[part].values()]
      .filter(({ path }) => !AWS_OWN_PATH.test(path) && !path.startsWith(OWN_PATH))
      .map((entity) => entity.name);
}

/** A user, role or group, with what it holds of one sort. */
export type Holder<Held> = { held: Held[] };

/** Makes the `observe` of things with the id `holder/name`, so that each holder is read once for all of them. */
export function lookingInside<Held extends { name: string }>(readHolders: Observe<Holder<Held>>): Observe<Held> {
  const flattened = (holders: Found<Holder<Held>>[]): Found<Held>[] =>
    holders.flatMap(({ id, held }) => held.map((item) => ({ ...item, id: `${id}/${item.name}` })));
  const holderOf = (id: string): string => partsOf(id)[0];
  return async (cloud, query) => {
    if (query.by === 'all') return flattened(await readHolders(cloud, query));
    const { values, unread } = query;
    const holders = await readHolders(cloud, {
      by: 'id',
      values: distinct(values.map(holderOf)),
      unread:
        unread &&
        ((holder, error) => {
          for (const id of values) if (sameName(holderOf(id), holder)) unread(id, error);
        }),
    });
    const byId = new Map(flattened(holders).map((item) => [item.id.toLowerCase(), item]));
    return pick(values, (id) => byId.get(id));
  };
}

/** For a second read that only some callers need. */
export function once<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let result: Promise<Value> | undefined;
  return () => (result ??= read());
}
