import type {
  EC2,
  TransitGatewayRouteTableAssociation,
  TransitGatewayVpcAttachment,
  TransitGatewayVpcAttachmentOptions,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, edited, invalidCombination, invalidValue, refuseUnmodelled } from './checks.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { ipv6Of, subnets } from './subnet.ts';
import { requireAvailable, transitGateways } from './transit-gateway.ts';
import { transitTables } from './transit-route-table.ts';
import { vpcs } from './vpc.ts';

interface Attachment extends TransitGatewayVpcAttachment {
  /** The transit gateway route table that it is associated with. */
  readonly tableId?: string | undefined;
}

export const attachments: Ec2Resource<Attachment> = new Ec2Resource<Attachment>({
  type: 'transit-gateway-attachment',
  prefix: 'tgw-attach',
  missing: ['InvalidTransitGatewayAttachmentID.NotFound', 'Transit Gateway Attachment'],
  filters: {
    'transit-gateway-attachment-id': (attachment) => attachment.TransitGatewayAttachmentId,
    'transit-gateway-id': (attachment) => attachment.TransitGatewayId,
    'vpc-id': (attachment) => attachment.VpcId,
    state: (attachment) => attachment.State,
  },
  keys: {
    table: ({ State, tableId }) => (State === 'deleted' ? undefined : tableId),
    link: ({ State, TransitGatewayId, VpcId }) => (State === 'deleted' ? undefined : `${TransitGatewayId} ${VpcId}`),
  },
  live: (attachment) => attachment.State !== 'deleted',
  needs: ({ TransitGatewayId, VpcId, tableId, SubnetIds = [] }) => [TransitGatewayId, VpcId, tableId, ...SubnetIds],
  steps: {
    settle: (context, { id }) => attachments.update(context, id, { State: 'available' }),
    delete: (context, { id }) => attachments.retire(context, id, { State: 'deleted' }),
  },
});

function check(
  context: Context,
  vpcId: string | undefined,
  subnetIds: string[],
  options: TransitGatewayVpcAttachmentOptions,
): void {
  for (const [name, value] of Object.entries(options)) checkOneOf(name, value, ['enable', 'disable']);
  const chosen = subnetIds.map((id) => subnets.require(context, id).data);
  if (chosen.length === 0) throw awsError('InsufficientSubnetsException', 'An attachment needs at least one subnet.');
  if (chosen.some(({ VpcId }) => VpcId !== vpcId)) throw invalidValue(`The subnets must belong to ${vpcId}.`);
  if (new Set(chosen.map((subnet) => subnet.AvailabilityZone)).size < chosen.length) {
    throw awsError('DuplicateSubnetsInSameZone', 'Duplicate Subnets for same AZ');
  }
  if (options.Ipv6Support === 'enable' && !chosen.every(ipv6Of))
    throw invalidCombination('IPv6 support needs an IPv6 CIDR block on every subnet.');
}

function attachmentView(row: Row<Attachment>): TransitGatewayVpcAttachment {
  const { tableId: _, ...attachment } = tagged(row);
  return attachment;
}

function associationView({ id, data }: Row<Attachment>): TransitGatewayRouteTableAssociation {
  return { TransitGatewayAttachmentId: id, ResourceId: data.VpcId, ResourceType: 'vpc', State: 'associated' };
}

