import { EC2ServiceException, paginateDescribeVpcs } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { timeoutError } from '../../lib/local/sandbox/index.ts';
import { codeOf, IMAGE, setUp } from './ec2-setup.ts';

const CidrBlock = '10.0.0.0/16';
const named = (Value) => ({ CidrBlock, TagSpecifications: [{ ResourceType: 'vpc', Tags: [{ Key: 'name', Value }] }] });

test('an SDK retry after a lost reply duplicates a VPC, and a filled-in token protects only its own send', async () => {
  const { sandbox, ec2, live } = setUp({}, { maxAttempts: 2 });
  let attempts = 0;
  sandbox.intercept(async (_call, next) => {
    const output = await next();
    if (attempts++ % 2 === 0) throw timeoutError();
    return output;
  });
  await ec2.createVpc({ CidrBlock });
  await ec2.runInstances(IMAGE);
  expect([live('vpc').length, live('instance').length]).toEqual([2, 1]);
  await ec2.runInstances(IMAGE);
  expect(live('instance')).toHaveLength(2);
});

test("refusals are the SDK's exceptions and change nothing; a gap in the sandbox is loud", async () => {
  const { ec2, sandbox } = setUp();
  const { VpcId } = (await ec2.createVpc({ CidrBlock })).Vpc;
  const error = await ec2.createTags({ Resources: [VpcId, 'vpc-0123'], Tags: [{ Key: 'a' }] }).catch((e) => e);
  expect(error).toBeInstanceOf(EC2ServiceException);
  expect(error).toMatchObject({ name: 'InvalidVpcID.NotFound', $fault: 'client', $metadata: { httpStatusCode: 400 } });
  expect(await codeOf(ec2.createVpc({ CidrBlock, DryRun: true }))).toBe('DryRunOperation');
  expect(sandbox.inventory()).toMatchObject([{ id: VpcId }]);
  expect(sandbox.inventory()[0].tags).toEqual({});
  expect(await codeOf(ec2.describeFleets({}))).toBe('NotModelledError');
});

test('lag hides a create, even from a delete, and shows a deleted resource', async () => {
  const { ec2, time, live } = setUp({ faults: { lagMs: 5000 } });
  const { VpcId } = (await ec2.createVpc(named('a'))).Vpc;
  const found = async () => (await ec2.describeVpcs({ Filters: [{ Name: 'tag:name', Values: ['a'] }] })).Vpcs.length;
  expect([await found(), await codeOf(ec2.deleteVpc({ VpcId }))]).toEqual([0, 'InvalidVpcID.NotFound']);
  time.now += 5000;
  await ec2.deleteVpc({ VpcId });
  expect([await found(), live('vpc').length]).toEqual([1, 0]);
  time.now += 5000;
  expect(await found()).toBe(0);
});

test('filters take wildcards and escapes, and refuse unknown names and too many values', async () => {
  const { ec2 } = setUp();
  for (const name of ['a*', 'ab', 'abc']) await ec2.createVpc(named(name));
  const find = async (Values, Name = 'tag:name') =>
    (await ec2.describeVpcs({ Filters: [{ Name, Values }] })).Vpcs.map((vpc) => vpc.Tags[0].Value);
  expect(await find(['a*'])).toEqual(['a*', 'ab', 'abc']);
  expect(await find(['a\\*'])).toEqual(['a*']);
  expect(await find(['?b?'])).toEqual(['abc']);
  expect(await codeOf(find(['a'], 'vpcid'))).toBe('InvalidParameterValue');
  expect(await codeOf(find(Array.from({ length: 201 }, (_, n) => `v${n}`)))).toBe('FilterLimitExceeded');
  expect((await ec2.describeVpcs({ VpcIds: [] })).Vpcs).toHaveLength(4);
});

test('short pages, some empty, add up to the whole list', async () => {
  const { ec2 } = setUp({ faults: { shortPages: true } });
  for (let n = 0; n < 20; n++) await ec2.createVpc({ CidrBlock });
  const pages = [];
  for await (const page of paginateDescribeVpcs({ client: ec2 }, {})) pages.push(page.Vpcs);
  expect(new Set(pages.map((page) => page.length))).toEqual(new Set([0, 1]));
  expect(new Set(pages.flat().map((vpc) => vpc.VpcId)).size).toBe(21);
});

test('rate limits refill with the clock', async () => {
  const { ec2, time } = setUp({ faults: { rateLimits: true } });
  for (let n = 0; n < 5; n++) await ec2.runInstances(IMAGE);
  expect(await codeOf(ec2.runInstances(IMAGE))).toBe('RequestLimitExceeded');
  time.now += 500;
  expect(await codeOf(ec2.runInstances(IMAGE))).toBe('accepted');
});

test('an abort ends a call that hangs', async () => {
  const { ec2, sandbox } = setUp();
  const controller = new AbortController();
  sandbox.intercept(() => new Promise(() => controller.abort()));
  expect(await codeOf(ec2.createVpc({ CidrBlock }, { abortSignal: controller.signal }))).toBe('AbortError');
});

test('a seed replays a faulty run, and a snapshot carries on where it was taken', async () => {
  const run = async (seed) => {
    const { ec2, sandbox } = setUp({ seed, faults: { loseReply: 0.3, loseRequest: 0.3, transitionMs: 1000 } });
    for (let n = 0; n < 8; n++) await codeOf(ec2.runInstances(IMAGE));
    return sandbox.snapshot();
  };
  const restore = await run(1);
  expect([restore === (await run(1)), restore === (await run(2))]).toEqual([true, false]);
  const { ec2, time } = setUp({ restore });
  const first = async () => (await ec2.describeInstances({})).Reservations[0].Instances[0];
  expect(await first()).toMatchObject({ State: { Name: 'pending' }, LaunchTime: new Date(time.now) });
  time.now += 1000;
  expect((await first()).State.Name).toBe('running');
});

test('events name the actor, the ids and a failure, and never hold user data', async () => {
  const { sandbox, client } = setUp();
  const events = [];
  sandbox.onEvent((event) => events.push(event));
  const ec2 = client('eu-west-1', { principal: 'arn:aws:sts::123456789012:assumed-role/admin/ops' });
  const UserData = btoa('a secret');
  const [{ InstanceId }] = (await ec2.runInstances({ ...IMAGE, UserData })).Instances;
  await ec2.createTags({ Resources: [InstanceId], Tags: [{ Key: 'a', Value: 'b' }] });
  await codeOf(ec2.deleteVpc({ VpcId: 'vpc-0123' }));
  expect(events.map(({ detail }) => detail.errorCode ?? detail.eventName ?? detail.state ?? detail.tags)).toEqual([
    'RunInstances',
    'pending',
    'running',
    'CreateTags',
    { a: 'b' },
    'Client.InvalidVpcID.NotFound',
  ]);
  expect(events[0].detail.userIdentity.sessionContext.sessionIssuer.arn).toBe('arn:aws:iam::123456789012:role/admin');
  expect(events[0].detail.responseElements.instancesSet.items[0].instanceId).toBe(InstanceId);
  expect(JSON.stringify(events)).not.toContain(UserData);
});
