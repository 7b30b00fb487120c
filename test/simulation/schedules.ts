import fc from 'fast-check';
import { LAG_WINDOW_MS } from '../../lib/model/ports.ts';
import type { Table } from '../../lib/store/table.ts';
import { MINUTE } from '../support/world.ts';
import { ours, Referee } from './referee.ts';
import type { Recipe, Scenario, Wish } from './scenario.ts';
import { type Mutation, Simulation } from './simulation.ts';
import { CALM, count, MISHAPS, type Storm, stormy, type Tally } from './weather.ts';

const ACTS = [
  'edit',
  'edit',
  'retag',
  'delete',
  'apply',
  'approve',
  'change',
  'change',
  'drift',
  'remove',
  'sweep',
] as const;

/** When an act comes: after so many steps, straight after the next write to AWS, or once all is quiet. */
type Cue = number | 'write' | 'rest';

export interface Schedule {
  title: string;
  seed: number;
  /** Start from an empty account, apply the needs among the rest in any order, and delete them all at once. */
  together: boolean;
  bySelector: boolean;
  /** Let the first create run its course in calm, so that the faults meet what comes after. */
  settledFirst: boolean;
  lagMs: number;
  indexLagMs: number;
  transitionMs: number;
  shortPages: boolean;
  storm: Storm;
  acts: [Cue, (typeof ACTS)[number]][];
}

const percent = (...chances: number[]) => fc.constantFrom(0, ...chances);

/** Each kind with each sort of change is as likely as any other, however many fields it has. Few kinds restart, so that counts more. */
export function schedules(recipes: Recipe[]): fc.Arbitrary<Schedule> {
  const sortOf = ({ kind, change }: Recipe) => `${kind} ${change}`;
  const titles = [...new Set(recipes.map(sortOf))].map((sort) => ({
    arbitrary: fc.constantFrom(...recipes.filter((each) => sortOf(each) === sort).map((each) => each.title)),
    weight: /restart$/.test(sort) ? 12 : /undefined$/.test(sort) ? 1 : 2,
  }));
  const cue = fc.oneof(fc.nat(40), fc.constantFrom<Cue>('write', 'write', 'rest'));
  return fc.record({
    title: fc.oneof(...titles),
    seed: fc.noShrink(fc.nat()),
    together: fc.constantFrom(false, false, true),
    bySelector: fc.boolean(),
    settledFirst: fc.boolean(),
    lagMs: fc.constantFrom(0, 1000, 30_000, LAG_WINDOW_MS),
    indexLagMs: fc.constantFrom(0, 1000, MINUTE),
    transitionMs: fc.constantFrom(0, 500, 20_000),
    shortPages: fc.constantFrom(false, false, false, true),
    storm: fc.record({
      workers: fc.integer({ min: 1, max: 4 }),
      writes: fc.array(fc.constantFrom('ok', 'ok', 'lose-reply', 'throttle', ...MISHAPS), { maxLength: 6 }),
      aws: percent(5, 25),
      table: percent(5, 25),
      crash: percent(2, 10),
      pause: percent(1, 4),
      messages: percent(10, 50),
    }),
    acts: fc.array(fc.tuple(cue, fc.constantFrom(...ACTS)), { maxLength: 8 }),
  });
}

export interface RunOptions {
  mutation?: Mutation;
  /** An empty table to run on. */
  table?: Table;
  tally?: Tally;
}

const MOST_STEPS_TO_A_CUE = 150;

async function runUntil(simulation: Simulation, cue: Cue): Promise<void> {
  const writes = simulation.writes.length;
  for (let steps = 0; steps < (typeof cue === 'number' ? cue : MOST_STEPS_TO_A_CUE); steps++) {
    if (!(await simulation.step()) && !simulation.jump(simulation.time.now + 15 * MINUTE)) return;
    if (cue === 'write' && simulation.calls.at(-1)?.write && simulation.writes.length > writes) return;
  }
}

