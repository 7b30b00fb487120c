import type { Address, EC2 } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, onlyOne, refuseUnmodelled, required } from './checks.ts';
import { newPublicIp } from './cidr.ts';
import { primaryInterface, requireInState } from './instance.ts';
import { hasInternetGateway } from './internet-gateway.ts';
import { type Eni, networkInterfaces } from './network-interface.ts';
import { refreshPublicIp } from './network-interface-calls.ts';
import { Ec2Resource, join, newId, tagged } from './resource.ts';

/** Where an address is in use is kept on that network interface alone. */
export const addresses = new Ec2Resource<Address>({
  type: 'elastic-ip',
  prefix: 'eipalloc',
  missing: ['InvalidAllocationID.NotFound', 'allocation ID'],
  filters: {
    'allocation-id': (address) => address.AllocationId,
    'public-ip': (address) => address.PublicIp,
    'network-border-group': (address) => address.NetworkBorderGroup,
    domain: (address) => address.Domain,
  },
  joins: () => ({
    'association-id': join(networkInterfaces, 'association.association-id', 'association.allocation-id'),
    'instance-id': join(networkInterfaces, 'attachment.instance-id', 'association.allocation-id'),
    'network-interface-id': join(networkInterfaces, 'network-interface-id', 'association.allocation-id'),
  }),
});

export function holderOf(context: Context, allocationId: string): Row<Eni> | undefined {
  return networkInterfaces.find(context, 'association.allocation-id', allocationId)[0];
}

export function associateAddress(context: Context, { id, data }: Row<Address>, eniId: string): string {
  const AssociationId = newId(context, 'eipassoc');
  const association = { AssociationId, AllocationId: id, PublicIp: data.PublicIp, IpOwnerId: context.account };
  networkInterfaces.update(context, eniId, { association });
  return AssociationId;
}

function disassociate(context: Context, { data: eni }: Row<Eni>): void {
  if (eni.managedBy) throw awsError('AuthFailure', 'You do not have permission to access the specified resource.');
  refreshPublicIp(context, { ...eni, association: undefined });
}

function addressView(row: Row<Address>, context: Context): Address {
  const eni = networkInterfaces.readBy(context, 'association.allocation-id', row.id)[0]?.data;
  return {
    ...tagged(row),
    AssociationId: eni?.association?.AssociationId,
    InstanceId: eni?.attachment?.InstanceId,
    NetworkInterfaceId: eni?.id,
    NetworkInterfaceOwnerId: eni && context.account,
    PrivateIpAddress: eni?.addresses[0],
  };
}

export const addressActions: Actions<EC2> = {
  /** Any pool that a request names is taken to exist, and any address that is free can be had. */
  AllocateAddress(input, context) {
    refuseUnmodelled(context, input, 'IpamPoolId');
    checkOneOf('Domain', input.Domain, ['vpc', 'standard']);
    let PublicIp = input.Address ?? newPublicIp(context);
    while (addresses.has(context, 'public-ip', PublicIp)) {
      if (input.Address) throw awsError('InvalidAddress.NotFound', `The address '${PublicIp}' is not available.`);
      PublicIp = newPublicIp(context);
    }
    return addresses.add(context, input, (AllocationId) => ({
      AllocationId,
      PublicIp,
      // EC2-Classic is retired, so `standard` gives a VPC address too.
      Domain: 'vpc',
      PublicIpv4Pool: input.PublicIpv4Pool ?? 'amazon',
      NetworkBorderGroup: input.NetworkBorderGroup ?? context.region,
      CustomerOwnedIpv4Pool: input.CustomerOwnedIpv4Pool,
    })).data;
  },

  DescribeAddresses({ AllocationIds, PublicIps, Filters = [] }, context) {
    const named = PublicIps?.map((ip) => {
      const [row] = addresses.readBy(context, 'public-ip', ip);
      if (!row) throw awsError('InvalidAddress.NotFound', `Address '${ip}' not found.`);
      return row.id;
    });
    return {
      Addresses: addresses.matching(context, Filters, AllocationIds ?? named).map((row) => addressView(row, context)),
    };
  },

  AssociateAddress(input, context) {
    refuseUnmodelled(context, input, 'PublicIp', 'PrivateIpAddress');
    const address = addresses.require(context, required(input.AllocationId, 'allocationId'));
    const eni =
      onlyOne(input, ['InstanceId', 'NetworkInterfaceId']) === 'InstanceId'
        ? primaryInterface(context, requireInState(context, input.InstanceId, 'running', 'stopped').id)
        : networkInterfaces.require(context, input.NetworkInterfaceId);
    if (!hasInternetGateway(context, eni.data.vpcId)) {
      throw awsError('Gateway.NotAttached', `Network ${eni.data.vpcId} is not attached to any internet gateway`);
    }
    const holder = holderOf(context, address.id);
    if (holder && input.AllowReassociation === false) {
      throw awsError('Resource.AlreadyAssociated', `resource ${address.id} is already associated with ${holder.id}`);
    }
    if (holder) disassociate(context, holder);
    return { AssociationId: associateAddress(context, address, eni.id) };
  },

  DisassociateAddress({ AssociationId }, context) {
    const [eni] = networkInterfaces.find(
      context,
      'association.association-id',
      required(AssociationId, 'associationId'),
    );
    if (!eni) throw awsError('InvalidAssociationID.NotFound', `The association ID '${AssociationId}' does not exist`);
    disassociate(context, eni);
    return {};
  },

  ReleaseAddress({ AllocationId }, context) {
    const { id, data } = addresses.require(context, required(AllocationId, 'allocationId'));
    if (holderOf(context, id)) throw awsError('InvalidIPAddress.InUse', `Address ${data.PublicIp} is in use.`);
    addresses.remove(context, id);
    return {};
  },
};
