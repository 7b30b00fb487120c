import {
  AssignIpv6AddressesCommand,
  AssignPrivateIpAddressesCommand,
  type Instance,
  type InstanceNetworkInterface,
  ModifyNetworkInterfaceAttributeCommand,
  type ModifyNetworkInterfaceAttributeRequest,
  UnassignIpv6AddressesCommand,
  UnassignPrivateIpAddressesCommand,
} from '@aws-sdk/client-ec2';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import type { ReadContext, ValueType } from '../../../model/field.ts';
import { type JsonObject, sameJson } from '../../../model/json.ts';
import type { Target } from '../../../model/kind.ts';
import type { Change } from '../../../model/status.ts';
import { canonicalCidr, cidr6, declaredPart, exactly, setOf, text } from '../../value-types.ts';

export const addressCount: ValueType<number> = exactly(z.number().int().min(0).max(1000));
export const ipv4Address: ValueType<string> = exactly(z.ipv4('must be an IPv4 address, such as 10.0.1.5'));

const shortIpv6 = (address: string): string => ipaddr.parse(address).toString();

export const ipv6Addresses: ValueType<{ ipv6Address: string }[]> = setOf({
  schema: z.strictObject({ ipv6Address: z.ipv6('must be an IPv6 address, such as 2001:db8::5') }),
  canonical: ({ ipv6Address }) => shortIpv6(ipv6Address),
});

const networkInterface = z
  .strictObject({
    associatePublicIpAddress: z.boolean(),
    deleteOnTermination: z.boolean(),
    description: text.schema,
    groups: z.array(text.schema).max(16),
    interfaceType: z.enum(['interface', 'efa', 'efa-only']),
    ipv6AddressCount: addressCount.schema,
    ipv6Addresses: ipv6Addresses.schema,
    ipv6PrefixCount: addressCount.schema,
    ipv6Prefixes: z.array(z.strictObject({ ipv6Prefix: cidr6.schema })).max(1000),
    networkInterfaceId: text.schema,
    privateIpAddress: ipv4Address.schema,
    privateIpAddresses: z
      .array(z.strictObject({ primary: z.boolean().optional(), privateIPAddress: ipv4Address.schema }))
      .max(1000),
    secondaryPrivateIpAddressCount: addressCount.schema,
    subnetId: text.schema,
  })
  .partial()
  .extend({ deviceIndex: addressCount.schema });

type Declared = z.output<typeof networkInterface>;

const primaryOf = (each: Declared): string | undefined =>
  each.privateIpAddress ?? each.privateIpAddresses?.find((address) => address.primary)?.privateIPAddress;
const secondariesOf = (each: Declared): string[] | undefined =>
  each.privateIpAddresses?.flatMap((address) => (address.primary ? [] : address.privateIPAddress)).sort();
const ipv6Of = (each: Declared): string[] | undefined =>
  each.ipv6Addresses?.map((address) => shortIpv6(address.ipv6Address)).sort();
const prefixesOf = (each: Declared): string[] | undefined =>
  each.ipv6Prefixes?.map((prefix) => canonicalCidr(prefix.ipv6Prefix)).sort();
// provider-aws requires `groups`, so an empty list stands for none given.
const groupsOf = (each: Declared): string[] | undefined =>
  each.groups?.length ? [...new Set(each.groups)].sort() : undefined;

function canonical(each: Declared): JsonObject {
  return {
    ...each,
    groups: groupsOf(each),
    ipv6Addresses: ipv6Of(each),
    ipv6Prefixes: prefixesOf(each),
    privateIpAddress: primaryOf(each),
    privateIpAddresses: secondariesOf(each),
  };
}

export const networkInterfaces: ValueType<Declared[]> = {
  schema: z
    .array(networkInterface)
    .max(32)
    .refine((all) => new Set(all.map((each) => each.deviceIndex)).size === all.length, 'gives a deviceIndex twice'),
  canonical: (all) => all.toSorted((left, right) => left.deviceIndex - right.deviceIndex).map(canonical),
};

export function interfaceAt(instance: Instance, deviceIndex: number): InstanceNetworkInterface | undefined {
  return instance.NetworkInterfaces?.find((each) => each.Attachment?.DeviceIndex === deviceIndex);
}

export function describeInterface(actual: InstanceNetworkInterface): Declared {
  const addresses = (actual.PrivateIpAddresses ?? []).map(({ Primary, PrivateIpAddress = '' }) => ({
    primary: Primary,
    privateIPAddress: PrivateIpAddress,
  }));
  return {
    deviceIndex: actual.Attachment?.DeviceIndex ?? 0,
    associatePublicIpAddress: actual.Association?.PublicIp !== undefined,
    deleteOnTermination: actual.Attachment?.DeleteOnTermination,
    description: actual.Description ?? '',
    groups: (actual.Groups ?? []).flatMap((group) => group.GroupId ?? []),
    interfaceType: (actual.InterfaceType ?? 'interface') as Declared['interfaceType'],
    ipv6AddressCount: actual.Ipv6Addresses?.length ?? 0,
    ipv6Addresses: (actual.Ipv6Addresses ?? []).map(({ Ipv6Address = '' }) => ({ ipv6Address: Ipv6Address })),
    ipv6PrefixCount: actual.Ipv6Prefixes?.length ?? 0,
    ipv6Prefixes: (actual.Ipv6Prefixes ?? []).map(({ Ipv6Prefix = '' }) => ({ ipv6Prefix: Ipv6Prefix })),
    networkInterfaceId: actual.NetworkInterfaceId,
    privateIpAddress: actual.PrivateIpAddress,
    privateIpAddresses: addresses,
    secondaryPrivateIpAddressCount: addresses.filter((address) => !address.primary).length,
    subnetId: actual.SubnetId,
  };
}

