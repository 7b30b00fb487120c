import { addressOf, type Place } from '../../model/cloud.ts';
import { type Key, parseKey } from '../../model/key.ts';
import { type Kind, localAddress } from '../../model/kind.ts';
import { type Actor, type Cause, topics } from '../../model/message.ts';
import type { ResourceRecord, Values } from '../../model/record.ts';
import { dependantsOf, subscribers } from '../dependants.ts';
import { holderOf, type PassContext } from '../driver.ts';
import { readSecret, type SecretReading, secretsPlace } from '../secrets.ts';
import { entryPath, managedLists, pairEntries, type Reading, wantedValues } from './compare.ts';
import { type Desire, resolveDesire } from './desire.ts';
import { Locator, type Presence, type Present } from './locate.ts';
import { lateInitializable } from './memory.ts';
import { addressIn } from './targets.ts';

/** Everything that deciding needs, so that deciding can be a pure function. */
export interface Facts {
  kind: Kind;
  record: ResourceRecord;
  desire: Desire;
  presence: Presence;
  reading: Reading;
  /** The connection secrets that the spec or the record names, by name. */
  secrets: Record<string, SecretReading>;
  /** Another spec that declares the same relation, which is left to it. Read only before a deletion or an update. */
  sharer?: Key | undefined;
  /** Undefined until a decision to delete shows that they matter. */
  dependants?: Key[] | undefined;
  /** From before the reads, which show nothing of a later time however long their answers take. */
  now: number;
  lagWindowMs: number;
  cause: Cause;
  actor: Actor | undefined;
}

export function placeOfTarget(desire: Desire): (path: string) => Place | undefined {
  return (path) => desire.targets[path]?.state.external?.place;
}

async function readValues(
  kind: Kind,
  record: ResourceRecord,
  desire: Desire,
  present: Present,
  context: PassContext,
): Promise<Values> {
  const wanted = wantedValues(kind, desire, record.state);
  const cloud = context.observer.cloudAt(present.place);
  const filling = record.state.lateInitialized === undefined && desire.may.lateInitialize;
  const reads = Object.entries(kind.fields).map(async ([path, field]) => {
    if (field.form !== 'value' || !(path in wanted || (filling && lateInitializable(kind, path)))) return [];
    const desired = wanted[path] ?? undefined;
    return [
      [
        path,
        await field.read(present.sighting.observed, {
          cloud,
          desired,
          values: desire.values,
          placeOf: placeOfTarget(desire),
        }),
      ] as const,
    ];
  });
  return Object.fromEntries((await Promise.all(reads)).flat());
}

async function entriesHeldElsewhere(
  kind: Kind,
  desire: Desire,
  { sighting, place }: Present,
  { store }: PassContext,
): Promise<string[]> {
  const checks = managedLists(kind, desire).flatMap(([path, field]) =>
    pairEntries(field, desire.values[path], sighting.observed).map(async ([id, declared, actual]) => {
      const local = declared === null ? field.address?.(actual, sighting.id) : undefined;
      if (local === undefined) return [];
      const address = addressOf(place, local);
      const watched = (record: ResourceRecord): boolean =>
        record.state.edges?.includes(topics.events(address)) ?? false;
      const held = (await holderOf(store, address)) ?? (await subscribers(store, topics.events(address), watched))[0];
      return held ? [entryPath(path, id)] : [];
    }),
  );
  return (await Promise.all(checks)).flat();
}

/** An event names the resource by its binding. These are the other names that should wake it. */
function watchedAddresses(kind: Kind, desire: Desire, presence: Presence, { catalog }: PassContext): string[] {
  const place = presence.is === 'present' ? presence.place : desire.place;
  if (!place) return [];
  const names = presence.is === 'present' ? [...(presence.sighting.aliases ?? [])] : [];
  if (presence.is === 'present' && (presence.standing === 'observed' || presence.standing === 'shared'))
    names.push(localAddress(kind, presence.sighting.id));
  if (presence.is === 'conflict' && desire.id !== undefined) names.push(localAddress(kind, desire.id));
  const parentKind = catalog.kinds.get(kind.references.find((site) => site.path === kind.parent)?.kind ?? '');
  const parent = desire.values[kind.parent ?? ''];
  return [
    ...names.map((name) => addressOf(place, name)),
    ...(parentKind && typeof parent === 'string' ? [addressIn(parentKind, place, parent)] : []),
  ];
}

async function readSecrets(record: ResourceRecord, desire: Desire, context: PassContext): Promise<Facts['secrets']> {
  const cloud = context.observer.cloudAt(secretsPlace(context.installation));
  const names = [...new Set([desire.secretName, record.state.secret])].filter((name) => name !== undefined);
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await readSecret(cloud, name, desire.owner)])),
  );
}

async function sharerOf(
  kind: Kind,
  record: ResourceRecord,
  { place, sighting }: Present,
  { store }: PassContext,
): Promise<Key | undefined> {
  const shares = (other: ResourceRecord): boolean =>
    other.key !== record.key &&
    !other.deletion &&
    other.state.external?.origin === 'shared' &&
    localAddress(kind, other.state.external.id) === localAddress(kind, sighting.id) &&
    other.status.sync === 'clean';
  return (await subscribers(store, topics.holder(addressIn(kind, place, sighting.id)), shares))[0]?.key;
}

/** Resolve and observe. */
export async function gatherFacts(kind: Kind, record: ResourceRecord, context: PassContext): Promise<Facts> {
  const desire = await resolveDesire(kind, record, context);
  const now = context.clock();
  const presence = await new Locator(kind, record, desire, context).locate();
  const present = presence.is === 'present' ? presence : undefined;
  const comparable = present && !record.deletion && present.sighting.phase !== 'deleting';
  const [values, heldElsewhere, secrets, sharer] = await Promise.all([
    comparable ? readValues(kind, record, desire, present, context) : {},
    comparable ? entriesHeldElsewhere(kind, desire, present, context) : [],
    presence.is === 'unread' || record.deletion ? {} : readSecrets(record, desire, context),
    present && kind.parent && record.deletion ? sharerOf(kind, record, present, context) : undefined,
    record.deletion
      ? undefined
      : context.subscribe(...watchedAddresses(kind, desire, presence, context).map(topics.events)),
  ]);
  const { cause, actor } = context.wakeup;
  return {
    kind,
    record,
    desire,
    presence,
    reading: { values, heldElsewhere },
    secrets,
    sharer,
    now,
    lagWindowMs: context.lagWindowMs,
    cause,
    actor,
  };
}

/** A deletion waits for every dependant. A replacement waits only for those that AWS would not let it leave. */
export async function readDependants({ kind, record }: Facts, { store, catalog }: PassContext): Promise<Key[]> {
  const blocksReplacement = (other: ResourceRecord): boolean => {
    const sites = catalog.kinds.get(parseKey(other.key).kind)?.references ?? [];
    return other.state.external !== undefined && sites.some((site) => site.kind === kind.kind && !site.loose);
  };
  return (await dependantsOf(store, record.key, record.deletion ? undefined : blocksReplacement)).map(
    (each) => each.key,
  );
}
