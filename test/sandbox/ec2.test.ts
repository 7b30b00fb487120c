import { expect, test } from 'vitest';
import { codeOf, IMAGE, network, setUp } from './ec2-setup.ts';

test('subnets must fit and not overlap, and hold back their VPC', async () => {
  const { ec2, sandbox } = setUp();
  const { VpcId, SubnetId } = await network(ec2);
  const subnet = (CidrBlock) => codeOf(ec2.createSubnet({ VpcId, CidrBlock }));
  expect(await subnet('10.0.0.0/20')).toBe('InvalidSubnet.Conflict');
  expect(await subnet('10.0.1.16/28')).toBe('InvalidSubnet.Conflict');
  expect(await subnet('10.1.0.0/24')).toBe('InvalidSubnet.Range');
  expect(await codeOf(ec2.deleteVpc({ VpcId }))).toBe('DependencyViolation');
  await ec2.deleteSubnet({ SubnetId });
  await ec2.deleteVpc({ VpcId });
  expect(sandbox.inventory()).toEqual([]);
});

test('rules come back canonical and regrouped, and a revoke of nothing is silent only in the default VPC', async () => {
  const { ec2 } = setUp();
  const { VpcId } = await network(ec2);
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'web', Description: 'web' });
  const ssh = (CidrIp, id = GroupId) => ({
    GroupId: id,
    IpPermissions: [{ IpProtocol: '6', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp }] }],
  });
  await ec2.authorizeSecurityGroupIngress(ssh('10.1.2.3/16'));
  await ec2.authorizeSecurityGroupIngress(ssh('10.2.0.0/16'));
  expect(await codeOf(ec2.authorizeSecurityGroupIngress(ssh('10.1.0.0/16')))).toBe('InvalidPermission.Duplicate');
  expect((await ec2.describeSecurityGroups({ GroupIds: [GroupId] })).SecurityGroups[0]).toMatchObject({
    IpPermissions: [{ IpProtocol: 'tcp', IpRanges: [{ CidrIp: '10.1.0.0/16' }, { CidrIp: '10.2.0.0/16' }] }],
    IpPermissionsEgress: [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
  });
  expect(await codeOf(ec2.revokeSecurityGroupIngress(ssh('10.3.0.0/16')))).toBe('InvalidPermission.NotFound');
  const other = await ec2.createSecurityGroup({ GroupName: 'web', Description: 'web' });
  expect((await ec2.revokeSecurityGroupIngress(ssh('10.3.0.0/16', other.GroupId))).UnknownIpPermissions).toHaveLength(
    1,
  );
});

