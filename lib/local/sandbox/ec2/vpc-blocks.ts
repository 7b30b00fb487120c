import type { AssociateVpcCidrBlockRequest, AssociateVpcCidrBlockResult, EC2 } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { invalidCombination, refuseUnmodelled, required } from './checks.ts';
import { canonicalCidr, contains, formatCidr, overlap, parseCidr } from './cidr.ts';
import { newId } from './resource.ts';
import { hasSubnetWithin } from './subnet.ts';
import { cidrOf, ipv4Association, ipv6Association, type VpcBlock, vpcs } from './vpc.ts';

type BlockRequest = Omit<AssociateVpcCidrBlockRequest, 'VpcId'>;

const MAX_BLOCKS_OF_A_FAMILY = 5;

export function ipv4Block(context: Context, request: BlockRequest, state: VpcBlock['state']): VpcBlock {
  refuseUnmodelled(context, request, 'Ipv4IpamPoolId', 'Ipv4NetmaskLength');
  const cidr = parseCidr(required(request.CidrBlock, 'cidrBlock'), 4);
  if (cidr.length < 16 || cidr.length > 28)
    throw awsError('InvalidVpc.Range', `The CIDR '${request.CidrBlock}' is invalid.`);
  return { id: newId(context, 'vpc-cidr-assoc'), cidr: formatCidr(cidr), state };
}

/** Any pool that a request names is taken to exist. */
export function ipv6Block(context: Context, request: BlockRequest): VpcBlock | undefined {
  refuseUnmodelled(context, request, 'Ipv6IpamPoolId', 'Ipv6NetmaskLength');
  const { AmazonProvidedIpv6CidrBlock: amazon, Ipv6Pool, Ipv6CidrBlock, Ipv6CidrBlockNetworkBorderGroup } = request;
  if (amazon && (Ipv6Pool || Ipv6CidrBlock)) {
    throw invalidCombination('An Amazon-provided IPv6 CIDR block cannot be requested with ipv6Pool or ipv6CidrBlock.');
  }
  if (Ipv6CidrBlockNetworkBorderGroup && !amazon) {
    throw invalidCombination('A network border group can be given only for an Amazon-provided IPv6 CIDR block.');
  }
  if (!amazon && !Ipv6Pool && !Ipv6CidrBlock) return undefined;
  const { random, region } = context;
  return {
    id: newId(context, 'vpc-cidr-assoc'),
    cidr: canonicalCidr(Ipv6CidrBlock ?? `2600:1f18:${random.hex(4)}:${random.hex(2)}00::/56`, 6, 'ipv6CidrBlock'),
    state: 'associating',
    pool: amazon ? 'Amazon' : required(Ipv6Pool, 'ipv6Pool'),
    borderGroup: Ipv6CidrBlockNetworkBorderGroup ?? region,
  };
}

const RESTRICTED = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '198.19.0.0/16'].map((text) => parseCidr(text, 4));

function checkFits(block: VpcBlock, blocks: VpcBlock[], vpcId: string): void {
  const cidr = cidrOf(block);
  const others = blocks
    .filter(({ state }) => state !== 'disassociated')
    .map(cidrOf)
    .filter(({ family }) => family === cidr.family);
  if (others.some((other) => overlap(other, cidr))) {
    throw awsError('CidrConflict', `The CIDR '${block.cidr}' conflicts with another CIDR of ${vpcId}`);
  }
  if (others.length >= MAX_BLOCKS_OF_A_FAMILY) {
    throw awsError('CidrLimitExceeded', `This network '${vpcId}' has met its maximum number of allowed CIDRs: 5`);
  }
  // A block from one private range can join only a VPC whose primary block is from that range.
  const range = RESTRICTED.find((each) => contains(each, cidr));
  if (range && others[0] && !contains(range, others[0])) {
    throw awsError(
      'InvalidVpc.Range',
      `The CIDR '${block.cidr}' is restricted. Use a CIDR from the same private address range as the current VPC CIDR, or use a publicly-routable CIDR.`,
    );
  }
}

function change(context: Context, VpcId: string, others: VpcBlock[], block: VpcBlock): AssociateVpcCidrBlockResult {
  vpcs.update(context, VpcId, { blocks: [...others, block] });
  vpcs.later(context, VpcId, 'settle');
  return block.pool
    ? { VpcId, Ipv6CidrBlockAssociation: ipv6Association(block) }
    : { VpcId, CidrBlockAssociation: ipv4Association(block) };
}

export const vpcBlockActions: Actions<EC2> = {
  AssociateVpcCidrBlock(input, context) {
    const { id, data } = vpcs.require(context, input.VpcId);
    const ipv6 = ipv6Block(context, input);
    if (ipv6 && input.CidrBlock)
      throw invalidCombination('An IPv4 and an IPv6 CIDR block cannot be associated in one request.');
    const block = ipv6 ?? ipv4Block(context, input, 'associating');
    checkFits(block, data.blocks, id);
    return change(context, id, data.blocks, block);
  },

  DisassociateVpcCidrBlock({ AssociationId = '' }, context) {
    const [seen] = vpcs.readBy(context, 'block', AssociationId);
    const blocks = vpcs.get(context, seen?.id)?.data.blocks ?? [];
    const block = blocks.find(({ id, state }) => id === AssociationId && !state.startsWith('dis'));
    if (!seen || !block) {
      throw awsError(
        'InvalidVpcCidrBlockAssociationID.NotFound',
        `The vpc CIDR block association ID '${AssociationId}' does not exist`,
      );
    }
    if (block === blocks[0]) {
      throw awsError(
        'OperationNotPermitted',
        `The vpc CIDR block with association ID ${block.id} may not be disassociated. It is the primary IPv4 CIDR block of the VPC`,
      );
    }
    if (hasSubnetWithin(context, seen.id, cidrOf(block))) {
      throw awsError(
        'InvalidCidrBlock.InUse',
        `The vpc ${seen.id} currently has a subnet within CIDR block ${block.cidr}`,
      );
    }
    return change(
      context,
      seen.id,
      blocks.filter((other) => other !== block),
      { ...block, state: 'disassociating' },
    );
  },
};
