import { describe, expect, test } from 'vitest';
import { fromAwsTags } from '../../lib/kinds/tags.ts';
import { MINUTE, manifest, World } from '../support/world.ts';
import { attributeOf, ec2, instancesIn, WEB, web } from './instance-setup.ts';

const spot = (spotOptions: object) => ({ instanceMarketOptions: { marketType: 'spot', spotOptions } });
const persistent = spot({ spotInstanceType: 'persistent', instanceInterruptionBehavior: 'stop' });

async function worldWith(...manifests: any[]) {
  const world = new World();
  await world.apply(...manifests);
  expect(await world.unclean()).toEqual([]);
  return world;
}

describe('Spot', () => {
  test('a persistent request launches nothing after a delete', async () => {
    const world = await worldWith(web(persistent));
    await world.delete(WEB);
    await world.advance(60 * MINUTE);
    expect(await world.get(WEB)).toBeUndefined();
    expect(await instancesIn(world)).toEqual([]);
  });

  test.each([true, false])('one terminated by hand leaves no twin (noticed at once: %s)', async (hearsEvents) => {
    const world = await worldWith(web(persistent));
    world.hearsEvents = hearsEvents;
    await ec2(world, 'TerminateInstances', { InstanceIds: [await world.id(WEB)] });
    await world.advance(10 * MINUTE);
    await world.sweep();
    await world.advance(10 * MINUTE);
    expect(await instancesIn(world)).toMatchObject([{ InstanceId: await world.id(WEB) }]);
    expect(await world.unclean()).toEqual([]);
  });

  test.each([
    [persistent, { instanceType: 't2.small' }, 'replace'],
    [persistent, { userData: 'aGk=' }, 'restart'],
    [spot({ spotInstanceType: 'one-time' }), { userData: 'aGk=' }, 'replace'],
  ])('is restarted only where AWS allows it (%#)', async (market, edit, change) => {
    const world = await worldWith(web(market));
    await world.apply(web({ ...market, ...edit }));
    expect((await world.status(WEB)).differences).toMatchObject([{ change }]);
    await world.approve(WEB);
    expect(await world.unclean()).toEqual([]);
    expect(await instancesIn(world)).toHaveLength(1);
  });
});

describe('termination protection', () => {
  const guarded = { disableAPITermination: true };

  test('refuses a delete and stays on, until the spec turns it off', async () => {
    const world = await worldWith(web(guarded));
    await world.delete(WEB);
    expect(await world.status(WEB)).toMatchObject({
      sync: 'dirty',
      message: expect.stringContaining('disableApiTermination'),
    });
    expect((await attributeOf(world, 'disableApiTermination')).DisableApiTermination.Value).toBe(true);

    await world.put(web({ disableAPITermination: false }));
    await world.delete(WEB);
    expect(await instancesIn(world)).toEqual([]);
  });

  test('refuses a replacement', async () => {
    const world = await worldWith(web(guarded));
    const InstanceId = await world.id(WEB);
    await world.apply(web({ ...guarded, keyName: 'other' }, { disruptionPolicy: 'Replace' }));
    expect((await world.status(WEB)).sync).toBe('dirty');
    expect(await instancesIn(world)).toMatchObject([{ InstanceId, State: { Name: 'running' } }]);
  });

  test('that was switched on by hand holds too', async () => {
    const world = await worldWith(web());
    await ec2(world, 'ModifyInstanceAttribute', {
      InstanceId: await world.id(WEB),
      DisableApiTermination: { Value: true },
    });
    await world.sweep();
    await world.delete(WEB);
    expect(await instancesIn(world)).toMatchObject([{ State: { Name: 'running' } }]);
  });
});

test("a spec's own clientToken neither merges two specs nor blocks re-creation", async () => {
  const clientToken = 't'.repeat(64);
  const world = await worldWith(web({ clientToken }), web({ clientToken }, { metadata: { name: 'other' } }));
  await ec2(world, 'TerminateInstances', { InstanceIds: [await world.id(WEB)] });
  await world.advance(10 * MINUTE);
  expect(await world.unclean()).toEqual([]);
  expect(await instancesIn(world)).toMatchObject(Array(2).fill({ ClientToken: expect.stringMatching(/^t{16}/) }));
});

test('a profile named by a literal is waited for, swapped in place and removed', async () => {
  const profiles = ['one', 'two'].map((name) => manifest('InstanceProfile', name));
  const world = await worldWith(web({ iamInstanceProfile: { name: 'one' } }), profiles);
  expect(world.count('RunInstances')).toBe(1);
  const arn = (await world.status('InstanceProfile/two')).atProvider.arn;
  await world.apply(web({ iamInstanceProfile: { arn } }));
  expect(await instancesIn(world)).toMatchObject([{ IamInstanceProfile: { Arn: arn } }]);
  expect(await world.unclean()).toEqual([]);
  await world.apply(web());
  expect((await instancesIn(world))[0].IamInstanceProfile).toBeUndefined();
  expect(world.count('RunInstances')).toBe(1);
});

