import { expect, test } from 'vitest';
import { CLAIM, claim, platform, user } from '../composition/platform.ts';

test('a child that a stalled worker writes after its claim is gone creates nothing and goes', async () => {
  const world = await platform([user]);
  const before = await world.keys();
  const table: any = world.engine.store.table;
  const { put } = table;
  let stalled: (() => Promise<boolean>) | undefined;
  table.put = async (item, expected) => {
    if (!item.pk.startsWith('record#XApp')) return put(item, expected);
    stalled ??= () => put(item, expected);
    throw new Error('Stalled');
  };
  await world.put(claim());
  await world.advance(1000);
  await world.delete(CLAIM);
  expect(await world.get(CLAIM)).toBeUndefined();
  table.put = put;
  expect(await stalled!()).toBe(true);
  await world.settle();
  expect(world.writes).toEqual([]);
  expect(await world.keys()).toEqual(before);
});