test('type and user data change only while stopped, and the user data blob is encoded again', async () => {
  const { ec2 } = setUp();
  const request = { ...IMAGE, ClientToken: 'one' };
  const [{ InstanceId }] = (await ec2.runInstances(request)).Instances;
  const resize = () => codeOf(ec2.modifyInstanceAttribute({ InstanceId, InstanceType: { Value: 't3.large' } }));
  expect(await resize()).toBe('IncorrectInstanceState');
  await ec2.stopInstances({ InstanceIds: [InstanceId] });
  expect(await resize()).toBe('accepted');
  await ec2.modifyInstanceAttribute({ InstanceId, UserData: { Value: Buffer.from('aGk=') } });
  expect((await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' })).UserData.Value).toBe(
    btoa('aGk='),
  );
  expect(await codeOf(ec2.runInstances({ ...request, KeyName: 'other' }))).toBe('IdempotentParameterMismatch');
  await ec2.terminateInstances({ InstanceIds: [InstanceId] });
  expect(await codeOf(ec2.runInstances(request))).toBe('IdempotentInstanceTerminated');
  expect((await ec2.describeVolumes({})).Volumes).toEqual([]);
});

test('a persistent Spot request launches again until it is cancelled', async () => {
  const { ec2, live } = setUp();
  const SpotOptions = { SpotInstanceType: 'persistent', InstanceInterruptionBehavior: 'stop' };
  const [first] = (await ec2.runInstances({ ...IMAGE, InstanceMarketOptions: { MarketType: 'spot', SpotOptions } }))
    .Instances;
  await ec2.terminateInstances({ InstanceIds: [first.InstanceId] });
  const [second] = live('instance');
  expect(second.id).not.toBe(first.InstanceId);
  await ec2.cancelSpotInstanceRequests({ SpotInstanceRequestIds: [first.SpotInstanceRequestId] });
  await ec2.terminateInstances({ InstanceIds: [second.id] });
  expect(live('instance')).toEqual([]);
});

test('a NAT gateway fails without an internet gateway, holds its address, and leaves a blackhole', async () => {
  const { ec2 } = setUp();
  const { VpcId, SubnetId } = await network(ec2);
  const { AllocationId } = await ec2.allocateAddress({});
  await ec2.createNatGateway({ SubnetId, AllocationId });
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ InternetGatewayId, VpcId });
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId, AllocationId })).NatGateway;
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', NatGatewayId });
  expect(await codeOf(ec2.releaseAddress({ AllocationId }))).toBe('InvalidIPAddress.InUse');
  expect(await codeOf(ec2.detachInternetGateway({ InternetGatewayId, VpcId }))).toBe('DependencyViolation');
  await ec2.deleteNatGateway({ NatGatewayId });
  expect((await ec2.describeNatGateways({})).NatGateways.map(({ State }) => State)).toEqual(['failed', 'deleted']);
  const [{ Routes }] = (await ec2.describeRouteTables({ RouteTableIds: [RouteTableId] })).RouteTables;
  expect(Routes).toMatchObject([{ GatewayId: 'local' }, { NatGatewayId, State: 'blackhole' }]);
  await ec2.releaseAddress({ AllocationId });
});

test('a volume grows after a while, one change at a time, and never shrinks', async () => {
  const { ec2, time } = setUp({ faults: { transitionMs: 1000 } });
  const { VolumeId } = await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 10, VolumeType: 'gp3' });
  time.now += 1000;
  expect(await codeOf(ec2.modifyVolume({ VolumeId, Size: 5 }))).toBe('InvalidParameterValue');
  await ec2.modifyVolume({ VolumeId, Size: 20 });
  expect(await codeOf(ec2.modifyVolume({ VolumeId, Size: 30 }))).toBe('IncorrectModificationState');
  expect((await ec2.describeVolumes({})).Volumes).toMatchObject([{ Size: 10 }]);
  time.now += 1000;
  expect((await ec2.describeVolumes({})).Volumes).toMatchObject([{ Size: 20, Iops: 3000, Throughput: 125 }]);
});

test('endpoints own their routes and interfaces, and a failed delete hides in a good reply', async () => {
  const { ec2 } = setUp();
  const { VpcId, SubnetId } = await network(ec2);
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  const gateway = { VpcId, ServiceName: 'com.amazonaws.us-east-1.s3', RouteTableIds: [RouteTableId] };
  await ec2.createVpcEndpoint(gateway);
  expect(await codeOf(ec2.createVpcEndpoint(gateway))).toBe('RouteAlreadyExists');
  const NetworkLoadBalancerArns = ['arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/net/a/1'];
  const { ServiceName, ServiceId } = (await ec2.createVpcEndpointServiceConfiguration({ NetworkLoadBalancerArns }))
    .ServiceConfiguration;
  const { VpcEndpoint } = await ec2.createVpcEndpoint({
    VpcId,
    ServiceName,
    VpcEndpointType: 'Interface',
    SubnetIds: [SubnetId],
  });
  expect((await ec2.deleteVpcEndpointServiceConfigurations({ ServiceIds: [ServiceId] })).Unsuccessful).toHaveLength(1);
  expect(await codeOf(ec2.deleteSubnet({ SubnetId }))).toBe('DependencyViolation');
  await ec2.deleteVpcEndpoints({ VpcEndpointIds: [VpcEndpoint.VpcEndpointId] });
  await ec2.deleteSubnet({ SubnetId });
});

