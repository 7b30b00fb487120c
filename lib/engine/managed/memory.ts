import { digest } from '../../model/digest.ts';
import type { Kind } from '../../model/kind.ts';
import { OWNER_TAG } from '../../model/owner.ts';
import type { Drift, State, Values } from '../../model/record.ts';
import { conditionOf } from '../../model/status.ts';
import { type Gap, type Slot, TAGS } from './compare.ts';
import { tagPath } from './desire.ts';
import type { Facts } from './facts.ts';
import { stillUnconfirmed } from './unconfirmed.ts';

const FIGHT_MEMORY_MS = 30 * 60_000;
const ROUNDS_BEFORE_A_FIGHT = 3;
const FIRST_FIGHT_DELAY_MS = 5000;
const LONGEST_FIGHT_DELAY_MS = 10 * 60_000;

export function lateInitializable(kind: Kind, path: string): boolean {
  const field = kind.fields[path];
  if (field?.form !== 'value' || field.change !== 'in-place' || field.costly || field.derived || field.sensitive)
    return false;
  return !kind.references.some((site) => site.field === path);
}

/** The paths among these that must be undone if the spec drops them. */
export function undoable({ kind, desire }: Facts, paths: string[]): string[] {
  const declared = new Set([
    ...Object.keys(desire.values).filter((path) => kind.fields[path]?.form === 'value'),
    ...Object.keys(desire.tags).map(tagPath),
  ]);
  return paths.filter(
    (path) => declared.has(path) && !desire.initialOnly.includes(path) && path !== tagPath(OWNER_TAG),
  );
}

export function withApplied(state: State, paths: string[]): State {
  return { ...state, applied: [...new Set([...(state.applied ?? []), ...paths])].sort() };
}

function filledFromAws({ kind, desire, reading }: Facts, state: State): Values {
  const unset = (path: string): boolean =>
    !(path in desire.values) && !desire.initialOnly.includes(path) && !state.applied?.includes(path);
  const scalars = Object.entries(reading.values).filter(
    ([, value]) => value !== undefined && typeof value !== 'object',
  );
  return Object.fromEntries(scalars.filter(([path]) => lateInitializable(kind, path) && unset(path)));
}

/** Brings what we remember of fields up to date with a read: what is applied, undone, confirmed and late-initialised. */
export function remember(facts: Facts, state: State, slots: Slot[]): State {
  const { kind, desire } = facts;
  const unconfirmed = stillUnconfirmed(facts, state, slots);
  const lateInitialized = desire.may.lateInitialize
    ? { ...(state.lateInitialized ?? filledFromAws(facts, state)) }
    : undefined;
  const differing = new Set(slots.filter((slot) => slot.change).map((slot) => slot.path));
  const tagsRead = slots.some((slot) => slot.field === TAGS);
  const stays = (path: string): boolean =>
    undoable(facts, [path]).length > 0 ||
    differing.has(path) ||
    unconfirmed?.[path] !== undefined ||
    desire.waits.some((wait) => wait.field === path) ||
    (path.startsWith(tagPath('')) && !tagsRead && !desire.initialOnly.includes(path));
  const before = state.applied ?? [];
  for (const path of before.filter((each) => !stays(each))) {
    const field = kind.fields[path];
    const restored =
      field?.form === 'value' && lateInitializable(kind, path) && !desire.initialOnly.includes(path)
        ? field.default
        : undefined;
    if (lateInitialized && restored !== undefined && typeof restored !== 'object') lateInitialized[path] = restored;
  }
  for (const path of Object.keys(desire.values)) delete lateInitialized?.[path];
  const matching = desire.may.update ? slots.filter((slot) => !slot.change).map((slot) => slot.path) : [];
  return withApplied(
    { ...state, applied: before.filter(stays), unconfirmed, lateInitialized },
    undoable(facts, matching),
  );
}

/** The gaps that neither an edit, a reference nor our own unfinished work explains. */
export function outsideChanges({ record, desire }: Facts, gaps: Gap[]): Gap[] {
  const { status, state } = record;
  const synced = conditionOf(status, 'Synced');
  const compared =
    synced?.observedGeneration === record.generation && (status.sync === 'clean' || status.differences.length > 0);
  const settled =
    !state.operation && !state.restart && state.external?.progress === 'usable' && !state.external.finishing;
  if (
    !compared ||
    !settled ||
    digest(state.choices ?? {}) !== digest(desire.choices) ||
    status.differences.length >= 100
  )
    return [];
  return gaps.filter((gap) => !status.differences.some((known) => known.path === gap.path));
}

export function nextDrift({ record, now, actor }: Facts, paths: string[]): Drift {
  const { drift } = record.state;
  const again =
    drift &&
    now - drift.foundAt < FIGHT_MEMORY_MS &&
    drift.foundAt >= record.changedAt &&
    drift.paths.some((path) => paths.includes(path));
  const principals = [
    ...new Set([...(again ? drift.principals : []), ...(actor?.principal ? [actor.principal] : [])]),
  ].slice(-5);
  return {
    foundAt: now,
    repaired: false,
    rounds: again ? drift.rounds + 1 : 1,
    paths: paths.slice(0, 20),
    principals,
    attributed: actor?.principal !== undefined,
  };
}

/** When a repair may follow the latest round of a fight. Repairs slow down, and never end. A spec edit ends the wait. */
export function fightEndsAt(drift: Drift | undefined, changedAt: number): number {
  if (!drift || drift.repaired || drift.rounds <= ROUNDS_BEFORE_A_FIGHT || drift.foundAt < changedAt) return 0;
  return (
    drift.foundAt +
    Math.min(FIRST_FIGHT_DELAY_MS * 2 ** (drift.rounds - ROUNDS_BEFORE_A_FIGHT - 1), LONGEST_FIGHT_DELAY_MS)
  );
}

/** CloudTrail is slower than state and tag events, so who made a change may be learnt only after its repair. */
export function attributeLate({ actor }: Facts, drift: Drift | undefined): Drift | undefined {
  if (!drift || drift.attributed || !actor?.principal) return undefined;
  const earlier = drift.foundAt - Date.parse(actor.time);
  if (earlier < 0 || earlier > FIGHT_MEMORY_MS) return undefined;
  return { ...drift, attributed: true, principals: [...new Set([...drift.principals, actor.principal])].slice(-5) };
}
