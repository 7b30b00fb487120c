import { describe, expect, test } from 'vitest';
import { manifest, World } from '../support/world.ts';

const ref = (name: string) => ({ name });
const inMain = { vpcIdRef: ref('main') };
const BALANCER = 'arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/net/orders/0123456789abcdef';

const network = [
  manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', enableDnsHostNames: true }),
  manifest('Subnet', 'a', { ...inMain, cidrBlock: '10.0.1.0/24', availabilityZone: 'us-east-1a' }),
  manifest('Subnet', 'b', { ...inMain, cidrBlock: '10.0.2.0/24', availabilityZone: 'us-east-1b' }),
];
const hub = (fields = {}) => manifest('TransitGateway', 'hub', fields);
const table = manifest('TransitGatewayRouteTable', 'spokes', { transitGatewayIdRef: ref('hub') });
const attachment = (...subnets: string[]) =>
  manifest('TransitGatewayVPCAttachment', 'main', {
    ...inMain,
    transitGatewayIdRef: ref('hub'),
    subnetIdRefs: subnets.map(ref),
  });
const route = (name: string, fields: object) =>
  manifest('TransitGatewayRoute', name, { destinationCIDRBlock: '10.0.0.0/16', ...fields });
const toMain = route('to-main', {
  transitGatewayRouteTableIdRef: ref('spokes'),
  transitGatewayAttachmentIdRef: ref('main'),
});
const privateRoutes = manifest('RouteTable', 'private', {
  ...inMain,
  routes: [{ destinationCidrBlock: '172.16.0.0/12', transitGatewayIdRef: ref('hub') }],
});
const s3 = manifest('VPCEndpoint', 's3', {
  ...inMain,
  serviceName: 'com.amazonaws.us-east-1.s3',
  routeTableIdRefs: [ref('private')],
});
const queue = (fields = {}, more = {}) =>
  manifest(
    'VPCEndpoint',
    'queue',
    { ...inMain, vpcEndpointType: 'Interface', serviceName: 'com.amazonaws.us-east-1.sqs', ...fields },
    more,
  );
const orders = manifest('VPCEndpointServiceConfiguration', 'orders', { networkLoadBalancerARNs: [BALANCER] });
const estate = [
  toMain,
  s3,
  queue({ subnetIdRefs: [ref('a')] }),
  orders,
  privateRoutes,
  attachment('a'),
  table,
  hub(),
  ...network,
];

const ec2 = (world: World, action: string, input: object = {}): Promise<any> =>
  world.sandbox.call('ec2', action, input as never);
const census = (world: World) =>
  world
    .live()
    .map(({ type }) => type)
    .sort();

async function routesIn(world: World): Promise<any[]> {
  const TransitGatewayRouteTableId = await world.id('TransitGatewayRouteTable/spokes');
  const Filters = [{ Name: 'type', Values: ['static'] }];
  return (await ec2(world, 'SearchTransitGatewayRoutes', { TransitGatewayRouteTableId, Filters })).Routes;
}

