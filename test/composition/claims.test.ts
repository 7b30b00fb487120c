import { describe, expect, it } from 'vitest';
import { requestApproval } from '../../lib/engine/requests.ts';
import { manifest, manifestsIn, World } from '../support/world.ts';
import {
  CLAIM,
  childOf,
  claim,
  compositionOf,
  creates,
  definition,
  group,
  instances,
  into,
  inventory,
  nested,
  orders,
  output,
  platform,
  resource,
  server,
  sibling,
  subnet,
  user,
  users,
  vpc,
} from './platform.ts';

describe('a claim', () => {
  it('converges in every order of its files, says what it waits for, and then costs nothing', async () => {
    const files = [definition(), compositionOf([server(), user]), claim()];
    const waits = new Set();
    for (const order of orders<any>(files)) {
      const world = new World();
      for (const file of order) {
        await world.apply(file);
        waits.add((await world.status(CLAIM))?.message);
      }
      expect(await world.unclean()).toEqual([]);
      expect(await instances(world)).toMatchObject([{ InstanceType: 't2.medium', State: { Name: 'running' } }]);
      expect(await world.get(CLAIM)).toMatchObject({ spec: { size: 't2.medium', resourceRef: { kind: 'XApp' } } });
      expect(await world.status(CLAIM)).toMatchObject({ ready: 'True', compositionRevision: { number: 1 } });
      world.forgetCalls();
      await world.apply(files);
      await world.sweep();
      await world.pass(CLAIM);
      expect([world.writes, world.tableWrites]).toEqual([[], []]);
    }
    expect(waits).toContain('Waiting for a CompositeResourceDefinition that defines App in example.org.');
    expect(waits).toContain('Waiting for a Composition of XApp.');
  });

  it("shows its child's blocked change, and passes on the approval of exactly that", async () => {
    const world = await platform([server(), user], claim());
    await world.apply(claim('a', { size: 't2.small', path: '/test/' }));
    const resource = await childOf(world, 'server');
    const status = await world.status(CLAIM);
    expect(status).toMatchObject({ synced: 'False', sync: 'dirty', reason: 'RequiresRestart' });
    expect(status.message).toMatch(new RegExp(`^${resource}: .*instanceType`));
    expect(status.differences).toMatchObject([{ resource, desired: 't2.small', observed: 't2.medium' }]);
    expect(await users(world)).toMatchObject([{ Path: '/test/' }]);
    expect(world.count('StopInstances')).toBe(0);

    // The spec changes after the approval is stored, and before it is passed on.
    await requestApproval(await world.keyOf(CLAIM), status.approval.digest, 'someone', world.engine);
    await world.apply(claim('a', { size: 't2.large', path: '/test/' }));
    expect(world.count('StopInstances')).toBe(0);

    await world.approve(CLAIM);
    expect(await world.unclean()).toEqual([]);
    expect(await instances(world)).toMatchObject([{ InstanceType: 't2.large', State: { Name: 'running' } }]);
    expect(await world.history(resource)).toContainEqual(
      expect.objectContaining({ type: 'request', principal: expect.stringContaining('user/author') }),
    );
  });

  it('keeps user data out of status and history', async () => {
    const booted = { ...server(), patches: [...server().patches, into('userData', 'spec.team')] };
    const [first, second] = ['first secret', 'second secret'].map((text) => btoa(text));
    const world = await platform([booted], claim('a', { team: first }));
    const told: unknown[] = [];
    for (const team of [second, 'plain secret!']) {
      await world.apply(claim('a', { team }));
      told.push(await world.status(CLAIM));
    }
    expect(told).toMatchObject([{ reason: 'RequiresRestart' }, { reason: 'RenderFailed' }]);
    for (const key of await world.keys()) told.push(await world.history(key));
    expect(JSON.stringify(told)).not.toMatch(new RegExp(`${first}|${second}|(first|second|plain) secret`));
  });

  it('is never clean between an edit and its effect', async () => {
    const world = await platform([user], claim());
    await world.put(claim('a', { path: '/new/' }));
    while ((await users(world))[0].Path !== '/new/') {
      expect((await world.status(CLAIM)).sync).not.toBe('clean');
      if (!(await world.step())) world.time.now += 100;
    }
  });

  it('is checked when its definition comes, with its scalars as they were typed', async () => {
    const world = new World();
    const yaml =
      'apiVersion: example.org/v1\nkind: App\nmetadata: {name: a, namespace: team}\nspec: {team: 007, big: yes}';
    await world.apply(yaml, claim('b', { sise: 'x' }));
    const tagged = resource('user', 'User', {}, [into('tags.team', 'spec.team')]);
    await world.apply(definition({}, { big: { type: 'boolean' } }), compositionOf([tagged]));
    expect(world.live().map(({ tags }) => tags.team)).toEqual(['007']);
    expect((await world.get(CLAIM)).spec.big).toBe(true);
    expect(await world.status('App/team/b')).toMatchObject({
      reason: 'InvalidSpec',
      message: expect.stringContaining('did you mean "size"'),
    });
    await expect(world.put(claim('c', { sise: 'x' }))).rejects.toThrow('did you mean "size"');
  });

  it('alone may change its children, and never takes a record that it did not write', async () => {
    const named = { ...group, base: { ...group.base, metadata: { name: 'taken' } } };
    const world = await platform([user, named], manifest('Group', 'taken'), claim());
    expect(await world.status(CLAIM)).toMatchObject({ reason: 'Conflict' });
    expect(await users(world)).toEqual([]);
    await world.delete('Group/taken');
    expect(await world.unclean()).toEqual([]);
    await expect(world.put(manifest('Group', 'taken'))).rejects.toThrow(/composed by XApp\/team-a-/);
    await expect(world.delete('Group/taken')).rejects.toThrow(/composed by XApp\/team-a-/);
  });

  it('pauses and resumes its children, and reports one that is paused by itself', async () => {
    const world = await platform([user, group], claim());
    const child = await childOf(world, 'user');
    await world.pause(child);
    expect(await world.status(CLAIM)).toMatchObject({ sync: 'unknown', message: expect.stringContaining(child) });
    await world.pause(CLAIM);
    expect(await world.unclean()).toHaveLength(4);
    await world.pause(CLAIM, false);
    await world.pause(child, false);
    await world.apply(claim('a', { path: '/x/' }, { annotations: { 'crossplane.io/paused': 'true' } }));
    expect(await users(world)).toMatchObject([{ Path: '/' }]);
    await world.apply(claim('a', { path: '/x/' }));
    expect([await world.unclean(), (await users(world))[0].Path]).toEqual([[], '/x/']);
  });

  it('takes its resources back on an empty table, and lets go of them on release', async () => {
    const files = [definition(), compositionOf([vpc, subnet, server(), user]), claim()];
    const first = new World();
    await first.apply(files);
    const before = inventory(first);
    const world = new World({ sandbox: first.sandbox, time: first.time, seed: 2 });
    await world.apply(files);
    expect([await world.unclean(), world.writes]).toEqual([[], []]);
    await world.markDeleted([CLAIM], { release: true });
    await world.settle();
    expect(await world.keys()).toHaveLength(3);
    expect(inventory(world)).toEqual(before);
    expect(world.live().filter(({ tags }) => tags['trueup.io/owner'])).toEqual([]);
  });
});

