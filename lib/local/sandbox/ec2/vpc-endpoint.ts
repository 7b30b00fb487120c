import { createHash } from 'node:crypto';
import {
  type CreateVpcEndpointRequest,
  type EC2,
  IpAddressType,
  type State,
  type SubnetConfiguration,
  type VpcEndpoint,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, edited, refuseUnmodelled, required } from './checks.ts';
import { endpointServices } from './endpoint-service.ts';
import { filterItems } from './filters.ts';
import { createInterface, deleteInterfacesOf, networkInterfaces } from './network-interface.ts';
import { Ec2Resource, tagged, unsuccessful } from './resource.ts';
import { putRoute, routes } from './route.ts';
import { requireTableIn, routeTables } from './route-table.ts';
import { groupIdentifiers, groupsIn } from './security-group.ts';
import { subnets } from './subnet.ts';
import { once } from './tokens.ts';
import { vpcs } from './vpc.ts';

const FULL_ACCESS =
  '{"Version":"2008-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"*","Resource":"*"}]}';

interface Endpoint extends Omit<VpcEndpoint, 'State' | 'Groups'> {
  /** On the wire these are in lower case, although the SDK's enumeration has capitals. */
  readonly state: 'pending' | 'pendingAcceptance' | 'available' | 'deleting';
  readonly groupIds: string[];
}

const invalid = (message: string): Error => awsError('InvalidParameter', message);

const endpoints: Ec2Resource<Endpoint> = new Ec2Resource<Endpoint>({
  type: 'vpc-endpoint',
  prefix: 'vpce',
  missing: ['InvalidVpcEndpointId.NotFound', 'Vpc Endpoint Id'],
  filters: {
    'vpc-endpoint-id': (endpoint) => endpoint.VpcEndpointId,
    'vpc-id': (endpoint) => endpoint.VpcId,
    'service-name': (endpoint) => endpoint.ServiceName,
    'vpc-endpoint-state': (endpoint) => endpoint.state,
    'vpc-endpoint-type': (endpoint) => endpoint.VpcEndpointType,
    'ip-address-type': (endpoint) => endpoint.IpAddressType,
  },
  keys: {
    'private-dns': (endpoint) => (endpoint.PrivateDnsEnabled ? `${endpoint.VpcId} ${endpoint.ServiceName}` : undefined),
  },
  needs: (endpoint) => [endpoint.VpcId, endpoint.ServiceName, ...endpoint.groupIds],
  carries: (endpoint, vpcId) => endpoint.VpcId === vpcId,
  steps: {
    settle: (context, { id, data }) =>
      data.state === 'pending' && endpoints.update(context, id, { state: 'available' }),
    delete(context, { id, data }) {
      if (data.VpcEndpointType === 'Gateway') placeRoutes(context, { ...data, RouteTableIds: [] });
      deleteInterfacesOf(context, id);
      endpoints.remove(context, id);
    },
  },
});

function placeRoutes(
  context: Context,
  { VpcEndpointId: GatewayId = '', VpcId, ServiceName = '', RouteTableIds = [] }: Endpoint,
): void {
  const DestinationPrefixListId = `pl-${createHash('sha256').update(ServiceName).digest('hex').slice(0, 8)}`;
  for (const { id } of routes.find(context, 'target', GatewayId)) routes.remove(context, id);
  for (const tableId of RouteTableIds) {
    if (routes.get(context, `${requireTableIn(context, tableId, VpcId)}_${DestinationPrefixListId}`)) {
      throw awsError(
        'RouteAlreadyExists',
        `route table ${tableId} already has a route with destination-prefix-list-id ${DestinationPrefixListId}`,
      );
    }
    putRoute(context, tableId, { DestinationPrefixListId, GatewayId }, true);
  }
}

