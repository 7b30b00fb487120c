import type { Group, IAM } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import type { Row } from '../core/table.ts';
import { groups, type Identity, type UserData, users } from './entities.ts';
import { checkNoPolicies, Permissions } from './permissions.ts';
import { checkQuota, deleteConflict, page } from './rules.ts';
import { userSummary } from './user.ts';

const permissions = new Permissions(groups, 'Group', 5120);

export function groupSummary({ data }: Row<Identity>): Group {
  return { GroupName: data.name, Path: data.path, Arn: data.arn, GroupId: data.uniqueId, CreateDate: data.created };
}

export function groupsOf(context: Context, user: Row<UserData>): Row<Identity>[] {
  return user.data.groupIds.flatMap((id) => groups.shownWithId(context, id) ?? []);
}

export const groupActions: Actions<IAM> = {
  CreateGroup: ({ GroupName: name, Path: path }, context) => ({
    Group: groupSummary(groups.add(context, { name, path }, { attached: [], inline: [] })),
  }),
  GetGroup(input, context) {
    const group = groups.shown(context, input.GroupName);
    const { items, more } = page(context, input, () => users.readBy(context, 'group', group.data.uniqueId));
    return { Group: groupSummary(group), Users: items.map(userSummary), ...more };
  },
  ListGroups(input, context) {
    const { items, more } = page(context, input, () => groups.listed(context, input.PathPrefix));
    return { Groups: items.map(groupSummary), ...more };
  },
  UpdateGroup(input, context) {
    groups.move(context, groups.target(context, input.GroupName), input.NewGroupName, input.NewPath);
    return {};
  },
  DeleteGroup(input, context) {
    const { id, data } = groups.target(context, input.GroupName);
    const [member] = users.each(context, 'group', data.uniqueId);
    if (member) throw deleteConflict('Cannot delete entity, must remove users from group first.');
    checkNoPolicies(data);
    groups.remove(context, id);
    return {};
  },

  AddUserToGroup(input, context) {
    const { uniqueId } = groups.target(context, input.GroupName).data;
    const { id, data } = users.target(context, input.UserName);
    const groupIds = [...new Set([...data.groupIds, uniqueId])];
    checkQuota('GroupsPerUser', 10, groupIds.length);
    users.update(context, id, { groupIds });
    return {};
  },
  RemoveUserFromGroup(input, context) {
    const { uniqueId } = groups.target(context, input.GroupName).data;
    const { id, data } = users.target(context, input.UserName);
    users.update(context, id, { groupIds: data.groupIds.filter((other) => other !== uniqueId) });
    return {};
  },
  ListGroupsForUser(input, context) {
    const { items, more } = page(context, input, () => groupsOf(context, users.shown(context, input.UserName)));
    return { Groups: items.map(groupSummary), ...more };
  },

  AttachGroupPolicy: (input, context) =>
    permissions.attach(context, groups.target(context, input.GroupName), input.PolicyArn),
  DetachGroupPolicy: (input, context) =>
    permissions.detach(context, groups.target(context, input.GroupName), input.PolicyArn),
  ListAttachedGroupPolicies: (input, context) =>
    permissions.listAttached(context, groups.shown(context, input.GroupName), input),
  PutGroupPolicy: (input, context) =>
    permissions.putInline(context, groups.target(context, input.GroupName), input.PolicyName, input.PolicyDocument),
  GetGroupPolicy(input, context) {
    const row = groups.shown(context, input.GroupName);
    return { GroupName: row.data.name, ...permissions.getInline(row, input.PolicyName) };
  },
  DeleteGroupPolicy: (input, context) =>
    permissions.deleteInline(context, groups.target(context, input.GroupName), input.PolicyName),
  ListGroupPolicies: (input, context) => permissions.listInline(context, groups.shown(context, input.GroupName), input),
};
