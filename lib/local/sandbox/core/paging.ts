import type { Context } from './context.ts';
import { awsError } from './errors.ts';

const OPEN_LISTINGS = 1000;
const EMPTY_PAGE_CHANCE = 0.25;

/** Listings that are being paged through. Keeping them makes a page cost its own size, not the estate's. */
export type Listings = Map<string, { readonly owner: string; readonly items: readonly unknown[] }>;

export interface Page<Item> {
  readonly items: Item[];
  /** Absent on the last page. */
  readonly next?: string;
}

const INVALID_TOKEN = {
  ec2: 'InvalidPaginationToken',
  iam: 'InvalidInput',
  sts: 'InvalidInput',
  secretsmanager: 'InvalidNextTokenException',
};

/** One page of a listing. `list` is called for the first page only. */
export function paginate<Item>(
  context: Context,
  { token, limit = Number.POSITIVE_INFINITY }: { token?: string | undefined; limit?: number | undefined },
  list: () => readonly Item[],
): Page<Item> {
  const { listings, random, faults } = context;
  const owner = `${context.account} ${context.region} ${context.action}`;
  const [resumed = '', offset = '0'] = token ? token.split('.') : [];
  const listing = token ? listings.get(resumed) : { owner, items: list() };
  if (listing?.owner !== owner || !/^\d+$/.test(offset)) {
    throw awsError(INVALID_TOKEN[context.service], `The pagination token '${token}' is not valid or has expired.`);
  }

  const start = Number(offset);
  const size = faults.shortPages ? Number(!random.chance(EMPTY_PAGE_CHANCE)) : limit;
  const items = listing.items.slice(start, start + size) as Item[];
  if (start + size >= listing.items.length) return { items };

  const name = resumed || random.hex(16);
  listings.delete(name);
  listings.set(name, listing);
  const [leastRecent = ''] = listings.keys();
  if (listings.size > OPEN_LISTINGS) listings.delete(leastRecent);
  // The random tail keeps an empty page from returning the token that it was asked with.
  return { items, next: `${name}.${start + size}.${random.hex(8)}` };
}
