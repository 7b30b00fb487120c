import {
  accountClaims,
  accountComposition,
  accountDefinition,
  cells,
  hub,
  manifest,
  spokes,
  times,
} from './estates.ts';
import { Installation, until } from './installation.ts';
import { totalWrites } from './meter.ts';
import { heading, percentile, report, sampled, timed } from './report.ts';

export async function drift(): Promise<void> {
  await Installation.with(async (trueup) => {
    heading('Drift, with 1,000 resources in cells');
    await trueup.converge(cells(1000));
    await trueup.rest();
    report('a clean sweep', await timed(() => trueup.server.runtime.sweep()), 'ms');
    report('  its AWS calls', trueup.calls.length, '', { atMost: 30 });
    report(
      '  its writes, to AWS or the table',
      trueup.calls.filter((call) => call.write).length + totalWrites(trueup.tableUse()),
      '',
      { atMost: 0 },
    );

    const { sandbox } = trueup;
    const vpcs = sandbox.inventory().filter((item) => item.type === 'vpc');
    const tamper = (at: number): Promise<unknown> =>
      at % 2 === 0
        ? sandbox.call('ec2', 'CreateTags', {
            Resources: [vpcs[at]?.id ?? ''],
            Tags: [{ Key: 'cell', Value: 'tampered' }],
          })
        : sandbox.call('iam', 'UpdateUser', { UserName: `cell-${at}`, NewPath: '/tampered/' });
    const repairs = await sampled(100, (at) => trueup.awaiting('DriftRepaired', 1, () => tamper(at)));
    report('event to repair, p95 of 100', percentile(repairs, 0.95), 'ms', { atMost: 250 });
  });
  await Installation.with(async (trueup) => {
    await trueup.converge([manifest('User', 'stormy', {})]);
    await trueup.rest();
    await Promise.all(
      times(100, (at) =>
        trueup.sandbox.call('iam', 'TagUser', { UserName: 'stormy', Tags: [{ Key: 'theirs', Value: `${at}` }] }),
      ),
    );
    await until(() => trueup.calls.length > 0);
    await trueup.server.runtime.engine.store.brake();
    report('reads for a batch of 100 events on one resource', trueup.calls.length, '', { atMost: 1 });
  });
}

export async function references(): Promise<void> {
  heading('References');
  await Installation.with(async (trueup) => {
    const lags: number[] = [];
    const sentAt = new Map<string, number>();
    trueup.sandbox.onCall(({ action }) => sentAt.set(action, performance.now()));
    for (let at = 0; at < 20; at++) {
      await trueup.apply([
        manifest('Subnet', `leaf-${at}`, { vpcIdRef: { name: `root-${at}` }, cidrBlock: '10.0.0.0/24' }),
      ]);
      await trueup.rest();
      await trueup.converge([manifest('VPC', `root-${at}`, { cidrBlock: '10.0.0.0/16' })], 2);
      lags.push((sentAt.get('CreateSubnet') ?? Number.NaN) - (sentAt.get('CreateVpc') ?? Number.NaN));
    }
    report("from a VPC's create to its waiting subnet's, p95 of 20", percentile(lags, 0.95), 'ms', { atMost: 100 });
  });
  const durations: number[] = [];
  for (const size of [100, 1000]) {
    await Installation.with(async (trueup) => {
      await trueup.apply(spokes(size));
      await trueup.rest();
      durations.push(await timed(() => trueup.converge([hub()], size + 1)));
      report(`${size} subnets that wait on one VPC`, durations.at(-1) ?? 0, 'ms');
    });
  }
  report('  ratio', (durations[1] ?? 0) / (durations[0] ?? 0), 'x', { atMost: 12 });
}

export async function compositions(): Promise<void> {
  heading('Compositions');
  const durations: number[] = [];
  for (const size of [100, 1000]) {
    await Installation.with(async (trueup) => {
      const settled = async (action: string): Promise<void> => {
        await until(() => trueup.calls.filter((call) => call.action === action).length >= size, 20);
        await until(
          async () => (await trueup.list('sync=converging')).length + (await trueup.list('sync=unknown')).length === 0,
          100,
        );
      };
      await trueup.apply([accountDefinition, accountComposition('/first/'), ...accountClaims(size)]);
      await settled('CreateUser');
      await trueup.rest();
      durations.push(
        await timed(() => trueup.apply([accountComposition('/second/')]).then(() => settled('UpdateUser'))),
      );
      report(`one edit reaches ${size} claims and their resources`, durations.at(-1) ?? 0, 'ms');
      await trueup.rest();
      await trueup.server.runtime.sweep();
      report('  writes when all render again unchanged', totalWrites(trueup.tableUse()), '', { atMost: 0 });
    });
  }
  report('  ratio', (durations[1] ?? 0) / (durations[0] ?? 0), 'x', { atMost: 12 });
}
