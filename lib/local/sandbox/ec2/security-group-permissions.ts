import type {
  AuthorizeSecurityGroupIngressRequest,
  AuthorizeSecurityGroupIngressResult,
  EC2,
  IpPermission,
  ReferencedSecurityGroup,
  RevokeSecurityGroupIngressRequest,
  RevokeSecurityGroupIngressResult,
  SecurityGroup,
  SecurityGroupRule,
  UpdateSecurityGroupRuleDescriptionsIngressRequest,
  UserIdGroupPair,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { type AwsError, awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { invalidValue, onlyOne, refuseUnmodelled, required } from './checks.ts';
import { canonicalCidr } from './cidr.ts';
import { activePeering } from './peering.ts';
import { tagged } from './resource.ts';
import { groupNamed, requireGroup, securityGroups } from './security-group.ts';
import { addRule, checkText, checkUnique, identityOf, permissionsOf, rules, trafficOf } from './security-group-rule.ts';
import { vpcs } from './vpc.ts';

const MAX_RULES_EACH_WAY = 60;

function referenceTo(context: Context, group: SecurityGroup, pair: UserIdGroupPair): ReferencedSecurityGroup {
  const UserId = pair.UserId ?? context.account;
  const GroupId = pair.GroupId ?? groupNamed(context, required(pair.GroupName, 'groupId')).id;
  const { VpcId } = securityGroups.require({ ...context, account: UserId }, GroupId).data;
  if (VpcId === group.VpcId) return { GroupId, UserId };
  const VpcPeeringConnectionId = activePeering(context, group.VpcId, VpcId);
  if (VpcPeeringConnectionId) return { GroupId, UserId, VpcId, VpcPeeringConnectionId, PeeringStatus: 'active' };
  throw awsError('InvalidGroup.NotFound', 'You have specified two resources that belong to different networks.');
}

/** One rule for each peer of each permission. Any well-formed prefix list is taken to exist. */
function singleRules(
  context: Context,
  group: SecurityGroup,
  IsEgress: boolean,
  permissions: IpPermission[],
): SecurityGroupRule[] {
  return permissions.flatMap((permission) => {
    const { IpRanges = [], Ipv6Ranges = [], PrefixListIds = [], UserIdGroupPairs = [] } = permission;
    const peers: SecurityGroupRule[] = [
      ...IpRanges.map(({ CidrIp = '', Description }) => ({
        Description,
        CidrIpv4: canonicalCidr(CidrIp, 4, 'cidrIp'),
      })),
      ...Ipv6Ranges.map(({ CidrIpv6 = '', Description }) => ({
        Description,
        CidrIpv6: canonicalCidr(CidrIpv6, 6, 'cidrIpv6'),
      })),
      ...PrefixListIds.map(({ PrefixListId = '', Description }) => {
        if (/^pl-[0-9a-f]+$/.test(PrefixListId)) return { Description, PrefixListId };
        throw awsError('InvalidPrefixListId.Malformed', `The prefix list ID '${PrefixListId}' is malformed`);
      }),
      ...UserIdGroupPairs.map((pair) => ({
        Description: pair.Description,
        ReferencedGroupInfo: referenceTo(context, group, pair),
      })),
    ];
    const traffic = trafficOf(permission);
    return peers.map((peer) => {
      checkText('rule description', peer.Description);
      return { GroupId: group.GroupId, IsEgress, ...traffic, ...peer, Description: peer.Description || undefined };
    });
  });
}

function permissionsIn(context: Context, input: AuthorizeSecurityGroupIngressRequest): IpPermission[] {
  refuseUnmodelled(context, input, 'SourceSecurityGroupName', 'SourceSecurityGroupOwnerId');
  const { IpProtocol, FromPort, ToPort, CidrIp, IpPermissions = [] } = input;
  const form = onlyOne(input, ['IpPermissions', 'CidrIp']);
  return form === 'CidrIp' ? [{ IpProtocol, FromPort, ToPort, IpRanges: [{ CidrIp }] }] : IpPermissions;
}

function ruleOf(context: Context, groupId: string, id: string | undefined, egress?: boolean): Row<SecurityGroupRule> {
  const rule = rules.require(context, id);
  if (rule.data.GroupId === groupId && (egress ?? rule.data.IsEgress) === rule.data.IsEgress) return rule;
  throw rules.definition.notFound(rule.id);
}

function noSuchRule(): AwsError {
  return awsError('InvalidPermission.NotFound', 'The specified rule does not exist in this security group.');
}

function authorize(
  context: Context,
  input: AuthorizeSecurityGroupIngressRequest,
  egress: boolean,
): AuthorizeSecurityGroupIngressResult {
  const group = requireGroup(context, input);
  const wanted = singleRules(context, group.data, egress, permissionsIn(context, input));
  if (new Set(wanted.map(identityOf)).size < wanted.length)
    throw invalidValue('The same permission must not appear multiple times');
  const added = wanted.map((rule) => addRule(context, rule, input));
  const all = rules.find(context, 'group-id', group.id).filter(({ data }) => data.IsEgress === egress);
  // The quota is counted apart for IPv4 and IPv6.
  const counts = [all.filter(({ data }) => !data.CidrIpv6).length, all.filter(({ data }) => !data.CidrIpv4).length];
  if (Math.max(...counts) > MAX_RULES_EACH_WAY) {
    throw awsError(
      'RulesPerSecurityGroupLimitExceeded',
      'The maximum number of rules per security group has been reached.',
    );
  }
  return { Return: true, SecurityGroupRules: added.map(tagged) };
}

function revoke(
  context: Context,
  input: RevokeSecurityGroupIngressRequest,
  egress: boolean,
): RevokeSecurityGroupIngressResult {
  const group = requireGroup(context, input);
  const byId = onlyOne(input, ['SecurityGroupRuleIds', 'IpPermissions', 'CidrIp']) === 'SecurityGroupRuleIds';
  const found = (input.SecurityGroupRuleIds ?? []).map((id) => ruleOf(context, group.id, id, egress));
  const unknown: SecurityGroupRule[] = [];
  for (const rule of byId ? [] : singleRules(context, group.data, egress, permissionsIn(context, input))) {
    const [match] = rules.find(context, 'identity', identityOf(rule));
    if (match) found.push(match);
    else unknown.push(rule);
  }
  if (unknown.length > 0 && !vpcs.existing(context, group.data.VpcId).data.IsDefault) throw noSuchRule();
  for (const { id } of found) rules.remove(context, id);
  return {
    Return: true,
    UnknownIpPermissions: unknown.length > 0 ? permissionsOf(unknown) : undefined,
    RevokedSecurityGroupRules: found.map(
      ({ data: { GroupOwnerId: _owner, SecurityGroupRuleArn: _arn, ReferencedGroupInfo, ...rule } }) => ({
        ...rule,
        ReferencedGroupId: ReferencedGroupInfo?.GroupId,
      }),
    ),
  };
}

function redescribe(
  context: Context,
  input: UpdateSecurityGroupRuleDescriptionsIngressRequest,
  egress: boolean,
): { Return: true } {
  const group = requireGroup(context, input);
  onlyOne(input, ['IpPermissions', 'SecurityGroupRuleDescriptions']);
  for (const { SecurityGroupRuleId, Description } of input.SecurityGroupRuleDescriptions ?? []) {
    checkText('rule description', Description);
    rules.update(context, ruleOf(context, group.id, SecurityGroupRuleId, egress).id, {
      Description: Description || undefined,
    });
  }
  for (const rule of singleRules(context, group.data, egress, input.IpPermissions ?? [])) {
    const [match] = rules.find(context, 'identity', identityOf(rule));
    if (!match) throw noSuchRule();
    rules.update(context, match.id, { Description: rule.Description });
  }
  return { Return: true };
}

export const permissionActions: Actions<EC2> = {
  AuthorizeSecurityGroupIngress: (input, context) => authorize(context, input, false),
  AuthorizeSecurityGroupEgress: (input, context) => authorize(context, input, true),
  RevokeSecurityGroupIngress: (input, context) => revoke(context, input, false),
  RevokeSecurityGroupEgress: (input, context) => revoke(context, input, true),
  UpdateSecurityGroupRuleDescriptionsIngress: (input, context) => redescribe(context, input, false),
  UpdateSecurityGroupRuleDescriptionsEgress: (input, context) => redescribe(context, input, true),

  DescribeSecurityGroupRules: (input, context) =>
    rules.describe(context, input, input.SecurityGroupRuleIds, 'SecurityGroupRules', tagged),

  ModifySecurityGroupRules(input, context) {
    const group = requireGroup(context, input);
    for (const { SecurityGroupRuleId, SecurityGroupRule: wanted = {} } of input.SecurityGroupRules ?? []) {
      const { id, data } = ruleOf(context, group.id, SecurityGroupRuleId);
      const peer = onlyOne(wanted, ['CidrIpv4', 'CidrIpv6', 'PrefixListId', 'ReferencedGroupId']);
      if (!data[peer === 'ReferencedGroupId' ? 'ReferencedGroupInfo' : peer]) {
        throw invalidValue(`Invalid rule type for security group rule '${id}'. You may not specify ${peer} for it.`);
      }
      const { Description, CidrIpv4, CidrIpv6, PrefixListId, ReferencedGroupId } = wanted;
      const [rule] = singleRules(context, group.data, !!data.IsEgress, [
        {
          ...wanted,
          IpRanges: CidrIpv4 ? [{ CidrIp: CidrIpv4, Description }] : [],
          Ipv6Ranges: CidrIpv6 ? [{ CidrIpv6, Description }] : [],
          PrefixListIds: PrefixListId ? [{ PrefixListId, Description }] : [],
          UserIdGroupPairs: ReferencedGroupId ? [{ GroupId: ReferencedGroupId, Description }] : [],
        },
      ]);
      checkUnique(context, { ...data, ...rule });
      rules.update(context, id, required(rule, peer));
    }
    return { Return: true };
  },
};