describe('where changes take minutes and reads lag', () => {
  test.each([1, 2, 3, 4, 5, 6])('all converges, follows edits and losses, and deletes (seed %i)', async (seed) => {
    const world = new World({ seed, faults: { transitionMs: 90_000, lagMs: 20_000 } });
    await world.apply(estate);
    expect(await world.unclean()).toEqual([]);
    const once = census(world);
    expect(once.filter((type) => /transit|endpoint/.test(type))).toHaveLength(7);

    await world.apply(
      hub({ description: 'Edited', options: { dnsSupport: 'disable' } }),
      attachment('b'),
      queue({ subnetIdRefs: [ref('a'), ref('b')] }),
    );
    expect(await world.unclean()).toEqual([]);
    expect(await ec2(world, 'DescribeTransitGatewayVpcAttachments')).toMatchObject({
      TransitGatewayVpcAttachments: [{ State: 'available', SubnetIds: [await world.id('Subnet/b')] }],
    });

    const lost = await world.id('TransitGatewayVPCAttachment/main');
    await ec2(world, 'DeleteTransitGatewayVpcAttachment', { TransitGatewayAttachmentId: lost });
    await ec2(world, 'DeleteVpcEndpoints', { VpcEndpointIds: [await world.id('VPCEndpoint/s3')] });
    await world.sweep();
    expect(await world.unclean()).toEqual([]);
    expect(census(world)).toEqual(once);
    const TransitGatewayAttachmentId = await world.id('TransitGatewayVPCAttachment/main');
    expect(TransitGatewayAttachmentId).not.toBe(lost);
    expect(await routesIn(world)).toMatchObject([
      { State: 'active', TransitGatewayAttachments: [{ TransitGatewayAttachmentId }] },
    ]);

    await world.delete(...(await world.keys()));
    expect(await world.unclean()).toEqual([]);
    expect(world.live()).toEqual([]);
  });

  test.each([1000, 100_000, 200_000])('deleting %i ms into the creation leaves nothing', async (elapsed) => {
    const world = new World({ faults: { transitionMs: 90_000, lagMs: 20_000 } });
    await world.put(estate);
    await world.advance(elapsed);
    expect(await world.unclean()).not.toEqual([]);
    await world.delete(...(await world.keys()));
    expect(await world.unclean()).toEqual([]);
    expect(world.live()).toEqual([]);
  });
});

test("a route table leaves a gateway endpoint's route alone", async () => {
  const world = new World();
  await world.apply(estate);
  world.forgetCalls();
  await world.sweep();
  expect(world.writes).toEqual([]);
  const { RouteTables } = await ec2(world, 'DescribeRouteTables', {
    RouteTableIds: [await world.id('RouteTable/private')],
  });
  expect(RouteTables[0].Routes.map((each) => each.GatewayId)).toContain(await world.id('VPCEndpoint/s3'));
});

test("someone else's attachment is named, and is left alone, by the gateway and table that it holds up", async () => {
  const world = new World();
  await world.apply(hub({ options: { defaultRouteTableAssociation: 'disable' } }), table, network);
  const { TransitGatewayVpcAttachment: theirs } = await ec2(world, 'CreateTransitGatewayVpcAttachment', {
    TransitGatewayId: await world.id('TransitGateway/hub'),
    VpcId: await world.id('VPC/main'),
    SubnetIds: [await world.id('Subnet/a')],
  });
  const association = {
    TransitGatewayAttachmentId: theirs.TransitGatewayAttachmentId,
    TransitGatewayRouteTableId: await world.id('TransitGatewayRouteTable/spokes'),
  };
  await ec2(world, 'AssociateTransitGatewayRouteTable', association);

  await world.delete('TransitGateway/hub', 'TransitGatewayRouteTable/spokes');
  expect((await world.status('TransitGatewayRouteTable/spokes')).message).toContain(theirs.TransitGatewayAttachmentId);
  await ec2(world, 'DisassociateTransitGatewayRouteTable', association);
  await world.sweep();
  expect((await world.status('TransitGateway/hub')).message).toContain(
    `attachment ${theirs.TransitGatewayAttachmentId} of vpc-`,
  );
  await ec2(world, 'DeleteTransitGatewayVpcAttachment', {
    TransitGatewayAttachmentId: theirs.TransitGatewayAttachmentId,
  });
  await world.sweep();
  expect(await world.status('TransitGateway/hub')).toBeUndefined();
});

test('a gateway that has no default table left says how to give it one', async () => {
  const world = new World();
  const options = { defaultRouteTableAssociation: 'disable', defaultRouteTablePropagation: 'disable' };
  await world.apply(hub({ options }), table);
  await world.apply(hub({ options: { ...options, defaultRouteTableAssociation: 'enable' } }));
  expect((await world.status('TransitGateway/hub')).message).toContain('modify-transit-gateway');
  expect(world.count('ModifyTransitGateway')).toBe(0);
});

test("S3's private DNS can be turned on for the whole VPC, which has no gateway endpoint", async () => {
  const world = new World();
  const dnsOptions = { privateDNSOnlyForInboundResolverEndpoint: false };
  const fields = { serviceName: 'com.amazonaws.us-east-1.s3', dnsOptions };
  await world.apply(network, queue({ ...fields, privateDNSEnabled: false }));
  await world.apply(queue({ ...fields, privateDNSEnabled: true }));
  expect(await world.unclean()).toEqual([]);
});

