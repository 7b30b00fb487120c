import { ours, Referee } from './referee.ts';
import type { Scenario, Wish } from './scenario.ts';
import { type Checkpoint, checkpointOf, Simulation } from './simulation.ts';
import { CALM, type Fate, type Request } from './weather.ts';

export type Operation = 'create' | 'change' | 'delete';

/** One crash, and the reasons for which a person had to act afterwards. */
export type Crash = { kind: string; at: string; asked: string[] };

const FIRST: Wish = { at: 0, team: 'a' };
const SECOND: Wish = { at: 1, team: 'b' };

/** Reads lag, so that a worker which comes soon after the crash cannot see what the dead one did. */
const LAG_MS = 2000;

/**
 * Crashes the worker before and after each AWS call, table write and queue write of one operation. With `distinct`,
 * only after each write: any other crash leaves the table and the cloud as one of these does, or as they were.
 */
export async function crashEverywhere(scenario: Scenario, operation: Operation, distinct: boolean): Promise<Crash[]> {
  const isCrashPoint = ({ to, write }: Request) => write || (to === 'aws' && !distinct);
  const setUp = new Simulation(scenario.prepared, { seed: 1 });
  await setUp.recall();
  const needed = ours(setUp).map(({ id }) => id);
  const author = new Referee(setUp, scenario);
  if (operation !== 'create') {
    await author.apply(FIRST);
    await author.converge();
    setUp.time.now += 600_000;
  }
  const start: Checkpoint = checkpointOf(setUp);

  const run = async (fateAt: (point: number, request: Request) => Fate): Promise<string[]> => {
    const simulation = new Simulation(start, { seed: 2 });
    await simulation.recall();
    const referee = new Referee(simulation, scenario);
    let point = 0;
    simulation.sandbox.faults = { lagMs: LAG_MS, transitionMs: 100 };
    simulation.weather = { ...CALM, watches: isCrashPoint, fate: (request) => fateAt(point++, request) };
    if (operation === 'delete') await referee.delete();
    else await referee.apply(operation === 'create' ? FIRST : SECOND);
    await simulation.settle();
    // The author's one consent is part of the operation. Having to give it again counts as a person's help.
    if (operation === 'change' && (await referee.approve()).length > 0) await simulation.settle();
    await referee.converge();
    await referee.expectSilence();
    simulation.sandbox.faults = {};
    await referee.expectNoLeak(needed);
    return referee.asked;
  };

  const requests: Request[] = [];
  await run((_, request) => {
    requests.push(request);
    return 'ok';
  });
  const crashes: Crash[] = [];
  for (const [target, { name }] of requests.entries()) {
    for (const fate of distinct ? (['crash-after'] as const) : (['crash-before', 'crash-after'] as const)) {
      const at = `${scenario.title}, ${operation}: ${fate} request ${target} (${name})`;
      const asked = await run((point) => (point === target ? fate : 'ok')).catch((error) => {
        error.message = `${at}: ${error.message}`;
        throw error;
      });
      crashes.push({ kind: scenario.title.split(' ')[0]!, at, asked });
    }
  }
  return crashes;
}