describe('outputs', () => {
  it('wire children together in any order, and stand while their source is re-created', async () => {
    const wired = resource('subnet', 'Subnet', { cidrBlock: '10.0.1.0/24' }, [into('vpcId', 'status.vpcId')]);
    const tagged = resource('user', 'User', {}, [into('tags.vpc', 'status.ids[1]')]);
    const world = await platform(
      [
        wired,
        tagged,
        { ...group, patches: [output('status.ids[2]')] },
        { ...vpc, patches: [output('status.vpcId'), output('status.ids[1]')] },
      ],
      claim(),
    );
    const { vpcId } = await world.status(CLAIM);
    expect(await world.unclean()).toEqual([]);
    expect(world.calls.find(({ action }) => action === 'CreateUser').input.Tags).toContainEqual({
      Key: 'vpc',
      Value: vpcId,
    });
    await world.sandbox.call('ec2', 'DeleteSubnet', { SubnetId: await world.id(await childOf(world, 'subnet')) });
    await world.sandbox.call('ec2', 'DeleteVpc', { VpcId: vpcId });
    await world.advance(600_000);
    await world.sweep();
    expect((await world.status(CLAIM)).vpcId).not.toBe(vpcId);
    expect(world.count('UntagUser')).toBe(0);
  });

  it('hold back only the child that requires one', async () => {
    const needy = resource('group', 'Group', {}, [
      { ...into('path', 'spec.team'), policy: { fromFieldPath: 'Required' } },
    ]);
    const world = await platform([needy, user], claim('a', { team: '/t/' }));
    await world.apply(claim('a', { path: '/p/' }));
    expect(await world.status(CLAIM)).toMatchObject({
      sync: 'converging',
      message: expect.stringContaining('spec.team'),
    });
    expect([world.live().length, (await users(world))[0].Path]).toEqual([2, '/p/']);
  });

  it("reach the claim's secret, which goes with the claim", async () => {
    const key = {
      ...resource('key', 'AccessKey', { userNameSelector: sibling }, [], {
        writeConnectionSecretToRef: { name: 'key' },
      }),
      connectionDetails: [{ fromConnectionSecretKey: 'password' }, { name: 'port', value: '22' }],
    };
    const secretOf = (name) => claim('a', { writeConnectionSecretToRef: { name } });
    const world = await platform([user, key], secretOf('login'));
    const read = async (name) =>
      JSON.parse(
        (await world.sandbox.call('secretsmanager', 'GetSecretValue', { SecretId: `trueup/local/${name}` }))
          .SecretString!,
      );
    const { password } = await read('key');
    expect([await world.unclean(), await read('team/login')]).toEqual([[], { password, port: '22' }]);
    const records = await world.engine.store.getAll(await world.keys());
    expect(JSON.stringify([records, await world.history(CLAIM)])).not.toContain(password);
    world.forgetCalls();
    await world.sweep();
    expect([world.writes, world.tableWrites]).toEqual([[], []]);

    await world.sandbox.call('secretsmanager', 'CreateSecret', {
      Name: 'trueup/local/team/theirs',
      SecretString: '{}',
    });
    await world.apply(secretOf('theirs'));
    expect([(await world.status(CLAIM)).reason, await read('team/theirs')]).toEqual(['Conflict', {}]);
    await world.apply(secretOf('login'));
    await world.delete(CLAIM);
    expect(world.live()).toHaveLength(1);
  });
});