export async function runSchedule(
  scenario: Scenario,
  schedule: Schedule,
  { mutation, table, tally = {} }: RunOptions = {},
): Promise<void> {
  const { seed, lagMs, transitionMs, shortPages, indexLagMs } = schedule;
  const together = (schedule.together || table) && scenario.bare;
  const simulation = new Simulation(together || scenario.prepared, { seed, indexLagMs, mutation, table });
  await simulation.recall();
  const needed = ours(simulation).map(({ id }) => id);
  const referee = new Referee(simulation, scenario, schedule.bySelector);
  const weather = stormy(schedule.storm, simulation.luck, tally);
  simulation.sandbox.faults = { lagMs, transitionMs, shortPages };
  simulation.weather = schedule.settledFirst ? CALM : weather;

  let wish: Wish = { at: 0, team: 'a' };
  const applying = async (next: Wish) => {
    const accepted = await referee.apply(next);
    if (accepted) wish = next;
    return accepted;
  };
  const acts: Record<(typeof ACTS)[number], () => Promise<unknown>> = {
    edit: () => applying({ ...wish, at: wish.at === 1 && scenario.reversible ? 0 : 1 }),
    // An approved change is under way when the next act comes.
    async change() {
      await acts.edit();
      for (let looks = 0; looks < 20; looks++) {
        if (await acts.approve()) return true;
        if (!simulation.busy) break;
        await runUntil(simulation, 10);
      }
      return false;
    },
    retag: () =>
      applying({
        ...wish,
        team: ['a', 'b', undefined].filter((team) => team !== wish.team)[Math.floor(simulation.luck() * 2)],
      }),
    apply: () => applying(wish),
    delete: async () => referee.wish && referee.delete().then(() => true),
    approve: async () => (await referee.approve()).length,
    drift: () => referee.outsider('drift'),
    remove: () => referee.outsider('remove'),
    sweep: () => simulation.engine.queue.send([{ message: { type: 'sweep' }, lane: 'slow' }]).then(() => true),
  };
  const inAnyOrder = async (steps: (() => Promise<unknown>)[]) => {
    while (steps.length > 0) {
      await steps.splice(Math.floor(simulation.luck() * steps.length), 1)[0]!();
      if (steps.length > 0) await runUntil(simulation, Math.floor(simulation.luck() * 20));
    }
  };
  const needs = together ? scenario.needs : [];

  await inAnyOrder([acts.apply, ...needs.map((need) => () => simulation.put(need))]);
  if (schedule.settledFirst) await runUntil(simulation, 'rest');
  simulation.weather = weather;
  for (const [cue, act] of schedule.acts) {
    await runUntil(simulation, cue);
    const afterCreate = /^(Create|Run|Allocate|Attach)/.test(simulation.calls.at(-1)?.action ?? '');
    if (await acts[act]()) count(tally, act === 'delete' && afterCreate ? 'delete straight after a create' : act);
  }
  await runUntil(simulation, 60);
  await referee.converge();
  await referee.expectSilence();

  if (together) {
    simulation.weather = weather;
    const deletions = scenario.needs.map(
      ({ kind, metadata }) =>
        () =>
          simulation.markDeleted([`${kind}/${metadata.name}`]),
    );
    await inAnyOrder([acts.delete, ...deletions]);
    await runUntil(simulation, 60);
  } else simulation.sandbox.faults = {};
  await referee.expectNoLeak(needed);
  count(tally, 'schedules');
  tally.steps = (tally.steps ?? 0) + simulation.steps;
  for (const reason of new Set(referee.asked)) count(tally, `asked: ${reason}`);
}

/** Throws with the smallest failing schedule that it finds. */
export async function runSchedules(
  recipes: Recipe[],
  parameters: fc.Parameters<[Schedule]>,
  options: RunOptions = {},
): Promise<void> {
  const property = fc.asyncProperty(schedules(recipes), async (schedule) => {
    const scenario = await recipes.find((each) => each.title === schedule.title)!.build();
    fc.pre(scenario !== undefined);
    await runSchedule(scenario, schedule, options);
  });
  await fc.assert(property, { ...parameters, includeErrorInReport: true });
}
