import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { MINUTE, manifest, manifestsIn, World } from '../support/world.ts';
import { converge, ec2, failOnce, gateway, inVpc, networkWith, ref, subnet, vpc, written } from './network-setup.ts';

const table = (name, more = {}) => manifest('RouteTable', name, { ...inVpc, ...more });
const using = (...names) => ({ associations: names.map((name) => ({ subnetIdRef: ref(name) })) });
const nat = [
  subnet('a', '10.0.1.0/24'),
  manifest('Address', 'nat'),
  manifest('NATGateway', 'nat', { subnetIdRef: ref('a'), allocationIdRef: ref('nat') }),
];
const tableIn = async (world, name) =>
  (await ec2(world, 'DescribeRouteTables', { RouteTableIds: [await world.id(`RouteTable/${name}`)] })).RouteTables[0];
const subnetIn = async (world, name) =>
  (await ec2(world, 'DescribeSubnets', { SubnetIds: [await world.id(`Subnet/${name}`)] })).Subnets[0];

describe('VPCs and subnets', () => {
  test('a subnet whose attribute call fails is finished, not made again', async () => {
    const world = await networkWith();
    failOnce(world, 'ModifySubnetAttribute', awsError('InternalError', 'An internal error has occurred', 500));
    await converge(world, subnet('a', '10.0.1.0/24', { mapPublicIPOnLaunch: true }));
    expect(written(world)).toEqual(['CreateSubnet', 'ModifySubnetAttribute', 'ModifySubnetAttribute']);
    expect(await subnetIn(world, 'a')).toMatchObject({ MapPublicIpOnLaunch: true });
  });

  test('a subnet that is deleted by hand comes back from its authored fields alone', async () => {
    const world = await networkWith(subnet('a', '10.0.1.0/24', { availabilityZone: 'us-east-1b' }));
    await ec2(world, 'DeleteSubnet', { SubnetId: await world.id('Subnet/a') });
    await world.settle();
    expect(await subnetIn(world, 'a')).toMatchObject({ AvailabilityZone: 'us-east-1b' });
    expect(world.writes.map(({ input }) => input.AvailabilityZoneId)).toEqual([undefined]);
  });

  test('dependants follow a VPC that is made again', async () => {
    const world = await networkWith(subnet('a', '10.0.1.0/24'), gateway);
    const [VpcId, InternetGatewayId] = [await world.id('VPC/main'), await world.id('InternetGateway/main')];
    await ec2(world, 'DetachInternetGateway', { InternetGatewayId, VpcId });
    await ec2(world, 'DeleteSubnet', { SubnetId: await world.id('Subnet/a') });
    await ec2(world, 'DeleteVpc', { VpcId });
    await world.settle();
    const next = await world.id('VPC/main');
    expect([next === VpcId, await world.unclean()]).toEqual([false, []]);
    expect(await subnetIn(world, 'a')).toMatchObject({ VpcId: next });
    const { InternetGateways } = await ec2(world, 'DescribeInternetGateways', {
      InternetGatewayIds: [InternetGatewayId],
    });
    expect(InternetGateways[0].Attachments).toMatchObject([{ VpcId: next }]);
  });

  test("someone else's group in a VPC that is being deleted is named and left alone", async () => {
    const world = await networkWith();
    const VpcId = await world.id('VPC/main');
    const { GroupId } = await ec2(world, 'CreateSecurityGroup', { VpcId, GroupName: 'theirs', Description: 'Theirs' });
    await world.delete('VPC/main');
    expect((await world.status('VPC/main')).message).toContain(`In its way: security group ${GroupId} (theirs).`);
    expect(new Set(written(world))).toEqual(new Set(['DeleteVpc']));
    await ec2(world, 'DeleteSecurityGroup', { GroupId });
    await world.advance(10 * MINUTE);
    await world.sweep();
    expect(await world.status('VPC/main')).toBeUndefined();
  });

  test('whatever else keeps a VPC from being deleted is named', async () => {
    const world = await networkWith();
    const VpcId = await world.id('VPC/main');
    const { InternetGatewayId } = (await ec2(world, 'CreateInternetGateway')).InternetGateway;
    await ec2(world, 'AttachInternetGateway', { InternetGatewayId, VpcId });
    await ec2(world, 'CreateSubnet', { VpcId, CidrBlock: '10.0.1.0/24' });
    await ec2(world, 'CreateRouteTable', { VpcId });
    await ec2(world, 'CreateNetworkAcl', { VpcId });
    await ec2(world, 'CreateVpcEndpoint', { VpcId, ServiceName: 'com.amazonaws.us-east-1.s3' });
    await world.delete('VPC/main');
    expect((await world.status('VPC/main')).message).toMatch(
      /way: subnet \S+ route table \S+ internet gateway \S+ network ACL \S+ endpoint \S+$/,
    );
  });

  test('the public addresses that keep an internet gateway attached are named', async () => {
    const world = await networkWith(gateway, subnet('a', '10.0.1.0/24'));
    const SubnetId = await world.id('Subnet/a');
    await ec2(world, 'CreateNetworkInterface', { SubnetId });
    const { NetworkInterfaceId } = (await ec2(world, 'CreateNetworkInterface', { SubnetId })).NetworkInterface;
    const { AllocationId } = await ec2(world, 'AllocateAddress');
    await ec2(world, 'AssociateAddress', { AllocationId, NetworkInterfaceId });
    await world.delete('InternetGateway/main');
    const { message } = await world.status('InternetGateway/main');
    expect(message).toContain(`In its way: network interface ${NetworkInterfaceId}.`);
  });

  test('a subnet of a further block waits for it, and goes before it', async () => {
    const world = await networkWith();
    await world.put(subnet('pods', '100.64.0.0/20'));
    await world.advance(2000);
    expect(await world.status('Subnet/pods')).toMatchObject({ sync: 'converging' });
    await converge(world, manifest('VPCCIDRBlock', 'pods', { ...inVpc, cidrBlock: '100.64.0.0/16' }));
    await world.delete('VPCCIDRBlock/pods', 'Subnet/pods');
    expect(await world.keys()).toHaveLength(1);
    expect((await world.status('VPC/main')).atProvider.cidrBlockAssociationSet).toHaveLength(1);
  });

  test('a VPC leaves the IPv6 block of another spec', async () => {
    const world = await networkWith(manifest('VPCCIDRBlock', 'six', { ...inVpc, amazonProvidedIpv6CidrBlock: true }));
    await world.pass('VPC/main');
    expect(written(world)).toEqual([]);
    expect((await world.status('VPC/main')).atProvider.ipv6CidrBlockAssociationSet).toHaveLength(1);
  });
});