test('a service names the endpoints that hold up its deletion', async () => {
  const world = new World();
  await world.apply(orders, network);
  const { serviceName } = (await world.status('VPCEndpointServiceConfiguration/orders')).atProvider
    .serviceConfiguration;
  await world.apply(queue({ serviceName }));
  expect(await world.status('VPCEndpoint/queue')).toMatchObject({
    ready: 'False',
    atProvider: { state: 'pendingAcceptance' },
  });
  await world.delete('VPCEndpointServiceConfiguration/orders');
  expect((await world.status('VPCEndpointServiceConfiguration/orders')).message).toContain(
    await world.id('VPCEndpoint/queue'),
  );
  await world.delete('VPCEndpoint/queue');
  expect(await world.status('VPCEndpointServiceConfiguration/orders')).toBeUndefined();
});

test('a route in a misspelt table holds back no other', async () => {
  const world = new World();
  await world.apply(route('astray', { transitGatewayRouteTableId: 'spokes!', blackhole: true }), estate);
  await world.sweep();
  expect(await world.unclean()).toEqual([expect.stringMatching(/^TransitGatewayRoute\/astray: .*Malformed/)]);
});

test("a new address in one subnet keeps the endpoint's interface in the other", async () => {
  const world = new World();
  await world.apply(network);
  const [a, b] = [await world.id('Subnet/a'), await world.id('Subnet/b')];
  const addressed = (ipv4: string) =>
    queue({
      subnetIds: [a, b],
      subnetConfigurations: [
        { subnetID: a, ipv4: '10.0.1.50' },
        { subnetID: b, ipv4 },
      ],
    });
  const interfaces = async () => {
    const { NetworkInterfaces } = await ec2(world, 'DescribeNetworkInterfaces');
    return Object.fromEntries(NetworkInterfaces.map((each) => [each.PrivateIpAddress, each.NetworkInterfaceId]));
  };
  await world.apply(addressed('10.0.2.50'));
  const before = await interfaces();
  await world.apply(addressed('10.0.2.60'));
  expect(await interfaces()).toEqual({ '10.0.1.50': before['10.0.1.50'], '10.0.2.60': expect.any(String) });
});

test('two subnets in one zone are a refusal, not a conflict', async () => {
  const world = new World();
  const twin = manifest('Subnet', 'twin', { ...inMain, cidrBlock: '10.0.3.0/24', availabilityZone: 'us-east-1a' });
  await world.apply(network, twin, hub(), attachment('a', 'twin'));
  expect(await world.unclean()).toEqual([expect.stringMatching(/ReconcileError: .*DuplicateSubnetsInSameZone/)]);
});

test("an interface endpoint's DNS name goes to its connection secret", async () => {
  const world = new World();
  await world.apply(network, queue({}, { writeConnectionSecretToRef: { name: 'queue', namespace: 'default' } }));
  const SecretId = (await world.engine.store.get(await world.keyOf('VPCEndpoint/queue')))!.state.secret;
  const { SecretString } = await world.sandbox.call('secretsmanager', 'GetSecretValue', { SecretId });
  const { VpcEndpoints } = await ec2(world, 'DescribeVpcEndpoints');
  expect(JSON.parse(SecretString!)).toEqual({ endpoint: VpcEndpoints[0].DnsEntries[0].DnsName });
});

test.each([
  [hub({ options: { amazonSideASN: 7224 } }), /amazonSideASN: must be a private ASN/],
  [route('nowhere', { transitGatewayRouteTableIdRef: ref('spokes') }), /transitGatewayAttachmentId: is required/],
  [
    manifest('VPCEndpointServiceConfiguration', 'both', {
      networkLoadBalancerARNs: ['a'],
      gatewayLoadBalancerARNs: ['b'],
    }),
    /gatewayLoadBalancerARNs: cannot be set together/,
  ],
])('a spec that AWS would never take is rejected (%#)', async (spec, reason) => {
  await expect(new World().put(spec)).rejects.toThrow(reason);
});
