import {
  CreateVpcEndpointCommand,
  DeleteVpcEndpointsCommand,
  type DnsOptionsSpecification,
  ModifyVpcEndpointCommand,
  paginateDescribeSecurityGroups,
  paginateDescribeVpcEndpoints,
  type SubnetConfiguration,
  type VpcEndpoint,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Read } from '../../model/field.ts';
import { sameJson } from '../../model/json.ts';
import type { Phase } from '../../model/kind.ts';
import { defineKind, type SpecOf, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { canonicalPolicy, policyText } from '../iam/policy-document.ts';
import { flag, oneOf, setOf, text } from '../value-types.ts';
import { describing } from './describe.ts';
import { addressesToSend, readAddresses, subnetAddress } from './endpoint-addresses.ts';
import { toSdk } from './sdk-names.ts';
import { refuseAcrossVpcs, setChanges } from './set-changes.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';
import { throwIfUnsuccessful } from './unsuccessful.ts';

/** By lower-case state: the SDK's names have capitals, and AWS's replies do not. The rest stay until deleted. */
const PHASES: Record<string, Phase> = { pending: 'pending', available: 'ready', deleting: 'deleting', deleted: 'gone' };

/** What AWS shows for an endpoint that was given no policy. */
const FULL_ACCESS = '{"Statement":{"Effect":"Allow","Principal":"*","Action":"*","Resource":"*"}}';

const readPolicy: Read<string, VpcEndpoint> = ({ PolicyDocument }, { desired }) =>
  !PolicyDocument || (desired === undefined && sameJson(canonicalPolicy(PolicyDocument), canonicalPolicy(FULL_ACCESS)))
    ? undefined
    : PolicyDocument;

const describeEndpoints = describing(paginateDescribeVpcEndpoints, (page) => page.VpcEndpoints, 'vpc-endpoint-id');

const groupsOf = ({ Groups = [] }: VpcEndpoint): string[] => Groups.flatMap((group) => group.GroupId ?? []);

/** An interface endpoint that is given no groups is in its VPC's default group. */
const readGroups: Read<string[], VpcEndpoint> = (endpoint, { desired }) =>
  !desired?.length && endpoint.Groups?.every((group) => group.GroupName === 'default') ? [] : groupsOf(endpoint);

function defaultGroups({ ec2: client }: Cloud, { VpcId = '' }: VpcEndpoint): Promise<string[]> {
  const Filters = [
    { Name: 'vpc-id', Values: [VpcId] },
    { Name: 'group-name', Values: ['default'] },
  ];
  return collect(paginateDescribeSecurityGroups({ client }, { Filters }), (page) =>
    page.SecurityGroups?.flatMap((group) => group.GroupId ?? []),
  );
}

const specified = withTagSpecifications('vpc-endpoint');
const field = fieldsOf<VpcEndpoint>();
const fields = {
  vpcId: field.replace(text, (endpoint) => endpoint.VpcId, { required: true }),
  serviceName: field.replace(text, (endpoint) => endpoint.ServiceName, { required: true }),
  vpcEndpointType: field.replace(
    oneOf('Gateway', 'Interface', 'GatewayLoadBalancer'),
    (endpoint) => endpoint.VpcEndpointType,
    { default: 'Gateway' },
  ),
  policyDocument: field.inPlace(policyText, readPolicy, { default: null }),
  routeTableIds: field.inPlace(setOf(text), (endpoint) => endpoint.RouteTableIds ?? [], { default: [] }),
  subnetIds: field.inPlace(setOf(text), (endpoint) => endpoint.SubnetIds ?? [], { default: [] }),
  securityGroupIds: field.inPlace(setOf(text), readGroups, { default: [] }),
  subnetConfigurations: field.inPlace(
    setOf(subnetAddress),
    (endpoint, { cloud, desired }) => desired && readAddresses(cloud, endpoint, desired),
    { costly: true },
  ),
  privateDNSEnabled: field.inPlace(flag, (endpoint) => endpoint.PrivateDnsEnabled ?? false),
  ipAddressType: field.inPlace(oneOf('ipv4', 'dualstack', 'ipv6'), (endpoint) => endpoint.IpAddressType, {
    default: 'ipv4',
  }),
  'dnsOptions.dnsRecordIPType': field.inPlace(
    oneOf('ipv4', 'dualstack', 'ipv6', 'service-defined'),
    (endpoint) => endpoint.DnsOptions?.DnsRecordIpType,
    { derived: true },
  ),
  'dnsOptions.privateDNSOnlyForInboundResolverEndpoint': field.inPlace(
    flag,
    (endpoint) => endpoint.DnsOptions?.PrivateDnsOnlyForInboundResolverEndpoint ?? false,
    { derived: true },
  ),
  tagSpecifications: specified.field,
};

function dnsOptionsOf(
  values: Partial<SpecOf<typeof fields>>,
  type: string | undefined,
  service = '',
): DnsOptionsSpecification | undefined {
  const inboundOnly = values['dnsOptions.privateDNSOnlyForInboundResolverEndpoint'];
  // Only S3's interface endpoints have this option, and any other refuses even `false`.
  const hasOption = type === 'Interface' && service.endsWith('.s3');
  const options = {
    DnsRecordIpType: values['dnsOptions.dnsRecordIPType'],
    PrivateDnsOnlyForInboundResolverEndpoint: hasOption ? inboundOnly : inboundOnly || undefined,
  };
  return Object.values(options).some((value) => value !== undefined) ? options : undefined;
}

/** One call, since the endpoint takes no other while it carries one out. */
const modify: UpdateOf<VpcEndpoint, typeof fields> = async ({ cloud, id, observed, spec, changed }) => {
  const groups =
    changed.securityGroupIds?.length === 0 ? await defaultGroups(cloud, observed) : changed.securityGroupIds;
  const addresses =
    changed.subnetConfigurations && (await addressesToSend(cloud, observed, changed.subnetConfigurations));
  const [AddRouteTableIds, RemoveRouteTableIds] = setChanges(observed.RouteTableIds, changed.routeTableIds);
  const [AddSubnetIds, RemoveSubnetIds] = setChanges(observed.SubnetIds, changed.subnetIds);
  const [AddSecurityGroupIds, RemoveSecurityGroupIds] = setChanges(groupsOf(observed), groups);
  refuseAcrossVpcs(observed.VpcId, spec.vpcId, AddRouteTableIds ?? AddSubnetIds ?? AddSecurityGroupIds);
  return cloud.ec2.send(
    new ModifyVpcEndpointCommand({
      VpcEndpointId: id,
      PolicyDocument: changed.policyDocument,
      ResetPolicy: ('policyDocument' in changed && !changed.policyDocument) || undefined,
      AddRouteTableIds,
      RemoveRouteTableIds,
      AddSubnetIds,
      RemoveSubnetIds,
      AddSecurityGroupIds,
      RemoveSecurityGroupIds,
      SubnetConfigurations: toSdk<SubnetConfiguration[] | undefined>(addresses),
      PrivateDnsEnabled: changed.privateDNSEnabled,
      IpAddressType: changed.ipAddressType,
      // Turning private DNS on resets an option that is not sent with it.
      DnsOptions: dnsOptionsOf(
        changed.privateDNSEnabled ? spec : changed,
        observed.VpcEndpointType,
        observed.ServiceName,
      ),
    }),
  );
};

export const vpcEndpoint = defineKind({
  kind: 'VPCEndpoint',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A private way from a VPC to a service.',
  identity: 'token',
  actions: [
    'ec2:CreateVpcEndpoint',
    'ec2:DescribeVpcEndpoints',
    'ec2:DescribeNetworkInterfaces',
    'ec2:DescribeSecurityGroups',
    'ec2:ModifyVpcEndpoint',
    'ec2:DeleteVpcEndpoints',
    // Private DNS ties a hosted zone to the VPC with the caller's permissions.
    'route53:AssociateVPCWithHostedZone',
    'route53:DisassociateVPCFromHostedZone',
    ...TAG_ACTIONS,
  ],
  fields,
  references: {
    vpcId: 'VPC',
    routeTableIds: { kind: 'RouteTable', alters: true },
    subnetIds: 'Subnet',
    securityGroupIds: 'SecurityGroup',
    'subnetConfigurations[].subnetID': { kind: 'Subnet', literalOnly: true },
  },
  tagging: specified.tagging,
  // A page holds 1,000 endpoints, so ids are picked out of a listing: moto, as a stand-in for AWS, cannot filter by id.
  async observe(cloud, query) {
    if (query.by !== 'id') return describeEndpoints(cloud, query);
    const ids = new Set<string | undefined>(query.values);
    return (await describeEndpoints(cloud, { by: 'all' })).filter((endpoint) => ids.has(endpoint.VpcEndpointId));
  },
  summarize: (endpoint: VpcEndpoint) => ({
    id: present(endpoint.VpcEndpointId, 'endpoint id'),
    phase: PHASES[present(endpoint.State, 'state').toLowerCase()] ?? 'unavailable',
    note: endpoint.FailureReason ?? endpoint.LastError?.Message ?? `The endpoint is ${endpoint.State}`,
    builtIn: endpoint.RequesterManaged,
    outputs: {
      vpcEndpointID: endpoint.VpcEndpointId,
      vpcID: endpoint.VpcId,
      state: endpoint.State,
      ownerID: endpoint.OwnerId,
      requesterManaged: endpoint.RequesterManaged,
      creationTimestamp: endpoint.CreationTimestamp?.toISOString(),
      dnsEntries: endpoint.DnsEntries?.map((entry) => ({ dnsName: entry.DnsName, hostedZoneID: entry.HostedZoneId })),
      groups: groupsOf(endpoint)
        .sort()
        .map((groupID) => ({ groupID })),
      networkInterfaceIDs: endpoint.NetworkInterfaceIds?.toSorted(),
      routeTableIDs: endpoint.RouteTableIds?.toSorted(),
      subnetIDs: endpoint.SubnetIds?.toSorted(),
    },
  }),
  connection({ DnsEntries }: VpcEndpoint): Record<string, string> {
    const endpoint = DnsEntries?.[0]?.DnsName;
    return endpoint ? { endpoint } : {};
  },
  async create({ cloud, spec, tags, token }) {
    const { VpcEndpoint } = await cloud.ec2.send(
      new CreateVpcEndpointCommand({
        VpcId: spec.vpcId,
        ServiceName: spec.serviceName,
        VpcEndpointType: spec.vpcEndpointType ?? 'Gateway',
        PolicyDocument: spec.policyDocument,
        RouteTableIds: spec.routeTableIds,
        SubnetIds: spec.subnetIds,
        SecurityGroupIds: spec.securityGroupIds,
        SubnetConfigurations: toSdk<SubnetConfiguration[] | undefined>(spec.subnetConfigurations),
        PrivateDnsEnabled: spec.privateDNSEnabled,
        IpAddressType: spec.ipAddressType,
        DnsOptions: dnsOptionsOf(spec, spec.vpcEndpointType, spec.serviceName),
        ClientToken: token,
        TagSpecifications: tagOnCreate('vpc-endpoint', tags),
      }),
    );
    return { id: present(VpcEndpoint?.VpcEndpointId, 'endpoint id') };
  },
  updates: {
    policyDocument: modify,
    routeTableIds: modify,
    subnetIds: modify,
    securityGroupIds: modify,
    subnetConfigurations: modify,
    privateDNSEnabled: modify,
    ipAddressType: modify,
    'dnsOptions.dnsRecordIPType': modify,
    'dnsOptions.privateDNSOnlyForInboundResolverEndpoint': modify,
  },
  delete: async ({ cloud, id }) =>
    throwIfUnsuccessful(await cloud.ec2.send(new DeleteVpcEndpointsCommand({ VpcEndpointIds: [id] }))),
});
