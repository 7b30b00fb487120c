import { expect, test } from 'vitest';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { LAG_WINDOW_MS } from '../../lib/model/ports.ts';
import { IPV6_POOLS } from '../contract/network-samples.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

test('a read that began inside the lag window shows no absence, however late its answer comes', async () => {
  const world = new World();
  const visibleAt = world.time.now + LAG_WINDOW_MS;
  world.sandbox.intercept(async ({ action }, next) => {
    if (action !== 'DescribeVpcs' || world.time.now >= visibleAt) return next();
    if (visibleAt - world.time.now <= 20_000) world.time.now = visibleAt;
    return { Vpcs: [] };
  });
  await world.apply(manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16' }));
  expect(world.live('vpc')).toHaveLength(1);
  expect(await world.unclean()).toEqual([]);
});

test.each([
  [{}, { amazonProvidedIpv6CidrBlock: true }],
  [{}, { ipv6Pool: IPV6_POOLS[0] }],
  [{ ipv6Pool: IPV6_POOLS[0] }, { ipv6Pool: IPV6_POOLS[1] }],
])('an IPv6 block is associated once while reads lag: from %j to %j', async (before, after) => {
  const world = new World();
  const vpc = (fields: object) => manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', ...fields });
  await world.apply(vpc(before));
  world.sandbox.faults = { lagMs: 60_000, transitionMs: 1000 };
  await world.apply(vpc(after));
  expect(world.count('AssociateVpcCidrBlock')).toBe(1);
  expect(await world.unclean()).toEqual([]);
});

test('a group that was created again is still ours after a lagging read shows its deleted predecessor', async () => {
  const world = new World();
  let lagging: object | undefined;
  const stopLagging = world.sandbox.intercept(async ({ action }, next) => {
    if (action !== 'GetGroup') return next();
    return (lagging as any) ?? Promise.reject(awsError('NoSuchEntity', 'Not yet.', 404));
  });
  await world.put(manifest('Group', 'staff'));
  await world.advance(1000);
  const predecessor = await world.sandbox.call('iam', 'GetGroup', { GroupName: 'staff' });
  await world.sandbox.call('iam', 'DeleteGroup', { GroupName: 'staff' });
  await world.advance(MINUTE);
  expect(world.live('group')).toHaveLength(1);
  lagging = predecessor;
  await world.advance(MINUTE);
  stopLagging();
  await world.advance(10 * MINUTE);
  await world.sweep();
  expect(await world.unclean()).toEqual([]);
});

const role = (customSuffix: string) =>
  manifest(
    'ServiceLinkedRole',
    'scaling',
    { awsServiceName: 'autoscaling.amazonaws.com', customSuffix },
    { disruptionPolicy: 'Replace' },
  );

test('a service-linked role is not Synced while a deletion that trueup asked for is still running', async () => {
  const world = new World();
  await world.apply(role('first'));
  world.sandbox.faults = { transitionMs: MINUTE };
  await world.put(role('second'));
  await world.advance(1000);
  await world.put(role('first'));
  await world.advance(1000);
  expect(await world.status('ServiceLinkedRole/scaling')).toMatchObject({ synced: 'False' });
  await world.settle();
  expect(await world.unclean()).toEqual([]);
  expect(world.live('role')).toHaveLength(1);
});

test('nor while reads may lag behind the end of that deletion', async () => {
  const world = new World();
  await world.apply(role('first'));
  const stale = await world.sandbox.call('iam', 'ListRoles', {});
  const stopLagging = world.sandbox.intercept(async ({ action }, next) => (action === 'ListRoles' ? stale : next()));
  world.sandbox.faults = { transitionMs: MINUTE };
  await world.put(role('second'));
  await world.settle(0);
  await world.put(role('first'));
  await world.advance(LAG_WINDOW_MS + MINUTE / 2);
  await world.pass('ServiceLinkedRole/scaling');
  expect([world.live('role'), (await world.status('ServiceLinkedRole/scaling')).synced]).toEqual([[], 'False']);
  stopLagging();
  await world.settle();
  expect([world.live('role').length, await world.unclean()]).toEqual([1, []]);
});
