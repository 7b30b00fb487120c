import { type NetworkInterface, paginateDescribeNetworkInterfaces, type VpcEndpoint } from '@aws-sdk/client-ec2';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { present } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { ValueType } from '../../model/field.ts';
import { sameJson } from '../../model/json.ts';
import { declaredPart, text } from '../value-types.ts';
import { describing } from './describe.ts';

const schema = z.strictObject({ subnetID: text.schema, ipv4: z.ipv4().optional(), ipv6: z.ipv6().optional() });
export type SubnetAddress = z.output<typeof schema>;

/** An endpoint's own addresses in one subnet. */
export const subnetAddress: ValueType<SubnetAddress> = {
  schema,
  canonical: (address) => ({ ...address, ipv6: address.ipv6 && ipaddr.parse(address.ipv6).toString() }),
};

const describeInterfaces = describing(
  paginateDescribeNetworkInterfaces,
  (page) => page.NetworkInterfaces,
  'network-interface-id',
);

async function interfacesById(cloud: Cloud, values: string[]): Promise<Map<string, NetworkInterface>> {
  const found = await describeInterfaces(cloud, { by: 'id', values });
  return new Map(found.map((each) => [present(each.NetworkInterfaceId, 'interface id'), each]));
}

/** The addresses show only on the endpoint's network interfaces, of which each subnet has one. */
export async function readAddresses(
  cloud: Cloud,
  endpoint: VpcEndpoint,
  desired: SubnetAddress[],
): Promise<SubnetAddress[]> {
  const interfaces = await Promise.all(
    (endpoint.NetworkInterfaceIds ?? []).map((id) => cloud.batched(interfacesById, id)),
  );
  return desired.flatMap((wanted) => {
    const there = interfaces.find((each) => each?.SubnetId === wanted.subnetID);
    const ipv6 = there?.Ipv6Addresses?.[0]?.Ipv6Address;
    return there ? [declaredPart({ subnetID: wanted.subnetID, ipv4: there.PrivateIpAddress, ipv6 }, wanted)] : [];
  });
}

/** Sending an address replaces its subnet's interface and cuts its connections, so those that are right stay unsent. */
export async function addressesToSend(
  cloud: Cloud,
  endpoint: VpcEndpoint,
  desired: SubnetAddress[],
): Promise<SubnetAddress[] | undefined> {
  const current = (await readAddresses(cloud, endpoint, desired)).map(subnetAddress.canonical);
  const differing = desired.filter(
    (wanted) => !current.some((each) => sameJson(each, subnetAddress.canonical(wanted))),
  );
  return differing.length > 0 ? differing : undefined;
}
