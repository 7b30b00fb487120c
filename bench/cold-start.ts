import { pathToFileURL } from 'node:url';
import { FUNCTION_NAMES } from '../functions/runtime/settings.ts';
import { run } from './installation.ts';
import { OFFLINE } from './offline.ts';
import { heading, percentile, report } from './report.ts';

const env = {
  ...OFFLINE,
  TRUEUP_INSTALLATION: JSON.stringify({
    name: 'bench',
    account: '123456789012',
    region: 'us-east-1',
    partition: 'aws',
  }),
  TRUEUP_TABLE: 'table',
  TRUEUP_FAST_QUEUE: 'fast',
  TRUEUP_SLOW_QUEUE: 'slow',
  TRUEUP_BUS: 'bus',
  TRUEUP_RECONCILE_FUNCTION: 'reconcile',
  TRUEUP_RECONCILE_ROLE: 'role',
};

const LOAD = `
const start = performance.now();
await import(process.argv[1]);
console.log(JSON.stringify([performance.now() - start, process.memoryUsage.rss() / 2 ** 20]));
`;

export async function coldStart(): Promise<void> {
  heading('Loading each Lambda bundle in a new process, median of 7');
  for (const name of FUNCTION_NAMES) {
    const loads: [number, number][] = [];
    const bundle = pathToFileURL(`dist/functions/${name}/index.mjs`).href;
    while (loads.length < 7)
      loads.push(JSON.parse(await run(process.execPath, ['--input-type=module', '-e', LOAD, bundle], { env })));
    report(
      name,
      percentile(
        loads.map(([time]) => time),
        0.5,
      ),
      'ms',
      { atMost: 300 },
    );
    report(
      '  resident memory',
      percentile(
        loads.map(([, memory]) => memory),
        0.5,
      ),
      'MB',
      { atMost: 120 },
    );
  }
}