describe('nesting', () => {
  const inner = [definition({}, {}, 'XBox'), compositionOf([server()], { name: 'box', kind: 'XBox' })];

  it('carries status, approval and the care for data through each level', async () => {
    const box = { ...nested('box', 'XBox'), patches: [{ fromFieldPath: 'spec.size' }] };
    const world = await platform([box, user], claim());
    expect((await world.status(CLAIM)).reason).toBe('WaitingForDefinition');
    await world.apply(inner);
    await world.apply(claim('a', { size: 't2.small' }));
    expect((await world.status(CLAIM)).differences).toMatchObject([{ resource: await childOf(world, 'server') }]);
    await world.approve(CLAIM);
    await world.apply(compositionOf([user]));
    expect(await instances(world)).toMatchObject([{ InstanceType: 't2.small' }]);
    await world.approve(CLAIM);
    expect([await instances(world), await world.unclean()]).toEqual([[], []]);
  });

  it('ends at a Composition that composes itself, and at eight levels', async () => {
    const looped = await platform([nested('one', 'XApp'), nested('two', 'XApp')], claim());
    expect((await looped.status(CLAIM)).message).toContain('composes itself');
    await looped.delete(CLAIM);
    expect(await looped.keys()).toHaveLength(3);

    const level = (at) => nested('next', 'XApp', { compositionRef: { name: `c${at}` } });
    const chain = Array.from({ length: 10 }, (_, at) => compositionOf([level(at + 1)], { name: `c${at}` }));
    const deep = await platform([level(0)], chain, claim());
    expect((await deep.status(CLAIM)).message).toContain('nested at most 8 deep');
  });
});

it('builds the example network, and takes it down', async () => {
  const world = new World();
  await world.apply(
    manifestsIn(...['claim', 'composition', 'definition'].map((name) => `examples/composition/${name}.yaml`)),
  );
  expect(await world.unclean()).toEqual([]);
  const status = await world.status('Network/payments/shop');
  const Filters = [{ Name: 'vpc-id', Values: [status.vpcId] }];
  const { Subnets } = await world.sandbox.call('ec2', 'DescribeSubnets', { SubnetIds: status.privateSubnetIds });
  expect(Subnets!.map((each) => `${each.AvailabilityZone} ${each.CidrBlock}`).sort()).toEqual([
    'us-east-1a 10.42.64.0/20',
    'us-east-1b 10.42.80.0/20',
    'us-east-1c 10.42.96.0/20',
  ]);
  const { RouteTables } = await world.sandbox.call('ec2', 'DescribeRouteTables', { Filters });
  const behind = (test) =>
    RouteTables!
      .find((table) => table.Routes!.some(test))!
      .Associations!.map((each) => each.SubnetId)
      .sort();
  expect(behind((route) => route.NatGatewayId)).toEqual(status.privateSubnetIds.sort());
  expect(behind((route) => route.GatewayId?.startsWith('igw-'))).toEqual(status.publicSubnetIds.sort());
  expect(status.egressIp).toMatch(/^\d+\.\d+\.\d+\.\d+$/);
  expect(creates(world).filter((action) => action === 'CreateSubnet')).toHaveLength(6);
  await world.delete('Network/payments/shop');
  expect(world.live()).toEqual([]);
});
