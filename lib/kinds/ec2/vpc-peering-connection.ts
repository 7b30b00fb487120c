import {
  AcceptVpcPeeringConnectionCommand,
  CreateVpcPeeringConnectionCommand,
  DeleteVpcPeeringConnectionCommand,
  ModifyVpcPeeringConnectionOptionsCommand,
  type VpcPeeringConnection as Peering,
  paginateDescribeVpcPeeringConnections,
  type VpcPeeringConnectionStateReasonCode,
  type VpcPeeringConnectionVpcInfo,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure, present } from '../../aws/failures.ts';
import type { Cloud, Place } from '../../model/cloud.ts';
import type { Read } from '../../model/field.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Phase } from '../../model/kind.ts';
import { EXTERNAL_NAME, OWNER_TAG } from '../../model/owner.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { regionSchema } from '../parameter-schema.ts';
import { fromAwsTags } from '../tags.ts';
import { exactly, flag, text } from '../value-types.ts';
import { describing } from './describe.ts';
import { onlyOwn } from './matching.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';

const PHASES: Record<VpcPeeringConnectionStateReasonCode, Phase> = {
  'initiating-request': 'pending',
  'pending-acceptance': 'unavailable',
  provisioning: 'pending',
  active: 'ready',
  deleting: 'deleting',
  deleted: 'gone',
  expired: 'gone',
  failed: 'gone',
  rejected: 'gone',
};

const NO_CLASSIC = 'AWS has retired EC2-Classic and ClassicLink';
const ACCEPTER_DNS = 'accepterPeeringOptions.allowDNSResolutionFromRemoteVPC';
const REQUESTER_DNS = 'requesterPeeringOptions.allowDNSResolutionFromRemoteVPC';

const observe = describing(
  paginateDescribeVpcPeeringConnections,
  (page) => page.VpcPeeringConnections,
  'vpc-peering-connection-id',
);

const idOf = (peering: Peering): string => present(peering.VpcPeeringConnectionId, 'peering connection id');

async function peeringsById(cloud: Cloud, values: string[]): Promise<Map<string, Peering>> {
  return new Map((await observe(cloud, { by: 'id', values })).map((peering) => [idOf(peering), peering]));
}

/** Only the peer VPC's owner, in its region, can accept and set that side's options. */
function accepterOf(cloud: Cloud, { AccepterVpcInfo: peer }: Peering, managedAt: Place | undefined): Cloud | undefined {
  const place = [managedAt, cloud.place].find((each) => each && each.account === peer?.OwnerId);
  return place && cloud.at({ ...place, region: peer?.Region ?? place.region });
}

function unreachable({ AccepterVpcInfo: peer }: Peering): never {
  throw new KnownFailure(
    'refused',
    `Only account ${peer?.OwnerId} can accept or set accepterPeeringOptions. Leave that to its owner, or declare ` +
      `${peer?.VpcId} as a VPC (Observe is enough) with a ProviderConfig for that account, and name it in peerVPCIDRef`,
  );
}

const resolvesDns = (side: VpcPeeringConnectionVpcInfo | undefined): boolean =>
  side?.PeeringOptions?.AllowDnsResolutionFromRemoteVpc ?? false;

const readAccepterDns: Read<boolean, Peering> = async (peering, { cloud, placeOf }) => {
  const accepter = accepterOf(cloud, peering, placeOf('peerVPCID')) ?? cloud;
  const theirView = accepter === cloud ? undefined : await accepter.batched(peeringsById, idOf(peering));
  return resolvesDns((theirView ?? peering).AccepterVpcInfo);
};

const specified = withTagSpecifications('vpc-peering-connection');
const field = fieldsOf<Peering>();
const fields = {
  vpcID: field.replace(text, (peering) => peering.RequesterVpcInfo?.VpcId, { required: true }),
  peerVPCID: field.replace(text, (peering) => peering.AccepterVpcInfo?.VpcId, { required: true }),
  peerOwnerID: field.replace(
    exactly(z.string().regex(/^\d{12}$/, 'must be an account id of 12 digits')),
    (peering) => peering.AccepterVpcInfo?.OwnerId,
  ),
  peerRegion: field.replace(exactly(regionSchema), (peering) => peering.AccepterVpcInfo?.Region),
  // `false` leaves accepting to the peer's owner, so it holds whatever they do.
  acceptRequest: field.inPlace(
    flag,
    ({ Status }, { desired }) => desired !== false && (Status?.Code === 'active' || Status?.Code === 'provisioning'),
    { derived: true },
  ),
  [REQUESTER_DNS]: field.inPlace(flag, (peering) => resolvesDns(peering.RequesterVpcInfo), { default: false }),
  [ACCEPTER_DNS]: field.inPlace(flag, readAccepterDns, { default: false, costly: true }),
  tagSpecifications: specified.field,
};

