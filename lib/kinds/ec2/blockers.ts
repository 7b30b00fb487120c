import {
  type Filter,
  type NetworkInterface,
  paginateDescribeInternetGateways,
  paginateDescribeNetworkAcls,
  paginateDescribeNetworkInterfaces,
  paginateDescribeRouteTables,
  paginateDescribeSecurityGroups,
  paginateDescribeSubnets,
  paginateDescribeVpcEndpoints,
} from '@aws-sdk/client-ec2';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';

function where(Name: string, id: string): { Filters: Filter[] } {
  return { Filters: [{ Name, Values: [id] }] };
}

function userOf({ NetworkInterfaceId, Attachment, Description }: NetworkInterface): string {
  return Attachment?.InstanceId
    ? `instance ${Attachment.InstanceId}`
    : `network interface ${NetworkInterfaceId}${Description ? ` (${Description})` : ''}`;
}

/** Whatever occupies a subnet or uses a security group does so through a network interface. */
export function interfacesUsing(cloud: Cloud, filter: 'subnet-id' | 'group-id', id: string): Promise<string[]> {
  return collect(paginateDescribeNetworkInterfaces({ client: cloud.ec2 }, where(filter, id)), (page) =>
    page.NetworkInterfaces?.map(userOf),
  );
}

/** While anything in a VPC has a public address, its internet gateway cannot be detached. */
export function publicInterfacesIn(cloud: Cloud, vpcId: string): Promise<string[]> {
  return collect(paginateDescribeNetworkInterfaces({ client: cloud.ec2 }, where('vpc-id', vpcId)), (page) =>
    page.NetworkInterfaces?.filter((each) => each.PrivateIpAddresses?.some((own) => own.Association?.PublicIp)).map(
      userOf,
    ),
  );
}

export async function groupsReferringTo(cloud: Cloud, id: string): Promise<string[]> {
  const found = ['ip-permission.group-id', 'egress.ip-permission.group-id'].map((filter) =>
    collect(paginateDescribeSecurityGroups({ client: cloud.ec2 }, where(filter, id)), (page) =>
      page.SecurityGroups?.filter((group) => group.GroupId !== id).map(
        (group) => `a rule of security group ${group.GroupId} (${group.GroupName})`,
      ),
    ),
  );
  return [...new Set((await Promise.all(found)).flat())];
}

export const VPC_CONTENTS_ACTIONS = [
  'ec2:DescribeSubnets',
  'ec2:DescribeSecurityGroups',
  'ec2:DescribeRouteTables',
  'ec2:DescribeInternetGateways',
  'ec2:DescribeNetworkAcls',
  'ec2:DescribeVpcEndpoints',
];

/** What is in a VPC, but for the group, route table and ACL that AWS deletes with it. */
export async function contentsOfVpc(cloud: Cloud, id: string): Promise<string[]> {
  const config = { client: cloud.ec2 };
  const found = await Promise.all([
    collect(paginateDescribeSubnets(config, where('vpc-id', id)), (page) =>
      page.Subnets?.map((subnet) => `subnet ${subnet.SubnetId}`),
    ),
    collect(paginateDescribeSecurityGroups(config, where('vpc-id', id)), (page) =>
      page.SecurityGroups?.filter((group) => group.GroupName !== 'default').map(
        (group) => `security group ${group.GroupId} (${group.GroupName})`,
      ),
    ),
    collect(paginateDescribeRouteTables(config, where('vpc-id', id)), (page) =>
      page.RouteTables?.filter((table) => !table.Associations?.some((each) => each.Main)).map(
        (table) => `route table ${table.RouteTableId}`,
      ),
    ),
    collect(paginateDescribeInternetGateways(config, where('attachment.vpc-id', id)), (page) =>
      page.InternetGateways?.map((gateway) => `internet gateway ${gateway.InternetGatewayId}`),
    ),
    collect(paginateDescribeNetworkAcls(config, where('vpc-id', id)), (page) =>
      page.NetworkAcls?.filter((acl) => !acl.IsDefault).map((acl) => `network ACL ${acl.NetworkAclId}`),
    ),
    collect(paginateDescribeVpcEndpoints(config, where('vpc-id', id)), (page) =>
      page.VpcEndpoints?.filter((endpoint) => endpoint.State?.toLowerCase() !== 'deleted').map(
        (endpoint) => `endpoint ${endpoint.VpcEndpointId}`,
      ),
    ),
  ]);
  return found.flat();
}
