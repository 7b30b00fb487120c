import { paginateDescribeVpcs, type Vpc, type VpcCidrBlockState } from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import type { JsonObject } from '../../model/json.ts';
import { canonicalCidr } from '../value-types.ts';
import { describing } from './describe.ts';

export const AMAZON_POOL = 'Amazon';

export const describeVpcs = describing(paginateDescribeVpcs, (page) => page.Vpcs, 'vpc-id');

/** One of a VPC's address ranges, of either family. Only an IPv6 block has a pool. */
export interface Block {
  vpcId: string;
  associationId: string;
  cidr: string;
  state: VpcCidrBlockState;
  pool?: string | undefined;
  borderGroup?: string | undefined;
}

/** Blocks stay listed for a while after they are taken away. */
export function isHeld(state: { State?: string | undefined } | undefined): boolean {
  return state?.State === 'associated' || state?.State === 'associating';
}

export function blocksOf(vpc: Vpc): Block[] {
  const block = (id: string | undefined, cidr = '', state: VpcCidrBlockState = {}): Block => ({
    vpcId: present(vpc.VpcId, 'VPC id'),
    associationId: present(id, 'association id'),
    cidr: canonicalCidr(cidr),
    state,
  });
  return [
    ...(vpc.CidrBlockAssociationSet ?? []).map((each) =>
      block(each.AssociationId, each.CidrBlock, each.CidrBlockState),
    ),
    ...(vpc.Ipv6CidrBlockAssociationSet ?? []).map((each) => ({
      ...block(each.AssociationId, each.Ipv6CidrBlock, each.Ipv6CidrBlockState),
      pool: each.Ipv6Pool ?? AMAZON_POOL,
      borderGroup: each.NetworkBorderGroup,
    })),
  ];
}

/** The block that `amazonProvidedIpv6CidrBlock` gives a VPC, as opposed to one for a Local Zone. */
export function isRegionalAmazonBlock(block: Block, region: string): boolean {
  return block.pool === AMAZON_POOL && (block.borderGroup ?? region) === region;
}

export function blockOutputs({ associationId, cidr, state, pool, borderGroup }: Block): JsonObject {
  const shown = { state: state.State, statusMessage: state.StatusMessage };
  return pool
    ? { associationId, ipv6CidrBlock: cidr, ipv6CidrBlockState: shown, ipv6Pool: pool, networkBorderGroup: borderGroup }
    : { associationId, cidrBlock: cidr, cidrBlockState: shown };
}
