import { expect, test } from 'vitest';
import { throttlingError } from '../../lib/local/sandbox/core/faults.ts';
import { manifest, World } from '../support/world.ts';

/** From now on `read` repeats its first answer, and `write` is throttled. Gives the way back. */
function freezeAndThrottle(world: World, read: string, write: string) {
  let frozen: any;
  return world.sandbox.intercept(async ({ action, service }, next) => {
    if (action === write) throw throttlingError(service);
    if (action !== read) return next();
    frozen ??= await next();
    return frozen;
  });
}

test('an update whose second call is throttled still counts as a write, when the edit is taken back', async () => {
  const world = new World();
  const vpc = (tags) => manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', tags });
  await world.apply(vpc({ team: 'a' }));
  const recover = freezeAndThrottle(world, 'DescribeVpcs', 'CreateTags');
  await world.put(vpc({ owner: 'b' }));
  await world.settle(0);
  expect(world.live('vpc')[0].tags.team).toBeUndefined();
  await world.put(vpc({ team: 'a' }));
  await world.settle(0);
  expect((await world.status('VPC/main')).synced).toBe('False');
  recover();
  await world.settle();
  expect([world.live('vpc')[0].tags.team, await world.unclean()]).toEqual(['a', []]);
});

test('so does a delete, when it is called off', async () => {
  const world = new World();
  const gateway = manifest('InternetGateway', 'main', { vpcIdRef: { name: 'main' } });
  const attachments = async () =>
    (
      await world.sandbox.call('ec2', 'DescribeInternetGateways', {
        InternetGatewayIds: [await world.id('InternetGateway/main')],
      })
    ).InternetGateways![0]!.Attachments;
  await world.apply(manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16' }), gateway);
  const recover = freezeAndThrottle(world, 'DescribeInternetGateways', 'DeleteInternetGateway');
  await world.markDeleted(['InternetGateway/main']);
  await world.settle(0);
  expect(await attachments()).toEqual([]);
  await world.put(gateway);
  await world.settle(0);
  expect((await world.status('InternetGateway/main')).synced).toBe('False');
  recover();
  await world.settle();
  expect([(await attachments())!.length, await world.unclean()]).toEqual([1, []]);
});
