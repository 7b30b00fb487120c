import { type Key, shortKey } from '../model/key.ts';
import { topics } from '../model/message.ts';
import type { ResourceRecord } from '../model/record.ts';
import { conditionOf } from '../model/status.ts';
import type { Store } from '../store/store.ts';

/** Enough to name in a message. Reading no more keeps the cost of a wait the same for any number of dependants. */
const ENOUGH = 10;

/** Some of the records with an edge on a topic that pass a test. */
export async function subscribers(
  store: Store,
  topic: string,
  test: (record: ResourceRecord) => boolean | Promise<boolean>,
): Promise<ResourceRecord[]> {
  const found: ResourceRecord[] = [];
  let after: Key | undefined;
  do {
    const page = await store.edges(topic, after ? 200 : ENOUGH, after);
    for (const record of await store.getAll(page.items))
      if (found.length < ENOUGH && (await test(record))) found.push(record);
    after = page.cursor;
  } while (after && found.length < ENOUGH);
  return found;
}

/** The resources that must go, or let go, before this one. One that has written its edge but no verdict yet counts. */
export function dependantsOf(
  store: Store,
  key: Key,
  also: (record: ResourceRecord) => boolean = () => true,
): Promise<ResourceRecord[]> {
  return subscribers(store, topics.record(key), (record) => {
    const hold = record.state.holds?.[key];
    const undecided = !record.deletion && conditionOf(record.status, 'Synced')?.reason === 'NotObserved';
    return (
      record.key !== key && (hold === 'firm' || (hold === 'weak' && !record.deletion) || undecided) && also(record)
    );
  });
}

export function listKeys(keys: Key[]): string {
  return keys.slice(0, ENOUGH).map(shortKey).join(', ') + (keys.length >= ENOUGH ? ' and perhaps more' : '');
}
