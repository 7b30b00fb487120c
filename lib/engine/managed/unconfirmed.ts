import { digest } from '../../model/digest.ts';
import { LEASE_MS } from '../../model/ports.ts';
import type { State, UnconfirmedWrite } from '../../model/record.ts';
import { type Gap, managedLists, type Slot } from './compare.ts';
import type { Facts } from './facts.ts';

/** Adds the writes that are about to close these gaps. Sending the same value again counts as one write. */
export function withWrites({ now, lagWindowMs }: Facts, { unconfirmed }: State, gaps: Gap[]): State['unconfirmed'] {
  const writes = gaps.map(({ path, desired, observed }): [string, UnconfirmedWrite] => {
    const [earlier, after] = [unconfirmed?.[path], digest(desired)];
    const inFlight = (earlier?.inFlight ?? 0) + Number(earlier?.after !== after);
    return [path, { before: digest(observed), after, inFlight, until: now + LEASE_MS + lagWindowMs }];
  });
  return { ...unconfirmed, ...Object.fromEntries(writes) };
}

/** A stale read can show any value that was written on the way. Of three, the last may equal the first, so none tells. */
function shows({ before, after, inFlight }: UnconfirmedWrite, slot: Slot | undefined): boolean {
  const seen = digest(slot?.observed ?? null);
  if (inFlight === 1) return seen !== before;
  return inFlight === 2 && (seen === after || (slot !== undefined && !slot.change && digest(slot.desired) === after));
}

export function stillUnconfirmed(
  { kind, desire, now }: Facts,
  { unconfirmed }: State,
  slots: Slot[],
): State['unconfirmed'] {
  const byPath = new Map(slots.map((slot) => [slot.path, slot]));
  // What has no slot was not compared, unless it is an entry that has left a list that was compared whole.
  const wholeLists = managedLists(kind, desire).filter(([list]) => !desire.waits.some(({ field }) => field === list));
  const wasRead = (path: string): boolean =>
    byPath.has(path) || wholeLists.some(([list]) => path.startsWith(`${list}[`));
  const left = Object.entries(unconfirmed ?? {}).filter(
    ([path, write]) => now < write.until && !(wasRead(path) && shows(write, byPath.get(path))),
  );
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}
