import type { Cloud, Place } from '../../model/cloud.ts';
import type { Query } from '../../model/kind.ts';
import { OWNER_TAG } from '../../model/owner.ts';
import { type AwsTag, fromAwsTags } from '../tags.ts';

type Observe<Item> = (cloud: Cloud, query: Query) => Promise<Item[]>;

/** For a Describe call that also lists other accounts' or regions' resources. Only an id can name one of those. */
export function onlyOwn<Item>(describe: Observe<Item>, isOwn: (item: Item, place: Place) => boolean): Observe<Item> {
  return async (cloud, query) =>
    (await describe(cloud, query)).filter((item) => query.by === 'id' || isOwn(item, cloud.place));
}

/** For a Describe call with no documented filter on a tag's value: owners are picked out of a whole listing. */
export function matchingOwners<Item extends { Tags?: AwsTag[] | undefined }>(describe: Observe<Item>): Observe<Item> {
  return async (cloud, query) => {
    if (query.by !== 'owner') return describe(cloud, query);
    const owners = new Set<string | undefined>(query.values);
    return (await describe(cloud, { by: 'all' })).filter((item) => owners.has(fromAwsTags(item.Tags)[OWNER_TAG]));
  };
}
