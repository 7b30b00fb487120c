import { expect, test } from 'vitest';
import { manifest, World } from '../support/world.ts';

const destination = { trafficType: 'ALL', s3BucketLogDestination: 'arn:aws:s3:::logs' };
const log = (forProvider: object) => manifest('FlowLog', 'traffic', { ...destination, ...forProvider });

test('a failure inside a successful reply is shown, and nothing is taken for created', async () => {
  const world = new World();
  await world.apply(log({ vpcId: 'vpc-0123456789abcdef0' }));
  expect(await world.status('FlowLog/traffic')).toMatchObject({
    ready: 'False',
    sync: 'dirty',
    message: expect.stringContaining('InvalidVpcID.NotFound'),
  });
  expect(await world.id('FlowLog/traffic')).toBeUndefined();
});

test("a spec's clientToken leads the token that is sent", async () => {
  const world = new World();
  await world.apply(
    manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16' }),
    log({ vpcIdRef: { name: 'main' }, clientToken: 'mine' }),
  );
  expect(world.writes.find((call) => call.action === 'CreateFlowLogs').input.ClientToken).toMatch(/^mine-.{20,}/);
  expect(await world.unclean()).toEqual([]);
});

test.each([
  [{}, /needs one of vpcId/],
  [{ vpcId: 'vpc-1', subnetIdRef: { name: 'a' } }, /subnetId/],
  [{ vpcId: 'vpc-1', logGroupName: 'a' }, /logGroupName/],
  [{ resourceIDs: ['vpc-1', 'vpc-2'] }, /must hold one id/],
])('rejects %j', async (forProvider, message) => {
  await expect(new World().put(log(forProvider))).rejects.toThrow(message);
});
