import {
  AttachInternetGatewayCommand,
  CreateInternetGatewayCommand,
  DeleteInternetGatewayCommand,
  DetachInternetGatewayCommand,
  type InternetGateway,
  paginateDescribeInternetGateways,
} from '@aws-sdk/client-ec2';
import { present, unlessMissing } from '../../aws/failures.ts';
import type { Target } from '../../model/kind.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { text } from '../value-types.ts';
import { publicInterfacesIn } from './blockers.ts';
import { describing } from './describe.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

const attachedVpc = (gateway: InternetGateway): string | undefined =>
  gateway.Attachments?.find(({ State }) => State !== 'detached' && State !== 'detaching')?.VpcId;

async function detach({ cloud, id, observed }: Target<InternetGateway>): Promise<void> {
  const VpcId = attachedVpc(observed);
  if (VpcId) await unlessMissing(cloud.ec2.send(new DetachInternetGatewayCommand({ InternetGatewayId: id, VpcId })));
}

export const internetGateway = defineKind({
  kind: 'InternetGateway',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A gateway between a VPC and the internet.',
  identity: 'tag-only',
  deletedBy: 'DeleteInternetGateway',
  actions: [
    'ec2:CreateInternetGateway',
    'ec2:DescribeInternetGateways',
    'ec2:AttachInternetGateway',
    'ec2:DetachInternetGateway',
    'ec2:DeleteInternetGateway',
    'ec2:DescribeNetworkInterfaces',
    ...TAG_ACTIONS,
  ],
  fields: { vpcId: fieldsOf<InternetGateway>().inPlace(text, attachedVpc, { default: null, derived: true }) },
  references: { vpcId: 'VPC' },
  tagging: ec2Tagging,
  observe: describing(paginateDescribeInternetGateways, (page) => page.InternetGateways, 'internet-gateway-id'),
  summarize: ({ InternetGatewayId, OwnerId, Attachments = [] }: InternetGateway) => ({
    id: present(InternetGatewayId, 'gateway id'),
    phase: Attachments.some(({ State }) => State === 'attaching' || State === 'detaching') ? 'pending' : 'ready',
    outputs: {
      internetGatewayId: InternetGatewayId,
      ownerID: OwnerId,
      attachments: Attachments.map(({ State, VpcId }) => ({ attachmentStatus: State, vpcId: VpcId })),
    },
  }),
  async create({ cloud, tags }) {
    const { InternetGateway } = await cloud.ec2.send(
      new CreateInternetGatewayCommand({ TagSpecifications: tagOnCreate('internet-gateway', tags) }),
    );
    return { id: present(InternetGateway?.InternetGatewayId, 'gateway id') };
  },
  updates: {
    async vpcId(edit) {
      await detach(edit);
      const VpcId = edit.spec.vpcId;
      if (VpcId) await edit.cloud.ec2.send(new AttachInternetGatewayCommand({ InternetGatewayId: edit.id, VpcId }));
    },
  },
  async delete(target) {
    await detach(target);
    await target.cloud.ec2.send(new DeleteInternetGatewayCommand({ InternetGatewayId: target.id }));
  },
  async blockers({ cloud, observed }) {
    const vpcId = attachedVpc(observed);
    return vpcId ? publicInterfacesIn(cloud, vpcId) : [];
  },
});
