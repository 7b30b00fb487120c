import {
  CreateNetworkInterfaceCommand,
  DeleteNetworkInterfaceCommand,
  DescribeRouteTablesCommand,
  DescribeVpcsCommand,
  type RouteTable,
  type Vpc,
} from '@aws-sdk/client-ec2';
import type { Setting, Stage } from './fixture.ts';

export const MAIN_VPC = { 'VPC/main': { cidrBlock: '10.0.0.0/16' } };
export const OTHER_VPC = { 'VPC/other': { cidrBlock: '10.0.0.0/16' } };
export const IPV6_POOLS: [string, string] = ['ipv6pool-ec2-0123456789abcdef0', 'ipv6pool-ec2-0fedcba9876543210'];
export const PREFIX_LISTS: [string, string] = ['pl-63a5400a', 'pl-02cd2c6b'];
export const NO_POOLS = 'moto has no address pools';

/** The parts of the id of something that lives inside another resource. */
export const parentOf = (id: string) => id.slice(0, id.indexOf('/'));
export const keyOf = (id: string) => id.slice(id.indexOf('/') + 1);

export async function readVpc({ ec2 }: Stage, id: string): Promise<Vpc | undefined> {
  return (await ec2.send(new DescribeVpcsCommand({ VpcIds: [id] }))).Vpcs?.[0];
}

export async function readRouteTable({ ec2 }: Stage, id: string): Promise<RouteTable | undefined> {
  return (await ec2.send(new DescribeRouteTablesCommand({ RouteTableIds: [id] }))).RouteTables?.[0];
}

export function ipv6BlocksOf(vpc: Vpc) {
  return (vpc.Ipv6CidrBlockAssociationSet ?? []).filter((block) => block.Ipv6CidrBlockState?.State === 'associated');
}

/** The Subnets `a` and `b` of the VPC `main`. */
export function twoSubnets({ ref, region }: Stage): Record<string, object> {
  return {
    'Subnet/a': { vpcIdRef: ref('main'), cidrBlock: '10.0.1.0/24', availabilityZone: `${region}a` },
    'Subnet/b': { vpcIdRef: ref('main'), cidrBlock: '10.0.2.0/24', availabilityZone: `${region}b` },
  };
}

/** `made.interfaces`, in the VPC `main`. */
export const twoInterfaces: Setting = {
  needs: twoSubnets,
  async prepare({ ec2, id, afterwards }) {
    const interfaces: unknown[] = [];
    for (const subnet of ['Subnet/a', 'Subnet/b']) {
      const { NetworkInterface } = await ec2.send(new CreateNetworkInterfaceCommand({ SubnetId: id(subnet) }));
      const { NetworkInterfaceId } = NetworkInterface!;
      afterwards(() => ec2.send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId })));
      interfaces.push(NetworkInterfaceId);
    }
    return { interfaces };
  },
};
