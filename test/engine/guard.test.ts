import { describe, expect, it } from 'vitest';
import { timeoutError } from '../../lib/local/sandbox/index.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

const vpc = (forProvider = {}, more = {}) =>
  manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', ...forProvider }, more);
const named = (name: string) => ({ metadata: { annotations: { 'crossplane.io/external-name': name } } });
const owner = (Value: string) => ({ Key: 'trueup.io/owner', Value });
const losing = (world: World, action: string) =>
  world.sandbox.intercept(async (call, next) => {
    if (call.action === action) throw timeoutError();
    return next();
  });

describe('a create whose outcome is unknown', () => {
  it('of a VPC is never sent again until it is approved', async () => {
    const world = new World();
    const mend = losing(world, 'CreateVpc');
    await world.apply(vpc());
    mend();
    await world.apply(vpc({ tags: { edited: 'yes' } }));
    await world.sweep();
    expect(await world.status('VPC/main')).toMatchObject({ sync: 'dirty', reason: 'CreateUncertain', ready: 'False' });
    expect([world.count('CreateVpc'), world.live('vpc').length]).toEqual([1, 0]);
    await world.approve('VPC/main');
    expect([await world.unclean(), world.live('vpc').length]).toEqual([[], 1]);
  });

  it('is not sent again on approval while the first may still show up', async () => {
    const world = new World();
    let hidden = true;
    world.sandbox.intercept(async (call, next) => {
      const output = await next();
      if (call.action === 'CreateVpc') throw timeoutError();
      return call.action === 'DescribeVpcs' && hidden ? { Vpcs: [] } : output;
    });
    await world.put(vpc());
    await world.advance(MINUTE);
    world.sandbox.intercept(async (_, next) => {
      hidden = world.time.now < shownAt;
      return next();
    });
    const shownAt = world.time.now + 3 * MINUTE;
    await world.approve('VPC/main');
    expect([await world.unclean(), world.count('CreateVpc')]).toEqual([[], 1]);
  });

  it('is dropped, with no second send, when the spec is deleted', async () => {
    const world = new World();
    losing(world, 'CreateVpc');
    await world.apply(vpc());
    await world.delete('VPC/main');
    expect([await world.keys(), world.count('CreateVpc')]).toEqual([[], 1]);
  });

  it('leaves one VPC though every table write fails for ten passes after it', async () => {
    const world = new World();
    const put = world.table.put.bind(world.table);
    world.table.put = (item, expected) =>
      world.count('CreateVpc') > 0 ? Promise.reject(new Error('the table is down')) : put(item, expected);
    await world.put(vpc());
    for (let pass = 0; pass <= 10; pass++) {
      await world.pass('VPC/main');
      world.time.now += 4 * MINUTE;
    }
    world.table.put = put;
    await world.sweep();
    expect([await world.unclean(), world.count('CreateVpc'), world.live('vpc').length]).toEqual([[], 1, 1]);
  });
});

describe('ownership', () => {
  it('a name proves nothing: what is not ours gets no write, also when the spec is deleted', async () => {
    const world = new World();
    await world.sandbox.call('iam', 'CreateUser', { UserName: 'ann' });
    await world.apply(manifest('User', 'ann', { path: '/ours/' }));
    expect(await world.status('User/ann')).toMatchObject({
      reason: 'Conflict',
      message: expect.stringContaining('external-name: ann'),
    });
    await world.delete('User/ann');
    expect([await world.keys(), world.writes, world.live('user').length]).toEqual([[], [], 1]);
  });

  it('a namesake that replaced ours is left alone', async () => {
    const world = new World();
    await world.apply(manifest('User', 'ann', { path: '/ours/' }));
    await world.sandbox.call('iam', 'DeleteUser', { UserName: 'ann' });
    await world.sandbox.call('iam', 'CreateUser', { UserName: 'ann' });
    world.forgetCalls();
    await world.settle();
    expect([(await world.status('User/ann')).reason, world.writes]).toEqual(['Conflict', []]);
  });

  it('two resources with our tag are a conflict', async () => {
    const world = new World();
    const TagSpecifications = [{ ResourceType: 'vpc' as const, Tags: [owner('local/VPC.ec2.aws.crossplane.io/main')] }];
    for (const CidrBlock of ['10.0.0.0/16', '10.1.0.0/16'])
      await world.sandbox.call('ec2', 'CreateVpc', { CidrBlock, TagSpecifications });
    await world.apply(vpc());
    expect([(await world.status('VPC/main')).reason, world.writes]).toEqual(['Conflict', []]);
  });

  it('an id that was never seen is an error, and one spec at a time holds a resource', async () => {
    const world = new World();
    await world.apply(vpc({}, named('vpc-0123456789abcdef0')));
    expect([(await world.status('VPC/main')).reason, world.writes]).toEqual(['ExternalNotFound', []]);
    await world.apply(vpc());
    await world.apply(manifest('VPC', 'twin', { cidrBlock: '10.0.0.0/16' }, named(await world.id('VPC/main'))));
    expect((await world.status('VPC/twin')).message).toContain('already managed as VPC/main');
    await world.delete('VPC/twin');
    expect([await world.unclean(), world.live('vpc').length]).toEqual([[], 1]);
  });

  it("another installation's resource is taken over only after approve, and that one then lets go", async () => {
    const first = new World({ installation: { name: 'first' } });
    await first.apply(vpc({ tags: { side: 'first' } }));
    const second = new World({ installation: { name: 'second' }, sandbox: first.sandbox, time: first.time, seed: 2 });
    await second.apply(vpc({ tags: { side: 'second' } }, named(await first.id('VPC/main'))));
    expect([(await second.status('VPC/main')).reason, second.writes]).toEqual(['Conflict', []]);
    await second.approve('VPC/main');
    await first.sweep();
    expect([await second.unclean(), (await first.status('VPC/main')).reason]).toEqual([[], 'Conflict']);
    await first.delete('VPC/main');
    expect(first.live('vpc')).toMatchObject([{ tags: { side: 'second' } }]);
  });

  it('a name too long for a tag still finds its resource again', async () => {
    const world = new World();
    const long = manifest('VPC', 'a'.repeat(253), { cidrBlock: '10.0.0.0/16' });
    await world.apply(long);
    const fresh = new World({ sandbox: world.sandbox, time: world.time, seed: 2 });
    await fresh.apply(long);
    expect([await fresh.unclean(), fresh.writes]).toEqual([[], []]);
  });

  it('an orphaned resource stays, and the daily sweep reports it', async () => {
    const world = new World();
    await world.apply(vpc({}, { deletionPolicy: 'Orphan' }), manifest('User', 'kept'));
    const id = await world.id('VPC/main');
    await world.delete('VPC/main');
    world.forgetCalls();
    await world.sweep({ strays: true });
    expect(world.logs).toMatchObject([{ level: 'warn', kind: 'VPC', id }]);
    expect([world.writes, world.live('vpc').length]).toEqual([[], 1]);
  });
});