function readInterface(instance: Instance, actual: InstanceNetworkInterface, wanted: Declared): Declared {
  const whole = describeInterface(actual);
  const part: Declared = Object.fromEntries(Object.entries(whole).filter(([name]) => name in wanted)) as Declared;
  // A stopped instance has given its public address back, and an elastic one hides it.
  const hidden = instance.State?.Name !== 'running' || (actual.Association?.IpOwnerId ?? 'amazon') !== 'amazon';
  return {
    ...part,
    groups: groupsOf(wanted) && whole.groups,
    privateIpAddress: primaryOf(wanted) && whole.privateIpAddress,
    privateIpAddresses: part.privateIpAddresses?.filter((address) => !address.primary),
    associatePublicIpAddress: hidden ? wanted.associatePublicIpAddress : part.associatePublicIpAddress,
  };
}

/** Only the declared interfaces, since agents on an instance attach their own. */
export function readInterfaces(instance: Instance, { desired }: ReadContext<Declared[]>): Declared[] | undefined {
  return desired?.flatMap((wanted) => {
    const actual = interfaceAt(instance, wanted.deviceIndex);
    return actual ? readInterface(instance, actual, wanted) : [];
  });
}

export function interfaceChange(desired: Declared[] | undefined, _: unknown, instance: Instance): Change {
  const fixed = (each: Declared): JsonObject => ({
    id: each.networkInterfaceId,
    subnet: each.subnetId,
    type: each.interfaceType,
    address: primaryOf(each),
  });
  const modifiable = (desired ?? []).every((wanted) => {
    const actual = interfaceAt(instance, wanted.deviceIndex);
    return actual && sameJson(fixed(wanted), declaredPart(fixed(describeInterface(actual)), fixed(wanted)));
  });
  return modifiable ? 'in-place' : 'replace';
}

/** What takes an interface from the addresses that it has to those, or that many, that it should have. */
function reassignment(
  has: string[] = [],
  wanted: string[] | undefined,
  count = has.length,
): { drop?: string[]; add?: string[]; more?: number } {
  const drop = wanted ? has.filter((each) => !wanted.includes(each)) : has.slice(count);
  const add = wanted?.filter((each) => !has.includes(each)) ?? [];
  return {
    ...(drop.length && { drop }),
    ...(add.length && { add }),
    ...(!wanted && count > has.length && { more: count - has.length }),
  };
}

/** Brings the declared members of one attached interface to their values. */
export async function modifyInterface({ cloud: { ec2 }, observed }: Target<Instance>, wanted: Declared): Promise<void> {
  const attached = interfaceAt(observed, wanted.deviceIndex);
  if (!attached) return;
  const { NetworkInterfaceId, Attachment } = attached;
  const [from, to] = [canonical(readInterface(observed, attached, wanted)), canonical(wanted)];
  const attributes: [keyof Declared, Partial<ModifyNetworkInterfaceAttributeRequest>][] = [
    ['groups', { Groups: wanted.groups }],
    ['description', { Description: { Value: wanted.description } }],
    ['associatePublicIpAddress', { AssociatePublicIpAddress: wanted.associatePublicIpAddress }],
    [
      'deleteOnTermination',
      { Attachment: { AttachmentId: Attachment?.AttachmentId, DeleteOnTermination: wanted.deleteOnTermination } },
    ],
  ];
  // AWS takes one attribute a call.
  for (const [, attribute] of attributes.filter(([name]) => !sameJson(from[name], to[name])))
    await ec2.send(new ModifyNetworkInterfaceAttributeCommand({ ...attribute, NetworkInterfaceId }));

  const actual = describeInterface(attached);
  const ipv4 = reassignment(secondariesOf(actual), secondariesOf(wanted), wanted.secondaryPrivateIpAddressCount);
  const ipv6 = reassignment(ipv6Of(actual), ipv6Of(wanted), wanted.ipv6AddressCount);
  const prefixes = reassignment(prefixesOf(actual), prefixesOf(wanted), wanted.ipv6PrefixCount);
  if (ipv4.drop)
    await ec2.send(new UnassignPrivateIpAddressesCommand({ NetworkInterfaceId, PrivateIpAddresses: ipv4.drop }));
  if (ipv4.add || ipv4.more)
    await ec2.send(
      new AssignPrivateIpAddressesCommand({
        NetworkInterfaceId,
        PrivateIpAddresses: ipv4.add,
        SecondaryPrivateIpAddressCount: ipv4.more,
      }),
    );
  if (ipv6.drop) await ec2.send(new UnassignIpv6AddressesCommand({ NetworkInterfaceId, Ipv6Addresses: ipv6.drop }));
  if (ipv6.add || ipv6.more)
    await ec2.send(
      new AssignIpv6AddressesCommand({ NetworkInterfaceId, Ipv6Addresses: ipv6.add, Ipv6AddressCount: ipv6.more }),
    );
  if (prefixes.drop)
    await ec2.send(new UnassignIpv6AddressesCommand({ NetworkInterfaceId, Ipv6Prefixes: prefixes.drop }));
  if (prefixes.add || prefixes.more)
    await ec2.send(
      new AssignIpv6AddressesCommand({
        NetworkInterfaceId,
        Ipv6Prefixes: prefixes.add,
        Ipv6PrefixCount: prefixes.more,
      }),
    );
}
