import {
  CreateNatGatewayCommand,
  DeleteNatGatewayCommand,
  type NatGateway,
  type NatGatewayState,
  paginateDescribeInternetGateways,
  paginateDescribeNatGateways,
  paginateDescribeSubnets,
} from '@aws-sdk/client-ec2';
import { KnownFailure, present } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Phase } from '../../model/kind.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { oneOf, text } from '../value-types.ts';
import { describing } from './describe.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

const PHASES: Record<NatGatewayState, Phase> = {
  pending: 'pending',
  available: 'ready',
  deleting: 'deleting',
  deleted: 'gone',
  failed: 'gone',
};

const subnetsById = describing(paginateDescribeSubnets, (page) => page.Subnets, 'subnet-id');
const gatewaysByVpc = describing(
  paginateDescribeInternetGateways,
  (page) => page.InternetGateways,
  'attachment.vpc-id',
);

/** Without an internet gateway, AWS accepts a public NAT gateway and fails it minutes later. No field refers to one. */
async function requireInternetGateway(cloud: Cloud, subnetId: string): Promise<void> {
  const [subnet] = await subnetsById(cloud, { by: 'id', values: [subnetId] });
  if (!subnet?.VpcId) throw new KnownFailure('missing', `AWS does not show the subnet ${subnetId}`);
  if ((await gatewaysByVpc(cloud, { by: 'id', values: [subnet.VpcId] })).length === 0)
    throw new KnownFailure('blocked', `A public NAT gateway needs an internet gateway, and ${subnet.VpcId} has none`);
}

const field = fieldsOf<NatGateway>();

export const natGateway = defineKind({
  kind: 'NATGateway',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A gateway through which private subnets reach other networks.',
  identity: 'token',
  deletedBy: 'DeleteNatGateway',
  actions: [
    'ec2:CreateNatGateway',
    'ec2:DescribeNatGateways',
    'ec2:DeleteNatGateway',
    'ec2:DescribeSubnets',
    'ec2:DescribeInternetGateways',
    ...TAG_ACTIONS,
  ],
  fields: {
    subnetId: field.replace(text, (gateway) => gateway.SubnetId, { required: true }),
    connectivityType: field.replace(oneOf('public', 'private'), (gateway) => gateway.ConnectivityType, {
      default: 'public',
    }),
    allocationId: field.replace(
      text,
      (gateway) => gateway.NatGatewayAddresses?.find((address) => address.IsPrimary !== false)?.AllocationId,
    ),
  },
  references: { subnetId: 'Subnet', allocationId: { kind: 'Address', alters: true } },
  check(spec, has) {
    const isPrivate = spec.connectivityType === 'private';
    if (isPrivate !== has('allocationId')) return [];
    const message = isPrivate
      ? 'must be left out: a private gateway has no Elastic IP address'
      : 'is required for a public gateway: name an Address, or set connectivityType to private';
    return [{ path: ['allocationId'], message }];
  },
  tagging: ec2Tagging,
  observe: describing(
    // This call alone spells the parameter in the singular.
    (config, { Filters }) => paginateDescribeNatGateways(config, { Filter: Filters }),
    (page) => page.NatGateways,
    'nat-gateway-id',
  ),
  summarize: (gateway: NatGateway) => ({
    id: present(gateway.NatGatewayId, 'gateway id'),
    phase: PHASES[present(gateway.State, 'state')],
    note: gateway.FailureMessage && `${gateway.FailureCode}: ${gateway.FailureMessage}`,
    outputs: {
      natGatewayId: gateway.NatGatewayId,
      state: gateway.State,
      vpcId: gateway.VpcId,
      createTime: gateway.CreateTime?.toISOString(),
      deleteTime: gateway.DeleteTime?.toISOString(),
      failureCode: gateway.FailureCode,
      failureMessage: gateway.FailureMessage,
      natGatewayAddresses: gateway.NatGatewayAddresses?.map((address) => ({
        allocationId: address.AllocationId,
        networkInterfaceId: address.NetworkInterfaceId,
        privateIp: address.PrivateIp,
        publicIp: address.PublicIp,
      })),
    },
  }),
  async create({ cloud, spec, tags, token }) {
    if (spec.connectivityType !== 'private') await requireInternetGateway(cloud, spec.subnetId);
    const { NatGateway } = await cloud.ec2.send(
      new CreateNatGatewayCommand({
        SubnetId: spec.subnetId,
        ConnectivityType: spec.connectivityType,
        AllocationId: spec.allocationId,
        ClientToken: token,
        TagSpecifications: tagOnCreate('natgateway', tags),
      }),
    );
    return { id: present(NatGateway?.NatGatewayId, 'gateway id') };
  },
  updates: {},
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteNatGatewayCommand({ NatGatewayId: id })),
});
