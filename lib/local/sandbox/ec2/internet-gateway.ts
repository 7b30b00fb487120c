import type { AttachmentStatus, EC2, InternetGateway } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { invalidValue } from './checks.ts';
import { networkInterfaces } from './network-interface.ts';
import { Ec2Resource } from './resource.ts';
import { tagList } from './tag-rules.ts';
import { vpcs } from './vpc.ts';

interface Gateway {
  readonly id: string;
  readonly owner: string;
  readonly vpcId?: string | undefined;
}

// AWS says this of an attached internet gateway, although the SDK's enumeration lacks it.
const ATTACHED = 'available' as AttachmentStatus;

export const internetGateways = new Ec2Resource<Gateway>({
  type: 'internet-gateway',
  prefix: 'igw',
  missing: ['InvalidInternetGatewayID.NotFound', 'internetGateway ID'],
  filters: {
    'internet-gateway-id': (gateway) => gateway.id,
    'owner-id': (gateway) => gateway.owner,
    'attachment.vpc-id': (gateway) => gateway.vpcId,
    'attachment.state': (gateway) => gateway.vpcId && ATTACHED,
  },
  needs: (gateway) => [gateway.vpcId],
  carries: (gateway, vpcId) => gateway.vpcId === vpcId,
});

export function hasInternetGateway(context: Context, vpcId: string): boolean {
  return internetGateways.has(context, 'attachment.vpc-id', vpcId);
}

function gatewayView({ id, data, tags }: Row<Gateway>): InternetGateway {
  const Attachments = data.vpcId ? [{ VpcId: data.vpcId, State: ATTACHED }] : [];
  return { InternetGatewayId: id, OwnerId: data.owner, Attachments, Tags: tagList(tags) };
}

export const internetGatewayActions: Actions<EC2> = {
  CreateInternetGateway: (input, context) => ({
    InternetGateway: gatewayView(internetGateways.add(context, input, (id) => ({ id, owner: context.account }))),
  }),

  DescribeInternetGateways: (input, context) =>
    internetGateways.describe(context, input, input.InternetGatewayIds, 'InternetGateways', gatewayView),

  AttachInternetGateway({ InternetGatewayId, VpcId }, context) {
    const { id, data } = internetGateways.require(context, InternetGatewayId);
    const vpcId = vpcs.require(context, VpcId).id;
    if (data.vpcId)
      throw awsError('Resource.AlreadyAssociated', `resource ${id} is already attached to network ${data.vpcId}`);
    if (hasInternetGateway(context, vpcId))
      throw invalidValue(`Network ${vpcId} already has an internet gateway attached`);
    internetGateways.update(context, id, { vpcId });
    return {};
  },

  DetachInternetGateway({ InternetGatewayId, VpcId = '' }, context) {
    const { id, data } = internetGateways.require(context, InternetGatewayId);
    if (data.vpcId !== VpcId)
      throw awsError('Gateway.NotAttached', `resource ${id} is not attached to network ${VpcId}`);
    if (networkInterfaces.has(context, 'public-in', VpcId)) {
      throw awsError(
        'DependencyViolation',
        `Network ${VpcId} has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.`,
      );
    }
    internetGateways.update(context, id, { vpcId: undefined });
    return {};
  },

  DeleteInternetGateway({ InternetGatewayId }, context) {
    const { id, data } = internetGateways.require(context, InternetGatewayId);
    if (data.vpcId)
      throw awsError('DependencyViolation', `The internetGateway '${id}' has dependencies and cannot be deleted.`);
    internetGateways.remove(context, id);
    return {};
  },
};
