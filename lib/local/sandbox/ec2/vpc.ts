import type { EC2, Vpc } from '@aws-sdk/client-ec2';
import type { Actions } from '../core/context.ts';
import type { Row } from '../core/table.ts';
import { badParameter, checkOneOf, invalidValue, onlyOne, required } from './checks.ts';
import { type Cidr, parseCidr } from './cidr.ts';
import { Ec2Resource, tagged } from './resource.ts';

export interface VpcBlock {
  readonly id: string;
  readonly cidr: string;
  readonly state: 'associating' | 'associated' | 'disassociating' | 'disassociated';
  /** For IPv6 only. */
  readonly pool?: string;
  readonly borderGroup?: string;
}

const ATTRIBUTES = {
  enableDnsSupport: 'EnableDnsSupport',
  enableDnsHostnames: 'EnableDnsHostnames',
  enableNetworkAddressUsageMetrics: 'EnableNetworkAddressUsageMetrics',
} as const;

export interface VpcData extends Vpc {
  /** The primary block comes first. */
  readonly blocks: VpcBlock[];
  readonly attributes: Record<(typeof ATTRIBUTES)[keyof typeof ATTRIBUTES], boolean>;
}

const ipv4 = (vpc: VpcData): VpcBlock[] => vpc.blocks.filter((block) => !block.pool);
const ipv6 = (vpc: VpcData): VpcBlock[] => vpc.blocks.filter((block) => block.pool);
const SETTLED: Partial<Record<VpcBlock['state'], VpcBlock['state']>> = {
  associating: 'associated',
  disassociating: 'disassociated',
};

export const vpcs: Ec2Resource<VpcData> = new Ec2Resource<VpcData>({
  type: 'vpc',
  prefix: 'vpc',
  missing: ['InvalidVpcID.NotFound', 'vpc ID'],
  filters: {
    'vpc-id': (vpc) => vpc.VpcId,
    cidr: (vpc) => vpc.CidrBlock,
    'cidr-block': (vpc) => vpc.CidrBlock,
    state: (vpc) => vpc.State,
    'owner-id': (vpc) => vpc.OwnerId,
    'is-default': (vpc) => vpc.IsDefault,
    isDefault: (vpc) => vpc.IsDefault,
    'cidr-block-association.association-id': (vpc) => ipv4(vpc).map((block) => block.id),
    'cidr-block-association.cidr-block': (vpc) => ipv4(vpc).map((block) => block.cidr),
    'cidr-block-association.state': (vpc) => ipv4(vpc).map((block) => block.state),
    'ipv6-cidr-block-association.association-id': (vpc) => ipv6(vpc).map((block) => block.id),
    'ipv6-cidr-block-association.ipv6-cidr-block': (vpc) => ipv6(vpc).map((block) => block.cidr),
    'ipv6-cidr-block-association.ipv6-pool': (vpc) => ipv6(vpc).map((block) => block.pool),
    'ipv6-cidr-block-association.state': (vpc) => ipv6(vpc).map((block) => block.state),
  },
  keys: { block: (vpc) => vpc.blocks.map((block) => block.id) },
  steps: {
    settle(context, { id, data }) {
      const blocks = data.blocks.map((block) => ({ ...block, state: SETTLED[block.state] ?? block.state }));
      vpcs.update(context, id, { State: 'available', blocks });
    },
  },
});

export const cidrOf = (block: VpcBlock): Cidr => parseCidr(block.cidr, block.pool ? 6 : 4);

export function usableBlocks(vpc: VpcData): VpcBlock[] {
  return vpc.blocks.filter((block) => block.state === 'associated');
}

export function ipv4Association(block: VpcBlock): NonNullable<Vpc['CidrBlockAssociationSet']>[number] {
  return { AssociationId: block.id, CidrBlock: block.cidr, CidrBlockState: { State: block.state } };
}

export function ipv6Association(block: VpcBlock): NonNullable<Vpc['Ipv6CidrBlockAssociationSet']>[number] {
  return {
    AssociationId: block.id,
    // Amazon's block is known only once it is associated.
    Ipv6CidrBlock: block.state === 'associating' && block.pool === 'Amazon' ? '' : block.cidr,
    Ipv6CidrBlockState: { State: block.state },
    Ipv6Pool: block.pool,
    NetworkBorderGroup: block.borderGroup,
  };
}

export function vpcView(row: Row<VpcData>): Vpc {
  const { blocks: _blocks, attributes: _attributes, ...vpc } = tagged(row);
  const ipv6Blocks = ipv6(row.data).map(ipv6Association);
  return {
    ...vpc,
    CidrBlockAssociationSet: ipv4(row.data).map(ipv4Association),
    Ipv6CidrBlockAssociationSet: ipv6Blocks.length > 0 ? ipv6Blocks : undefined,
  };
}

export const vpcActions: Actions<EC2> = {
  DescribeVpcs: (input, context) => vpcs.describe(context, input, input.VpcIds, 'Vpcs', vpcView),

  DescribeVpcAttribute({ VpcId, Attribute }, context) {
    checkOneOf('Attribute', Attribute, Object.keys(ATTRIBUTES));
    const name = ATTRIBUTES[required(Attribute, 'Attribute')];
    return { VpcId, [name]: { Value: vpcs.requireRead(context, VpcId).data.attributes[name] } };
  },

  ModifyVpcAttribute(input, context) {
    const { id, data } = vpcs.require(context, input.VpcId);
    const name = onlyOne(input, Object.values(ATTRIBUTES));
    if (name === 'EnableDnsHostnames' && input[name]?.Value && !data.attributes.EnableDnsSupport) {
      throw invalidValue('DNS hostnames can be enabled only if DNS support is enabled.');
    }
    vpcs.update(context, id, { attributes: { ...data.attributes, [name]: input[name]?.Value } });
    return {};
  },

  ModifyVpcTenancy({ VpcId, InstanceTenancy }, context) {
    const { id } = vpcs.require(context, VpcId);
    if (InstanceTenancy !== 'default') {
      throw badParameter('InstanceTenancy', InstanceTenancy, 'The tenancy can only be changed to default.');
    }
    vpcs.update(context, id, { InstanceTenancy });
    return { ReturnValue: true };
  },
};
