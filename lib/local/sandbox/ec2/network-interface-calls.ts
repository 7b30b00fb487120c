import type { EC2, NetworkInterfaceAssociation } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, edited, invalidCombination, invalidValue, onlyOne, refuseUnmodelled } from './checks.ts';
import { newPublicIp } from './cidr.ts';
import { instances, requireInState } from './instance.ts';
import {
  claimAddresses,
  claimPrefixes,
  createInterface,
  type Eni,
  interfaceView,
  isInUse,
  networkInterfaces,
} from './network-interface.ts';
import { newId } from './resource.ts';
import { groupsIn } from './security-group.ts';
import { subnets } from './subnet.ts';
import { tagsOnCreate } from './tag-rules.ts';
import { once } from './tokens.ts';

/** The public address, if any, that a running instance's interface should have. An elastic one always stays. */
export function publicAssociation(
  context: Context,
  eni: Eni,
  running: boolean,
): NetworkInterfaceAssociation | undefined {
  if (eni.association?.AllocationId) return eni.association;
  if (!running || !eni.wantsPublicIp) return undefined;
  return eni.association ?? { PublicIp: newPublicIp(context), IpOwnerId: 'amazon' };
}

export function refreshPublicIp(context: Context, eni: Eni): void {
  const running = instances.get(context, eni.attachment?.InstanceId)?.data.state === 'running';
  networkInterfaces.update(context, eni.id, { ...eni, association: publicAssociation(context, eni, running) });
}

export function attachInterface(
  context: Context,
  eni: Row<Eni>,
  InstanceId: string,
  DeviceIndex: number,
  DeleteOnTermination: boolean,
): string {
  if (isInUse(eni.data)) throw awsError('InvalidNetworkInterface.InUse', `Interface: [${eni.id}] in use.`);
  const siblings = networkInterfaces.find(context, 'parent', InstanceId).map(({ data }) => data);
  if (siblings.some(({ attachment }) => attachment?.DeviceIndex === DeviceIndex)) {
    throw invalidValue(`Instance '${InstanceId}' already has an interface attached at device index '${DeviceIndex}'.`);
  }
  if (siblings.some(({ zone }) => zone !== eni.data.zone)) {
    throw invalidCombination(
      'You may not attach a network interface to an instance if they are not in the same availability zone',
    );
  }
  const AttachmentId = newId(context, 'eni-attach');
  const common = { InstanceOwnerId: context.account, AttachTime: new Date(context.now), NetworkCardIndex: 0 };
  networkInterfaces.update(context, eni.id, {
    attachment: { ...common, AttachmentId, InstanceId, DeviceIndex, DeleteOnTermination, Status: 'attached' },
  });
  return AttachmentId;
}

function requireOwn(context: Context, id: string | undefined): Eni {
  const { data } = networkInterfaces.require(context, id);
  if (data.managedBy) throw awsError('OperationNotPermitted', `The interface ${id} is managed by ${data.managedBy}.`);
  return data;
}

function without(assigned: string[], removed: string[] = []): string[] {
  if (removed.every((address) => assigned.includes(address))) return edited(assigned, [], removed);
  throw invalidValue('Some of the specified addresses are not assigned to the interface, or are its primary address');
}

