import { isCustomGroup } from '../api/documents.ts';
import type { ResourceView } from '../engine/view.ts';
import { type Key, parseKey, shortKey } from '../model/key.ts';
import type { Query } from './client.ts';
import { counted, Refusal } from './failure.ts';
import { attemptEach, type Session } from './session.ts';
import { targetOf } from './targets.ts';
import { polls } from './waiting.ts';

export interface Deletions {
  marked: Key[];
  refusals: Refusal[];
}

/** ProviderConfigs, Compositions and definitions are refused while anything uses them. */
function isUsedByOthers(key: Key): boolean {
  const { group } = parseKey(key);
  return !isCustomGroup(group) && !group.endsWith('.aws.crossplane.io');
}

/**
 * Marks resources for deletion, given in any order. One that is refused as in use is tried again for as long as others
 * are on their way out, since those, or what they composed, may be its users.
 */
export async function deleteAll(
  keys: Key[],
  session: Session,
  deadline: number,
  query: Query = {},
): Promise<Deletions> {
  const { client, terminal } = session;
  const marked: Key[] = [];
  const refused = new Map<Key, Refusal>();

  async function mark(some: Key[]): Promise<void> {
    const outcomes = await attemptEach(some, (key) =>
      client.call<ResourceView>('delete', { target: targetOf(key), query }),
    );
    for (const [index, key] of some.entries()) {
      const outcome = outcomes[index];
      if (outcome instanceof Refusal && outcome.status !== 404) refused.set(key, outcome);
      else {
        refused.delete(key);
        marked.push(key);
        terminal.print(`${shortKey(key)} marked for ${query.release ? 'release' : 'deletion'}`);
      }
    }
  }
  const inUse = (): Key[] => [...refused].flatMap(([key, { status }]) => (status === 409 ? [key] : []));

  await mark(keys.filter((key) => !isUsedByOthers(key)));
  await mark(keys.filter(isUsedByOthers));
  let announced = false;
  for await (const _ of polls(session, deadline)) {
    if (inUse().length === 0 || marked.length === 0) break;
    const leaving = [...(await client.statuses(marked)).values()].filter(({ deleting, stuck }) => deleting && !stuck);
    const before = marked.length;
    await mark(inUse());
    if (leaving.length === 0 && marked.length === before) break;
    if (!announced && inUse().length > 0)
      terminal.warn(`waiting for the users of ${counted(inUse().length, 'resource')} to go`);
    announced = true;
  }
  return { marked, refusals: [...refused.values()] };
}
