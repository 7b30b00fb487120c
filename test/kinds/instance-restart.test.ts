import { describe, expect, test } from 'vitest';
import { timeoutError } from '../../lib/local/sandbox/index.ts';
import { MINUTE, World } from '../support/world.ts';
import { attributeOf, ec2, instancesIn, refuse, WEB, web } from './instance-setup.ts';

async function awaitingRestart(options = {}) {
  const world = new World(options);
  await world.apply(web());
  const InstanceId = await world.id(WEB);
  world.forgetCalls();
  await world.apply(web({ instanceType: 't2.small' }));
  const runningAs = (InstanceType: string) => [{ InstanceId, InstanceType, State: { Name: 'running' } }];
  return { world, InstanceId, runningAs };
}

describe('changing the type', () => {
  test('asks first, and then runs the same instance as the new type', async () => {
    const { world, runningAs } = await awaitingRestart();
    expect(await world.status(WEB)).toMatchObject({
      ready: 'True',
      synced: 'False',
      sync: 'dirty',
      reason: 'RequiresRestart',
      differences: [{ path: 'instanceType', desired: 't2.small', observed: 't2.medium', change: 'restart' }],
    });
    expect(world.writes).toEqual([]);
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.medium'));

    await world.approve(WEB);
    expect(world.writes.map((call) => call.action)).toEqual([
      'StopInstances',
      'ModifyInstanceAttribute',
      'StartInstances',
    ]);
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.small'));
    expect(await world.status(WEB)).toMatchObject({ ready: 'True', sync: 'clean' });
  });

  test.each([1, 2, 3, 4, 5])('ends running when reads lag and calls are lost (seed %i)', async (seed) => {
    const { world, runningAs } = await awaitingRestart({ seed });
    world.sandbox.faults = { lagMs: 20_000, loseReply: 0.15, loseRequest: 0.15, transitionMs: 15_000 };
    await world.approve(WEB);
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.small'));
    expect(await world.unclean()).toEqual([]);
  });

  test.each(['StopInstances', 'ModifyInstanceAttribute', 'StartInstances'])(
    'survives a lost reply to %s',
    async (action) => {
      const { world, runningAs } = await awaitingRestart();
      const end = world.sandbox.intercept(async (call, next) => {
        const reply = await next();
        if (call.action !== action) return reply;
        end();
        throw timeoutError();
      });
      await world.approve(WEB);
      expect(await instancesIn(world)).toMatchObject(runningAs('t2.small'));
      expect(await world.unclean()).toEqual([]);
    },
  );

  test('a refused modify starts it again, and it is not stopped again unasked', async () => {
    const { world, runningAs } = await awaitingRestart();
    const allow = refuse(world, 'ModifyInstanceAttribute', 'UnauthorizedOperation');
    await world.approve(WEB);
    await world.advance(600 * MINUTE);
    await world.sweep();
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.medium'));
    expect(world.count('StopInstances')).toBe(1);
    expect(await world.status(WEB)).toMatchObject({
      ready: 'True',
      sync: 'dirty',
      message: expect.stringContaining('UnauthorizedOperation'),
    });

    allow();
    await world.approve(WEB);
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.small'));
  });

  test('a refused start brings it back as the old type', async () => {
    const { world, runningAs } = await awaitingRestart();
    const asNewType = async () => (await instancesIn(world))[0].InstanceType === 't2.small';
    refuse(world, 'StartInstances', 'InsufficientInstanceCapacity', asNewType);
    await world.approve(WEB);
    await world.sweep();
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.medium'));
    expect(world.count('StopInstances')).toBe(1);
    expect(await world.status(WEB)).toMatchObject({
      ready: 'True',
      sync: 'dirty',
      message: expect.stringContaining('InsufficientInstanceCapacity'),
    });
  });

  test('a start that is refused as either type is tried until it works', async () => {
    const { world, runningAs } = await awaitingRestart();
    const allow = refuse(world, 'StartInstances', 'InsufficientInstanceCapacity');
    await world.approve(WEB);
    expect(await world.status(WEB)).toMatchObject({ ready: 'False', synced: 'False' });
    allow();
    await world.advance(120 * MINUTE);
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.medium'));
  });

  test('a refused stop changes nothing', async () => {
    const { world, InstanceId, runningAs } = await awaitingRestart();
    await ec2(world, 'ModifyInstanceAttribute', { InstanceId, DisableApiStop: { Value: true } });
    await world.approve(WEB);
    expect(await instancesIn(world)).toMatchObject(runningAs('t2.medium'));
    expect(await world.status(WEB)).toMatchObject({
      sync: 'dirty',
      message: expect.stringContaining('disableApiStop'),
    });
  });

  test('an instance that someone else stopped is changed and stays stopped', async () => {
    const { world, InstanceId } = await awaitingRestart();
    await ec2(world, 'StopInstances', { InstanceIds: [InstanceId] });
    await world.advance(MINUTE);
    await world.approve(WEB);
    expect(await instancesIn(world)).toMatchObject([{ InstanceType: 't2.small', State: { Name: 'stopped' } }]);
  });
});

describe('user data', () => {
  const [first, second] = [
    Buffer.from([0x1f, 0x8b, 0, 0xff, 0xfe, 13, 10]),
    Buffer.from('#!/bin/sh\necho sécret\n'.repeat(9)),
  ];
  const stored = async (world) => Buffer.from((await attributeOf(world, 'userData')).UserData.Value ?? '', 'base64');

  test('arrives byte for byte on create and on modify, is never shown, and can be dropped', async () => {
    const world = new World();
    await world.apply(web({ userData: first.toString('base64') }));
    expect(await stored(world)).toEqual(first);

    await world.apply(web({ userData: second.toString('base64').replace(/.{1,76}/g, '$&\n') }));
    const asking = await world.status(WEB);
    expect(asking.reason).toBe('RequiresRestart');
    await world.approve(WEB);
    expect(await stored(world)).toEqual(second);
    expect(await world.unclean()).toEqual([]);
    const shown = JSON.stringify([asking, await world.history(WEB), world.logs, world.published]);
    for (const bytes of [first, second]) expect(shown).not.toContain(bytes.toString('base64').slice(0, 8));

    await world.apply(web({}, { disruptionPolicy: 'Restart' }));
    expect(await stored(world)).toHaveLength(0);
    expect(await world.unclean()).toEqual([]);
  });

  test.each([
    ['#!/bin/sh\necho hello', /userData: must be base64/],
    [Buffer.alloc(16_385).toString('base64'), /userData: is over 16 KiB/],
  ])('that AWS would not take is rejected by name (%#)', async (userData, message) => {
    await expect(new World().put(web({ userData }))).rejects.toThrow(message);
  });
});
