import { digest } from '../../model/digest.ts';
import type { Field, ListField, ValueField } from '../../model/field.ts';
import { type Json, sameJson } from '../../model/json.ts';
import { type Kind, localAddress } from '../../model/kind.ts';
import { EXTERNAL_NAME, OWNER_TAG } from '../../model/owner.ts';
import type { External, State, Values } from '../../model/record.ts';
import type { Change, Difference } from '../../model/status.ts';
import { type Desire, tagPath } from './desire.ts';
import type { Present } from './locate.ts';

/** One thing that is compared: a field, a tag or an entry of an owned list. `null` is absent. */
export interface Slot {
  path: string;
  field: string;
  desired: Json;
  observed: Json;
  /** What closing the gap takes, or undefined if there is none. */
  change: Change | undefined;
  sensitive?: boolean | undefined;
}

export type Gap = Slot & { change: Change };

/** What the reads gave for the fields that matter. */
export interface Reading {
  values: Values;
  /** The paths of undeclared list entries that another spec holds. */
  heldElsewhere: string[];
}

export const TAGS = 'tags';
const HIDDEN = '(hidden)';
const AS_CREATED = '(as it was created)';

export function canonical(field: Field, value: Json | undefined): Json {
  return value === undefined || value === null ? null : field.type.canonical(value);
}

export function entryPath(field: string, id: string): string {
  return `${field}[${id}]`;
}

export function differenceOf({ path, desired, observed, change, sensitive }: Gap): Difference {
  const shown = (value: Json): Json => (sensitive && value !== null ? HIDDEN : value);
  return { path, desired: shown(desired), observed: shown(observed), change };
}

export function describeGap(gap: Gap): string {
  const { path, desired, observed } = differenceOf(gap);
  const brief = (value: Json): string | undefined => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return text.length > 60 || text === HIDDEN ? undefined : value === null ? 'unset' : text;
  };
  if (path.endsWith(']') && (desired === null || observed === null))
    return `${path} (${desired === null ? 'remove' : 'add'})`;
  const [from, to] = [brief(observed), brief(desired)];
  return from !== undefined && to !== undefined ? `${path} from ${from} to ${to}` : path;
}

export function describeGaps(gaps: Gap[]): string {
  return gaps.slice(0, 5).map(describeGap).join(', ') + (gaps.length > 5 ? ` and ${gaps.length - 5} more` : '');
}

/** What each field should be: declared, else going back to its default, else late-initialised. `null` is removed. */
export function wantedValues(kind: Kind, desire: Desire, state: State): Values {
  const wanted: Values = desire.may.lateInitialize ? { ...state.lateInitialized } : {};
  for (const path of state.applied ?? []) {
    const field = kind.fields[path];
    if (field?.form === 'value' && field.default !== undefined) wanted[path] = field.default;
  }
  for (const path of desire.initialOnly) delete wanted[path];
  Object.assign(wanted, desire.values);
  // Input that is missing never means "remove".
  for (const { field } of desire.waits) if (kind.fields[field]?.form !== 'list') delete wanted[field];
  return wanted;
}

export function managedLists(kind: Kind, desire: Desire): [string, ListField<Json, unknown, Json>][] {
  return Object.entries(kind.fields).flatMap(([path, field]) => {
    if (field.form !== 'list' || (field.ignoredBy && desire.values[field.ignoredBy])) return [];
    return desire.initialOnly.includes(path) && desire.values[path] === undefined ? [] : [[path, field]];
  });
}

/** Each entry that is declared or there, as `[id, declared, observed]`. */
export function pairEntries(
  field: ListField<Json, unknown, Json>,
  value: Json | undefined,
  observed: unknown,
): [string, Json, Json][] {
  const byId = (entries: Json[]): Map<string, Json> => new Map(entries.map((entry) => [field.id(entry), entry]));
  const [declared, actual] = [
    byId(value === undefined ? [] : field.entries(value, observed)),
    byId(field.read(observed)),
  ];
  return [...new Set([...declared.keys(), ...actual.keys()])]
    .sort()
    .map((id) => [id, declared.get(id) ?? null, actual.get(id) ?? null]);
}

/** Digests of the fields, and parts of fields, that no read returns. */
export function recordedDigests(kind: Kind, values: Values): Record<string, string> {
  const digests = Object.entries(kind.fields).flatMap(([path, field]) => {
    const value = values[path];
    if (value === undefined) return [];
    if (field.form === 'recorded') return [[path, digest(canonical(field, value))]];
    const unread = field.form === 'value' ? field.unread?.(value) : undefined;
    return unread?.length ? [[path, digest(unread)]] : [];
  });
  return Object.fromEntries(digests);
}

