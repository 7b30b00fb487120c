import { describe, expect, test } from 'vitest';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { ScratchTable } from '../../lib/store/scratch-table.ts';
import { MINUTE, manifest, World } from '../support/world.ts';
import { environment, inShuffledOrder, nameOf, WIRING, wiring } from './environment-setup.ts';

const ORDERS = 100;
const names = environment.map(nameOf);

const ids = (world: World) =>
  world
    .live()
    .map(({ id }) => id)
    .sort();
const uncleanNames = async (world: World) => (await world.unclean()).map((line) => line.split(':')[0]).sort();
const callsForHelp = (world: World) =>
  world.published
    .filter(({ sync }) => sync === 'dirty')
    .map(({ kind, name, condition }) => `${kind}/${name}: ${condition?.message}`);

async function expectBuilt(world: World): Promise<void> {
  expect(await world.unclean()).toEqual([]);
  expect(await wiring(world)).toEqual(WIRING);
}

async function built(): Promise<World> {
  const world = new World();
  await world.apply(environment);
  await expectBuilt(world);
  return world;
}

async function expectRoundTrip(world: World, seed: number, patienceMs: number): Promise<void> {
  const applied = await inShuffledOrder(world, seed, environment, (each) => world.put(each));
  await expectBuilt(world);
  // Even what has been deleted is listed, so a resource that failed and was made again would show.
  const made = world.sandbox.inventory().map(({ type, tags }) => `${type} ${JSON.stringify(tags)}`);
  expect(made.filter((each, at) => each.includes('trueup.io/owner') && made.indexOf(each) < at)).toEqual([]);

  const deleted = await inShuffledOrder(world, -seed, names, (name) => world.markDeleted([name]));
  expect([await world.keys(), world.live()]).toEqual([[], []]);
  expect(callsForHelp(world)).toEqual([]);
  expect(Math.max(applied, deleted)).toBeLessThan(patienceMs);
}

describe('order', () => {
  test('the example has 30 resources or more', () => {
    expect(new Set(names).size).toBeGreaterThanOrEqual(30);
  });

  test.each(Array.from({ length: ORDERS }, (_, at) => at + 1))('it converges and is deleted in order %i', (seed) =>
    expectRoundTrip(new World({ seed }), seed, MINUTE),
  );

  test.each([101, 102, 103])('reads that lag and changes that take time need nobody, in order %i', (seed) =>
    expectRoundTrip(new World({ seed, faults: { lagMs: 2000, transitionMs: 5000 } }), seed, 2 * MINUTE),
  );
});

describe('one broken resource', () => {
  test('a subnet that AWS refuses holds back only what is in it, until it is allowed', async () => {
    const world = new World();
    const allow = world.sandbox.intercept((call, next) =>
      call.action === 'CreateSubnet' && call.input.CidrBlock === '10.20.1.0/24'
        ? Promise.reject(awsError('UnauthorizedOperation', 'You are not authorized to perform this operation.', 403))
        : next(),
    );
    await world.apply(environment);

    const waiting = ['NATGateway/shop-b', 'Route/shop-private-b-out', 'RouteTable/shop-public'];
    expect(await uncleanNames(world)).toEqual([...waiting, 'Subnet/shop-public-b']);
    expect(await world.status('Subnet/shop-public-b')).toMatchObject({
      sync: 'dirty',
      message: expect.stringContaining('UnauthorizedOperation'),
    });
    for (const name of waiting) expect(await world.status(name)).toMatchObject({ reason: 'WaitingForReference' });
    expect((await world.status('NATGateway/shop-b')).message).toContain('Subnet/shop-public-b');
    expect((await wiring(world)).filter((line) => !WIRING.includes(line))).toEqual([
      'table shop-private-b: [] for shop-private-b',
      'table shop-public: [0.0.0.0/0 via shop] for shop-public-a',
    ]);

    allow();
    await world.advance(120 * MINUTE);
    await expectBuilt(world);
  });

  test('the environment can be deleted while one of its resources has never been made', async () => {
    const world = new World();
    await world.apply(environment.filter((each) => nameOf(each) !== 'InternetGateway/shop'));
    expect(world.count('CreateNatGateway')).toBe(0);
    await world.delete(...(await world.keys()));
    expect([await world.keys(), world.live()]).toEqual([[], []]);
  });
});