test('only the other account, in its region, can accept a peering', async () => {
  const { ec2, client, live } = setUp();
  const peer = client('eu-west-1', { account: '210987654321' });
  const request = {
    PeerVpcId: (await network(peer, '10.1')).VpcId,
    PeerOwnerId: '210987654321',
    PeerRegion: 'eu-west-1',
  };
  const { VpcPeeringConnectionId } = (
    await ec2.createVpcPeeringConnection({ ...request, VpcId: (await network(ec2)).VpcId })
  ).VpcPeeringConnection;
  expect(await codeOf(ec2.acceptVpcPeeringConnection({ VpcPeeringConnectionId }))).toBe('OperationNotPermitted');
  await peer.acceptVpcPeeringConnection({ VpcPeeringConnectionId });
  expect((await ec2.describeVpcPeeringConnections({})).VpcPeeringConnections).toMatchObject([
    { Status: { Code: 'active' } },
  ]);
  expect(live('vpc-peering-connection')).toHaveLength(1);
});

test('an instance takes the default version of its template, under its own settings', async () => {
  const { ec2 } = setUp();
  const LaunchTemplateName = 'web';
  await ec2.createLaunchTemplate({
    LaunchTemplateName,
    LaunchTemplateData: { KeyName: 'one', InstanceType: 'm5.large' },
  });
  await ec2.createLaunchTemplateVersion({
    LaunchTemplateName,
    SourceVersion: '1',
    LaunchTemplateData: { KeyName: 'two' },
  });
  await ec2.modifyLaunchTemplate({ LaunchTemplateName, DefaultVersion: '2' });
  const { Instances } = await ec2.runInstances({ ...IMAGE, LaunchTemplate: { LaunchTemplateName } });
  expect(Instances).toMatchObject([{ KeyName: 'two', InstanceType: 't3.small' }]);
});

test('a transit gateway routes only for attached VPCs, and outlives its attachments', async () => {
  const { ec2, live } = setUp();
  const { VpcId, SubnetId } = await network(ec2);
  const { TransitGatewayId, Options } = (await ec2.createTransitGateway({})).TransitGateway;
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  const DestinationCidrBlock = '172.16.0.0/12';
  const route = () => codeOf(ec2.createRoute({ RouteTableId, DestinationCidrBlock, TransitGatewayId }));
  expect(await route()).toBe('InvalidTransitGatewayID.NotFound');
  const attached = await ec2.createTransitGatewayVpcAttachment({ TransitGatewayId, VpcId, SubnetIds: [SubnetId] });
  const { TransitGatewayAttachmentId } = attached.TransitGatewayVpcAttachment;
  expect(await route()).toBe('accepted');
  const table = { TransitGatewayRouteTableId: Options.AssociationDefaultRouteTableId };
  await ec2.createTransitGatewayRoute({ ...table, DestinationCidrBlock, TransitGatewayAttachmentId });
  expect(await codeOf(ec2.deleteTransitGateway({ TransitGatewayId }))).toBe('IncorrectState');
  await ec2.deleteTransitGatewayVpcAttachment({ TransitGatewayAttachmentId });
  const { Routes } = await ec2.searchTransitGatewayRoutes({
    ...table,
    Filters: [{ Name: 'type', Values: ['static'] }],
  });
  expect(Routes).toMatchObject([{ State: 'blackhole' }]);
  await ec2.deleteTransitGateway({ TransitGatewayId });
  expect([...live('transit-gateway'), ...live('transit-gateway-route')]).toEqual([]);
});

test('a flow log for a missing VPC fails inside a good reply, and a duplicate is refused', async () => {
  const { ec2 } = setUp();
  const log = {
    ResourceType: 'VPC',
    TrafficType: 'ALL',
    LogDestinationType: 's3',
    LogDestination: 'arn:aws:s3:::logs',
  };
  expect(await ec2.createFlowLogs({ ...log, ResourceIds: ['vpc-0123'] })).toMatchObject({
    FlowLogIds: [],
    Unsuccessful: [{ Error: { Code: 'InvalidVpcID.NotFound' } }],
  });
  const ResourceIds = [(await network(ec2)).VpcId];
  await ec2.createFlowLogs({ ...log, ResourceIds });
  expect(await codeOf(ec2.createFlowLogs({ ...log, ResourceIds }))).toBe('FlowLogAlreadyExists');
});
