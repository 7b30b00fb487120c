import {
  type Address,
  AllocateAddressCommand,
  DescribeAddressesCommand,
  ReleaseAddressCommand,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure, present } from '../../aws/failures.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { exactly, text } from '../value-types.ts';
import { filtersFor } from './describe.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

const domain = exactly(z.enum(['vpc'], 'must be vpc: standard addresses were retired with EC2-Classic'));

function usersOf({ AssociationId, InstanceId, NetworkInterfaceId }: Address): string[] {
  if (!AssociationId) return [];
  return [InstanceId ? `instance ${InstanceId}` : `network interface ${NetworkInterfaceId}`];
}

const field = fieldsOf<Address>();

export const address = defineKind({
  kind: 'Address',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'An Elastic IP address.',
  identity: 'tag-only',
  holdsData: true,
  deletedBy: 'ReleaseAddress',
  actions: ['ec2:AllocateAddress', 'ec2:DescribeAddresses', 'ec2:ReleaseAddress', ...TAG_ACTIONS],
  fields: {
    address: field.replace(
      exactly(z.ipv4('must be an IPv4 address, such as 203.0.113.7')),
      (address) => address.PublicIp ?? address.CustomerOwnedIp ?? address.CarrierIp,
    ),
    domain: field.replace(domain, (address) => address.Domain),
    networkBorderGroup: field.replace(text, (address) => address.NetworkBorderGroup),
    publicIpv4Pool: field.replace(text, (address) => address.PublicIpv4Pool),
    customerOwnedIPv4Pool: field.replace(text, (address) => address.CustomerOwnedIpv4Pool),
  },
  tagging: ec2Tagging,
  async observe(cloud, query) {
    const calls = filtersFor(query, 'allocation-id').map((Filters) =>
      cloud.ec2.send(new DescribeAddressesCommand({ Filters })),
    );
    return (await Promise.all(calls)).flatMap((reply) => reply.Addresses ?? []);
  },
  summarize: (address: Address) => ({
    id: present(address.AllocationId, 'allocation id'),
    aliases: address.AssociationId ? [address.AssociationId] : [],
    builtIn: address.ServiceManaged !== undefined,
    outputs: {
      allocationId: address.AllocationId,
      publicIp: address.PublicIp,
      domain: address.Domain,
      networkBorderGroup: address.NetworkBorderGroup,
      publicIpv4Pool: address.PublicIpv4Pool,
      customerOwnedIp: address.CustomerOwnedIp,
      customerOwnedIpv4Pool: address.CustomerOwnedIpv4Pool,
      associationId: address.AssociationId,
      instanceId: address.InstanceId,
      networkInterfaceId: address.NetworkInterfaceId,
      networkInterfaceOwnerId: address.NetworkInterfaceOwnerId,
      privateIpAddress: address.PrivateIpAddress,
    },
  }),
  async create({ cloud, spec, tags }) {
    const { AllocationId } = await cloud.ec2.send(
      new AllocateAddressCommand({
        Domain: 'vpc',
        Address: spec.address,
        NetworkBorderGroup: spec.networkBorderGroup,
        // Reads call AWS's own pool "amazon", which is no pool's id.
        PublicIpv4Pool: spec.publicIpv4Pool === 'amazon' ? undefined : spec.publicIpv4Pool,
        CustomerOwnedIpv4Pool: spec.customerOwnedIPv4Pool,
        TagSpecifications: tagOnCreate('elastic-ip', tags),
      }),
    );
    return { id: present(AllocationId, 'allocation id') };
  },
  updates: {},
  async delete({ cloud, id, observed }) {
    // In a default VPC, AWS would take the address away from whatever uses it.
    if (observed.AssociationId) throw new KnownFailure('blocked', 'The address is still associated');
    await cloud.ec2.send(
      new ReleaseAddressCommand({ AllocationId: id, NetworkBorderGroup: observed.NetworkBorderGroup }),
    );
  },
  blockers: async ({ observed }) => usersOf(observed),
});
