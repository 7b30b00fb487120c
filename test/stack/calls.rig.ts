import { DescribeInstancesCommand, DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { IAMClient, ListUsersCommand } from '@aws-sdk/client-iam';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { cells } from '../../bench/estates.ts';
import { isRead } from '../../lib/aws/clouds.ts';
import { Rig } from './rig.ts';

/** OpenTofu 1.11's calls for the same estate, rounded down. `npm run bench:peer` counts them. */
const PEER_CALLS = { create: 1020, check: 560 };

// moto's table takes one request at a time, and slows as it fills.
vi.setConfig({ testTimeout: 600_000 });

const rig = new Rig();
const ec2 = () => new EC2Client(rig.outsider('us-east-1'));

beforeAll(() => rig.start());
afterAll(() => rig.stop());

async function onEstate(command: string): Promise<void> {
  const { code, stderr } = await rig.trueup('Write', `${command} -f - --wait --timeout 8m`, cells(200));
  expect(code, [stderr, ...rig.errors()].join('\n')).toBe(0);
}

async function cloudCallsTo(what: string): Promise<string[]> {
  await rig.quiet();
  expect(rig.faults, rig.errors().join('\n')).toEqual([]);
  const actions = rig.calls
    .splice(0)
    .filter(({ service }) => service === 'ec2' || service === 'iam')
    .map(({ action }) => action);
  console.log(`${actions.length} calls to EC2 and IAM to ${what} 20 cells`);
  return actions;
}

test("the real bundles create an estate in half of OpenTofu's calls, and check it in a twentieth", async () => {
  await onEstate('apply');
  const { Reservations } = await ec2().send(new DescribeInstancesCommand({}));
  expect(Reservations).toHaveLength(20);
  expect((await cloudCallsTo('create')).length).toBeLessThanOrEqual(PEER_CALLS.create / 2);

  await rig.events.tick('rate(5 minutes)');
  const check = await cloudCallsTo('check');
  expect(check).toEqual(expect.arrayContaining(['DescribeInstances', 'GetAccountAuthorizationDetails']));
  expect(check.filter((action) => !isRead(action))).toEqual([]);
  expect(check.length).toBeLessThanOrEqual(PEER_CALLS.check / 20);
});

test('they delete it with nothing left', async () => {
  await onEstate('delete');
  await cloudCallsTo('delete');
  const { Vpcs } = await ec2().send(new DescribeVpcsCommand({}));
  expect(Vpcs!.filter((vpc) => !vpc.IsDefault)).toEqual([]);
  expect((await new IAMClient(rig.outsider('us-east-1')).send(new ListUsersCommand({}))).Users).toEqual([]);
});
