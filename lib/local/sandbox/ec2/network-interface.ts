import type {
  InstanceNetworkInterfaceSpecification,
  NetworkInterface,
  NetworkInterfaceAssociation,
  NetworkInterfaceAttachment,
  NetworkInterfaceType,
  Subnet,
} from '@aws-sdk/client-ec2';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row, Tags } from '../core/table.ts';
import { invalidCombination, invalidValue } from './checks.ts';
import { addressAt, canonicalCidr, contains, type Family, formatCidr, parseCidr, sizeOf, widen } from './cidr.ts';
import { Ec2Resource } from './resource.ts';
import { groupIdentifiers, groupsIn } from './security-group.ts';
import { rangeOf, subnets } from './subnet.ts';
import { tagList } from './tag-rules.ts';
import { vpcs } from './vpc.ts';

export interface Eni {
  readonly id: string;
  readonly subnetId: string;
  readonly vpcId: string;
  readonly zone: string | undefined;
  readonly type: string;
  readonly description: string;
  readonly mac: string;
  readonly groups: string[];
  /** The primary address comes first. */
  readonly addresses: string[];
  readonly ipv6Addresses: string[];
  readonly ipv6Prefixes: string[];
  readonly sourceDestCheck: boolean;
  /** Whether its instance is given a public address on each start. */
  readonly wantsPublicIp: boolean;
  readonly association?: NetworkInterfaceAssociation | undefined;
  readonly attachment?: NetworkInterfaceAttachment | undefined;
  /** The NAT gateway, endpoint or attachment that it is a part of. */
  readonly managedBy?: string | undefined;
}

export const isInUse = (eni: Eni): boolean => !!(eni.attachment ?? eni.managedBy);

export const networkInterfaces: Ec2Resource<Eni> = new Ec2Resource<Eni>({
  type: 'network-interface',
  prefix: 'eni',
  missing: ['InvalidNetworkInterfaceID.NotFound', 'networkInterface ID'],
  filters: {
    'network-interface-id': (eni) => eni.id,
    'subnet-id': (eni) => eni.subnetId,
    'vpc-id': (eni) => eni.vpcId,
    'group-id': (eni) => eni.groups,
    'attachment.instance-id': (eni) => eni.attachment?.InstanceId,
    'attachment.attachment-id': (eni) => eni.attachment?.AttachmentId,
    'association.allocation-id': (eni) => eni.association?.AllocationId,
    'association.association-id': (eni) => eni.association?.AssociationId,
    'association.public-ip': (eni) => eni.association?.PublicIp,
    status: (eni) => (isInUse(eni) ? 'in-use' : 'available'),
  },
  keys: {
    parent: (eni) => eni.attachment?.InstanceId ?? eni.managedBy,
    address: (eni) => [...eni.addresses, ...eni.ipv6Addresses].map((address) => `${eni.subnetId} ${address}`),
    'public-in': (eni) => eni.association && eni.vpcId,
  },
  needs: (eni) => [eni.subnetId, ...eni.groups],
  carries: (eni, vpcId) => eni.vpcId === vpcId,
});

const FIRST_USABLE = 4;

/** Checks the addresses that a request names, and adds `count` free ones. */
export function claimAddresses(context: Context, subnet: Subnet, family: Family, named: string[], count = 0): string[] {
  if (named.length + count === 0) return [];
  const range = rangeOf(subnet, family);
  if (!range) throw invalidValue(`The subnet ${subnet.SubnetId} does not contain any IPv6 CIDR block ranges`);
  const claimed: string[] = [];
  const isFree = (address: string): boolean =>
    !claimed.includes(address) && !networkInterfaces.has(context, 'address', `${subnet.SubnetId} ${address}`);
  for (const text of named) {
    const host = parseCidr(`${text}/${family === 4 ? 32 : 128}`, family, 'address');
    const offset = host.first - range.first;
    if (!contains(range, host)) throw invalidValue(`Address ${text} does not fall within the subnet's address range`);
    if (offset < FIRST_USABLE || offset === sizeOf(range) - 1n)
      throw invalidValue(`Address ${text} is in subnet's reserved address range`);
    if (!isFree(addressAt(host, 0n))) throw awsError('InvalidIPAddress.InUse', `Address ${text} is in use.`);
    claimed.push(addressAt(host, 0n));
  }
  const usable = Math.min(Number(sizeOf(range)), 2 ** 32) - FIRST_USABLE - 1;
  const start = context.random.integer(0, usable - 1);
  for (let step = 0; claimed.length < named.length + count; step++) {
    if (step === usable) {
      throw awsError(
        'InsufficientFreeAddressesInSubnet',
        `There are not enough free addresses in subnet '${subnet.SubnetId}'.`,
      );
    }
    const address = addressAt(range, BigInt(FIRST_USABLE + ((start + step) % usable)));
    if (isFree(address)) claimed.push(address);
  }
  return claimed;
}

