import {
  AuthorizeSecurityGroupEgressCommand,
  AuthorizeSecurityGroupIngressCommand,
  type IpPermission,
  RevokeSecurityGroupEgressCommand,
  RevokeSecurityGroupIngressCommand,
  UpdateSecurityGroupRuleDescriptionsEgressCommand,
  UpdateSecurityGroupRuleDescriptionsIngressCommand,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { Cloud } from '../../model/cloud.ts';
import type { ValueType } from '../../model/field.ts';
import type { Problem } from '../../model/problem.ts';
import { canonicalCidr, cidr, cidr6, exactly, text } from '../value-types.ts';
import { containedId } from './contained.ts';

export type Direction = 'ingress' | 'egress';

const PROTOCOL_NAMES: Record<string, string> = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6', all: '-1' };

const protocolName = (given: string): string => PROTOCOL_NAMES[given.toLowerCase()] ?? given.toLowerCase();

export const protocol: ValueType<string> = {
  schema: z
    .string()
    .regex(
      /^(tcp|udp|icmp|icmpv6|all|-1|[1-9]?\d|1\d\d|2[0-4]\d|25[0-5])$/i,
      'must be tcp, udp, icmp, icmpv6, a protocol number, or "-1" for all',
    ),
  canonical: protocolName,
};

export const port: ValueType<number> = exactly(z.number().int().min(-1).max(65535));

export const ruleDescription: ValueType<string> = exactly(
  z
    .string()
    .max(255)
    .regex(/^[\w .:/()#,@[\]+=&;{}!$*-]*$/, 'may hold only a-z, A-Z, 0-9, spaces and ._-:/()#,@[]+=&;{}!$*'),
);

const description = ruleDescription.schema.optional();
const id = text.schema.optional();

export const permissionSchema = z.strictObject({
  ipProtocol: protocol.schema,
  fromPort: port.schema.optional(),
  toPort: port.schema.optional(),
  ipRanges: z.array(z.strictObject({ cidrIp: cidr.schema, description })).optional(),
  ipv6Ranges: z.array(z.strictObject({ cidrIPv6: cidr6.schema, description })).optional(),
  prefixListIds: z.array(z.strictObject({ prefixListId: text.schema, description })).optional(),
  userIdGroupPairs: z
    .array(z.strictObject({ groupId: id, userId: id, vpcId: id, vpcPeeringConnectionId: id, description }))
    .optional(),
});

/** A protocol and its ports, for any number of peers. With exactly one peer, it is what AWS calls a rule. */
export type Permission = z.output<typeof permissionSchema>;

export function hasPorts(ipProtocol: string): boolean {
  return ['tcp', 'udp', 'icmp', 'icmpv6'].includes(protocolName(ipProtocol));
}

export function portProblems({ ipProtocol, fromPort, toPort }: Permission): Problem[] {
  const name = protocolName(ipProtocol);
  const problem = (message: string): Problem[] => [{ path: ['fromPort'], message }];
  if (!hasPorts(name)) {
    const meansAll = (fromPort ?? 0) <= 0 && [-1, 0, 65535].includes(toPort ?? 0);
    return meansAll ? [] : problem(`cannot narrow protocol ${ipProtocol}: AWS would open every port. Use tcp or udp`);
  }
  if (name === 'icmpv6' && fromPort === undefined && toPort === undefined) return [];
  if (fromPort === undefined || toPort === undefined) return problem(`and toPort are both required for ${name}`);
  if (name.startsWith('icmp')) return [];
  return fromPort < 0 || fromPort > toPort ? problem('must be from 0 to toPort. For all ports, give 0 and 65535') : [];
}

/** One rule for each peer, as AWS stores it. */
export function rulesOf(permission: Permission): Permission[] {
  const { ipRanges = [], ipv6Ranges = [], prefixListIds = [], userIdGroupPairs = [] } = permission;
  const ipProtocol = protocolName(permission.ipProtocol);
  const ports = hasPorts(ipProtocol) ? { fromPort: permission.fromPort ?? -1, toPort: permission.toPort ?? -1 } : {};
  const described = <Peer extends { description?: string | undefined }>(peer: Peer): Peer[] => [
    { ...peer, description: peer.description || undefined },
  ];
  return [
    ...ipRanges.map((range) => ({ ipRanges: described({ ...range, cidrIp: canonicalCidr(range.cidrIp) }) })),
    ...ipv6Ranges.map((range) => ({ ipv6Ranges: described({ ...range, cidrIPv6: canonicalCidr(range.cidrIPv6) }) })),
    ...prefixListIds.map((list) => ({ prefixListIds: described(list) })),
    ...userIdGroupPairs.map((pair) => ({ userIdGroupPairs: described(pair) })),
  ].map((peer) => ({ ipProtocol, ...ports, ...peer }));
}

export function peerOf(rule: Permission): { name: string | undefined; description: string | undefined } {
  const [range, range6, list, pair] = [
    rule.ipRanges?.[0],
    rule.ipv6Ranges?.[0],
    rule.prefixListIds?.[0],
    rule.userIdGroupPairs?.[0],
  ];
  return {
    name: range?.cidrIp ?? range6?.cidrIPv6 ?? list?.prefixListId ?? pair?.groupId,
    description: (range ?? range6 ?? list ?? pair)?.description,
  };
}

/** What makes two rules the same to AWS, such as `tcp:443:10.0.0.0/8`. */
export function ruleKey(rule: Permission): string {
  const ports = [...new Set([rule.fromPort, rule.toPort])].join('..');
  return [rule.ipProtocol === '-1' ? 'all' : rule.ipProtocol, ports, peerOf(rule).name].filter(Boolean).join(':');
}

export function ruleAddress(groupId: string, direction: Direction, rule: Permission): string {
  return containedId(groupId, `${direction}/${ruleKey(rule)}`);
}

export function fromAwsPermission(permission: IpPermission): Permission {
  return {
    ipProtocol: permission.IpProtocol ?? '-1',
    fromPort: permission.FromPort,
    toPort: permission.ToPort,
    ipRanges: permission.IpRanges?.map((range) => ({ cidrIp: range.CidrIp ?? '', description: range.Description })),
    ipv6Ranges: permission.Ipv6Ranges?.map((range) => ({
      cidrIPv6: range.CidrIpv6 ?? '',
      description: range.Description,
    })),
    prefixListIds: permission.PrefixListIds?.map((list) => ({
      prefixListId: list.PrefixListId ?? '',
      description: list.Description,
    })),
    userIdGroupPairs: permission.UserIdGroupPairs?.map((pair) => ({
      groupId: pair.GroupId,
      userId: pair.UserId,
      vpcId: pair.VpcId,
      vpcPeeringConnectionId: pair.VpcPeeringConnectionId,
      description: pair.Description,
    })),
  };
}

function toAwsPermission(permission: Permission): IpPermission {
  return {
    IpProtocol: permission.ipProtocol,
    FromPort: permission.fromPort,
    ToPort: permission.toPort,
    IpRanges: permission.ipRanges?.map((range) => ({ CidrIp: range.cidrIp, Description: range.description })),
    Ipv6Ranges: permission.ipv6Ranges?.map((range) => ({ CidrIpv6: range.cidrIPv6, Description: range.description })),
    PrefixListIds: permission.prefixListIds?.map((list) => ({
      PrefixListId: list.prefixListId,
      Description: list.description,
    })),
    UserIdGroupPairs: permission.userIdGroupPairs?.map((pair) => ({
      GroupId: pair.groupId,
      UserId: pair.userId,
      VpcId: pair.vpcId,
      VpcPeeringConnectionId: pair.vpcPeeringConnectionId,
      Description: pair.description,
    })),
  };
}

export const RULE_ACTIONS = [
  'ec2:AuthorizeSecurityGroupIngress',
  'ec2:AuthorizeSecurityGroupEgress',
  'ec2:UpdateSecurityGroupRuleDescriptionsIngress',
  'ec2:UpdateSecurityGroupRuleDescriptionsEgress',
  'ec2:RevokeSecurityGroupIngress',
  'ec2:RevokeSecurityGroupEgress',
];

type RuleCall = (rules: Permission[]) => Promise<unknown>;

/** The calls on one direction of a group's rules. Given no rules, they send nothing. */
export function ruleCalls(
  { ec2 }: Cloud,
  GroupId: string,
  direction: Direction,
): Record<'authorize' | 'describe' | 'revoke', RuleCall> {
  const call =
    (send: (input: { GroupId: string; IpPermissions: IpPermission[] }) => Promise<unknown>): RuleCall =>
    async (rules) =>
      rules.length > 0 && send({ GroupId, IpPermissions: rules.map(toAwsPermission) });
  return direction === 'ingress'
    ? {
        authorize: call((input) => ec2.send(new AuthorizeSecurityGroupIngressCommand(input))),
        describe: call((input) => ec2.send(new UpdateSecurityGroupRuleDescriptionsIngressCommand(input))),
        revoke: call((input) => ec2.send(new RevokeSecurityGroupIngressCommand(input))),
      }
    : {
        authorize: call((input) => ec2.send(new AuthorizeSecurityGroupEgressCommand(input))),
        describe: call((input) => ec2.send(new UpdateSecurityGroupRuleDescriptionsEgressCommand(input))),
        revoke: call((input) => ec2.send(new RevokeSecurityGroupEgressCommand(input))),
      };
}
