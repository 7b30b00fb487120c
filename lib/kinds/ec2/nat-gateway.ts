import {
  CreateNatGatewayCommand,
  DeleteNatGatewayCommand,
  type NatGateway,
  type NatGatewayState,
  paginateDescribeNatGateways,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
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

const field = fieldsOf<NatGateway>();

export const natGateway = defineKind({
  kind: 'NATGateway',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A gateway through which private subnets reach other networks.',
  identity: 'token',
  deletedBy: 'DeleteNatGateway',
  actions: ['ec2:CreateNatGateway', 'ec2:DescribeNatGateways', 'ec2:DeleteNatGateway', ...TAG_ACTIONS],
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
  references: { subnetId: 'Subnet', allocationId: 'Address' },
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
