import { describe, expect, test } from 'vitest';
import { converge, ec2, gateway, inVpc, networkWith, ref, subnet, vpc, written } from '../kinds/network-setup.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

const table = (routes) => manifest('RouteTable', 'public', { ...inVpc, routes });
const route = (target) =>
  manifest('Route', 'out', { routeTableIdRef: ref('public'), destinationCIDRBlock: '0.0.0.0/0', ...target });
const toGateway = { gatewayIdRef: ref('main') };
const routed = table([{ destinationCidrBlock: '0.0.0.0/0', ...toGateway }]);
const nat = manifest('NATGateway', 'nat', { subnetIdRef: ref('a'), connectivityType: 'private' });
const ssh = { fromPort: 22, toPort: 22 };
const group = manifest('SecurityGroup', 'web', {
  ...inVpc,
  groupName: 'web',
  description: 'web',
  ingress: [{ ipProtocol: 'tcp', ...ssh, ipRanges: [{ cidrIp: '10.0.0.0/8' }] }],
});
const rule = (cidrBlock) =>
  manifest('SecurityGroupRule', 'ssh', {
    securityGroupIdRef: ref('web'),
    type: 'ingress',
    protocol: 'tcp',
    ...ssh,
    cidrBlock,
  });
const wayOut = async (world) =>
  (
    await ec2(world, 'DescribeRouteTables', { RouteTableIds: [await world.id('RouteTable/public')] })
  ).RouteTables[0].Routes.find((each) => each.DestinationCidrBlock === '0.0.0.0/0');

describe('a rule or route that its group or table declares too', () => {
  test.each([1, 2])('is never reported as a conflict while reads lag (seed %i)', async (seed) => {
    const world = new World({ seed, faults: { lagMs: 2000 } });
    await converge(world, vpc, gateway, group, rule('10.0.0.0/8'), routed, route(toGateway));
    expect(world.published.filter(({ sync }) => sync === 'dirty')).toEqual([]);
  });

  test('is not interrupted when its own spec is deleted, and goes once the table drops it', async () => {
    const world = await networkWith(gateway, group, rule('10.0.0.0/8'), routed, route(toGateway));
    await world.delete('SecurityGroupRule/ssh', 'Route/out');
    expect([written(world), await world.unclean(), await world.get('Route/out')]).toEqual([[], [], undefined]);

    await converge(world, table([]));
    expect(await wayOut(world)).toBeUndefined();
  });

  test('is told from another rule of the same group, which goes with its spec', async () => {
    const world = await networkWith(group, rule('192.168.0.0/16'));
    await world.markDeleted(['SecurityGroupRule/ssh']);
    await world.pass('SecurityGroupRule/ssh');
    expect(written(world)).toEqual(['RevokeSecurityGroupIngress']);
  });

  test('is repaired without a conflict when someone changes it', async () => {
    const world = await networkWith(gateway, routed, route(toGateway), subnet('a', '10.0.1.0/24'), nat);
    await ec2(world, 'ReplaceRoute', {
      RouteTableId: await world.id('RouteTable/public'),
      DestinationCidrBlock: '0.0.0.0/0',
      NatGatewayId: await world.id('NATGateway/nat'),
    });
    await world.pass('Route/out');
    await world.settle();
    expect((await wayOut(world)).GatewayId).toBe(await world.id('InternetGateway/main'));
    expect(world.published.filter(({ sync }) => sync === 'dirty')).toEqual([]);
  });

  test("keeps the table's target where the two disagree, until the table drops it", async () => {
    const world = await networkWith(gateway, routed, subnet('a', '10.0.1.0/24'), nat);
    await world.put(route({ natGatewayIdRef: ref('nat') }));
    await world.advance(MINUTE);
    expect(written(world)).toEqual([]);
    expect(await world.status('Route/out')).toMatchObject({
      reason: 'Conflict',
      message: expect.stringContaining('RouteTable/public declares the same'),
    });

    await converge(world, table([]));
    expect((await wayOut(world)).NatGatewayId).toBe(await world.id('NATGateway/nat'));
  });
});