/** One interface in each subnet. Giving a subnet a new address replaces its interface. */
function placeInterfaces(context: Context, endpoint: Endpoint, configurations: SubnetConfiguration[]): string[] {
  const { VpcEndpointId: managedBy = '', SubnetIds = [], groupIds: groups } = endpoint;
  const wanted = SubnetIds.map((id) => subnets.require(context, id).data);
  if (wanted.some(({ VpcId }) => VpcId !== endpoint.VpcId))
    throw invalid(`The subnets must belong to ${endpoint.VpcId}.`);
  if (new Set(wanted.map((subnet) => subnet.AvailabilityZone)).size < wanted.length) {
    throw awsError('DuplicateSubnetsInSameZone', 'Found another VPC endpoint subnet in the availability zone.');
  }
  if (configurations.some(({ SubnetId = '' }) => !SubnetIds.includes(SubnetId)))
    throw invalid('Each configured subnet must be among the subnets of the endpoint.');
  const kept = new Map<string, string>();
  for (const { id, data } of networkInterfaces.find(context, 'parent', managedBy)) {
    if (SubnetIds.includes(data.subnetId) && !configurations.some(({ SubnetId }) => SubnetId === data.subnetId)) {
      kept.set(data.subnetId, networkInterfaces.update(context, id, { groups }).id);
    } else networkInterfaces.remove(context, id);
  }
  return SubnetIds.map((SubnetId) => {
    const { Ipv4, Ipv6 } = configurations.find((each) => each.SubnetId === SubnetId) ?? {};
    const ipv6 = Ipv6
      ? { Ipv6Addresses: [{ Ipv6Address: Ipv6 }] }
      : { Ipv6AddressCount: Number(endpoint.IpAddressType !== 'ipv4') };
    const request = {
      SubnetId,
      PrivateIpAddress: Ipv4,
      ...ipv6,
      InterfaceType: 'vpc_endpoint',
      ...(groups.length > 0 && { Groups: groups }),
    };
    return kept.get(SubnetId) ?? createInterface(context, request, { implicit: true, managedBy }).id;
  });
}

function checkPrivateDns(context: Context, { VpcId, ServiceName, VpcEndpointId }: Endpoint): void {
  const { EnableDnsSupport, EnableDnsHostnames } = vpcs.existing(context, VpcId).data.attributes;
  if (!EnableDnsSupport || !EnableDnsHostnames) {
    throw invalid(
      `Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for ${VpcId}`,
    );
  }
  if (endpoints.find(context, 'private-dns', `${VpcId} ${ServiceName}`).some(({ id }) => id !== VpcEndpointId)) {
    throw invalid(
      `private-dns-enabled cannot be set because there is already a conflicting DNS domain in the VPC ${VpcId}`,
    );
  }
}

/** S3's private DNS is for inbound resolvers only, unless the call that turns it on says otherwise. */
function withDnsOptions(
  context: Context,
  endpoint: Endpoint,
  { DnsOptions, PrivateDnsEnabled }: Pick<CreateVpcEndpointRequest, 'DnsOptions' | 'PrivateDnsEnabled'>,
): Endpoint {
  const { VpcId, ServiceName = '', VpcEndpointType } = endpoint;
  const name = 'PrivateDnsOnlyForInboundResolverEndpoint';
  const isS3 = ServiceName.endsWith('.s3');
  const inboundOnly = DnsOptions?.[name] ?? ((isS3 && PrivateDnsEnabled) || undefined);
  if (inboundOnly === undefined) return { ...endpoint, DnsOptions: { ...endpoint.DnsOptions, ...DnsOptions } };
  if (VpcEndpointType !== 'Interface')
    throw invalid(`DnsOptions ${name} is applicable only to Interface VPC Endpoints.`);
  if (!isS3) throw invalid(`${name} not supported for this service`);
  const hasGateway = endpoints
    .find(context, 'service-name', ServiceName)
    .some(({ data }) => data.VpcId === VpcId && data.VpcEndpointType === 'Gateway');
  if (inboundOnly && !hasGateway)
    throw invalid(`To set ${name} to true, the VPC ${VpcId} must have a Gateway endpoint for the service.`);
  return { ...endpoint, DnsOptions: { ...endpoint.DnsOptions, ...DnsOptions, [name]: inboundOnly } };
}

function compactPolicy(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text));
  } catch {
    throw awsError('InvalidPolicyDocument', 'The policy document is not valid JSON.');
  }
}

