import type {
  EC2,
  VpcPeeringConnection,
  VpcPeeringConnectionStateReasonCode,
  VpcPeeringConnectionVpcInfo,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { required } from './checks.ts';
import { overlap } from './cidr.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { cidrOf, usableBlocks, vpcs } from './vpc.ts';

type Peering = VpcPeeringConnection;
type Side = 'RequesterVpcInfo' | 'AccepterVpcInfo';

const SIDES = ['RequesterVpcInfo', 'AccepterVpcInfo'] as const;
const WEEK_MS = 7 * 24 * 3_600_000;
const ENDED = /^(deleted|rejected|failed|expired)$/;

const pairKey = (...vpcIds: (string | undefined)[]): string => vpcIds.sort().join(' ');
const vpcIdsOf = (peering: Peering): (string | undefined)[] => SIDES.map((side) => peering[side]?.VpcId);
const statusOf = (peering: Peering): string => peering.Status?.Code ?? '';

/** Each side has a row of its own, with its own tags. The accepter's is implicit. */
const peerings: Ec2Resource<Peering> = new Ec2Resource<Peering>({
  type: 'vpc-peering-connection',
  prefix: 'pcx',
  missing: ['InvalidVpcPeeringConnectionID.NotFound', 'vpcPeeringConnection ID'],
  filters: {
    'vpc-peering-connection-id': (peering) => peering.VpcPeeringConnectionId,
    'status-code': statusOf,
    'requester-vpc-info.vpc-id': (peering) => peering.RequesterVpcInfo?.VpcId,
    'requester-vpc-info.owner-id': (peering) => peering.RequesterVpcInfo?.OwnerId,
    'accepter-vpc-info.vpc-id': (peering) => peering.AccepterVpcInfo?.VpcId,
    'accepter-vpc-info.owner-id': (peering) => peering.AccepterVpcInfo?.OwnerId,
  },
  keys: { pair: (peering) => (ENDED.test(statusOf(peering)) ? undefined : pairKey(...vpcIdsOf(peering))) },
  live: (peering) => !ENDED.test(statusOf(peering)),
  needs: (peering) => (statusOf(peering) === 'active' ? vpcIdsOf(peering) : []),
  carries: (peering, vpcId) => !ENDED.test(statusOf(peering)) && vpcIdsOf(peering).includes(vpcId),
  steps: {
    deliver(context, { id, data }) {
      if (statusOf(data) !== 'initiating-request') return;
      const there = at(context, data, 'AccepterVpcInfo');
      const [ours, theirs] = SIDES.map((side) => vpcs.get(at(context, data, side), data[side]?.VpcId)?.data);
      const ranges = [ours, theirs].map((vpc) => (vpc ? usableBlocks(vpc).map(cidrOf) : []));
      if (!ours || !theirs || ranges[0]?.some((a) => ranges[1]?.some((b) => overlap(a, b)))) {
        change(context, data, 'failed', {}, 'Failed due to incorrect VPC-ID, Account ID, or overlapping CIDR range');
        return;
      }
      if (!peerings.get(there, id)) peerings.create(there, id, data, { implicit: true });
      change(context, data, 'pending-acceptance', {}, `Pending Acceptance by ${there.account}`);
    },
    activate: (context, { data }) => statusOf(data) === 'provisioning' && change(context, data, 'active'),
    delete: (context, { data }) => change(context, data, 'deleted'),
  },
});

function at(context: Context, peering: Peering, side: Side): Context {
  return { ...context, account: peering[side]?.OwnerId ?? '', region: peering[side]?.Region ?? '' };
}

function isAt(context: Context, peering: Peering, side: Side): boolean {
  return peering[side]?.OwnerId === context.account && peering[side]?.Region === context.region;
}

function change(
  context: Context,
  peering: Peering,
  Code: VpcPeeringConnectionStateReasonCode,
  patch: Peering = {},
  Message: string = Code,
): void {
  const id = peering.VpcPeeringConnectionId ?? '';
  for (const side of SIDES) {
    const there = at(context, peering, side);
    if (peerings.get(there, id))
      peerings[ENDED.test(Code) ? 'retire' : 'update'](there, id, { ...patch, Status: { Code, Message } });
  }
}

export function activePeering(context: Context, a: string | undefined, b: string | undefined): string | undefined {
  return peerings.find(context, 'pair', pairKey(a, b)).find(({ data }) => statusOf(data) === 'active')?.id;
}

function withDetails(context: Context, side: VpcPeeringConnectionVpcInfo): VpcPeeringConnectionVpcInfo {
  const { CidrBlock } = vpcs.existing(context, side.VpcId).data;
  const PeeringOptions = {
    AllowDnsResolutionFromRemoteVpc: false,
    AllowEgressFromLocalClassicLinkToRemoteVpc: false,
    AllowEgressFromLocalVpcToRemoteClassicLink: false,
  };
  return { ...side, CidrBlock, CidrBlockSet: [{ CidrBlock }], PeeringOptions };
}

function requireStatus(context: Context, id: string | undefined, allowed: RegExp, side?: Side): Row<Peering> {
  const row = peerings.require(context, id);
  if (side && !isAt(context, row.data, side)) {
    throw awsError(
      'OperationNotPermitted',
      `User ${context.account} in ${context.region} cannot act for that side of peering ${id}`,
    );
  }
  if (allowed.test(statusOf(row.data))) return row;
  throw awsError('InvalidStateTransition', `Invalid state transition for ${id}, which is ${statusOf(row.data)}`);
}

export const peeringActions: Actions<EC2> = {
  CreateVpcPeeringConnection(input, context) {
    const { account, region } = context;
    const { PeerOwnerId = account, PeerRegion = region } = input;
    const VpcId = vpcs.require(context, input.VpcId).id;
    const peerId = required(input.PeerVpcId, 'PeerVpcId');
    if (PeerOwnerId === account && PeerRegion === region) vpcs.require(context, peerId);
    // AWS answers a repeated request with the connection that the two VPCs already have.
    const [existing] = peerings.find(context, 'pair', pairKey(VpcId, peerId));
    if (existing) return { VpcPeeringConnection: tagged(existing) };
    const row = peerings.add(context, input, (VpcPeeringConnectionId) => ({
      VpcPeeringConnectionId,
      RequesterVpcInfo: withDetails(context, { VpcId, OwnerId: account, Region: region }),
      AccepterVpcInfo: { VpcId: peerId, OwnerId: PeerOwnerId, Region: PeerRegion },
      ExpirationTime: new Date(context.now + WEEK_MS),
      Status: { Code: 'initiating-request', Message: `Initiating Request to ${PeerOwnerId}` },
    }));
    peerings.later(context, row.id, 'deliver');
    return { VpcPeeringConnection: tagged(row) };
  },

  DescribeVpcPeeringConnections: (input, context) =>
    peerings.describe(context, input, input.VpcPeeringConnectionIds, 'VpcPeeringConnections', tagged),

  AcceptVpcPeeringConnection({ VpcPeeringConnectionId }, context) {
    const { id, data } = requireStatus(
      context,
      VpcPeeringConnectionId,
      /^(pending-acceptance|provisioning|active)$/,
      'AccepterVpcInfo',
    );
    if (statusOf(data) === 'pending-acceptance') {
      change(context, data, 'provisioning', {
        AccepterVpcInfo: withDetails(context, data.AccepterVpcInfo ?? {}),
        ExpirationTime: undefined,
      });
      peerings.later(context, id, 'activate');
    }
    return { VpcPeeringConnection: tagged(peerings.existing(context, id)) };
  },

  RejectVpcPeeringConnection({ VpcPeeringConnectionId }, context) {
    change(
      context,
      requireStatus(context, VpcPeeringConnectionId, /^pending-acceptance$/, 'AccepterVpcInfo').data,
      'rejected',
    );
    return { Return: true };
  },

  ModifyVpcPeeringConnectionOptions(
    { VpcPeeringConnectionId: id, AccepterPeeringConnectionOptions, RequesterPeeringConnectionOptions },
    context,
  ) {
    const wanted = {
      RequesterVpcInfo: RequesterPeeringConnectionOptions,
      AccepterVpcInfo: AccepterPeeringConnectionOptions,
    };
    for (const side of SIDES) {
      const options = wanted[side];
      if (!options) continue;
      const { data } = requireStatus(context, id, /./, side);
      if (statusOf(data) !== 'active') {
        throw awsError(
          'OperationNotPermitted',
          `Peering ${id} is not active. Peering options can be added only to active peerings.`,
        );
      }
      if (options.AllowEgressFromLocalClassicLinkToRemoteVpc || options.AllowEgressFromLocalVpcToRemoteClassicLink) {
        throw awsError('UnsupportedOperation', 'ClassicLink has been retired.');
      }
      change(context, data, 'active', {
        [side]: { ...data[side], PeeringOptions: { ...data[side]?.PeeringOptions, ...options } },
      });
    }
    return { AccepterPeeringConnectionOptions, RequesterPeeringConnectionOptions };
  },

  DeleteVpcPeeringConnection({ VpcPeeringConnectionId }, context) {
    const { id, data } = requireStatus(
      context,
      VpcPeeringConnectionId,
      /^(initiating-request|pending-acceptance|active|delet.*)$/,
    );
    if (!statusOf(data).startsWith('delet')) {
      change(context, data, 'deleting');
      peerings.later(context, id, 'delete');
    }
    return { Return: true };
  },
};
