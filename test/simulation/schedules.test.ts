import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openLocalTable } from '../../lib/local/local-table.ts';
import { recipes, soaking } from './recipes.ts';
import { runSchedule, runSchedules, schedules } from './schedules.ts';
import { MISHAPS, type Tally } from './weather.ts';

const seed = Number(process.env.TRUEUP_SEED ?? 1);
const numRuns = Number(process.env.TRUEUP_SCHEDULES ?? (soaking ? 10_000 : 60));

/** Building a scenario costs as much as running one, so the quick run takes one of each kind. */
const chosen = soaking
  ? recipes
  : [...new Set(recipes.map(({ kind }) => kind))].map(
      (kind) =>
        recipes.find((each) => each.kind === kind && each.change) ?? recipes.find((each) => each.kind === kind)!,
    );

const TROUBLES = [
  ...MISHAPS.map((mishap) => `aws ${mishap}`),
  ...['lose-request', 'lose-reply', 'resend', 'crash-before', 'crash-after'].map((mishap) => `table ${mishap}`),
  ...['message lost', 'message repeated', 'message late', 'paused past the lease'],
  ...['edit', 'retag', 'delete', 'apply', 'drift', 'remove'],
];
const RARE_TROUBLES = ['approve', 'change', 'throttled resend', 'delete straight after a create'];

test(`${numRuns} random schedules from seed ${seed} keep every promise`, async () => {
  const tally: Tally = {};
  await runSchedules(chosen, { seed, numRuns }, { tally });
  if (soaking) console.log(Object.fromEntries(Object.entries(tally).sort()));
  const expected = numRuns >= 1000 ? [...TROUBLES, ...RARE_TROUBLES] : TROUBLES;
  expect(
    expected.filter((trouble) => !tally[trouble]),
    'troubles that never came',
  ).toEqual([]);
});

test('they hold on DynamoTable over dynalite too', async () => {
  const wanted = Math.ceil(numRuns / (soaking ? 250 : 40));
  let ran = 0;
  for (const schedule of fc.sample(schedules(chosen), { seed: seed + 1, numRuns: 10 * wanted })) {
    const scenario = await chosen.find((each) => each.title === schedule.title)!.build();
    if (!scenario?.bare) continue;
    const { table, close } = await openLocalTable();
    await runSchedule(scenario, schedule, { table })
      .catch((cause) => Promise.reject(new Error(JSON.stringify(schedule), { cause })))
      .finally(close);
    if (++ran === wanted) break;
  }
  expect(ran).toBe(wanted);
});
