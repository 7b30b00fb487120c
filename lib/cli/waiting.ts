import { setTimeout as sleep } from 'node:timers/promises';
import { sameJson } from '../model/json.ts';
import { type Key, shortKey } from '../model/key.ts';
import { counted, Failure } from './failure.ts';
import { type Goal, progressOn, type Sighting, stateOf } from './progress.ts';
import type { Session } from './session.ts';

/** A status can be a moment behind a change to something that it depends on, so `stuck` has to last. */
const GRACE_MS = 500;
const LONG_GRACE_MS = 5000;
const MOST_NAMED = 20;

export interface WaitOptions {
  deadline: number;
  /** Unchanged resources, whose status may yet follow from a change that was applied with them. */
  bystanders?: Set<Key> | undefined;
}

/** Yields at once, then at growing intervals, and a last time at the deadline. */
export async function* polls({ client }: Session, deadline: number): AsyncGenerator<void> {
  const longest = client.transport.isLocal ? 250 : 2000;
  for (let delay = 20; ; delay = Math.min(delay * 1.5, longest)) {
    yield;
    if (Date.now() >= deadline) return;
    await sleep(Math.min(delay, Math.max(0, deadline - Date.now())));
  }
}

/** Returns once one reading of all the resources shows each at its goal. Otherwise it says why, and fails. */
export async function waitFor(
  goals: Map<Key, Goal>,
  session: Session,
  { deadline, bystanders }: WaitOptions,
): Promise<void> {
  if (goals.size === 0) return;
  const sightings = new Map<Key, Sighting>();
  const stuckSince = new Map<Key, number>();
  let lastChange = Date.now();
  const pending = (): Sighting[] => [...sightings.values()].filter(({ done }) => !done);

  async function look(keys: Key[]): Promise<void> {
    const statuses = await session.client.statuses(keys);
    for (const key of keys) {
      const status = statuses.get(key);
      const goal = goals.get(key) ?? 'ready';
      const done = goal === 'ready' ? status?.sync === 'clean' && status.ready && !status.deleting : !status;
      if (!sameJson(status, sightings.get(key)?.status)) lastChange = Date.now();
      sightings.set(key, { key, goal, status, done });
      const isStuck = status ? status.stuck && (status.deleting || goal === 'ready') : !done;
      if (isStuck) stuckSince.set(key, stuckSince.get(key) ?? Date.now());
      else stuckSince.delete(key);
    }
  }
  function anyStuckForGood(): boolean {
    const othersGoOn = pending().length > stuckSince.size;
    return pending().some(({ key, status }) => {
      const since = stuckSince.get(key);
      if (since === undefined) return false;
      // An adopted list asks to remove a route or rule until the spec that declares it has taken it on.
      const mayPass = status?.reason === 'RequiresApproval';
      const isPatient = bystanders?.has(key) || (mayPass && othersGoOn);
      return Date.now() - (mayPass ? lastChange : since) >= (isPatient ? LONG_GRACE_MS : GRACE_MS);
    });
  }

  const progress = await progressOn(session.terminal);
  try {
    for await (const _ of polls(session, deadline)) {
      // Only what is pending is read each time, and everything once more when nothing is.
      if (pending().length < goals.size) await look(pending().map(({ key }) => key));
      if (pending().length === 0 || pending().length === goals.size) await look([...goals.keys()]);
      progress.show([...sightings.values()]);
      if (pending().length === 0 || anyStuckForGood()) break;
    }
  } finally {
    progress.end();
  }
  if (pending().length === 0) return;

  const hopeless = anyStuckForGood();
  const culprits = hopeless ? pending().filter(({ key }) => stuckSince.has(key)) : pending();
  session.terminal.warn(culprits.slice(0, MOST_NAMED).map((each) => `${shortKey(each.key)} ${stateOf(each)}`));
  const resources = counted(culprits.length, 'resource');
  throw new Failure(
    hopeless
      ? `${resources} cannot go on until someone acts; see "trueup describe ${shortKey(culprits[0]?.key ?? '')}"`
      : `timed out waiting for ${resources}; trueup keeps trying`,
  );
}

export function goalsOf(keys: Key[], goal: Goal): Map<Key, Goal> {
  return new Map(keys.map((key) => [key, goal]));
}
