import { expect } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import type { Fields, Skips } from './fixture.ts';
import type { KindStage } from './stage.ts';

export const DETECTORS = ['event', 'sweep'] as const;
export type Detector = (typeof DETECTORS)[number];
export const NO_EVENTS = 'only the sandbox sends its events to the suite';

export function reasonIn(skips: Skips<string> | undefined, step: string): string | undefined {
  return typeof skips === 'string' ? skips : skips?.[step];
}

/** The writes to AWS since the calls were last checked. */
export function writesOf({ world }: KindStage): string[] {
  return world.writes.map((call) => call.action);
}

/** Checks the calls so far against the kind's `actions`, and forgets them. Sweeps and events reach the needs too. */
export function checkCalls(stage: KindStage, withNeeds = false): void {
  const involved = kinds.filter(
    ({ kind }) =>
      kind === stage.kind.kind ||
      stage.kind.references.some((site) => site.alters && site.kind === kind) ||
      (withNeeds && [...stage.needs.values()].some((need) => need.kind === kind)),
  );
  const declared = new Set(involved.flatMap((kind) => kind.actions));
  const made = stage.world.calls
    .filter(({ service }) => service === 'ec2' || service === 'iam')
    .map(({ service, action }) => `${service}:${action}`);
  expect(
    [...new Set(made)].filter((action) => !declared.has(action)),
    'calls that are not in actions',
  ).toEqual([]);
  stage.world.forgetCalls();
}

export async function expectClean(stage: KindStage, withNeeds = false): Promise<void> {
  expect(await stage.world.unclean()).toEqual([]);
  expect(await stage.status()).toMatchObject({ synced: 'True', differences: [] });
  checkCalls(stage, withNeeds);
}

export async function converge(stage: KindStage, fields: Fields, more?: object): Promise<void> {
  await stage.apply(fields, more);
  await expectClean(stage);
}

export async function expectQuiet(stage: KindStage): Promise<void> {
  const { world } = stage;
  const quiet = (after: string) =>
    expect({ aws: writesOf(stage), table: world.tableWrites }, `writes of ${after}`).toEqual({ aws: [], table: [] });
  await world.pass(stage.subject);
  quiet('a second pass');
  checkCalls(stage);
  await world.sweep();
  // A need's outputs may list what this resource added to it, and the first sweep is when that is read.
  const { key } = await stage.record();
  if (world.tableWrites.length > 0 && !world.tableWrites.some((item) => item.endsWith(key))) {
    world.tableWrites.length = 0;
    await world.sweep();
  }
  quiet('a sweep');
  checkCalls(stage, true);
}

/** Lets an outsider act, and trueup learn of it in one way only. */
export async function outside(stage: KindStage, detector: Detector, act: () => Promise<unknown>): Promise<void> {
  const { world } = stage;
  world.hearsEvents = detector === 'event';
  await act();
  await (detector === 'event' ? world.settle() : world.sweep());
  world.hearsEvents = true;
}

export async function expectDifference(stage: KindStage, path: string, change: string): Promise<void> {
  const { differences, ...status } = await stage.status();
  expect(status, status.message).toMatchObject({ synced: 'False', sync: 'dirty' });
  const own = differences.filter((each) => each.path === path || each.path.startsWith(`${path}[`));
  expect([...new Set(own.map((each) => each.change))], JSON.stringify(differences)).toEqual([change]);
  expect(writesOf(stage)).toEqual([]);
}
