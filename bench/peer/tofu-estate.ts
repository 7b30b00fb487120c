import type { JsonObject } from '../../lib/model/json.ts';
import { grantOn, TRUST, times } from '../estates.ts';

/** The estate of `cell`, in OpenTofu's JSON syntax. */
export function tofuConfiguration(cells: number, image: string, endpoint: string): JsonObject {
  const names = times(cells, (at) => `cell-${at}`);
  const of = (resource: string, attribute = 'id'): string => `\${${resource}.${attribute}}`;
  const each = (make: (name: string, tags: JsonObject) => JsonObject, suffix = ''): JsonObject =>
    Object.fromEntries(names.map((name) => [name + suffix, make(name, { cell: name })]));
  const subnets = (zone: string, block: number): JsonObject =>
    each(
      (name, tags) => ({
        vpc_id: of(`aws_vpc.${name}`),
        cidr_block: `10.0.${block}.0/24`,
        availability_zone: `us-east-1${zone}`,
        tags,
      }),
      `-${zone}`,
    );
  const rule = (protocol: string, port: number, block: string): JsonObject[] => [
    {
      protocol,
      from_port: port,
      to_port: port,
      cidr_blocks: [block],
      description: '',
      ipv6_cidr_blocks: [],
      prefix_list_ids: [],
      security_groups: [],
      self: false,
    },
  ];
  return {
    terraform: { required_providers: { aws: { source: 'registry.terraform.io/hashicorp/aws' } } },
    provider: {
      aws: {
        region: 'us-east-1',
        skip_metadata_api_check: true,
        endpoints: [{ ec2: endpoint, iam: endpoint, sts: endpoint }],
      },
    },
    resource: {
      aws_vpc: each((_, tags) => ({ cidr_block: '10.0.0.0/16', tags })),
      aws_subnet: { ...subnets('a', 1), ...subnets('b', 2) },
      aws_internet_gateway: each((name, tags) => ({ vpc_id: of(`aws_vpc.${name}`), tags })),
      aws_security_group: each((name, tags) => ({
        ...{ name, description: name, vpc_id: of(`aws_vpc.${name}`), tags },
        ingress: rule('tcp', 443, '10.0.0.0/16'),
        egress: rule('-1', 0, '0.0.0.0/0'),
      })),
      aws_instance: each((name, tags) => ({
        ...{ ami: image, instance_type: 't3.micro', tags },
        subnet_id: of(`aws_subnet.${name}-a`),
        vpc_security_group_ids: [of(`aws_security_group.${name}`)],
      })),
      aws_iam_role: each((name, tags) => ({ name, assume_role_policy: JSON.stringify(TRUST), tags })),
      aws_iam_policy: each((name) => ({ name, policy: JSON.stringify(grantOn(name)) })),
      aws_iam_role_policy_attachment: each((name) => ({
        role: of(`aws_iam_role.${name}`, 'name'),
        policy_arn: of(`aws_iam_policy.${name}`, 'arn'),
      })),
      aws_iam_user: each((name, tags) => ({ name, tags })),
    },
  };
}