describe('disaster recovery', () => {
  test('an empty account is rebuilt from the table, and dependants follow the new ids', async () => {
    const before = await built();
    await before.advance(10 * MINUTE);
    const world = new World({ seed: 2, table: before.table, time: before.time });
    await world.sweep();

    await expectBuilt(world);
    expect(ids(world)).toHaveLength(ids(before).length);
    expect(await world.id('VPC/shop')).toBe(world.live('vpc')[0].id);
    expect(await world.id('VPC/shop')).not.toBe(before.live('vpc')[0].id);
    expect(callsForHelp(world)).toEqual([]);
  });

  test.each([1, 2, 3])('an empty table takes everything back without a write, in order %i', async (seed) => {
    const before = await built();
    const existing = ids(before);
    const world = new World({ seed: seed + 1, sandbox: before.sandbox, time: before.time });
    await inShuffledOrder(world, seed, environment, (each) => world.put(each));

    await expectBuilt(world);
    expect(world.writes.map((call) => call.action)).toEqual([]);
    expect(ids(world)).toEqual(existing);

    await world.delete(...names);
    expect([await world.keys(), world.live()]).toEqual([[], []]);
  });

  test('a restored table changes nothing until it is resumed, and then makes nothing twice', async () => {
    const backup = await built();
    const { sandbox, time } = backup;
    await backup.markDeleted(['Instance/shop-database']);

    // After the backup, the instance is deleted and applied again, a gateway is made anew and a port is opened.
    const later = new World({ seed: 2, sandbox, time, table: new ScratchTable(backup.table) });
    await later.sweep();
    await sandbox.call('ec2', 'DeleteNatGateway', { NatGatewayId: await later.id('NATGateway/shop-a') });
    await later.apply(environment);
    await expectBuilt(later);
    await sandbox.call('ec2', 'AuthorizeSecurityGroupIngress', {
      GroupId: await later.id('SecurityGroup/shop-proxy'),
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
    });
    const lasting = () => sandbox.inventory().filter(({ live, tags }) => live && tags['trueup.io/owner']);
    const existing = lasting();

    const table = Object.assign(new ScratchTable(backup.table), { id: async () => 'restored' });
    const world = new World({ seed: 3, sandbox, time, table });
    await world.advance(10 * MINUTE);
    await world.sweep();
    expect(world.writes).toEqual([]);
    expect((await world.status('SecurityGroup/shop-proxy')).message).toContain('restored');

    await world.engine.store.setBrake(undefined);
    await world.sweep();
    await expectBuilt(world);
    expect(world.writes.map((call) => call.action)).toEqual(['RevokeSecurityGroupIngress']);
    expect(lasting()).toEqual(existing);
  });
});

describe('two groups that refer to each other', () => {
  const vpc = environment.find(({ kind }) => kind === 'VPC');
  const group = (name, other) =>
    manifest('SecurityGroup', name, {
      vpcIdRef: { name: 'shop' },
      groupName: name,
      description: name,
      ingress: [{ ipProtocol: 'tcp', fromPort: 80, toPort: 80, userIdGroupPairs: [{ groupIdRef: { name: other } }] }],
    });

  test('converge and are deleted, even when each step comes to rest before the next', async () => {
    const world = new World();
    for (const each of [group('left', 'right'), vpc, group('right', 'left')]) await world.apply(each);
    expect(await world.unclean()).toEqual([]);
    expect(await wiring(world)).toEqual(['group left: 80 from right', 'group right: 80 from left']);

    await world.delete('SecurityGroup/left');
    expect((await world.status('SecurityGroup/left')).message).toContain('SecurityGroup/right');
    expect(await wiring(world)).toHaveLength(2);

    await world.delete('SecurityGroup/right');
    expect(await world.keys()).toHaveLength(1);
    expect(world.live('security-group')).toEqual([]);
  });
});