function slot(path: string, field: string, desired: Json, observed: Json, change: Change): Slot {
  return { path, field, desired, observed, change: sameJson(desired, observed) ? undefined : change };
}

function valueSlot(
  path: string,
  field: ValueField<Json, unknown>,
  desired: Json | undefined,
  current: Json | undefined,
  observed: unknown,
): Slot {
  const compared = {
    ...slot(path, path, canonical(field, desired), canonical(field, current), 'in-place'),
    sensitive: field.sensitive,
  };
  if (!compared.change) return compared;
  return {
    ...compared,
    change: typeof field.change === 'function' ? field.change(desired ?? undefined, current, observed) : field.change,
  };
}

function fieldSlots(kind: Kind, wanted: Values, reading: Reading, { sighting }: Present, external: External): Slot[] {
  return Object.entries(kind.fields).flatMap(([path, field]): Slot[] => {
    if (!(path in wanted)) return [];
    const [value, created] = [wanted[path], external.recorded[path]];
    if (field.form === 'value') {
      const read = valueSlot(path, field, value, reading.values[path], sighting.observed);
      const unread = value === undefined || value === null ? undefined : field.unread?.(value, sighting.observed);
      if (!unread || digest(unread) === (created ?? digest([]))) return [read];
      return [{ ...read, observed: read.change ? read.observed : AS_CREATED, change: 'replace' }];
    }
    if (field.form !== 'recorded') return [];
    const desired = canonical(field, value);
    const observed = created === digest(desired) ? desired : created ? AS_CREATED : null;
    return [{ ...slot(path, path, desired, observed, 'replace'), sensitive: field.sensitive }];
  });
}

function listSlots(kind: Kind, desire: Desire, reading: Reading, { sighting }: Present): Slot[] {
  return managedLists(kind, desire).flatMap(([path, field]) => {
    const incomplete = desire.waits.some((wait) => wait.field === path);
    return pairEntries(field, desire.values[path], sighting.observed)
      .map(([id, declared, actual]) => slot(entryPath(path, id), path, declared, actual, 'in-place'))
      .filter((each) => each.desired !== null || !(incomplete || reading.heldElsewhere.includes(each.path)));
  });
}

/** Only tags that we set, or once set, are compared. Other people's stay. */
function tagSlots(desire: Desire, state: State, { tags, standing }: Present): Slot[] {
  if (!tags) return [];
  const dropped = (state.applied ?? []).filter(
    (path) => path.startsWith(tagPath('')) && !desire.initialOnly.includes(path),
  );
  const wanted = new Map<string, Json>(dropped.map((path) => [path.slice(tagPath('').length), null]));
  for (const [key, value] of Object.entries(desire.tags)) wanted.set(key, value);
  if (standing === 'held' && desire.may.update) wanted.set(OWNER_TAG, desire.owner);
  return [...wanted].map(([key, value]) =>
    slot(tagPath(key), TAGS, value, Object.hasOwn(tags, key) ? (tags[key] ?? null) : null, 'in-place'),
  );
}

/** A resource cannot move, nor take another name. */
function identitySlots(kind: Kind, desire: Desire, { place, sighting }: Present, others: Slot[]): Slot[] {
  if (!desire.place) return [];
  const slots = [
    slot('region', 'region', desire.place.region, place.region, 'replace'),
    slot(
      'providerConfigRef',
      'providerConfigRef',
      `account ${desire.place.account}`,
      `account ${place.account}`,
      'replace',
    ),
  ];
  const explained = [...slots, ...others].some((each) => each.change === 'replace');
  const renamed = desire.id !== undefined && localAddress(kind, desire.id) !== localAddress(kind, sighting.id);
  const annotated =
    desire.externalName !== undefined && kind.idFromExternalName?.(desire.externalName, desire.values) === sighting.id;
  if (renamed && !explained && !annotated)
    slots.push(slot(EXTERNAL_NAME, EXTERNAL_NAME, desire.id ?? null, sighting.id, 'replace'));
  return slots;
}

export function compare(
  kind: Kind,
  desire: Desire,
  state: State,
  external: External,
  present: Present,
  reading: Reading,
): Slot[] {
  const slots = [
    ...fieldSlots(kind, wantedValues(kind, desire, state), reading, present, external),
    ...listSlots(kind, desire, reading, present),
    ...tagSlots(desire, state, present),
  ];
  return [...identitySlots(kind, desire, present, slots), ...slots];
}
