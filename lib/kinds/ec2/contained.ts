import type { Cloud } from '../../model/cloud.ts';
import type { Query, Selection } from '../../model/kind.ts';

/** The id of something that lives inside an EC2 resource: that resource's id, and what tells it from its siblings. */
export function containedId(parentId: string, key: string): string {
  return `${parentId}/${key}`;
}

/** Makes a relation's `observe` from a read that goes by the ids of its parents. */
export function readThroughParents<Item extends { id: string }>(
  read: (cloud: Cloud, parents: Query) => Promise<Item[]>,
): (cloud: Cloud, query: Query) => Promise<Item[]> {
  return async (cloud, query) => {
    if (query.by === 'all') return read(cloud, query);
    const wanted = new Set(query.values);
    const parentOf = (id: string): string => id.slice(0, id.indexOf('/'));
    const parents: Selection = { by: 'id', values: [...new Set(query.values.map(parentOf))] };
    parents.unread =
      query.unread &&
      ((parent, error) => {
        for (const id of query.values) if (parentOf(id) === parent) query.unread?.(id, error);
      });
    return (await read(cloud, parents)).filter((item) => wanted.has(item.id));
  };
}
