import { test } from 'vitest';
import { LAG_WINDOW_MS } from '../../lib/model/ports.ts';
import { recipes, soaking } from './recipes.ts';
import { runSchedule, type Schedule } from './schedules.ts';

/** Their updates add addresses by count, so a repeat would add more. */
const QUICK = ['Instance ipv6AddressCount', 'Instance networkInterfaces'];

const THERE_AND_BACK: Schedule['acts'][] = [
  [
    ['rest', 'change'],
    ['rest', 'change'],
  ],
  [
    ['rest', 'change'],
    ['write', 'change'],
    ['write', 'change'],
  ],
];

// Random schedules favour each kind equally, so one field of a large kind comes up too seldom.
test.for(recipes.filter(({ title, change }) => (soaking ? change : QUICK.includes(title))))(
  '$title keeps every promise when it changes back and forth while reads lag',
  async ({ title, build }, { skip }) => {
    const scenario = (await build()) ?? skip('it has no scenario');
    const storm = { workers: 1, writes: [], aws: 0, table: 0, crash: 0, pause: 0, messages: 0 };
    const calm = { title, storm, together: false, bySelector: false, settledFirst: true, shortPages: false };
    for (const [seed, lagMs] of [1000, 30_000, LAG_WINDOW_MS].entries()) {
      for (const acts of THERE_AND_BACK)
        await runSchedule(scenario, { ...calm, seed, lagMs, indexLagMs: 0, transitionMs: 500 * seed, acts });
    }
  },
);
