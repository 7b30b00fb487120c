import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { childOf, instances, orders, users } from '../composition/platform.ts';
import { World } from '../support/world.ts';

const CLAIM = 'UserServer/default/my-userserver';
const read = (name) => readFileSync(join(process.env.TRUEUP_CORPUS!, 'userserver', `${name}.yaml`), 'utf8');

it.each(orders(['claim', 'composition', 'crossplane', 'definition']))('%s, %s, %s, %s', async (...order) => {
  const world = new World();
  const running = (InstanceType) => [{ InstanceType, State: { Name: 'running' } }];
  for (const name of order) await world.apply(read(name));
  expect(await world.unclean()).toEqual([]);
  expect(await instances(world, 'us-west-2')).toMatchObject(running('t2.medium'));
  expect(await users(world)).toMatchObject([{ Path: '/' }]);

  world.forgetCalls();
  await world.apply(read('claim-changed'));
  expect(await users(world)).toMatchObject([{ Path: '/test/' }]);
  expect(world.writes.filter(({ service }) => service === 'ec2')).toEqual([]);
  const status = await world.status(CLAIM);
  expect(status).toMatchObject({ synced: 'False', sync: 'dirty' });
  for (const word of [await childOf(world, 'cloudinstance', CLAIM), 'instanceType', 't2.small', 't2.medium'])
    expect(status.message).toContain(word);

  await world.approve(CLAIM);
  expect(await world.unclean()).toEqual([]);
  expect(await instances(world, 'us-west-2')).toMatchObject(running('t2.small'));
});
