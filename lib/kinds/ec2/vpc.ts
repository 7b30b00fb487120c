import {
  AssociateVpcCidrBlockCommand,
  CreateVpcCommand,
  DeleteVpcCommand,
  DescribeVpcAttributeCommand,
  DisassociateVpcCidrBlockCommand,
  ModifyVpcAttributeCommand,
  ModifyVpcTenancyCommand,
  type Vpc,
} from '@aws-sdk/client-ec2';
import { KnownFailure, present } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Read } from '../../model/field.ts';
import { atMostOneOf, needs } from '../checks.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { canonicalCidr, cidr, cidr6, flag, oneOf, text } from '../value-types.ts';
import { contentsOfVpc, VPC_CONTENTS_ACTIONS } from './blockers.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';
import {
  AMAZON_POOL,
  type Block,
  blockOutputs,
  blocksOf,
  describeVpcs,
  isHeld,
  isRegionalAmazonBlock,
} from './vpc-blocks.ts';

type Attribute = 'EnableDnsSupport' | 'EnableDnsHostnames' | 'EnableNetworkAddressUsageMetrics';

const attribute =
  (name: Attribute): Read<boolean, Vpc> =>
  async ({ VpcId }, { cloud }) => {
    const Attribute = `e${name.slice(1)}` as Uncapitalize<Attribute>;
    return (await cloud.ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute })))[name]?.Value;
  };

const heldBlocks = (vpc: Vpc): Block[] => blocksOf(vpc).filter((block) => isHeld(block.state));
const poolBlocks = (vpc: Vpc): Block[] => heldBlocks(vpc).filter(({ pool }) => pool && pool !== AMAZON_POOL);
const amazonBlock = (vpc: Vpc, cloud: Cloud): Block | undefined =>
  heldBlocks(vpc).find((block) => isRegionalAmazonBlock(block, cloud.place.region));

/** A VPC may have several blocks from pools. The one that the spec names, if it is there, is the one to compare. */
const poolBlock =
  (member: 'pool' | 'cidr'): Read<string, Vpc> =>
  (vpc, { desired = '' }) => {
    const values = poolBlocks(vpc).map((block) => block[member]);
    return values.find((value) => value === canonicalCidr(desired)) ?? values[0];
  };

const field = fieldsOf<Vpc>();
const fields = {
  cidrBlock: field.replace(cidr, (vpc) => vpc.CidrBlock, { required: true }),
  enableDnsSupport: field.inPlace(flag, attribute('EnableDnsSupport'), { default: true, costly: true }),
  enableDnsHostNames: field.inPlace(flag, attribute('EnableDnsHostnames'), { default: false, costly: true }),
  enableNetworkAddressUsageMetrics: field.inPlace(flag, attribute('EnableNetworkAddressUsageMetrics'), {
    default: false,
    costly: true,
  }),
  // AWS can make a dedicated VPC shared, but not the other way round.
  instanceTenancy: field.depends(
    oneOf('default', 'dedicated'),
    (vpc) => vpc.InstanceTenancy,
    (desired) => (desired === 'default' ? 'in-place' : 'replace'),
    { default: 'default' },
  ),
  // Not late-initialised: a VPCCIDRBlock may add an IPv6 block later.
  amazonProvidedIpv6CidrBlock: field.inPlace(flag, (vpc, { cloud }) => amazonBlock(vpc, cloud) !== undefined, {
    default: false,
    derived: true,
    additive: true,
  }),
  ipv6Pool: field.inPlace(text, poolBlock('pool'), { default: null, derived: true, additive: true }),
  ipv6CidrBlock: field.inPlace(cidr6, poolBlock('cidr'), { derived: true, additive: true }),
};

type Update = UpdateOf<Vpc, typeof fields>;

const setAttribute =
  (name: Attribute, path: keyof typeof fields & `enable${string}`): Update =>
  ({ cloud, id, spec }) =>
    cloud.ec2.send(new ModifyVpcAttributeCommand({ VpcId: id, [name]: { Value: spec[path] } }));

const disassociate = (cloud: Cloud, block: Block): Promise<unknown> =>
  cloud.ec2.send(new DisassociateVpcCidrBlockCommand({ AssociationId: block.associationId }));

const setAmazonBlock: Update = ({ cloud, id, observed }) => {
  const block = amazonBlock(observed, cloud);
  if (block) return disassociate(cloud, block);
  return cloud.ec2.send(new AssociateVpcCidrBlockCommand({ VpcId: id, AmazonProvidedIpv6CidrBlock: true }));
};