describe('block devices', () => {
  const disk = (ebs: object, ...more: object[]) =>
    web({ blockDeviceMappings: [{ deviceName: '/dev/sdf', ebs }, ...more] });

  test('grow in place, but shrink only by replacement', async () => {
    const world = await worldWith(disk({ volumeSize: 20 }));
    await world.apply(
      disk({ volumeSize: 30, volumeType: 'gp3' }, { deviceName: '/dev/xvda', ebs: { volumeSize: 16 } }),
    );
    expect((await ec2(world, 'DescribeVolumes')).Volumes.map((each) => each.Size).sort()).toEqual([16, 30]);
    expect(await world.unclean()).toEqual([]);
    await world.apply(disk({ volumeSize: 20 }));
    expect((await world.status(WEB)).reason).toBe('RequiresReplacement');
  });

  test.each([
    [
      'instance storage',
      disk(
        { volumeSize: 20, encrypted: true, kmsKeyId: 'alias/a' },
        { deviceName: '/dev/sdb', virtualName: 'ephemeral0' },
      ),
    ],
    ["a key's alias", disk({ volumeSize: 20, encrypted: true, kmsKeyId: 'alias/b' })],
  ])('a change of %s, which no read shows, is not called clean', async (_, edited) => {
    const world = await worldWith(disk({ volumeSize: 20, encrypted: true, kmsKeyId: 'alias/a' }));
    await world.apply(edited);
    expect((await world.status(WEB)).reason).toBe('RequiresReplacement');
    await world.approve(WEB);
    expect(await world.unclean()).toEqual([]);
  });

  test.each([1, 2, 3, 4, 5])('lagging reads of a new instance never replace it (seed %i)', async (seed) => {
    const world = new World({ seed, faults: { lagMs: 60_000, transitionMs: 2000 } });
    const blockDeviceMappings = ['f', 'g'].map((letter) => ({
      deviceName: `/dev/sd${letter}`,
      ebs: { volumeSize: 20 },
    }));
    await world.apply(
      web(
        {
          placement: { availabilityZone: 'us-east-1a' },
          blockDeviceMappings,
          networkInterfaces: [{ deviceIndex: 0 }, { deviceIndex: 1 }],
          ...persistent,
        },
        { disruptionPolicy: 'Replace' },
      ),
    );
    expect(await world.unclean()).toEqual([]);
    expect(world.count('RunInstances')).toBe(1);
  });
});

test('what AWS makes otherwise than asked is not replaced over and over', async () => {
  const world = new World();
  await world.apply(manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', instanceTenancy: 'dedicated' }));
  const { Subnet } = await ec2(world, 'CreateSubnet', { VpcId: await world.id('VPC/main'), CidrBlock: '10.0.1.0/24' });
  await world.apply(
    web(
      { ...persistent, subnetId: Subnet.SubnetId, placement: { tenancy: 'default' } },
      { disruptionPolicy: 'Replace' },
    ),
  );
  await world.sweep();
  expect(await world.status(WEB)).toMatchObject({
    reason: 'RequiresReplacement',
    differences: [{ observed: 'dedicated' }],
  });
  expect(world.count('RunInstances')).toBe(1);
});

test("tagSpecifications tags the instance and its volumes, undoes what is dropped and leaves others' tags", async () => {
  const tagged = (tags: object) =>
    web({ tagSpecifications: ['instance', 'volume'].map((resourceType) => ({ resourceType, tags })) });
  const world = await worldWith(tagged({ team: 'a', tier: 'web' }));
  const current = async () => [(await instancesIn(world))[0], (await ec2(world, 'DescribeVolumes')).Volumes[0]];
  const tags = async () =>
    (await current()).map((each) => fromAwsTags(each.Tags.filter(({ Key }) => !Key.startsWith('trueup.io/'))));
  expect(await tags()).toEqual(Array(2).fill({ team: 'a', tier: 'web' }));
  const Resources = (await current()).map((each) => each.InstanceId ?? each.VolumeId);
  await ec2(world, 'CreateTags', { Resources, Tags: [{ Key: 'cost', Value: '42' }] });

  await world.apply(tagged({ team: 'b' }));
  expect(await tags()).toEqual(Array(2).fill({ team: 'b', cost: '42' }));
  await world.apply(web());
  expect(await tags()).toEqual(Array(2).fill({ cost: '42' }));
  expect(await world.unclean()).toEqual([]);
});

test.each([
  [{ tagSpecifications: [{ resourceType: 'instance', tags: { 'trueup.io/owner': 'x' } }] }, /is reserved/],
  [{ tagSpecifications: [{ resourceType: 'fleet', tags: { a: 'b' } }] }, /must be instance or volume/],
  [{ tagSpecifications: [{ tags: { a: 'b' } }, { tags: { a: 'c' } }] }, /given twice/],
  [{ tagSpecifications: [{ tags: { a: 'b' } }], tags: { a: 'c' } }, /the tag a .*another value/],
  [{ imageId: undefined }, /imageId: is required/],
  [{ subnetIdRef: { name: 'a' }, networkInterfaces: [{ deviceIndex: 0 }] }, /subnetId: cannot be given with/],
  [{ elasticInferenceAccelerators: [{ type: 'eia1.medium' }] }, /no longer offers/],
])('rejects %j', async (forProvider, message) => {
  await expect(new World().put(web(forProvider))).rejects.toThrow(message);
});

test('a sweep of many instances costs the calls of one', async () => {
  const costs: number[] = [];
  for (const size of [1, 30]) {
    const settings = {
      ...persistent,
      creditSpecification: { cpuCredits: 'standard' },
      blockDeviceMappings: [{ deviceName: '/dev/sdf', ebs: { volumeSize: 9 } }],
    };
    const world = await worldWith(
      Array.from({ length: size }, (_, at) => web(settings, { metadata: { name: `web-${at}` } })),
    );
    world.forgetCalls();
    await world.sweep();
    costs.push(world.calls.length);
  }
  expect(costs).toEqual([4, 4]);
});
