import { expect, test } from 'vitest';
import { LAG_WINDOW_MS } from '../../lib/model/ports.ts';
import { manifest, World } from '../support/world.ts';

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