/** Checks a new or changed endpoint, and makes its routes or interfaces match. */
function realise(context: Context, endpoint: Endpoint, configurations: SubnetConfiguration[] = []): Endpoint {
  const {
    VpcEndpointType: type,
    VpcId = '',
    RouteTableIds = [],
    SubnetIds = [],
    groupIds,
    PrivateDnsEnabled,
    PolicyDocument,
  } = endpoint;
  checkOneOf('IpAddressType', endpoint.IpAddressType, IpAddressType);
  if (type !== 'Gateway' && RouteTableIds.length > 0)
    throw invalid('Route table IDs are only supported for Gateway type VPC Endpoints.');
  if (type === 'Gateway' && SubnetIds.length > 0)
    throw invalid('Subnet IDs are only supported for Interface and GatewayLoadBalancer type VPC Endpoints.');
  if (type === 'GatewayLoadBalancer' && SubnetIds.length > 1)
    throw invalid('A Gateway Load Balancer endpoint can have only one subnet.');
  if (type !== 'Interface' && (groupIds.length > 0 || PrivateDnsEnabled))
    throw invalid('Security groups and private DNS are only supported for Interface type VPC Endpoints.');
  if (type === 'Interface' && groupIds.length === 0)
    throw invalid('An interface endpoint needs at least one security group.');
  if (groupIds.length > 0) groupsIn(context, VpcId, groupIds);
  if (PrivateDnsEnabled) checkPrivateDns(context, endpoint);
  if (type === 'Gateway') placeRoutes(context, endpoint);
  return {
    ...endpoint,
    PolicyDocument: compactPolicy(PolicyDocument ?? FULL_ACCESS),
    NetworkInterfaceIds: placeInterfaces(context, endpoint, configurations),
  };
}

function dnsNameOf(id: string, serviceName: string): string {
  const labels = serviceName.replace(/^com\.amazonaws\.(vpce\.)?/, '').split('.');
  return [id, ...labels.reverse(), 'vpce.amazonaws.com'].join('.');
}

/** Any of AWS's own services in the region is taken to exist. */
function createEndpoint(context: Context, input: CreateVpcEndpointRequest): Row<Endpoint> {
  refuseUnmodelled(context, input, 'ServiceNetworkArn', 'ResourceConfigurationArn', 'ServiceRegion');
  const { VpcEndpointType: type = 'Gateway', IpAddressType = 'ipv4' } = input;
  checkOneOf('VpcEndpointType', type, ['Gateway', 'Interface', 'GatewayLoadBalancer']);
  const VpcId = vpcs.require(context, input.VpcId).id;
  const ServiceName = required(input.ServiceName, 'ServiceName');
  const [own] = endpointServices.find(context, 'service-name', ServiceName);
  if (!own && !ServiceName.startsWith(`com.amazonaws.${context.region}.`)) {
    throw awsError('InvalidServiceName', `The Vpc Endpoint Service '${ServiceName}' does not exist`);
  }
  const offered: unknown[] = own
    ? [own.data.ServiceType?.[0]?.ServiceType]
    : ['Interface', /\.(s3|dynamodb)$/.test(ServiceName) && 'Gateway'];
  if (!offered.includes(type))
    throw invalid(
      `Endpoint type (${type}) does not match available service types ([${offered.filter(Boolean).join(', ')}]).`,
    );
  return endpoints.add(context, input, (VpcEndpointId) => {
    endpoints.later(context, VpcEndpointId, 'settle');
    const endpoint: Endpoint = {
      VpcEndpointId,
      VpcEndpointType: type,
      VpcId,
      ServiceName,
      OwnerId: context.account,
      CreationTimestamp: new Date(context.now),
      RequesterManaged: false,
      PolicyDocument: input.PolicyDocument,
      RouteTableIds: edited(input.RouteTableIds),
      SubnetIds: edited(input.SubnetIds),
      PrivateDnsEnabled: input.PrivateDnsEnabled ?? (type === 'Interface' && !own),
      IpAddressType,
      DnsOptions: { DnsRecordIpType: type === 'Gateway' ? 'service-defined' : IpAddressType },
      state: own?.data.AcceptanceRequired ? 'pendingAcceptance' : 'pending',
      DnsEntries:
        type === 'Interface' ? [{ DnsName: dnsNameOf(VpcEndpointId, ServiceName), HostedZoneId: 'ZSANDBOX' }] : [],
      groupIds: input.SecurityGroupIds ?? (type === 'Interface' ? groupsIn(context, VpcId, undefined) : []),
    };
    return realise(context, withDnsOptions(context, endpoint, input), input.SubnetConfigurations);
  });
}