export const networkInterfaceActions: Actions<EC2> = {
  CreateNetworkInterface(input, context) {
    refuseUnmodelled(context, input, 'Ipv4Prefixes', 'Ipv4PrefixCount');
    const tags = tagsOnCreate(input.TagSpecifications, 'network-interface');
    const row = once(context, input, networkInterfaces, () =>
      createInterface(context, input, { tags, implicit: false }),
    );
    return { NetworkInterface: interfaceView(row, context) };
  },

  DescribeNetworkInterfaces: (input, context) =>
    networkInterfaces.describe(context, input, input.NetworkInterfaceIds, 'NetworkInterfaces', interfaceView),

  DeleteNetworkInterface({ NetworkInterfaceId }, context) {
    const { id, data } = networkInterfaces.require(context, NetworkInterfaceId);
    if (isInUse(data))
      throw awsError('InvalidNetworkInterface.InUse', `Network interface '${id}' is currently in use.`);
    networkInterfaces.remove(context, id);
    return {};
  },

  AttachNetworkInterface({ NetworkInterfaceId, InstanceId, DeviceIndex = 0 }, context) {
    const { id } = requireInState(context, InstanceId, 'running', 'stopped');
    return {
      AttachmentId: attachInterface(
        context,
        networkInterfaces.require(context, NetworkInterfaceId),
        id,
        DeviceIndex,
        false,
      ),
    };
  },

  DetachNetworkInterface({ AttachmentId = '' }, context) {
    const [eni] = networkInterfaces.find(context, 'attachment.attachment-id', AttachmentId);
    if (!eni) throw awsError('InvalidAttachmentID.NotFound', `Interface attachment '${AttachmentId}' does not exist.`);
    if (eni.data.attachment?.DeviceIndex === 0) {
      throw awsError('OperationNotPermitted', 'The network interface at device index 0 cannot be detached.');
    }
    networkInterfaces.update(context, eni.id, { attachment: undefined });
    return {};
  },

  DescribeNetworkInterfaceAttribute({ NetworkInterfaceId, Attribute }, context) {
    const row = networkInterfaces.requireRead(context, NetworkInterfaceId);
    const { Description, Groups, SourceDestCheck, Attachment } = interfaceView(row, context);
    const attributes = {
      description: { Description: { Value: Description } },
      groupSet: { Groups },
      sourceDestCheck: { SourceDestCheck: { Value: SourceDestCheck } },
      attachment: { Attachment },
      associatePublicIpAddress: { AssociatePublicIpAddress: row.data.wantsPublicIp },
    };
    checkOneOf('Attribute', Attribute ?? '', Object.keys(attributes));
    return { NetworkInterfaceId, ...(Attribute && attributes[Attribute]) };
  },

  ModifyNetworkInterfaceAttribute(input, context) {
    refuseUnmodelled(context, input, 'EnaSrdSpecification', 'EnablePrimaryIpv6', 'ConnectionTrackingSpecification');
    onlyOne(input, ['Description', 'SourceDestCheck', 'Groups', 'Attachment', 'AssociatePublicIpAddress']);
    const eni = requireOwn(context, input.NetworkInterfaceId);
    if (input.Attachment && input.Attachment.AttachmentId !== eni.attachment?.AttachmentId) {
      throw awsError(
        'InvalidAttachmentID.NotFound',
        `Interface attachment '${input.Attachment.AttachmentId}' does not exist.`,
      );
    }
    refreshPublicIp(context, {
      ...eni,
      description: input.Description?.Value ?? eni.description,
      sourceDestCheck: input.SourceDestCheck?.Value ?? eni.sourceDestCheck,
      groups: input.Groups ? groupsIn(context, eni.vpcId, input.Groups) : eni.groups,
      attachment: eni.attachment && { ...eni.attachment, ...input.Attachment },
      wantsPublicIp: input.AssociatePublicIpAddress ?? eni.wantsPublicIp,
    });
    return {};
  },

  AssignPrivateIpAddresses(input, context) {
    refuseUnmodelled(context, input, 'Ipv4Prefixes', 'Ipv4PrefixCount');
    onlyOne(input, ['PrivateIpAddresses', 'SecondaryPrivateIpAddressCount']);
    const { id, subnetId, addresses } = requireOwn(context, input.NetworkInterfaceId);
    const subnet = subnets.existing(context, subnetId).data;
    const added = claimAddresses(
      context,
      subnet,
      4,
      input.PrivateIpAddresses ?? [],
      input.SecondaryPrivateIpAddressCount,
    );
    networkInterfaces.update(context, id, { addresses: [...addresses, ...added] });
    return {
      NetworkInterfaceId: id,
      AssignedPrivateIpAddresses: added.map((PrivateIpAddress) => ({ PrivateIpAddress })),
    };
  },

  UnassignPrivateIpAddresses({ NetworkInterfaceId, PrivateIpAddresses }, context) {
    const { id, addresses } = requireOwn(context, NetworkInterfaceId);
    networkInterfaces.update(context, id, {
      addresses: [...addresses.slice(0, 1), ...without(addresses.slice(1), PrivateIpAddresses)],
    });
    return {};
  },

  AssignIpv6Addresses(input, context) {
    onlyOne(input, ['Ipv6Addresses', 'Ipv6AddressCount', 'Ipv6Prefixes', 'Ipv6PrefixCount']);
    const eni = requireOwn(context, input.NetworkInterfaceId);
    const subnet = subnets.existing(context, eni.subnetId).data;
    const AssignedIpv6Addresses = claimAddresses(context, subnet, 6, input.Ipv6Addresses ?? [], input.Ipv6AddressCount);
    const AssignedIpv6Prefixes = claimPrefixes(context, subnet, input.Ipv6Prefixes ?? [], input.Ipv6PrefixCount);
    networkInterfaces.update(context, eni.id, {
      ipv6Addresses: edited(eni.ipv6Addresses, AssignedIpv6Addresses),
      ipv6Prefixes: edited(eni.ipv6Prefixes, AssignedIpv6Prefixes),
    });
    return { NetworkInterfaceId: eni.id, AssignedIpv6Addresses, AssignedIpv6Prefixes };
  },

  UnassignIpv6Addresses({ NetworkInterfaceId, Ipv6Addresses, Ipv6Prefixes }, context) {
    const eni = requireOwn(context, NetworkInterfaceId);
    networkInterfaces.update(context, eni.id, {
      ipv6Addresses: without(eni.ipv6Addresses, Ipv6Addresses),
      ipv6Prefixes: without(eni.ipv6Prefixes, Ipv6Prefixes),
    });
    return { NetworkInterfaceId, UnassignedIpv6Addresses: Ipv6Addresses, UnassignedIpv6Prefixes: Ipv6Prefixes };
  },
};
