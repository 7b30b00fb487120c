import { sameJson } from '../../model/json.ts';
import { type Key, parseKey } from '../../model/key.ts';
import { localAddress } from '../../model/kind.ts';
import type { PassContext } from '../driver.ts';
import { managedLists, pairEntries } from './compare.ts';
import { resolveDesire } from './desire.ts';
import type { Facts } from './facts.ts';
import { isHeld } from './locate.ts';

/** The parent, if one of its own lists declares this relation too, as a route table may declare a Route's route. */
export async function declaringParent(
  { kind, record, desire, presence }: Facts,
  context: PassContext,
): Promise<Key | undefined> {
  const key = desire.choices[kind.parent ?? '']?.[0]?.key;
  const parentKind = key && context.catalog.kinds.get(parseKey(key).kind);
  if (!key || !parentKind || presence.is !== 'present') return undefined;
  if (!Object.values(parentKind.fields).some((field) => field.form === 'list' && field.address)) return undefined;
  const parent = await context.store.get(key);
  const external = parent?.state.external;
  if (!parent || parent.deletion || !isHeld(external)) return undefined;

  const wanted = await resolveDesire(parentKind, parent, { ...context, subscribe: async () => undefined });
  const lists = managedLists(parentKind, wanted).filter(([path]) => wanted.values[path] !== undefined);
  if (!wanted.may.update || lists.length === 0) return undefined;
  const [sighting] = await context.observer.look(parentKind, presence.place, 'id', external.id);
  if (!sighting) return undefined;
  const address = localAddress(kind, presence.sighting.id);
  const declares = lists.some(([path, field]) =>
    pairEntries(field, wanted.values[path], sighting.observed).some(
      ([, declared, actual]) =>
        declared !== null &&
        field.address?.(declared, sighting.id) === address &&
        // While the entry differs from the parent's too, the two may well want the same.
        (record.deletion || sameJson(declared, actual)),
    ),
  );
  return declares ? key : undefined;
}
