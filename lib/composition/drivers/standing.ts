import { ownPause } from '../../engine/pause.ts';
import { shortKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { conditionOf, type Difference, REASONS, type Reason, type Verdict } from '../../model/status.ts';

export type Words = Pick<Verdict, 'reason' | 'message'>;

const SEVERITY = { clean: 0, converging: 2, unknown: 4, dirty: 6 };
/** These follow from another child's trouble, which says more. */
const WAITS: Reason[] = ['WaitingForReference', 'WaitingForDependants'];
const ROOM_FOR_DIFFERENCES = 24 * 1024;

/** The first of the worst. */
export function worstOf(troubles: Words[]): Words | undefined {
  const severity = ({ reason }: Words): number => SEVERITY[REASONS[reason]] - Number(WAITS.includes(reason));
  return [...troubles].sort((left, right) => severity(right) - severity(left))[0];
}

/** Why a child is not clean at its current generation, if it is not. With `named`, the message says which child. */
export function quoteChild(child: ResourceRecord, named = true): Words | undefined {
  const synced = conditionOf(child.status, 'Synced');
  const name = shortKey(child.key);
  // One that was paused through its parent is about to resume, since the parent is running.
  const stale = synced?.reason === 'NotObserved' || (synced?.reason === 'ReconcilePaused' && !ownPause(child));
  if (!synced || stale || synced.observedGeneration !== child.generation) {
    const reason = child.deletion ? 'Deleting' : child.state.converged === undefined ? 'Creating' : 'Updating';
    return { reason, message: `Waiting for ${name}.` };
  }
  if (child.status.sync === 'clean') return undefined;
  const reason = synced.reason === 'ReconcilePaused' ? 'ChildPaused' : (synced.reason as Reason);
  const message = synced.message || `${synced.reason}.`;
  return { reason, message: named || synced.reason === 'ReconcilePaused' ? `${name}: ${message}` : message };
}

/** Each names the innermost resource that it is of. Those that wait for a person come first, as room is limited. */
export function differencesOf(children: ResourceRecord[]): Difference[] {
  let room = ROOM_FOR_DIFFERENCES;
  return [...children]
    .sort((left, right) => SEVERITY[right.status.sync] - SEVERITY[left.status.sync])
    .flatMap(({ key, status }) => status.differences.map((each) => ({ resource: shortKey(key), ...each })))
    .filter((difference) => {
      room -= Buffer.byteLength(JSON.stringify(difference));
      return room >= 0;
    });
}
