import { expect, test } from 'vitest';
import { timeoutError } from '../../lib/local/sandbox/index.ts';
import { allowing, trusting } from '../contract/iam-samples.ts';
import { manifest, World } from '../support/world.ts';

const TRUST = trusting('ec2.amazonaws.com');
const names = (count) => Array.from({ length: count }, (_, at) => `n${at}`);
const role = (name) => manifest('Role', name, { assumeRolePolicyDocument: TRUST });
const cell = (name) => [
  role(name),
  manifest('User', name),
  manifest('Policy', name, { name, document: allowing('s3:GetObject') }),
  manifest('RolePolicyAttachment', name, { roleNameRef: { name }, policyArnRef: { name } }),
];

async function crowded(options = {}) {
  const world = new World(options);
  for (const name of names(1000)) {
    await world.sandbox.call('iam', 'CreateRole', { RoleName: `other-${name}`, AssumeRolePolicyDocument: TRUST });
  }
  return world;
}

test('creating a role, policy, attachment and user takes under 7 calls, among 20 of each', async () => {
  const world = new World();
  await world.apply(names(20).flatMap(cell));
  expect(await world.unclean()).toEqual([]);
  expect(world.writes).toHaveLength(80);
  expect(world.calls.length).toBeLessThan(20 * 7);
});

test('a clean sweep lists the account once for all kinds', async () => {
  const world = new World();
  await world.apply(
    names(20).flatMap((name) => [
      ...cell(name),
      manifest('Group', name),
      manifest('GroupUserMembership', name, { groupName: name, userName: name }),
      manifest('RolePolicy', name, { roleName: name, document: allowing('s3:PutObject') }),
      manifest('InstanceProfile', name, { role: name }),
      manifest('ServiceLinkedRole', name, { awsServiceName: 'autoscaling.amazonaws.com', customSuffix: name }),
    ]),
  );
  expect(await world.unclean()).toEqual([]);
  world.forgetCalls();
  await world.sweep();
  expect(world.calls.map((call) => call.action).sort()).toEqual([
    'GetAccountAuthorizationDetails',
    'GetAccountSummary',
    'ListInstanceProfiles',
    'ListRoles',
  ]);
});

test('a batch of 20 does not list a crowded account', async () => {
  const world = await crowded();
  await world.apply(names(20).map(role));
  expect(await world.unclean()).toEqual([]);
  expect(world.count('GetAccountAuthorizationDetails') + world.count('ListRoles')).toBe(0);
});

test('a read that times out holds back only its own resource', async () => {
  const world = await crowded();
  world.sandbox.intercept((call, next) => (call.input.RoleName === 'n7' ? Promise.reject(timeoutError()) : next()));
  await world.put(names(20).map(role));
  await world.settle(0);
  expect(await world.unclean()).toEqual([expect.stringMatching(/^Role\/n7: /)]);
});

test('a batch that is read by name converges while IAM throttles', async () => {
  const world = await crowded({ faults: { throttle: 0.1 } });
  await world.apply(names(50).map(role));
  expect(await world.unclean()).toEqual([]);
});
