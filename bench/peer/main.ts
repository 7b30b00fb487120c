import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cell, times } from '../estates.ts';
import { Installation, run } from '../installation.ts';
import { OFFLINE } from '../offline.ts';
import { conclude, heading, report, timed } from '../report.ts';
import { type SlowMoto, withSlowMoto } from './slow-moto.ts';
import { tofuConfiguration } from './tofu-estate.ts';

type Cost = { time: number; calls: number };
type Costs = { create: Cost; check: Cost };

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const CELLS = Number(process.argv[2] ?? 20);
const plugins = process.env.TOFU_PLUGIN_DIR;
if (!plugins)
  throw new Error(
    'Set TOFU_PLUGIN_DIR to a folder with the AWS provider, and put tofu and moto_server on PATH. See docs/performance.md.',
  );

async function costOf(what: string, { calls, census }: SlowMoto, work: () => Promise<unknown>): Promise<Cost> {
  calls.length = 0;
  const cost = { time: await timed(work), calls: calls.length };
  const { instances, users } = await census();
  if (instances !== CELLS || users !== CELLS)
    throw new Error(`moto has ${instances} instances and ${users} users, and should have ${CELLS} of each`);
  report(what, cost.time, 'ms');
  report('  its AWS calls', cost.calls, '');
  const commonest = [...new Set(calls)]
    .map((action) => [action, calls.filter((each) => each === action).length] as const)
    .sort(([, left], [, right]) => right - left);
  console.log(`    ${commonest.map((pair) => pair.join(' ')).join(', ')}`);
  return cost;
}

const tofu = await withSlowMoto(async (moto): Promise<Costs> => {
  const cwd = mkdtempSync(join(tmpdir(), 'trueup-peer-'));
  const call = (...words: string[]): Promise<string> =>
    run('tofu', words, { cwd, env: { ...OFFLINE, HOME: cwd, AWS_ENDPOINT_URL: moto.url } });
  try {
    heading(`${(await call('version')).split('\n')[0]}, ${CELLS} cells, on moto with 50 ms added to each call`);
    writeFileSync(join(cwd, 'main.tf.json'), JSON.stringify(tofuConfiguration(CELLS, moto.image, moto.url)));
    await call('init', `-plugin-dir=${plugins}`);
    const create = await costOf('create', moto, () => call('apply', '-auto-approve', '-parallelism=50'));
    return { create, check: await costOf('check for drift', moto, () => call('plan', '-parallelism=50')) };
  } finally {
    rmSync(cwd, { recursive: true });
  }
});

await withSlowMoto((moto) =>
  Installation.with(
    async (trueup) => {
      heading('trueup, the same');
      const file = trueup.file('estate', times(CELLS, (at) => cell(at, moto.image)).flat());
      const create = await costOf('create', moto, () => trueup.cli('apply', '-f', file, '--wait'));
      await trueup.rest();
      const check = await costOf('check for drift', moto, () => trueup.http('POST', '/local/sweep'));
      heading('trueup is better by');
      report('create, time', tofu.create.time / create.time, 'x', { atLeast: 3 });
      report('create, calls', tofu.create.calls / create.calls, 'x', { atLeast: 2 });
      report('check for drift, time', tofu.check.time / check.time, 'x', { atLeast: 5 });
      report('check for drift, calls', tofu.check.calls / check.calls, 'x', { atLeast: 20 });
    },
    { cloud: moto.url },
  ),
);
conclude();
