import {
  AssociateSubnetCidrBlockCommand,
  CreateSubnetCommand,
  DeleteSubnetCommand,
  DisassociateSubnetCidrBlockCommand,
  ModifySubnetAttributeCommand,
  paginateDescribeSubnets,
  type Subnet,
  type SubnetIpv6CidrBlockAssociation,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import type { Phase } from '../../model/kind.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { cidr, cidr6, flag, text } from '../value-types.ts';
import { interfacesUsing } from './blockers.ts';
import { describing } from './describe.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';
import { isHeld } from './vpc-blocks.ts';

const ipv6Block = (subnet: Subnet): SubnetIpv6CidrBlockAssociation | undefined =>
  subnet.Ipv6CidrBlockAssociationSet?.find((block) => isHeld(block.Ipv6CidrBlockState));

function phaseOf({ State, Ipv6CidrBlockAssociationSet = [] }: Subnet): Phase {
  const changing = Ipv6CidrBlockAssociationSet.some((block) => block.Ipv6CidrBlockState?.State?.endsWith('ating'));
  if (State === 'pending' || changing) return 'pending';
  return State === 'available' ? 'ready' : 'unavailable';
}

const field = fieldsOf<Subnet>();
const fields = {
  vpcId: field.replace(text, (subnet) => subnet.VpcId, { required: true }),
  cidrBlock: field.replace(cidr, (subnet) => subnet.CidrBlock, { required: true }),
  availabilityZone: field.replace(text, (subnet) => subnet.AvailabilityZone),
  availabilityZoneId: field.replace(text, (subnet) => subnet.AvailabilityZoneId),
  mapPublicIPOnLaunch: field.inPlace(flag, (subnet) => subnet.MapPublicIpOnLaunch, { default: false }),
  // Not late-initialised: a re-created VPC has another range.
  ipv6CIDRBlock: field.inPlace(cidr6, (subnet) => ipv6Block(subnet)?.Ipv6CidrBlock, { default: null, derived: true }),
  assignIpv6AddressOnCreation: field.inPlace(flag, (subnet) => subnet.AssignIpv6AddressOnCreation, { default: false }),
};

/** Addresses can be assigned only while there is a block, so the flag goes off before a block does, and on after. */
const setIpv6: UpdateOf<Subnet, typeof fields> = async ({ cloud, id, observed, spec, changed }) => {
  let assigning = observed.AssignIpv6AddressOnCreation ?? false;
  const wanted = spec.assignIpv6AddressOnCreation ?? assigning;
  const assign = async (Value: boolean): Promise<void> => {
    if (Value === assigning) return;
    await cloud.ec2.send(new ModifySubnetAttributeCommand({ SubnetId: id, AssignIpv6AddressOnCreation: { Value } }));
    assigning = Value;
  };
  if (!('ipv6CIDRBlock' in changed)) return assign(wanted);
  const old = ipv6Block(observed);
  if (old) {
    await assign(false);
    await cloud.ec2.send(new DisassociateSubnetCidrBlockCommand({ AssociationId: old.AssociationId }));
  }
  if (!spec.ipv6CIDRBlock) return;
  await cloud.ec2.send(new AssociateSubnetCidrBlockCommand({ SubnetId: id, Ipv6CidrBlock: spec.ipv6CIDRBlock }));
  await assign(wanted);
};

export const subnet = defineKind({
  kind: 'Subnet',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A range of addresses of a VPC, in one availability zone.',
  identity: 'unique',
  deletedBy: 'DeleteSubnet',
  actions: [
    'ec2:CreateSubnet',
    'ec2:DescribeSubnets',
    'ec2:ModifySubnetAttribute',
    'ec2:AssociateSubnetCidrBlock',
    'ec2:DisassociateSubnetCidrBlock',
    'ec2:DeleteSubnet',
    'ec2:DescribeNetworkInterfaces',
    ...TAG_ACTIONS,
  ],
  fields,
  references: { vpcId: 'VPC' },
  tagging: ec2Tagging,
  observe: describing(paginateDescribeSubnets, (page) => page.Subnets, 'subnet-id'),
  summarize: (subnet: Subnet) => ({
    id: present(subnet.SubnetId, 'subnet id'),
    phase: phaseOf(subnet),
    note: subnet.State,
    builtIn: subnet.DefaultForAz,
    outputs: {
      subnetId: subnet.SubnetId,
      subnetState: subnet.State,
      defaultForAz: subnet.DefaultForAz,
      availabilityZone: subnet.AvailabilityZone,
    },
  }),
  async create({ cloud, spec, tags }) {
    const { Subnet } = await cloud.ec2.send(
      new CreateSubnetCommand({
        VpcId: spec.vpcId,
        CidrBlock: spec.cidrBlock,
        // AWS takes only one of the two, and manifests exported from Crossplane have both. Both are compared.
        AvailabilityZone: spec.availabilityZone,
        AvailabilityZoneId: spec.availabilityZone ? undefined : spec.availabilityZoneId,
        Ipv6CidrBlock: spec.ipv6CIDRBlock,
        TagSpecifications: tagOnCreate('subnet', tags),
      }),
    );
    return { id: present(Subnet?.SubnetId, 'subnet id') };
  },
  updates: {
    mapPublicIPOnLaunch: ({ cloud, id, spec }) =>
      cloud.ec2.send(
        new ModifySubnetAttributeCommand({ SubnetId: id, MapPublicIpOnLaunch: { Value: spec.mapPublicIPOnLaunch } }),
      ),
    ipv6CIDRBlock: setIpv6,
    assignIpv6AddressOnCreation: setIpv6,
  },
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteSubnetCommand({ SubnetId: id })),
  blockers: ({ cloud, id }) => interfacesUsing(cloud, 'subnet-id', id),
});