describe('routing', () => {
  test.each([1, 2, 3])(
    'a route table that reads miss at first is made once, and can be deleted (seed %i)',
    async (seed) => {
      const world = new World({ seed });
      await converge(world, vpc);
      world.sandbox.faults.lagMs = 20_000;
      await converge(world, table('main'));
      await world.delete('RouteTable/main', 'VPC/main');
      expect([world.count('CreateRouteTable'), await world.keys()]).toEqual([1, []]);
    },
  );

  test('a NAT gateway that is deleted by hand is made again once, and its routes follow', async () => {
    const world = await networkWith(
      gateway,
      nat,
      table('private', { routes: [{ destinationCidrBlock: '0.0.0.0/0', natGatewayIdRef: ref('nat') }] }),
      manifest('Route', 'office', {
        routeTableIdRef: ref('private'),
        destinationCIDRBlock: '192.168.0.0/16',
        natGatewayIdRef: ref('nat'),
      }),
    );
    await ec2(world, 'DeleteNatGateway', { NatGatewayId: await world.id('NATGateway/nat') });
    await world.settle();
    const route = { NatGatewayId: await world.id('NATGateway/nat'), State: 'active' };
    expect(written(world)).toEqual(['CreateNatGateway', 'ReplaceRoute', 'ReplaceRoute']);
    expect((await tableIn(world, 'private')).Routes).toMatchObject([{ GatewayId: 'local' }, route, route]);
  });

  test('a public NAT gateway is not sent before the VPC has an internet gateway', async () => {
    const world = await networkWith();
    await world.put(nat);
    await world.advance(5000);
    expect((await world.status('NATGateway/nat')).message).toContain('needs an internet gateway');
    await converge(world, gateway);
    expect(world.count('CreateNatGateway')).toBe(1);
  });

  test('a subnet moves between tables, and is never taken from one that declares it', async () => {
    const world = await networkWith(subnet('a', '10.0.1.0/24'), table('old', using('a')), table('new'));
    await world.put(table('new', using('a')));
    await world.advance(5000);
    expect((await tableIn(world, 'old')).Associations).toHaveLength(1);
    await converge(world, table('old'));
    expect((await tableIn(world, 'new')).Associations).toMatchObject([{ SubnetId: await world.id('Subnet/a') }]);
  });

  test("a table leaves a gateway endpoint's route and the local one", async () => {
    const routes = [{ destinationCidrBlock: '10.0.0.0/16', gatewayId: 'local' }];
    const world = await networkWith(table('main', { routes }));
    await ec2(world, 'CreateVpcEndpoint', {
      VpcId: await world.id('VPC/main'),
      ServiceName: 'com.amazonaws.us-east-1.s3',
      RouteTableIds: [await world.id('RouteTable/main')],
    });
    await world.sweep();
    expect([written(world), (await tableIn(world, 'main')).Routes.length]).toEqual([[], 2]);
  });

  test.each([
    ['dropped', []],
    ['declared local', [{ destinationCidrBlock: '10.0.0.0/16', gatewayId: 'local' }]],
  ])("the VPC's own range can be sent through an appliance, and becomes local again when %s", async (_, later) => {
    const world = await networkWith(subnet('a', '10.0.1.0/24'));
    const made = await ec2(world, 'CreateNetworkInterface', { SubnetId: await world.id('Subnet/a') });
    const { NetworkInterfaceId } = made.NetworkInterface;
    const routes = [{ destinationCidrBlock: '10.0.0.0/16', networkInterfaceId: NetworkInterfaceId }];
    await converge(world, table('main', { routes }));
    expect((await tableIn(world, 'main')).Routes).toMatchObject([{ NetworkInterfaceId }]);
    await converge(world, table('main', { routes: later }));
    expect((await tableIn(world, 'main')).Routes).toMatchObject([{ GatewayId: 'local' }]);
  });

  const out = { destinationCidrBlock: '0.0.0.0/0', gatewayId: 'igw-1' };
  test.each([
    [table('t', { routes: [out, out] }), /routes\[1\]: is a second route to 0.0.0.0\/0/],
    [table('t', { routes: [{ ...out, natGatewayIdRef: ref('n') }] }), /cannot be given together with gatewayId/],
    [table('t', { routes: [{ gatewayId: 'igw-1' }] }), /needs one of destinationCidrBlock/],
    [table('t', { routes: [{ ...out, gatewayId: 'nat-1' }] }), /gatewayId: .*give it in natGatewayId/],
    [
      manifest('Route', 'r', { routeTableId: 'rtb-1', destinationCIDRBlock: '0.0.0.0/0', gatewayId: 'nat-1' }),
      /gatewayId: .*give it in natGatewayId/,
    ],
    [manifest('NATGateway', 'n', { subnetId: 'subnet-1' }), /allocationId: is required for a public gateway/],
  ])('bad input %# is rejected', async (bad, message) => {
    await expect(new World().put(bad)).rejects.toThrow(message);
  });
});

test('the example environment converges under lag, and leaves nothing when deleted', async () => {
  const folder = new URL('../../examples/network/', import.meta.url).pathname;
  const manifests = manifestsIn(...readdirSync(folder).map((file) => folder + file));
  const world = new World();
  Object.assign(world.sandbox.faults, { lagMs: 3000, transitionMs: 5000 });
  await converge(world, manifests.reverse());
  expect(manifests.length).toBeGreaterThanOrEqual(30);
  expect([world.live('instance').length, world.count('CreateNatGateway')]).toEqual([4, 2]);
  await world.delete(...(await world.keys()));
  expect([await world.unclean(), world.live()]).toEqual([[], []]);
});
