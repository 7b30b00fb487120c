import { digest } from '../../model/digest.ts';
import { LEASE_MS } from '../../model/ports.ts';
import type { State, UnconfirmedWrite } from '../../model/record.ts';
import { type Gap, managedLists, type Slot } from './compare.ts';
import type { Facts } from './facts.ts';

/** Of three values, the last may equal the first, so a read that shows it can still be stale. */
const MOST_CONFIRMABLE_IN_FLIGHT = 2;

/** Adds the writes that are about to close these gaps. Sending the same value again counts as one write. */
export function withWrites({ now, lagWindowMs }: Facts, { unconfirmed }: State, gaps: Gap[]): State['unconfirmed'] {
  const writes = gaps.map(({ path, desired }): [string, UnconfirmedWrite] => {
    const [earlier, value] = [unconfirmed?.[path], digest(desired)];
    const inFlight = (earlier?.inFlight ?? 0) + Number(earlier?.value !== value);
    return [path, { value, inFlight, until: now + LEASE_MS + lagWindowMs }];
  });
  return { ...unconfirmed, ...Object.fromEntries(writes) };
}

/** Only the very value confirms a write. A stale read can show an earlier write, or part of this one. */
export function stillUnconfirmed(
  { kind, desire, now }: Facts,
  { unconfirmed }: State,
  slots: Slot[],
): State['unconfirmed'] {
  if (!unconfirmed) return undefined;
  const observed = new Map(slots.map((slot) => [slot.path, slot.observed]));
  // What has no slot was not compared, unless it is an entry that has left a list that was compared whole.
  const wholeLists = managedLists(kind, desire).filter(([list]) => !desire.waits.some(({ field }) => field === list));
  const wasRead = (path: string): boolean =>
    observed.has(path) || wholeLists.some(([list]) => path.startsWith(`${list}[`));
  const isShown = (path: string, { value, inFlight }: UnconfirmedWrite): boolean =>
    inFlight <= MOST_CONFIRMABLE_IN_FLIGHT && wasRead(path) && digest(observed.get(path) ?? null) === value;
  const left = Object.entries(unconfirmed).filter(([path, write]) => now < write.until && !isShown(path, write));
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}
