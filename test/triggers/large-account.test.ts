import { expect, test } from 'vitest';
import { RECONCILE_TIMEOUT_MS } from '../../lib/model/ports.ts';
import { runJobs } from '../../lib/triggers/jobs.ts';
import { allowing, trusting } from '../contract/iam-samples.ts';
import { manifest, World } from '../support/world.ts';

const TRUST = trusting('ec2.amazonaws.com');
const names = (count) => Array.from({ length: count }, (_, at) => `n${at}`);
const user = (name) => manifest('User', name, { path: '/ours/' });
const tamper = (world: World, UserName) => world.sandbox.call('iam', 'UpdateUser', { UserName, NewPath: '/theirs/' });
const pathOf = async (world: World, UserName) => (await world.sandbox.call('iam', 'GetUser', { UserName })).User!.Path;

function slowDown(world: World, action: string, durationMs: number) {
  world.sandbox.intercept((call, next) => {
    if (call.action === action) world.time.now += durationMs;
    return next();
  });
}

/** Sweeps, and gives the time that the slowest invocation took. */
async function longestInvocation(world: World, options): Promise<number> {
  let longest = 0;
  const step = world.step.bind(world);
  world.step = async () => {
    const start = world.time.now;
    const ran = await step();
    longest = Math.max(longest, world.time.now - start);
    return ran;
  };
  await world.sweep(options);
  return longest;
}

test('a sweep of a few resources does not list a crowded account, and still finds drift', async () => {
  const world = new World();
  for (const RoleName of names(300))
    await world.sandbox.call('iam', 'CreateRole', { RoleName, AssumeRolePolicyDocument: TRUST });
  await world.apply(names(3).map(user), manifest('Role', 'ours', { assumeRolePolicyDocument: TRUST }));
  world.hearsEvents = false;
  await tamper(world, 'n1');
  world.forgetCalls();
  await world.sweep();
  expect(await pathOf(world, 'n1')).toBe('/ours/');
  expect(world.count('GetAccountAuthorizationDetails') + world.count('ListRoles')).toBe(0);
});

test('a listing that would outlast the invocation is given up, and drift is still repaired', async () => {
  const world = new World({ faults: { shortPages: true } });
  await world.apply(names(30).map(user));
  world.hearsEvents = false;
  await tamper(world, 'n17');
  slowDown(world, 'GetAccountAuthorizationDetails', 10_000);
  expect(await longestInvocation(world, { strays: false })).toBeLessThan(RECONCILE_TIMEOUT_MS);
  expect(await pathOf(world, 'n17')).toBe('/ours/');
  expect([await world.unclean(), world.logs.filter(({ level }) => level === 'error')]).toEqual([[], []]);
});

test('a pass does not create in what a slow audit has left of their invocation', async () => {
  const world = new World();
  await world.apply(user('ann'));
  await world.put(manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16' }));
  for (const action of ['GetAccountSummary', 'GetAccountAuthorizationDetails']) slowDown(world, action, 45_000);
  await runJobs(world.engine, [
    { type: 'audit-iam', account: world.engine.installation.account },
    { type: 'look', wakeups: [{ key: await world.keyOf('VPC/main'), cause: 'sweep' }] },
  ]);
  expect(world.count('CreateVpc')).toBe(0);
  world.changes.length = 0;
  await world.settle();
  expect([world.count('CreateVpc'), await world.unclean()]).toEqual([1, []]);
});

test('strays are found among more policies than one invocation can read the tags of', async () => {
  const world = new World();
  const document = allowing('s3:GetObject');
  for (const PolicyName of names(400))
    await world.sandbox.call('iam', 'CreatePolicy', { PolicyName, PolicyDocument: document });
  await world.apply(
    manifest('Policy', 'kept', { name: 'kept', document }),
    manifest('Policy', 'orphan', { name: 'orphan', document }, { deletionPolicy: 'Orphan' }),
  );
  await world.delete('Policy/orphan');
  slowDown(world, 'GetPolicy', 400);
  expect(await longestInvocation(world, { strays: true })).toBeLessThan(RECONCILE_TIMEOUT_MS);
  expect(world.logs.filter(({ level }) => level !== 'info')).toMatchObject([{ id: expect.stringMatching(/orphan$/) }]);
});