const setPoolBlock: Update = async ({ cloud, id, observed, spec }) => {
  const [block, ...others] = poolBlocks(observed);
  if (others.length > 0 && !spec.ipv6Pool)
    throw new KnownFailure('refused', 'The VPC has several IPv6 blocks from pools, and any may be in use by others');
  // The new block follows once a read shows the old one gone, so that no read can fall between two writes.
  if (block && others.length === 0) return disassociate(cloud, block);
  return cloud.ec2.send(
    new AssociateVpcCidrBlockCommand({ VpcId: id, Ipv6Pool: spec.ipv6Pool, Ipv6CidrBlock: spec.ipv6CidrBlock }),
  );
};

export const vpc = defineKind({
  kind: 'VPC',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A virtual private cloud.',
  identity: 'tag-only',
  deletedBy: 'DeleteVpc',
  actions: [
    'ec2:CreateVpc',
    'ec2:DescribeVpcs',
    'ec2:DescribeVpcAttribute',
    'ec2:ModifyVpcAttribute',
    'ec2:ModifyVpcTenancy',
    'ec2:AssociateVpcCidrBlock',
    'ec2:DisassociateVpcCidrBlock',
    'ec2:DeleteVpc',
    ...VPC_CONTENTS_ACTIONS,
    ...TAG_ACTIONS,
  ],
  fields,
  check: (spec, has) => [
    ...needs(has, 'ipv6CidrBlock', 'ipv6Pool'),
    ...(spec.amazonProvidedIpv6CidrBlock ? atMostOneOf(has, ['amazonProvidedIpv6CidrBlock', 'ipv6Pool']) : []),
  ],
  tagging: ec2Tagging,
  observe: describeVpcs,
  summarize(vpc: Vpc) {
    const blocks = heldBlocks(vpc);
    // Amazon's block has no range at first, and no subnet can be cut from an IPv6 block until it is associated.
    const awaitsRange = blocks.some(
      (block) => block.cidr === '' || (block.pool && block.state.State === 'associating'),
    );
    return {
      id: present(vpc.VpcId, 'VPC id'),
      phase: vpc.State === 'deleting' ? 'deleting' : vpc.State === 'pending' || awaitsRange ? 'pending' : 'ready',
      builtIn: vpc.IsDefault,
      outputs: {
        vpcId: vpc.VpcId,
        vpcState: vpc.State,
        ownerId: vpc.OwnerId,
        isDefault: vpc.IsDefault,
        dhcpOptionsId: vpc.DhcpOptionsId,
        cidrBlockAssociationSet: blocks.filter((block) => !block.pool).map(blockOutputs),
        ipv6CidrBlockAssociationSet: blocks.filter((block) => block.pool).map(blockOutputs),
      },
    };
  },
  async create({ cloud, spec, tags }) {
    const { Vpc } = await cloud.ec2.send(
      new CreateVpcCommand({
        CidrBlock: spec.cidrBlock,
        InstanceTenancy: spec.instanceTenancy,
        AmazonProvidedIpv6CidrBlock: spec.amazonProvidedIpv6CidrBlock,
        Ipv6Pool: spec.ipv6Pool,
        Ipv6CidrBlock: spec.ipv6CidrBlock,
        TagSpecifications: tagOnCreate('vpc', tags),
      }),
    );
    return { id: present(Vpc?.VpcId, 'VPC id') };
  },
  updates: {
    enableDnsSupport: setAttribute('EnableDnsSupport', 'enableDnsSupport'),
    enableDnsHostNames: setAttribute('EnableDnsHostnames', 'enableDnsHostNames'),
    enableNetworkAddressUsageMetrics: setAttribute(
      'EnableNetworkAddressUsageMetrics',
      'enableNetworkAddressUsageMetrics',
    ),
    instanceTenancy: ({ cloud, id }) =>
      cloud.ec2.send(new ModifyVpcTenancyCommand({ VpcId: id, InstanceTenancy: 'default' })),
    amazonProvidedIpv6CidrBlock: setAmazonBlock,
    ipv6Pool: setPoolBlock,
    ipv6CidrBlock: setPoolBlock,
  },
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteVpcCommand({ VpcId: id })),
  blockers: ({ cloud, id }) => contentsOfVpc(cloud, id),
});
