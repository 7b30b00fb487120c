import type { EC2, SecurityGroup } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { dependantsOf } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { badParameter } from './checks.ts';
import { Ec2Resource, join, tagged } from './resource.ts';
import { addRule, checkText, permissionsOf, rules } from './security-group-rule.ts';
import { arnOf, tagList } from './tag-rules.ts';
import { usableBlocks, vpcs } from './vpc.ts';

const nameKey = (vpcId = '', name = ''): string => `${vpcId} ${name.toLowerCase()}`;

export const securityGroups: Ec2Resource<SecurityGroup> = new Ec2Resource<SecurityGroup>({
  type: 'security-group',
  prefix: 'sg',
  missing: ['InvalidGroup.NotFound', 'security group'],
  filters: {
    'group-id': (group) => group.GroupId,
    'group-name': (group) => group.GroupName,
    'vpc-id': (group) => group.VpcId,
    'owner-id': (group) => group.OwnerId,
    description: (group) => group.Description,
  },
  joins: () => ({
    'ip-permission.group-id': join(rules, 'ingress-peer'),
    'egress.ip-permission.group-id': join(rules, 'egress-peer'),
  }),
  keys: { name: (group) => nameKey(group.VpcId, group.GroupName) },
  needs: (group) => (group.GroupName === 'default' ? [] : [group.VpcId]),
});

export function defaultVpcId(context: Context): string {
  const [vpc] = vpcs.find(context, 'is-default', 'true');
  if (!vpc) throw awsError('VPCIdNotSpecified', 'No default VPC for this user');
  return vpc.id;
}

export function groupNamed(context: Context, name: string, vpcId = defaultVpcId(context)): Row<SecurityGroup> {
  const [group] = securityGroups.find(context, 'name', nameKey(vpcId, name));
  if (!group) throw awsError('InvalidGroup.NotFound', `The security group '${name}' does not exist in VPC '${vpcId}'`);
  return group;
}

/** A name stands for a group only in the default VPC. */
export function requireGroup(
  context: Context,
  { GroupId, GroupName }: { GroupId?: string | undefined; GroupName?: string | undefined },
): Row<SecurityGroup> {
  if (!GroupId && !GroupName)
    throw awsError('MissingParameter', 'The request must contain the parameter groupName or groupId');
  return securityGroups.require(context, GroupId ?? groupNamed(context, GroupName ?? '').id);
}

/** The groups for something in this VPC: those named, or else the VPC's default group. */
export function groupsIn(context: Context, vpcId: string, ids: string[] | undefined): string[] {
  for (const id of ids ?? []) {
    if (securityGroups.require(context, id).data.VpcId === vpcId) continue;
    throw awsError('InvalidParameter', `Security group ${id} and ${vpcId} belong to different networks.`);
  }
  return ids?.length ? [...new Set(ids)] : [groupNamed(context, 'default', vpcId).id];
}

export function groupIdentifiers(
  context: Context,
  ids: string[],
): { GroupId: string; GroupName: string | undefined }[] {
  return ids.map((GroupId) => ({ GroupId, GroupName: securityGroups.get(context, GroupId)?.data.GroupName }));
}

const ALL_TRAFFIC = { IpProtocol: '-1', FromPort: -1, ToPort: -1 };

function createGroup(
  context: Context,
  group: SecurityGroup,
  options: Parameters<typeof securityGroups.add>[1],
): Row<SecurityGroup> {
  const row = securityGroups.add(context, options, (GroupId) => ({
    ...group,
    GroupId,
    OwnerId: context.account,
    SecurityGroupArn: arnOf(context, 'security-group', GroupId),
  }));
  const egress = { ...ALL_TRAFFIC, GroupId: row.id, IsEgress: true };
  addRule(context, { ...egress, CidrIpv4: '0.0.0.0/0' }, { implicit: true });
  if (usableBlocks(vpcs.existing(context, group.VpcId).data).some((block) => block.pool)) {
    addRule(context, { ...egress, CidrIpv6: '::/0' }, { implicit: true });
  }
  return row;
}

export function createDefaultGroup(context: Context, VpcId: string): void {
  const group = { VpcId, GroupName: 'default', Description: 'default VPC security group' };
  const GroupId = createGroup(context, group, { implicit: true }).id;
  const ReferencedGroupInfo = { GroupId, UserId: context.account };
  addRule(context, { ...ALL_TRAFFIC, GroupId, IsEgress: false, ReferencedGroupInfo }, { implicit: true });
}

export function deleteGroup(context: Context, id: string): void {
  for (const rule of rules.find(context, 'group-id', id)) rules.remove(context, rule.id);
  securityGroups.remove(context, id);
}

function groupView(row: Row<SecurityGroup>, context: Context): SecurityGroup {
  const own = rules.readBy(context, 'group-id', row.id).map((rule) => rule.data);
  return {
    ...tagged(row),
    IpPermissions: permissionsOf(own.filter((rule) => !rule.IsEgress)),
    IpPermissionsEgress: permissionsOf(own.filter((rule) => rule.IsEgress)),
  };
}

export const securityGroupActions: Actions<EC2> = {
  CreateSecurityGroup(input, context) {
    const { GroupName = '', Description = '' } = input;
    const VpcId = vpcs.require(context, input.VpcId ?? defaultVpcId(context)).id;
    checkText('security group name', GroupName, 1);
    checkText('security group description', Description, 1);
    if (GroupName.startsWith('sg-'))
      throw badParameter('GroupName', GroupName, 'Group names may not be in the format sg-*.');
    if (GroupName.toLowerCase() === 'default')
      throw awsError('InvalidGroup.Reserved', "The security group 'default' is reserved");
    if (securityGroups.has(context, 'name', nameKey(VpcId, GroupName))) {
      throw awsError('InvalidGroup.Duplicate', `The security group '${GroupName}' already exists for VPC '${VpcId}'`);
    }
    const { id, data, tags } = createGroup(context, { VpcId, GroupName, Description }, input);
    return { GroupId: id, SecurityGroupArn: data.SecurityGroupArn, Tags: tagList(tags) };
  },

  DescribeSecurityGroups(input, context) {
    const ids = [...(input.GroupIds ?? []), ...(input.GroupNames ?? []).map((name) => groupNamed(context, name).id)];
    return securityGroups.describe(context, input, ids.length > 0 ? ids : undefined, 'SecurityGroups', groupView);
  },

  DeleteSecurityGroup(input, context) {
    const { id, data } = requireGroup(context, input);
    if (data.GroupName === 'default') {
      throw awsError('CannotDelete', `the specified group: "${id}" name: "default" cannot be deleted by a user`);
    }
    if (!dependantsOf(context, id).next().done)
      throw awsError('DependencyViolation', `resource ${id} has a dependent object`);
    deleteGroup(context, id);
    return { Return: true, GroupId: id };
  },
};