const setDns =
  (
    side: 'Requester' | 'Accepter',
    path: typeof ACCEPTER_DNS | typeof REQUESTER_DNS,
  ): UpdateOf<Peering, typeof fields> =>
  async ({ cloud, id, observed, spec, placeOf }) => {
    const owner = side === 'Requester' ? cloud : accepterOf(cloud, observed, placeOf('peerVPCID'));
    if (!owner) return unreachable(observed);
    if (observed.Status?.Code !== 'active') throw new KnownFailure('blocked', 'Options can be set once it is accepted');
    return owner.ec2.send(
      new ModifyVpcPeeringConnectionOptionsCommand({
        VpcPeeringConnectionId: id,
        [`${side}PeeringConnectionOptions`]: { AllowDnsResolutionFromRemoteVpc: spec[path] },
      }),
    );
  };

function sideOf(side: VpcPeeringConnectionVpcInfo = {}): JsonObject {
  return {
    vpcID: side.VpcId,
    ownerID: side.OwnerId,
    region: side.Region,
    cidrBlock: side.CidrBlock,
    cidrBlockSet: side.CidrBlockSet?.map(({ CidrBlock }) => ({ cidrBlock: CidrBlock })),
    ipv6CIDRBlockSet: side.Ipv6CidrBlockSet?.map(({ Ipv6CidrBlock }) => ({ ipv6CIDRBlock: Ipv6CidrBlock })),
  };
}

export const vpcPeeringConnection = defineKind({
  kind: 'VPCPeeringConnection',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A connection between two VPCs. A peer in another region or account needs peerRegion or peerOwnerID.',
  identity: 'tag-only',
  deletedBy: 'DeleteVpcPeeringConnection',
  actions: [
    'ec2:CreateVpcPeeringConnection',
    'ec2:DescribeVpcPeeringConnections',
    'ec2:AcceptVpcPeeringConnection',
    'ec2:ModifyVpcPeeringConnectionOptions',
    'ec2:DeleteVpcPeeringConnection',
    ...TAG_ACTIONS,
  ],
  fields,
  rejected: {
    'accepterPeeringOptions.allowEgressFromLocalClassicLinkToRemoteVPC': NO_CLASSIC,
    'accepterPeeringOptions.allowEgressFromLocalVPCToRemoteClassicLink': NO_CLASSIC,
    'requesterPeeringOptions.allowEgressFromLocalClassicLinkToRemoteVPC': NO_CLASSIC,
    'requesterPeeringOptions.allowEgressFromLocalVPCToRemoteClassicLink': NO_CLASSIC,
  },
  references: { vpcID: 'VPC', peerVPCID: 'VPC' },
  tagging: specified.tagging,
  // Both ends list a connection, and it belongs to the one that asked for it.
  observe: onlyOwn(
    observe,
    ({ RequesterVpcInfo: from }, { account, region }) =>
      from?.OwnerId === account && (from.Region ?? region) === region,
  ),
  summarize: (peering: Peering) => ({
    id: idOf(peering),
    phase: PHASES[present(peering.Status?.Code, 'status')],
    note: peering.Status?.Message,
    outputs: {
      vpcPeeringConnectionID: idOf(peering),
      status: { code: peering.Status?.Code, message: peering.Status?.Message },
      requesterVPCInfo: sideOf(peering.RequesterVpcInfo),
      accepterVPCInfo: sideOf(peering.AccepterVpcInfo),
    },
  }),
  async create({ cloud, spec, tags }) {
    const { VpcPeeringConnection } = await cloud.ec2.send(
      new CreateVpcPeeringConnectionCommand({
        VpcId: spec.vpcID,
        PeerVpcId: spec.peerVPCID,
        PeerOwnerId: spec.peerOwnerID,
        PeerRegion: spec.peerRegion,
        TagSpecifications: tagOnCreate('vpc-peering-connection', tags),
      }),
    );
    const id = idOf(VpcPeeringConnection ?? {});
    // If the two VPCs are peered already, AWS answers with that connection, whoever made it.
    if (fromAwsTags(VpcPeeringConnection?.Tags)[OWNER_TAG] === tags[OWNER_TAG]) return { id };
    throw new KnownFailure(
      'exists',
      `${id} already connects these VPCs, and is left alone. To adopt it, set the annotation ${EXTERNAL_NAME}: ${id}`,
    );
  },
  updates: {
    async acceptRequest({ cloud, id, observed, placeOf }) {
      const accepter = accepterOf(cloud, observed, placeOf('peerVPCID')) ?? unreachable(observed);
      await accepter.ec2.send(new AcceptVpcPeeringConnectionCommand({ VpcPeeringConnectionId: id }));
    },
    [REQUESTER_DNS]: setDns('Requester', REQUESTER_DNS),
    [ACCEPTER_DNS]: setDns('Accepter', ACCEPTER_DNS),
  },
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteVpcPeeringConnectionCommand({ VpcPeeringConnectionId: id })),
});
