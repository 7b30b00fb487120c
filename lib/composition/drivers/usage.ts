import { listKeys, subscribers } from '../../engine/dependants.ts';
import type { Assessment, Context } from '../../engine/driver.ts';
import { topics } from '../../model/message.ts';
import type { ResourceRecord } from '../../model/record.ts';
import type { Store } from '../../store/store.ts';

/** Composites within composites, the outermost included. */
export const DEEPEST_NESTING = 8;

/** Whatever composed a record, innermost first. */
export async function ancestorsOf(store: Store, record: ResourceRecord): Promise<ResourceRecord[]> {
  const ancestors: ResourceRecord[] = [];
  for (let key = record.controller; key && ancestors.length <= 2 * DEEPEST_NESTING; ) {
    const parent = await store.get(key);
    if (parent) ancestors.push(parent);
    key = parent?.controller;
  }
  return ancestors;
}

function usersOf(
  store: Store,
  { key }: ResourceRecord,
  counts: (user: ResourceRecord) => boolean | Promise<boolean>,
): Promise<ResourceRecord[]> {
  return subscribers(store, topics.record(key), (user) => user.state.holds?.[key] !== undefined && counts(user));
}

/** A composite whose claim is being deleted is as good as marked itself. */
export async function refuseWhileInUse(record: ResourceRecord, { store }: Context): Promise<string | undefined> {
  const stays = async (user: ResourceRecord): Promise<boolean> =>
    ![user, ...(await ancestorsOf(store, user))].some((each) => each.deletion);
  const users = await usersOf(store, record, stays);
  return users.length > 0 ? `it is in use by ${listKeys(users.map(({ key }) => key))}; delete those first` : undefined;
}

/** The deletion of a definition or Composition. Each user that lets go wakes it. */
export async function awaitUsers(record: ResourceRecord, { store }: Context): Promise<Assessment> {
  const users = await usersOf(store, record, () => true);
  const ready = { reason: 'Deleting' } as const;
  const message = `It is in use by ${listKeys(users.map(({ key }) => key))}.`;
  return users.length > 0
    ? { state: record.state, verdict: { reason: 'WaitingForDependants', message, ready } }
    : { state: record.state, verdict: { reason: 'Deleting', message: '', ready }, finished: true };
}
