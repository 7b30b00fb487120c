import type { ResourceView } from '../engine/view.ts';
import { type Key, parseKey } from '../model/key.ts';
import { Failure } from './failure.ts';
import type { Session } from './session.ts';
import { commonNamespace, keyOf } from './targets.ts';

export function checkPruning({ set, prune }: { set?: string; prune?: true }): void {
  if (prune && !set) throw new Failure('--prune needs --set NAME, to know what the files held before');
}

/** The members of a set that are no longer declared: those to delete, and those that are on their way out already. */
export async function droppedFrom(
  set: string | undefined,
  declared: Key[],
  { client, namespace }: Session,
): Promise<{ doomed: Key[]; leaving: Key[] }> {
  const kept = new Set(declared);
  const members = await client.list({ set, namespace }, namespace ?? commonNamespace(declared.map(parseKey)));
  const dropped = members.filter((member) => !kept.has(keyOf(member)) && !member.metadata.ownerReferences);
  // Asking again would turn a release that is under way into a deletion.
  const isLeaving = ({ metadata }: ResourceView): boolean => metadata.deletionTimestamp !== undefined;
  return {
    doomed: dropped.filter((each) => !isLeaving(each)).map(keyOf),
    leaving: dropped.filter(isLeaving).map(keyOf),
  };
}