export function claimPrefixes(context: Context, subnet: Subnet, named: string[], count = 0): string[] {
  if (named.length + count === 0) return [];
  const range = rangeOf(subnet, 6);
  if (!range || named.some((text) => !contains(range, parseCidr(text, 6)))) {
    throw invalidValue(`The IPv6 prefixes are not within a range of subnet ${subnet.SubnetId}`);
  }
  const drawn = Array.from({ length: count }, () => range.first + (BigInt(context.random.integer(1, 0xffff)) << 48n));
  return [
    ...named.map((text) => canonicalCidr(text, 6)),
    ...drawn.map((first) => formatCidr(widen({ ...range, first }, 80))),
  ];
}

export function createInterface(
  context: Context,
  request: InstanceNetworkInterfaceSpecification,
  options: { tags?: Tags; implicit: boolean; managedBy?: string },
): Row<Eni> {
  const { id: subnetId, data: subnet } = subnets.require(context, request.SubnetId);
  const { PrivateIpAddresses = [], Ipv6Addresses, Ipv6AddressCount, Ipv6Prefixes = [] } = request;
  const { VpcId: vpcId = '' } = subnet;
  if (Ipv6Addresses && Ipv6AddressCount)
    throw invalidCombination('IPv6 addresses and a count of them cannot both be specified');
  const primary = request.PrivateIpAddress ?? PrivateIpAddresses.find((each) => each.Primary)?.PrivateIpAddress;
  const secondary = PrivateIpAddresses.flatMap((each) => each.PrivateIpAddress ?? []).filter(
    (each) => each !== primary,
  );
  const count = (request.SecondaryPrivateIpAddressCount ?? 0) + (primary ? 0 : 1);
  const claimed = claimAddresses(context, subnet, 4, primary ? [primary, ...secondary] : secondary, count);
  const ipv6 = (Ipv6Addresses ?? []).flatMap((each) => each.Ipv6Address ?? []);
  const ipv6Count = Ipv6AddressCount ?? Number(!Ipv6Addresses && !!subnet.AssignIpv6AddressOnCreation);
  return networkInterfaces.add(context, options, (id) => ({
    id,
    subnetId,
    vpcId,
    zone: subnet.AvailabilityZone,
    type: request.InterfaceType ?? 'interface',
    description: request.Description ?? '',
    mac: `0a${context.random.hex(10).replace(/../g, ':$&')}`,
    groups: options.managedBy && !request.Groups ? [] : groupsIn(context, vpcId, request.Groups),
    addresses: primary ? claimed : [...claimed.slice(-1), ...claimed.slice(0, -1)],
    ipv6Addresses: claimAddresses(context, subnet, 6, ipv6, ipv6Count),
    ipv6Prefixes: claimPrefixes(
      context,
      subnet,
      Ipv6Prefixes.flatMap((each) => each.Ipv6Prefix ?? []),
      request.Ipv6PrefixCount,
    ),
    sourceDestCheck: !options.managedBy,
    wantsPublicIp: request.AssociatePublicIpAddress ?? false,
    managedBy: options.managedBy,
  }));
}

export function deleteInterfacesOf(context: Context, parentId: string): void {
  for (const { id } of networkInterfaces.find(context, 'parent', parentId)) networkInterfaces.remove(context, id);
}

export function interfaceView({ id, data: eni, tags }: Row<Eni>, context: Context): NetworkInterface {
  const domain = context.region === 'us-east-1' ? 'ec2.internal' : `${context.region}.compute.internal`;
  const named = vpcs.get(context, eni.vpcId)?.data.attributes.EnableDnsHostnames;
  const Association = eni.association && {
    ...eni.association,
    PublicDnsName: named ? `ec2-${eni.association.PublicIp?.replaceAll('.', '-')}.compute-1.amazonaws.com` : '',
  };
  const addresses = eni.addresses.map((PrivateIpAddress, index) => ({
    PrivateIpAddress,
    PrivateDnsName: `ip-${PrivateIpAddress.replaceAll('.', '-')}.${domain}`,
    Primary: index === 0,
    Association: index === 0 ? Association : undefined,
  }));
  return {
    NetworkInterfaceId: id,
    OwnerId: context.account,
    SubnetId: eni.subnetId,
    VpcId: eni.vpcId,
    AvailabilityZone: eni.zone,
    InterfaceType: eni.type as NetworkInterfaceType,
    Description: eni.description,
    MacAddress: eni.mac,
    Groups: groupIdentifiers(context, eni.groups),
    PrivateIpAddress: addresses[0]?.PrivateIpAddress,
    PrivateDnsName: addresses[0]?.PrivateDnsName,
    PrivateIpAddresses: addresses,
    Ipv6Addresses: eni.ipv6Addresses.map((Ipv6Address) => ({ Ipv6Address })),
    Ipv6Prefixes: eni.ipv6Prefixes.length > 0 ? eni.ipv6Prefixes.map((Ipv6Prefix) => ({ Ipv6Prefix })) : undefined,
    SourceDestCheck: eni.sourceDestCheck,
    RequesterManaged: !!eni.managedBy,
    Status: isInUse(eni) ? 'in-use' : 'available',
    Association,
    Attachment: eni.attachment,
    TagSet: tagList(tags) ?? [],
  };
}
