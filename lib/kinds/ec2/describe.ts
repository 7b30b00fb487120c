import type { EC2Client, Filter } from '@aws-sdk/client-ec2';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query } from '../../model/kind.ts';
import { chunks } from '../../model/message.ts';
import { OWNER_TAG } from '../../model/owner.ts';

const MOST_FILTER_VALUES = 200;

type Paginator<Page> = (
  config: { client: EC2Client; pageSize?: number },
  input: { Filters?: Filter[] },
) => AsyncIterable<Page>;

/** `*` and `?` are wildcards in a filter, and users' text must stay text. */
function literal(value: string): string {
  return value.replace(/[\\*?]/g, '\\$&');
}

/** One list of filters for each call. Filters, because one bad id would fail a whole call by ids. */
export function filtersFor(query: Query, idFilter: string): (Filter[] | undefined)[] {
  if (query.by === 'all') return [undefined];
  const Name = query.by === 'id' ? idFilter : `tag:${OWNER_TAG}`;
  return chunks(query.values, MOST_FILTER_VALUES).map((values) => [{ Name, Values: values.map(literal) }]);
}

/** Makes a kind's `observe` from one of the SDK's paginators and the name of its id filter. */
export function describing<Page, Item>(
  paginate: Paginator<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
  idFilter: string,
): (cloud: Cloud, query: Query) => Promise<Item[]> {
  return async (cloud, query) => {
    const calls = filtersFor(query, idFilter).map((Filters) =>
      collect(paginate({ client: cloud.ec2 }, { Filters }), itemsOf),
    );
    return (await Promise.all(calls)).flat();
  };
}
