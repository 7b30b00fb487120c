import {
  CreateSecurityGroupCommand,
  DeleteSecurityGroupCommand,
  paginateDescribeSecurityGroups,
  type SecurityGroup,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { present, unlessMissing } from '../../aws/failures.ts';
import type { ListField } from '../../model/field.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Target } from '../../model/kind.ts';
import type { Problem } from '../../model/problem.ts';
import { attemptEach } from '../attempts.ts';
import { exactlyOneOf, givenIn, inside } from '../checks.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { exactly, flag, text } from '../value-types.ts';
import { groupsReferringTo, interfacesUsing } from './blockers.ts';
import { describing } from './describe.ts';
import {
  type Direction,
  fromAwsPermission,
  type Permission,
  peerOf,
  permissionSchema,
  portProblems,
  RULE_ACTIONS,
  ruleAddress,
  ruleCalls,
  ruleKey,
  rulesOf,
} from './permissions.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

const DIRECTIONS: Direction[] = ['ingress', 'egress'];
const BY_NAME = 'AWS reads a rule back by the id of its group alone; give groupId or groupIdRef';

/** AWS names a peer group's account always, and its VPC only if that is another. Both are left out where they are ours. */
function withPeerDetails(rule: Permission, group: SecurityGroup, known?: Permission): Permission {
  const userIdGroupPairs = rule.userIdGroupPairs?.map((pair) => {
    const seen = known?.userIdGroupPairs?.[0];
    const { userId = seen?.userId, vpcId = seen?.vpcId, vpcPeeringConnectionId = seen?.vpcPeeringConnectionId } = pair;
    return {
      ...pair,
      userId: userId === group.OwnerId ? undefined : userId,
      vpcId: vpcId === group.VpcId ? undefined : vpcId,
      vpcPeeringConnectionId,
    };
  });
  return { ...rule, userIdGroupPairs };
}

function rulesIn(group: SecurityGroup, direction: Direction): Permission[] {
  const permissions = (direction === 'ingress' ? group.IpPermissions : group.IpPermissionsEgress) ?? [];
  return permissions.flatMap((each) => rulesOf(fromAwsPermission(each))).map((rule) => withPeerDetails(rule, group));
}

function ruleOutputs(group: SecurityGroup, direction: Direction): JsonObject[] {
  return rulesIn(group, direction)
    .sort((left, right) => ruleKey(left).localeCompare(ruleKey(right)))
    .map((rule) => ({
      ipProtocol: rule.ipProtocol,
      fromPort: rule.fromPort,
      toPort: rule.toPort,
      cidrIpv4: rule.ipRanges?.[0]?.cidrIp,
      cidrIpv6: rule.ipv6Ranges?.[0]?.cidrIPv6,
      prefixListId: rule.prefixListIds?.[0]?.prefixListId,
      referencedGroupInfo: rule.userIdGroupPairs?.map(({ description: _, ...pair }) => pair)[0],
      description: peerOf(rule).description,
    }));
}

function permissionProblems(permissions: Permission[], direction: Direction): Problem[] {
  const descriptions = new Map<string, string | undefined>();
  return permissions.flatMap((permission, at) => {
    const problems = portProblems(permission);
    const rules = rulesOf(permission);
    if (rules.length === 0)
      problems.push({ path: [], message: 'needs ipRanges, ipv6Ranges, prefixListIds or userIdGroupPairs' });
    permission.userIdGroupPairs?.forEach((pair, index) => {
      problems.push(...inside(['userIdGroupPairs', index], exactlyOneOf(givenIn(pair), ['groupId'])));
    });
    for (const rule of rules.filter((each) => peerOf(each).name)) {
      const [key, { description }] = [ruleKey(rule), peerOf(rule)];
      if (descriptions.has(key) && descriptions.get(key) !== description)
        problems.push({ path: [], message: `repeats the rule ${key} with another description: keep one` });
      descriptions.set(key, description);
    }
    return inside([direction, at], problems);
  });
}

const field = fieldsOf<SecurityGroup>();

const rules = (direction: Direction, ignoredBy: string): ListField<Permission[], SecurityGroup, Permission> =>
  field.list(exactly(z.array(permissionSchema).max(1000)), {
    entries(permissions, group) {
      const known = new Map(rulesIn(group, direction).map((rule) => [ruleKey(rule), rule]));
      const declared = new Map(permissions.flatMap(rulesOf).map((rule) => [ruleKey(rule), rule]));
      return [...declared].map(([key, rule]) => withPeerDetails(rule, group, known.get(key)));
    },
    read: (group) => rulesIn(group, direction),
    id: ruleKey,
    address: (rule, groupId) => ruleAddress(groupId, direction, rule),
    ignoredBy,
  });

const fields = {
  groupName: field.replace(exactly(z.string().min(1).max(255)), (group) => group.GroupName, { required: true }),
  description: field.replace(exactly(z.string().min(1).max(255)), (group) => group.Description, { required: true }),
  vpcId: field.replace(text, (group) => group.VpcId),
  ingress: rules('ingress', 'ignoreIngress'),
  egress: rules('egress', 'ignoreEgress'),
  ignoreIngress: field.setting(flag),
  ignoreEgress: field.setting(flag),
};

/** New rules go in before old ones go, so that traffic which both allow is never cut. */
const setRules =
  (direction: Direction): UpdateOf<SecurityGroup, typeof fields> =>
  ({ cloud, id, lists }) => {
    const { added, changed, removed } = lists[direction];
    const { authorize, describe, revoke } = ruleCalls(cloud, id, direction);
    return attemptEach([() => authorize(added), () => describe(changed), () => revoke(removed)]);
  };

/** Groups that name each other can be deleted only once those rules are gone. A group still in use keeps them. */
async function letGoOfOtherGroups({ cloud, id, observed }: Target<SecurityGroup>): Promise<void> {
  const naming = (direction: Direction): Permission[] =>
    rulesIn(observed, direction).filter((rule) => rule.userIdGroupPairs?.some((pair) => pair.groupId !== id));
  if (observed.GroupName === 'default' || DIRECTIONS.flatMap(naming).length === 0) return;
  if ((await interfacesUsing(cloud, 'group-id', id)).length > 0) return;
  for (const direction of DIRECTIONS) await unlessMissing(ruleCalls(cloud, id, direction).revoke(naming(direction)));
}

export const securityGroup = defineKind({
  kind: 'SecurityGroup',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A security group, with its inbound and outbound rules.',
  identity: 'unique',
  deletedBy: 'DeleteSecurityGroup',
  actions: [
    'ec2:CreateSecurityGroup',
    'ec2:DescribeSecurityGroups',
    'ec2:DeleteSecurityGroup',
    'ec2:DescribeNetworkInterfaces',
    ...RULE_ACTIONS,
    ...TAG_ACTIONS,
  ],
  fields,
  references: {
    vpcId: 'VPC',
    'ingress[].userIdGroupPairs[].groupId': 'SecurityGroup',
    'ingress[].userIdGroupPairs[].vpcId': 'VPC',
    'egress[].userIdGroupPairs[].groupId': 'SecurityGroup',
    'egress[].userIdGroupPairs[].vpcId': 'VPC',
  },
  rejected: { 'ingress[].userIdGroupPairs[].groupName': BY_NAME, 'egress[].userIdGroupPairs[].groupName': BY_NAME },
  check: (spec) => DIRECTIONS.flatMap((direction) => permissionProblems(spec[direction] ?? [], direction)),
  tagging: ec2Tagging,
  observe: describing(paginateDescribeSecurityGroups, (page) => page.SecurityGroups, 'group-id'),
  summarize: (group: SecurityGroup) => ({
    id: present(group.GroupId, 'group id'),
    builtIn: group.GroupName === 'default',
    outputs: {
      securityGroupID: group.GroupId,
      ownerId: group.OwnerId,
      ingressRules: ruleOutputs(group, 'ingress'),
      egressRules: ruleOutputs(group, 'egress'),
    },
  }),
  async create({ cloud, spec, tags }) {
    const { GroupId } = await cloud.ec2.send(
      new CreateSecurityGroupCommand({
        GroupName: spec.groupName,
        Description: spec.description,
        VpcId: spec.vpcId,
        TagSpecifications: tagOnCreate('security-group', tags),
      }),
    );
    return { id: present(GroupId, 'group id') };
  },
  updates: { ingress: setRules('ingress'), egress: setRules('egress') },
  async delete(target) {
    await letGoOfOtherGroups(target);
    await target.cloud.ec2.send(new DeleteSecurityGroupCommand({ GroupId: target.id }));
  },
  blockers: async ({ cloud, id }) =>
    (await Promise.all([interfacesUsing(cloud, 'group-id', id), groupsReferringTo(cloud, id)])).flat(),
});
