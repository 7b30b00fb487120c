import type { IpPermission, SecurityGroupRule } from '@aws-sdk/client-ec2';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { checkRange, invalidValue } from './checks.ts';
import { Ec2Resource } from './resource.ts';
import { arnOf } from './tag-rules.ts';

export function peerOf(rule: SecurityGroupRule): string | undefined {
  return rule.CidrIpv4 ?? rule.CidrIpv6 ?? rule.PrefixListId ?? rule.ReferencedGroupInfo?.GroupId;
}

/** What makes two rules the same. A description doesn't count. */
export function identityOf(rule: SecurityGroupRule): string {
  return [rule.GroupId, rule.IsEgress, rule.IpProtocol, rule.FromPort, rule.ToPort, peerOf(rule)].join(' ');
}

export const rules = new Ec2Resource<SecurityGroupRule>({
  type: 'security-group-rule',
  prefix: 'sgr',
  missing: ['InvalidSecurityGroupRuleId.NotFound', 'security group rule ID'],
  filters: { 'group-id': (rule) => rule.GroupId, 'security-group-rule-id': (rule) => rule.SecurityGroupRuleId },
  keys: {
    parent: (rule) => rule.GroupId,
    identity: identityOf,
    'ingress-peer': (rule) => (rule.IsEgress ? undefined : rule.ReferencedGroupInfo?.GroupId),
    'egress-peer': (rule) => (rule.IsEgress ? rule.ReferencedGroupInfo?.GroupId : undefined),
  },
  needs: ({ GroupId, ReferencedGroupInfo: peer }) => (peer?.GroupId === GroupId ? [] : [peer?.GroupId]),
});

export function checkText(what: string, text: string | undefined, minLength = 0): void {
  if (text === undefined || (text.length >= minLength && /^[\w .\-:/()#,@[\]+=&;{}!$*]{0,255}$/.test(text))) return;
  throw invalidValue(
    `Invalid ${what}. Valid values are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*`,
  );
}

const PROTOCOL_NAMES: Record<string, string> = { '6': 'tcp', '17': 'udp', '1': 'icmp', '58': 'icmpv6', all: '-1' };
const hasPorts = (protocol = ''): boolean => /^(tcp|udp|icmp|icmpv6)$/.test(protocol);

type Traffic = Pick<SecurityGroupRule, 'IpProtocol' | 'FromPort' | 'ToPort'>;

/** Protocol and ports as AWS stores them. */
export function trafficOf({ IpProtocol: given = '', FromPort, ToPort }: Traffic): Traffic {
  const IpProtocol = PROTOCOL_NAMES[given] ?? given.toLowerCase();
  if (!hasPorts(IpProtocol)) {
    if (!/^(-1|\d+)$/.test(IpProtocol) || Number(IpProtocol) > 255) {
      throw invalidValue(`Invalid value '${given}' for IP protocol. Unknown protocol.`);
    }
    return { IpProtocol, FromPort: -1, ToPort: -1 };
  }
  if (IpProtocol !== 'icmpv6' && (FromPort === undefined || ToPort === undefined)) {
    throw invalidValue(
      `Invalid value for portRange. Must specify both from and to ports with ${IpProtocol.toUpperCase()}.`,
    );
  }
  const traffic = { IpProtocol, FromPort: FromPort ?? -1, ToPort: ToPort ?? -1 };
  const icmp = IpProtocol.startsWith('icmp');
  checkRange('FromPort', traffic.FromPort, icmp ? -1 : 0, icmp ? 255 : 65535);
  checkRange('ToPort', traffic.ToPort, icmp ? -1 : traffic.FromPort, icmp ? 255 : 65535);
  return traffic;
}

export function checkUnique(context: Context, rule: SecurityGroupRule): void {
  if (rules.find(context, 'identity', identityOf(rule)).every(({ id }) => id === rule.SecurityGroupRuleId)) return;
  const traffic = hasPorts(rule.IpProtocol)
    ? `${rule.IpProtocol?.toUpperCase()}, from port: ${rule.FromPort}, to port: ${rule.ToPort}`
    : 'ALL';
  throw awsError(
    'InvalidPermission.Duplicate',
    `the specified rule "peer: ${peerOf(rule)}, ${traffic}, ALLOW" already exists`,
  );
}

export function addRule(
  context: Context,
  rule: SecurityGroupRule,
  options: Parameters<typeof rules.add>[1],
): Row<SecurityGroupRule> {
  checkUnique(context, rule);
  return rules.add(context, options, (id) => ({
    ...rule,
    SecurityGroupRuleId: id,
    GroupOwnerId: context.account,
    SecurityGroupRuleArn: arnOf(context, 'security-group-rule', id),
  }));
}

/** Rules regrouped by protocol and ports, as DescribeSecurityGroups shows them. */
export function permissionsOf(list: SecurityGroupRule[]): IpPermission[] {
  const permissions = new Map<string, IpPermission>();
  for (const { IpProtocol, FromPort, ToPort, Description, ...peer } of list) {
    const key = `${IpProtocol} ${FromPort} ${ToPort}`;
    const permission: IpPermission = permissions.get(key) ?? {
      IpProtocol,
      ...(hasPorts(IpProtocol) && { FromPort, ToPort }),
      IpRanges: [],
      Ipv6Ranges: [],
      PrefixListIds: [],
      UserIdGroupPairs: [],
    };
    permissions.set(key, permission);
    if (peer.CidrIpv4) permission.IpRanges?.push({ CidrIp: peer.CidrIpv4, Description });
    if (peer.CidrIpv6) permission.Ipv6Ranges?.push({ CidrIpv6: peer.CidrIpv6, Description });
    if (peer.PrefixListId) permission.PrefixListIds?.push({ PrefixListId: peer.PrefixListId, Description });
    if (peer.ReferencedGroupInfo) permission.UserIdGroupPairs?.push({ ...peer.ReferencedGroupInfo, Description });
  }
  return [...permissions.values()];
}
