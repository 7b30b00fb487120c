import type { CreateSubnetRequest, EC2, Subnet, SubnetIpv6CidrBlockAssociation } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { invalidValue, onlyOne, refuseUnmodelled, required } from './checks.ts';
import { type Cidr, contains, type Family, formatCidr, parseCidr, sizeOf, widen } from './cidr.ts';
import { networkInterfaces } from './network-interface.ts';
import { Ec2Resource, newId, tagged } from './resource.ts';
import { associations } from './route-table.ts';
import { arnOf } from './tag-rules.ts';
import { cidrOf, usableBlocks, vpcs } from './vpc.ts';
import { zoneFor } from './zones.ts';

const PREFIX_LENGTHS = { 4: { min: 16, max: 28 }, 6: { min: 44, max: 64 } };
const RESERVED_ADDRESSES = 5;

export function ipv6Of(subnet: Subnet): SubnetIpv6CidrBlockAssociation | undefined {
  return subnet.Ipv6CidrBlockAssociationSet?.find((block) => block.Ipv6CidrBlockState?.State === 'associated');
}

export function rangeOf(subnet: Subnet, family: Family): Cidr | undefined {
  const text = family === 4 ? subnet.CidrBlock : ipv6Of(subnet)?.Ipv6CidrBlock;
  return text === undefined ? undefined : parseCidr(text, family);
}

const rangesOf = (subnet: Subnet): Cidr[] => [rangeOf(subnet, 4) ?? [], rangeOf(subnet, 6) ?? []].flat();
const rangeKey = (vpcId: string | undefined, cidr: Cidr): string => `${vpcId} ${cidr.first}/${cidr.length}`;

/** A range and all those around it. Indexing them finds an overlap without looking at every subnet. */
function enclosingKeys(vpcId: string | undefined, cidr: Cidr): string[] {
  const count = cidr.length - PREFIX_LENGTHS[cidr.family].min + 1;
  return Array.from({ length: count }, (_, wider) => rangeKey(vpcId, widen(cidr, cidr.length - wider)));
}

export const subnets: Ec2Resource<Subnet> = new Ec2Resource<Subnet>({
  type: 'subnet',
  prefix: 'subnet',
  missing: ['InvalidSubnetID.NotFound', 'subnet ID'],
  filters: {
    'subnet-id': (subnet) => subnet.SubnetId,
    'vpc-id': (subnet) => subnet.VpcId,
    'cidr-block': (subnet) => subnet.CidrBlock,
    cidr: (subnet) => subnet.CidrBlock,
    'availability-zone': (subnet) => subnet.AvailabilityZone,
    'availability-zone-id': (subnet) => subnet.AvailabilityZoneId,
    'default-for-az': (subnet) => subnet.DefaultForAz,
    'owner-id': (subnet) => subnet.OwnerId,
    state: (subnet) => subnet.State,
    'ipv6-cidr-block-association.association-id': (subnet) => ipv6Of(subnet)?.AssociationId,
    'ipv6-cidr-block-association.ipv6-cidr-block': (subnet) => ipv6Of(subnet)?.Ipv6CidrBlock,
  },
  keys: {
    range: (subnet) => rangesOf(subnet).map((cidr) => rangeKey(subnet.VpcId, cidr)),
    within: (subnet) => rangesOf(subnet).flatMap((cidr) => enclosingKeys(subnet.VpcId, cidr)),
  },
  needs: (subnet) => [subnet.VpcId],
  steps: { settle: (context, { id }) => subnets.update(context, id, { State: 'available' }) },
});

export function hasSubnetWithin(context: Context, vpcId: string, cidr: Cidr): boolean {
  return subnets.has(context, 'within', rangeKey(vpcId, cidr));
}

function claimRange(context: Context, vpcId: string, text: string, family: Family): string {
  const cidr = parseCidr(text, family);
  const { min, max } = PREFIX_LENGTHS[family];
  const inVpc = usableBlocks(vpcs.require(context, vpcId).data).some((block) => contains(cidrOf(block), cidr));
  if (!inVpc || cidr.length < min || cidr.length > max)
    throw awsError('InvalidSubnet.Range', `The CIDR '${text}' is invalid.`);
  if (
    hasSubnetWithin(context, vpcId, cidr) ||
    enclosingKeys(vpcId, cidr).some((key) => subnets.has(context, 'range', key))
  ) {
    throw awsError('InvalidSubnet.Conflict', `The CIDR '${text}' conflicts with another subnet`);
  }
  return formatCidr(cidr);
}

function ipv6Association(context: Context, vpcId: string, text: string): SubnetIpv6CidrBlockAssociation {
  return {
    AssociationId: newId(context, 'subnet-cidr-assoc'),
    Ipv6CidrBlock: claimRange(context, vpcId, text, 6),
    Ipv6CidrBlockState: { State: 'associated' },
  };
}

