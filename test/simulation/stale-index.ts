import type { Clock } from '../../lib/model/ports.ts';
import { ScratchTable } from '../../lib/store/scratch-table.ts';
import type { Table } from '../../lib/store/table.ts';

/** A table whose index shows each write `lagMs` late. `earlier` holds what the table held at the start. */
export function withStaleIndex(table: Table, earlier: Table | undefined, lagMs: number, clock: Clock): Table {
  if (lagMs === 0) return table;
  const shown = new ScratchTable(earlier);
  const pending: { at: number; show(): Promise<unknown> }[] = [];
  const later = (done: boolean, show: () => Promise<unknown>): boolean => {
    if (done) pending.push({ at: clock() + lagMs, show });
    return done;
  };
  return {
    ...methodsOf(table),
    put: async (item, expected) => later(await table.put(item, expected), () => shown.add(item)),
    delete: async (key, expected) =>
      later(await table.delete(key, expected), () => shown.get(key).then(() => shown.drop(key))),
    async index(query) {
      while (pending[0] && pending[0].at <= clock()) await pending.shift()!.show();
      return shown.index(query);
    },
  };
}

/** The table as a plain object, to replace some of its methods. */
export function methodsOf(table: Table): Table {
  const names = ['id', 'get', 'put', 'delete', 'add', 'drop', 'range', 'index'];
  return Object.fromEntries(names.map((name) => [name, table[name].bind(table)])) as any;
}
