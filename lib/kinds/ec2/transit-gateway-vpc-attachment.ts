import {
  type TransitGatewayVpcAttachment as Attachment,
  CreateTransitGatewayVpcAttachmentCommand,
  type CreateTransitGatewayVpcAttachmentRequestOptions,
  DeleteTransitGatewayVpcAttachmentCommand,
  ModifyTransitGatewayVpcAttachmentCommand,
  paginateDescribeTransitGatewayVpcAttachments,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import { defineKind, type SpecOf, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { setOf, text } from '../value-types.ts';
import { describing } from './describe.ts';
import { matchingOwners, onlyOwn } from './matching.ts';
import { refuseAcrossVpcs, setChanges } from './set-changes.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';
import { TRANSIT_PHASES, toggle } from './transit.ts';

const specified = withTagSpecifications('transit-gateway-attachment');
const field = fieldsOf<Attachment>();
const fields = {
  transitGatewayId: field.replace(text, (attachment) => attachment.TransitGatewayId, { required: true }),
  vpcId: field.replace(text, (attachment) => attachment.VpcId, { required: true }),
  subnetIds: field.inPlace(setOf(text), (attachment) => attachment.SubnetIds, { required: true }),
  'options.applianceModeSupport': field.inPlace(toggle, ({ Options }) => Options?.ApplianceModeSupport, {
    default: 'disable',
  }),
  'options.dnsSupport': field.inPlace(toggle, ({ Options }) => Options?.DnsSupport, { default: 'enable' }),
  'options.ipv6Support': field.inPlace(toggle, ({ Options }) => Options?.Ipv6Support, { default: 'disable' }),
  tagSpecifications: specified.field,
};

function optionsOf(values: Partial<SpecOf<typeof fields>>): CreateTransitGatewayVpcAttachmentRequestOptions {
  return {
    ApplianceModeSupport: values['options.applianceModeSupport'],
    DnsSupport: values['options.dnsSupport'],
    Ipv6Support: values['options.ipv6Support'],
  };
}

const modify: UpdateOf<Attachment, typeof fields> = ({ cloud, id, observed, spec, changed }) => {
  const [AddSubnetIds, RemoveSubnetIds] = setChanges(observed.SubnetIds, changed.subnetIds);
  refuseAcrossVpcs(observed.VpcId, spec.vpcId, AddSubnetIds);
  return cloud.ec2.send(
    new ModifyTransitGatewayVpcAttachmentCommand({
      TransitGatewayAttachmentId: id,
      AddSubnetIds,
      RemoveSubnetIds,
      Options: optionsOf(changed),
    }),
  );
};

export const transitGatewayVpcAttachment = defineKind({
  kind: 'TransitGatewayVPCAttachment',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'Attaches a VPC to a transit gateway, through one subnet in each zone.',
  // A VPC can be attached to a gateway only once.
  identity: 'unique',
  deletedBy: 'DeleteTransitGatewayVpcAttachment',
  actions: [
    'ec2:CreateTransitGatewayVpcAttachment',
    'ec2:DescribeTransitGatewayVpcAttachments',
    'ec2:ModifyTransitGatewayVpcAttachment',
    'ec2:DeleteTransitGatewayVpcAttachment',
    // An account's first attachment makes the role with which the gateway creates network interfaces.
    'iam:CreateServiceLinkedRole',
    ...TAG_ACTIONS,
  ],
  fields,
  references: { transitGatewayId: 'TransitGateway', vpcId: 'VPC', subnetIds: 'Subnet' },
  tagging: specified.tagging,
  observe: matchingOwners(
    onlyOwn(
      describing(
        paginateDescribeTransitGatewayVpcAttachments,
        (page) => page.TransitGatewayVpcAttachments,
        'transit-gateway-attachment-id',
      ),
      (attachment, { account }) => attachment.VpcOwnerId === account,
    ),
  ),
  summarize: (attachment: Attachment) => ({
    id: present(attachment.TransitGatewayAttachmentId, 'attachment id'),
    phase: TRANSIT_PHASES[present(attachment.State, 'state')],
    note: attachment.State === 'pendingAcceptance' ? "The gateway's owner has yet to accept it" : undefined,
    outputs: {
      transitGatewayAttachmentID: attachment.TransitGatewayAttachmentId,
      transitGatewayID: attachment.TransitGatewayId,
      vpcID: attachment.VpcId,
      vpcOwnerID: attachment.VpcOwnerId,
      subnetIDs: attachment.SubnetIds?.toSorted(),
      state: attachment.State,
      creationTime: attachment.CreationTime?.toISOString(),
    },
  }),
  async create({ cloud, spec, tags }) {
    const { TransitGatewayVpcAttachment: attachment } = await cloud.ec2.send(
      new CreateTransitGatewayVpcAttachmentCommand({
        TransitGatewayId: spec.transitGatewayId,
        VpcId: spec.vpcId,
        SubnetIds: spec.subnetIds,
        Options: optionsOf(spec),
        TagSpecifications: tagOnCreate('transit-gateway-attachment', tags),
      }),
    );
    return { id: present(attachment?.TransitGatewayAttachmentId, 'attachment id') };
  },
  updates: {
    subnetIds: modify,
    'options.applianceModeSupport': modify,
    'options.dnsSupport': modify,
    'options.ipv6Support': modify,
  },
  delete: ({ cloud, id }) =>
    cloud.ec2.send(new DeleteTransitGatewayVpcAttachmentCommand({ TransitGatewayAttachmentId: id })),
});
