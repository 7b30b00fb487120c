import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cells } from '../../bench/estates.ts';
import { isRead } from '../../lib/aws/clouds.ts';
import { Rig } from './rig.ts';

/** OpenTofu 1.11's calls for the same estate, rounded down. `npm run bench:peer` counts them. */
const PEER_CALLS = { create: 1020, check: 560 };

const rig = new Rig();

beforeAll(() => rig.start());
afterAll(() => rig.stop());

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
  const applied = await rig.trueup('Write', 'apply -f - --wait --timeout 4m', cells(200));
  expect(applied.code, applied.stdout + applied.stderr).toBe(0);
  const { Reservations } = await new EC2Client(rig.outsider('us-east-1')).send(new DescribeInstancesCommand({}));
  expect(Reservations).toHaveLength(20);
  expect((await cloudCallsTo('create')).length).toBeLessThanOrEqual(PEER_CALLS.create / 2);

  await rig.events.tick('rate(5 minutes)');
  const check = await cloudCallsTo('check');
  expect(check).toEqual(expect.arrayContaining(['DescribeInstances', 'GetAccountAuthorizationDetails']));
  expect(check.filter((action) => !isRead(action))).toEqual([]);
  expect(check.length).toBeLessThanOrEqual(PEER_CALLS.check / 20);
});