function endpointView(row: Row<Endpoint>, context: Context): VpcEndpoint {
  const { state, groupIds, RouteTableIds, ...endpoint } = tagged(row);
  return {
    ...endpoint,
    State: state as State,
    Groups: groupIdentifiers(context, groupIds),
    RouteTableIds: RouteTableIds?.filter((id) => routeTables.get(context, id)),
  };
}

export const endpointActions: Actions<EC2> = {
  CreateVpcEndpoint: (input, context) => ({
    VpcEndpoint: endpointView(
      once(context, input, endpoints, () => createEndpoint(context, input)),
      context,
    ),
    ClientToken: input.ClientToken,
  }),

  DescribeVpcEndpoints: (input, context) =>
    endpoints.describe(context, input, input.VpcEndpointIds, 'VpcEndpoints', endpointView),

  /** The endpoints of the caller's own services. Other accounts' endpoints aren't modelled. */
  DescribeVpcEndpointConnections({ Filters, MaxResults: limit, NextToken: token }, context) {
    const connections = endpointServices.readAll(context).flatMap(({ id: ServiceId, data: { ServiceName = '' } }) =>
      endpoints.readBy(context, 'service-name', ServiceName).map(({ id, data }) => ({
        ServiceId,
        VpcEndpointId: id,
        VpcEndpointOwner: data.OwnerId,
        VpcEndpointState: data.state as State,
      })),
    );
    const { items, next } = paginate(context, { token, limit }, () =>
      filterItems(connections, Filters, {
        'service-id': (connection) => connection.ServiceId,
        'vpc-endpoint-id': (connection) => connection.VpcEndpointId,
        'vpc-endpoint-state': (connection) => connection.VpcEndpointState,
      }),
    );
    return { VpcEndpointConnections: items, NextToken: next };
  },

  ModifyVpcEndpoint(input, context) {
    const row = endpoints.require(context, input.VpcEndpointId);
    const { id, data } = row;
    if (data.state === 'deleting' || data.state === 'pending')
      throw awsError('InvalidState', `VpcEndpoint ${id} is ${data.state} and cannot be modified.`);
    if (input.ResetPolicy && input.PolicyDocument) throw invalid('A policy cannot be both given and reset.');
    const changed: Endpoint = {
      ...data,
      PolicyDocument: input.ResetPolicy ? undefined : (input.PolicyDocument ?? data.PolicyDocument),
      RouteTableIds: edited(
        endpointView(row, context).RouteTableIds,
        input.AddRouteTableIds,
        input.RemoveRouteTableIds,
      ),
      SubnetIds: edited(data.SubnetIds, input.AddSubnetIds, input.RemoveSubnetIds),
      groupIds: edited(data.groupIds, input.AddSecurityGroupIds, input.RemoveSecurityGroupIds),
      PrivateDnsEnabled: input.PrivateDnsEnabled ?? data.PrivateDnsEnabled,
      IpAddressType: input.IpAddressType ?? data.IpAddressType,
    };
    endpoints.update(
      context,
      id,
      realise(context, withDnsOptions(context, changed, input), input.SubnetConfigurations),
    );
    // Network interfaces and private DNS take time to change.
    const slow = input.AddSubnetIds ?? input.RemoveSubnetIds ?? input.SubnetConfigurations ?? input.PrivateDnsEnabled;
    if (slow !== undefined && data.state === 'available') endpoints.begin(context, id, { state: 'pending' }, 'settle');
    return { Return: true };
  },

  DeleteVpcEndpoints: ({ VpcEndpointIds }, context) => ({
    Unsuccessful: unsuccessful(VpcEndpointIds, (id) =>
      endpoints.begin(context, endpoints.require(context, id).id, { state: 'deleting' }, 'delete'),
    ),
  }),
};