export function createSubnet(context: Context, input: CreateSubnetRequest, isDefault: boolean): Row<Subnet> {
  refuseUnmodelled(context, input, 'OutpostArn', 'Ipv6Native', 'Ipv4IpamPoolId', 'Ipv6IpamPoolId');
  const { VpcId = '', Ipv6CidrBlock } = input;
  const zone = zoneFor(context, input);
  return subnets.add(context, { ...input, implicit: isDefault }, (SubnetId) => ({
    SubnetId,
    SubnetArn: arnOf(context, 'subnet', SubnetId),
    VpcId,
    OwnerId: context.account,
    State: isDefault ? 'available' : 'pending',
    CidrBlock: claimRange(context, VpcId, required(input.CidrBlock, 'cidrBlock'), 4),
    Ipv6CidrBlockAssociationSet: Ipv6CidrBlock ? [ipv6Association(context, VpcId, Ipv6CidrBlock)] : [],
    AvailabilityZone: zone.ZoneName,
    AvailabilityZoneId: zone.ZoneId,
    DefaultForAz: isDefault,
    MapPublicIpOnLaunch: isDefault,
    AssignIpv6AddressOnCreation: false,
    EnableDns64: false,
    Ipv6Native: false,
  }));
}

function subnetView(row: Row<Subnet>, context: Context): Subnet {
  const size = Number(sizeOf(parseCidr(row.data.CidrBlock ?? '', 4)));
  const used = networkInterfaces.find(context, 'subnet-id', row.id).flatMap(({ data }) => data.addresses);
  return { ...tagged(row), AvailableIpAddressCount: size - RESERVED_ADDRESSES - used.length };
}

export const subnetActions: Actions<EC2> = {
  CreateSubnet(input, context) {
    const row = createSubnet(context, input, false);
    subnets.later(context, row.id, 'settle');
    return { Subnet: subnetView(row, context) };
  },

  DescribeSubnets: (input, context) => subnets.describe(context, input, input.SubnetIds, 'Subnets', subnetView),

  ModifySubnetAttribute({ SubnetId, ...attributes }, context) {
    const { id, data } = subnets.require(context, SubnetId);
    const name = onlyOne(attributes, Object.keys(attributes) as (keyof typeof attributes)[]);
    if (name !== 'MapPublicIpOnLaunch' && name !== 'AssignIpv6AddressOnCreation' && name !== 'EnableDns64') {
      refuseUnmodelled(context, attributes, name);
      return {};
    }
    const value = attributes[name]?.Value;
    if (value && name === 'AssignIpv6AddressOnCreation' && !ipv6Of(data)) {
      throw invalidValue(
        `Invalid value 'true' for assign-ipv6-address-on-creation: subnet ${id} has no IPv6 CIDR block.`,
      );
    }
    subnets.update(context, id, { [name]: value });
    return {};
  },

  AssociateSubnetCidrBlock({ SubnetId, Ipv6CidrBlock }, context) {
    const { id, data } = subnets.require(context, SubnetId);
    if (ipv6Of(data))
      throw awsError('CidrLimitExceeded', `Subnet ${id} has met its maximum number of allowed IPv6 CIDRs: 1`);
    const block = ipv6Association(context, data.VpcId ?? '', required(Ipv6CidrBlock, 'ipv6CidrBlock'));
    subnets.update(context, id, { Ipv6CidrBlockAssociationSet: [...(data.Ipv6CidrBlockAssociationSet ?? []), block] });
    return { SubnetId, Ipv6CidrBlockAssociation: { ...block, Ipv6CidrBlockState: { State: 'associating' } } };
  },

  DisassociateSubnetCidrBlock({ AssociationId = '' }, context) {
    const [subnet] = subnets.find(context, 'ipv6-cidr-block-association.association-id', AssociationId);
    if (!subnet) {
      throw awsError(
        'InvalidSubnetCidrBlockAssociationID.NotFound',
        `The subnet CIDR block association ID '${AssociationId}' does not exist`,
      );
    }
    const inUse = networkInterfaces
      .find(context, 'subnet-id', subnet.id)
      .some(({ data }) => data.ipv6Addresses.length > 0);
    if (inUse || subnet.data.AssignIpv6AddressOnCreation) {
      throw awsError(
        'InvalidCidrBlock.InUse',
        `The subnet ${subnet.id} has IPv6 addresses in use, or assigns them on creation`,
      );
    }
    const block = ipv6Of(subnet.data);
    subnets.update(context, subnet.id, {
      Ipv6CidrBlockAssociationSet: [{ ...block, Ipv6CidrBlockState: { State: 'disassociated' } }],
    });
    return {
      SubnetId: subnet.id,
      Ipv6CidrBlockAssociation: { ...block, Ipv6CidrBlockState: { State: 'disassociating' } },
    };
  },

  DeleteSubnet({ SubnetId }, context) {
    const { id } = subnets.requireUnused(context, SubnetId);
    for (const association of associations.find(context, 'subnet', id)) associations.remove(context, association.id);
    subnets.remove(context, id);
    return {};
  },
};
