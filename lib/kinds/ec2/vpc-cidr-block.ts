import { AssociateVpcCidrBlockCommand, DisassociateVpcCidrBlockCommand } from '@aws-sdk/client-ec2';
import type { Phase } from '../../model/kind.ts';
import { exactlyOneOf, needs } from '../checks.ts';
import { defineKind, type SpecOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { canonicalCidr, cidr, cidr6, flag, text } from '../value-types.ts';
import { containedId, readThroughParents } from './contained.ts';
import {
  AMAZON_POOL,
  type Block,
  blockOutputs,
  blocksOf,
  describeVpcs,
  isHeld,
  isRegionalAmazonBlock,
} from './vpc-blocks.ts';

type Observed = Block & { id: string; regional: boolean };

const PHASES: Record<string, Phase> = { associating: 'pending', associated: 'ready', disassociating: 'deleting' };

const isFromOwnPool = ({ pool }: Block): boolean => pool !== undefined && pool !== AMAZON_POOL;

const field = fieldsOf<Observed>();
const fields = {
  vpcId: field.replace(text, (block) => block.vpcId, { required: true }),
  cidrBlock: field.replace(cidr, (block) => (block.pool ? undefined : block.cidr)),
  amazonProvidedIpv6CidrBlock: field.replace(flag, (block) => block.pool === AMAZON_POOL),
  ipv6CidrBlockNetworkBorderGroup: field.replace(text, (block) =>
    block.pool === AMAZON_POOL ? block.borderGroup : undefined,
  ),
  ipv6Pool: field.replace(text, (block) => (isFromOwnPool(block) ? block.pool : undefined)),
  // The spelling is provider-aws's.
  ipv6CdirBlock: field.replace(cidr6, (block) => (isFromOwnPool(block) ? block.cidr : undefined)),
};

/** A VPC has a range once, and one of Amazon's blocks for each network border group. */
function idOf(spec: SpecOf<typeof fields>, region: string): string {
  const range = spec.cidrBlock ?? spec.ipv6CdirBlock;
  const key = range ? canonicalCidr(range) : `amazon/${spec.ipv6CidrBlockNetworkBorderGroup ?? region}`;
  return containedId(spec.vpcId, key);
}

export const vpcCidrBlock = defineKind({
  kind: 'VPCCIDRBlock',
  service: 'ec2',
  versions: ['v1alpha1', 'v1beta1'],
  description: 'A further address range of a VPC.',
  identity: 'unique',
  parent: 'vpcId',
  actions: ['ec2:AssociateVpcCidrBlock', 'ec2:DescribeVpcs', 'ec2:DisassociateVpcCidrBlock'],
  fields,
  references: { vpcId: { kind: 'VPC', alters: true } },
  check(spec, has) {
    const asks = (path: string): boolean =>
      path === 'amazonProvidedIpv6CidrBlock' ? spec.amazonProvidedIpv6CidrBlock === true : has(path);
    return [
      ...exactlyOneOf(asks, ['cidrBlock', 'amazonProvidedIpv6CidrBlock', 'ipv6Pool']),
      ...needs(asks, 'ipv6CidrBlockNetworkBorderGroup', 'amazonProvidedIpv6CidrBlock'),
      ...needs(asks, 'ipv6CdirBlock', 'ipv6Pool'),
      // A block takes no tag, so one that AWS picked from the pool could not be told from the pool's others.
      ...needs(asks, 'ipv6Pool', 'ipv6CdirBlock'),
    ];
  },
  idOf: (spec, _name, { place }) => idOf(spec, place.region),
  observe: readThroughParents(async (cloud, query): Promise<Observed[]> => {
    const { region } = cloud.place;
    const blocks = (await describeVpcs(cloud, query))
      .flatMap((vpc) => blocksOf(vpc).filter((block) => block.cidr !== vpc.CidrBlock))
      .map((block) => {
        const key = block.pool === AMAZON_POOL ? `amazon/${block.borderGroup ?? region}` : block.cidr;
        return { ...block, id: containedId(block.vpcId, key), regional: isRegionalAmazonBlock(block, region) };
      });
    // Earlier associations of a range stay listed beside the present one, and have its id.
    const present = blocks.filter((block) => isHeld(block.state));
    const leaving = blocks.filter((block) => block.state.State === 'disassociating');
    return [...new Map([...leaving, ...present].map((block) => [block.id, block])).values()];
  }),
  summarize(block: Observed) {
    const { ipv6CidrBlockState, ...outputs } = blockOutputs(block);
    return {
      id: block.id,
      externalName: block.associationId,
      phase: PHASES[block.state.State ?? ''],
      note: block.state.StatusMessage,
      // An imported VPC declares this one itself.
      builtIn: block.regional,
      outputs: { ...outputs, ipv6CidrrBlockState: ipv6CidrBlockState },
    };
  },
  async create({ cloud, spec }) {
    await cloud.ec2.send(
      new AssociateVpcCidrBlockCommand({
        VpcId: spec.vpcId,
        CidrBlock: spec.cidrBlock,
        AmazonProvidedIpv6CidrBlock: spec.amazonProvidedIpv6CidrBlock || undefined,
        Ipv6CidrBlockNetworkBorderGroup: spec.ipv6CidrBlockNetworkBorderGroup,
        Ipv6Pool: spec.ipv6Pool,
        Ipv6CidrBlock: spec.ipv6CdirBlock,
      }),
    );
    return { id: idOf(spec, cloud.place.region) };
  },
  updates: {},
  delete: ({ cloud, observed }) =>
    cloud.ec2.send(new DisassociateVpcCidrBlockCommand({ AssociationId: observed.associationId })),
});
