import type { RecordChange } from '../model/record.ts';
import { recordIn } from './items.ts';
import type { Item, ItemKey, Table } from './table.ts';

/** Stands in for the table's stream where there is one writer, which so knows each record's old image. */
export function withChangeFeed(table: Table, onChange: (change: RecordChange) => void): Table {
  const images = new Map<string, Item>();
  const imageAt = async (key: ItemKey, version: string | undefined): Promise<Item | undefined> => {
    const known = images.get(key.pk);
    return key.sk !== 'record' || !version ? undefined : known?.version === version ? known : table.get(key);
  };
  const announce = (key: ItemKey, before: Item | undefined, after: Item | undefined): void => {
    if (key.sk !== 'record') return;
    if (after) images.set(key.pk, after);
    else images.delete(key.pk);
    onChange({ before: recordIn(before), after: recordIn(after) });
  };
  return {
    id: () => table.id(),
    get: (key, mayLag) => table.get(key, mayLag),
    add: (item) => table.add(item),
    drop: (key) => table.drop(key),
    range: (pk, query) => table.range(pk, query),
    index: (query) => table.index(query),
    async put(item, expected) {
      const before = await imageAt(item, expected);
      const written = await table.put(item, expected);
      if (written) announce(item, before, item);
      return written;
    },
    async delete(key, expected) {
      const before = await imageAt(key, expected);
      const deleted = await table.delete(key, expected);
      if (deleted && before) announce(key, before, undefined);
      return deleted;
    },
  };
}