export const transitAttachmentActions: Actions<EC2> = {
  CreateTransitGatewayVpcAttachment(input, context) {
    const gateway = requireAvailable(context, transitGateways, input.TransitGatewayId);
    const VpcId = vpcs.require(context, input.VpcId).id;
    if (attachments.has(context, 'link', `${gateway.id} ${VpcId}`)) {
      throw awsError(
        'DuplicateTransitGatewayAttachment',
        `${gateway.id} has non-deleted Transit Gateway Attachments with same VPC ID.`,
      );
    }
    const Options: TransitGatewayVpcAttachmentOptions = {
      DnsSupport: 'enable',
      SecurityGroupReferencingSupport: 'enable',
      Ipv6Support: 'disable',
      ApplianceModeSupport: 'disable',
      ...input.Options,
    };
    const SubnetIds = edited(input.SubnetIds);
    check(context, VpcId, SubnetIds, Options);
    const row = attachments.add(context, input, (TransitGatewayAttachmentId) => ({
      TransitGatewayAttachmentId,
      TransitGatewayId: gateway.id,
      VpcId,
      VpcOwnerId: context.account,
      SubnetIds,
      Options,
      State: 'pending',
      CreationTime: new Date(context.now),
      tableId: gateway.data.Options?.AssociationDefaultRouteTableId,
    }));
    attachments.later(context, row.id, 'settle');
    return { TransitGatewayVpcAttachment: attachmentView(row) };
  },

  DescribeTransitGatewayVpcAttachments: (input, context) =>
    attachments.describe(
      context,
      input,
      input.TransitGatewayAttachmentIds,
      'TransitGatewayVpcAttachments',
      attachmentView,
    ),

  /** VPC attachments are the only ones modelled. */
  DescribeTransitGatewayAttachments: (input, context) =>
    attachments.describe(context, input, input.TransitGatewayAttachmentIds, 'TransitGatewayAttachments', (row) => {
      const { TransitGatewayId, VpcId: ResourceId, VpcOwnerId: ResourceOwnerId, State, Tags } = tagged(row);
      const resource = { ResourceType: 'vpc', ResourceId, ResourceOwnerId } as const;
      return { TransitGatewayAttachmentId: row.id, TransitGatewayId, ...resource, State, Tags };
    }),

  AssociateTransitGatewayRouteTable({ TransitGatewayRouteTableId, TransitGatewayAttachmentId }, context) {
    const table = requireAvailable(context, transitTables, TransitGatewayRouteTableId);
    const { id, data } = requireAvailable(context, attachments, TransitGatewayAttachmentId);
    if (data.TransitGatewayId !== table.data.TransitGatewayId)
      throw invalidValue(`${id} and ${table.id} belong to different transit gateways.`);
    if (data.tableId) throw awsError('Resource.AlreadyAssociated', `${id} is already associated to a route table.`);
    return { Association: associationView(attachments.update(context, id, { tableId: table.id })) };
  },

  DisassociateTransitGatewayRouteTable({ TransitGatewayRouteTableId: tableId, TransitGatewayAttachmentId }, context) {
    const row = requireAvailable(context, attachments, TransitGatewayAttachmentId);
    if (row.data.tableId !== tableId)
      throw awsError('InvalidAssociation.NotFound', `${row.id} is not associated with ${tableId}.`);
    attachments.update(context, row.id, { tableId: undefined });
    return { Association: { ...associationView(row), State: 'disassociating' } };
  },

  GetTransitGatewayRouteTableAssociations(input, context) {
    refuseUnmodelled(context, input, 'Filters');
    const { id } = transitTables.requireRead(context, input.TransitGatewayRouteTableId);
    const { items, next } = paginate(context, { token: input.NextToken, limit: input.MaxResults }, () =>
      attachments.readBy(context, 'table', id).map(associationView),
    );
    return { Associations: items, NextToken: next };
  },

  ModifyTransitGatewayVpcAttachment(input, context) {
    const { id, data } = requireAvailable(context, attachments, input.TransitGatewayAttachmentId);
    const SubnetIds = edited(data.SubnetIds, input.AddSubnetIds, input.RemoveSubnetIds);
    const Options = { ...data.Options, ...input.Options };
    check(context, data.VpcId, SubnetIds, Options);
    return {
      TransitGatewayVpcAttachment: attachmentView(
        attachments.begin(context, id, { State: 'modifying', SubnetIds, Options }, 'settle'),
      ),
    };
  },

  DeleteTransitGatewayVpcAttachment({ TransitGatewayAttachmentId }, context) {
    const { id } = requireAvailable(context, attachments, TransitGatewayAttachmentId);
    return {
      TransitGatewayVpcAttachment: attachmentView(attachments.begin(context, id, { State: 'deleting' }, 'delete')),
    };
  },
};
