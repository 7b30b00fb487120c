import { admit, storeSpec } from '../lib/engine/admission.ts';
import { VirtualRuntime } from '../lib/local/virtual-runtime.ts';
import { METRICS } from '../lib/model/ports.ts';
import { cells, hub, IMAGE, independent, type Manifest, manifest, spokes, times } from './estates.ts';
import { meter, type TableUse } from './meter.ts';
import { heading, report } from './report.ts';

const DAY = 86_400_000;

async function apply(runtime: VirtualRuntime, manifests: Manifest[]): Promise<void> {
  for (const each of manifests) {
    const admission = await admit(each, undefined, runtime.engine);
    if (!('key' in admission)) throw new Error(JSON.stringify(admission));
    await storeSpec(admission, 'bench', runtime.engine);
  }
  await runtime.settle(DAY);
  for await (const { key, sync } of runtime.engine.store.entries())
    if (sync !== 'clean') throw new Error(`${key} is ${sync}`);
}

/** On virtual time, where a call takes none: the time is all waiting for turns. */
export async function rateLimits(): Promise<void> {
  const instances = times(500, (at) =>
    manifest('Instance', `instance-${at}`, { imageId: IMAGE, instanceType: 't3.micro' }),
  );
  const estates: [string, Manifest[], string, number, number][] = [
    ['1,000 subnets', [hub(), ...spokes(1000)], 'CreateSubnet', 50, 5],
    ['500 instances', instances, 'RunInstances', 5, 2],
    ['2,000 resources in cells', cells(2000), 'RunInstances', 5, 2],
  ];
  for (const [name, manifests, action, burst, perSecond] of estates) {
    heading(`${name} under EC2's rate limits`);
    const runtime = new VirtualRuntime({ faults: { rateLimits: true, transitionMs: 10_000 } });
    const accepted: number[] = [];
    const counts = { calls: 0, throttled: 0, failedJobs: 0 };
    runtime.engine.telemetry.log = (level) => {
      counts.failedJobs += Number(level === 'error');
    };
    runtime.sandbox.onCall((call) => {
      counts.calls++;
      counts.throttled += Number(call.error?.name === 'RequestLimitExceeded');
      if (call.action === action && !call.error) accepted.push(runtime.time.now);
    });
    await apply(runtime, manifests);
    const seconds = ((accepted.at(-1) ?? 0) - (accepted[0] ?? 0)) / 1000;
    report(`share of the permitted rate of ${action}`, (100 * accepted.length) / (burst + perSecond * seconds), '%', {
      atLeast: 90,
    });
    report('share of all calls that were throttled', (100 * counts.throttled) / counts.calls, '%', { atMost: 5 });
    report('failed jobs, which would become dead letters', counts.failedJobs, '', { atMost: 0 });
  }
}

export async function tableUse(): Promise<void> {
  for (const [name, manifests] of [
    ['independent', independent(999)],
    ['in cells', cells(1000)],
  ] as const) {
    heading(`Table writes to create one resource, ${name}`);
    const runtime = new VirtualRuntime();
    const used = meter(runtime.engine.store.table);
    await apply(runtime, manifests);
    const { record = 0, binding = 0, edge = 0, history = 0 } = used().writes;
    report(
      `records and bindings${name === 'in cells' ? ', waits included' : ''}`,
      (record + binding) / manifests.length,
      '',
      { atMost: name === 'in cells' ? undefined : 6 },
    );
    report('edges', edge / manifests.length, '');
    report('history', history / manifests.length, '');
  }
}

/** List prices in us-east-1, in dollars. */
const PRICES = {
  invocation: 0.2e-6,
  gigabyteSecond: 0.0000133334,
  writeUnit: 0.625e-6,
  readUnit: 0.125e-6,
  queueRequest: 0.4e-6,
  eventOrCall: 1e-6,
  logGigabyte: 0.5,
};
/** These cannot be counted here, so they are assumed. */
const ASSUMED = {
  gigabytes: 1,
  secondsAnInvocation: 0.5,
  secondsAnAwsCall: 0.5,
  logBytesAnInvocation: 1500,
  idlePollsAMapping: 650_000,
};

type Usage = TableUse & { messages: number; awsCalls: number; events: number };

/** Each message is priced as an invocation of its own, and each record write as one of `changes`: the dearest case. */
function priceOf({ readUnits, writeUnits, writes, messages, awsCalls, events }: Usage): number {
  const invocations = 1 + messages + (writes.record ?? 0);
  const seconds = invocations * ASSUMED.secondsAnInvocation + awsCalls * ASSUMED.secondsAnAwsCall;
  return (
    invocations * (PRICES.invocation + (ASSUMED.logBytesAnInvocation / 1e9) * PRICES.logGigabyte) +
    seconds * ASSUMED.gigabytes * PRICES.gigabyteSecond +
    readUnits * PRICES.readUnit +
    writeUnits * PRICES.writeUnit +
    messages * 3 * PRICES.queueRequest +
    events * PRICES.eventOrCall
  );
}

export async function bill(): Promise<void> {
  heading('A month of 1,000 resources in cells, with 100 changes a day');
  const runtime = new VirtualRuntime();
  await apply(runtime, cells(1000));
  const used = meter(runtime.engine.store.table);
  const counts = { messages: 0, awsCalls: 0 };
  runtime.sandbox.onCall(() => counts.awsCalls++);
  const push = runtime.queued.push.bind(runtime.queued);
  runtime.queued.push = (...envelopes) => {
    counts.messages += envelopes.length;
    return push(...envelopes);
  };
  const usageOf = async (name: string, work: () => Promise<unknown>): Promise<Usage> => {
    Object.assign(counts, { messages: 0, awsCalls: 0 });
    runtime.published.length = 0;
    await work();
    const usage = { ...used(), ...counts, events: runtime.published.length };
    console.log(
      `  ${name}: ${usage.messages} messages, ${usage.awsCalls} AWS calls, ${usage.readUnits} read units, ${usage.writeUnits} write units, ${usage.events} events`,
    );
    return usage;
  };
  const sweep = await usageOf('a sweep', () => runtime.sweep());
  const change = await usageOf('a change', () =>
    apply(runtime, [manifest('VPC', 'cell-0', { cidrBlock: '10.0.0.0/16', tags: { cell: 'edited' } })]),
  );
  const lines: [string, number][] = [
    ['8,640 sweeps', 8640 * priceOf(sweep)],
    [
      '3,000 changes, each with 10 API calls',
      3000 *
        (priceOf(change) + 10 * (PRICES.eventOrCall + priceOf({ ...sweep, readUnits: 1, messages: 0, awsCalls: 0 }))),
    ],
    ['idle polling of two queues', 2 * ASSUMED.idlePollsAMapping * PRICES.queueRequest],
    // Metrics are billed by the hour in which they get a value, and StrayResources gets one a day.
    ['metrics', (Object.keys(METRICS).length - 1 + 1 / 24) * 0.3],
    ['4 alarms on 5 metrics, and the dashboard', 5 * 0.1 + 3],
    ['0.1 GB in the table, with its backups', 0.1 * (0.25 + 0.2)],
  ];
  for (const [what, dollars] of lines) report(what, dollars, '$');
  report(
    'total',
    lines.reduce((sum, [, dollars]) => sum + dollars, 0),
    '$',
    { atMost: 10 },
  );
}
