import { CreateSubnetCommand, DeleteSubnetCommand, DescribeVpcsCommand } from '@aws-sdk/client-ec2';
import type { Sample, Stage } from './fixture.ts';

/** What AWS lists for a while after it has ended counts as gone. */
export function unlessEnded<Item>(
  items: Item[] | undefined,
  stateOf: (item: Item) => string | undefined,
): Item | undefined {
  return items?.find((item) => !/^(delet|failed|rejected|expired)/i.test(stateOf(item) ?? ''));
}

/** A VPC `short` with the Subnets `short-a` and `short-b`, in 10.`second`.0.0/16. */
export function network(
  { ref, region }: Stage,
  short: string,
  second: number,
  more: object = {},
): Record<string, object> {
  const subnet = (zone: string, third: number) => ({
    vpcIdRef: ref(short),
    availabilityZone: region + zone,
    cidrBlock: `10.${second}.${third}.0/24`,
  });
  return {
    [`VPC/${short}`]: { cidrBlock: `10.${second}.0.0/16`, ...more },
    [`Subnet/${short}-a`]: subnet('a', 1),
    [`Subnet/${short}-b`]: subnet('b', 2),
  };
}

/** The VPC `dual`, with IPv6, and a subnet of it, whose range is known only once the VPC exists. */
export const dualStack = {
  needs: { 'VPC/dual': { cidrBlock: '10.6.0.0/16', amazonProvidedIpv6CidrBlock: true, enableDnsHostNames: true } },
  async prepare({ ec2, id, afterwards }: Stage): Promise<object> {
    const VpcId = id('VPC/dual');
    const { Vpcs } = await ec2.send(new DescribeVpcsCommand({ VpcIds: [VpcId] }));
    const Ipv6CidrBlock = Vpcs![0]!.Ipv6CidrBlockAssociationSet![0]!.Ipv6CidrBlock!.replace('/56', '/64');
    const { Subnet } = await ec2.send(new CreateSubnetCommand({ VpcId, CidrBlock: '10.6.1.0/24', Ipv6CidrBlock }));
    afterwards(() => ec2.send(new DeleteSubnetCommand({ SubnetId: Subnet!.SubnetId })));
    return { dualSubnet: Subnet!.SubnetId };
  },
  with: ({ id, made }: Stage) => ({ vpcId: id('VPC/dual'), subnetIds: [made.dualSubnet] }),
};

/** For a field that moto takes on create and cannot modify. */
export function createOnly(why: string): Sample<unknown>['moto'] {
  return { drift: why, change: why, drop: why };
}
