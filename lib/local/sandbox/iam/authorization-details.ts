import {
  EntityType,
  type GetAccountAuthorizationDetailsResponse,
  type GroupDetail,
  type IAM,
  type ManagedPolicyDetail,
  type RoleDetail,
  type UserDetail,
} from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import type { Row } from '../core/table.ts';
import {
  groups,
  type Identity,
  type PolicyData,
  policies,
  type RoleData,
  roles,
  type UserData,
  users,
} from './entities.ts';
import { groupSummary, groupsOf } from './group.ts';
import { profilesOf } from './instance-profile.ts';
import { attachedPolicy, boundaryOf, inlinePolicy } from './permissions.ts';
import { fullVersion, policySummary } from './policy.ts';
import { awsPoliciesInUse } from './policy-lookup.ts';
import { roleCore } from './role.ts';
import { checkOneOf, page } from './rules.ts';
import { tagList } from './tags.ts';
import { userSummary } from './user.ts';

function userDetail(context: Context, row: Row<UserData>): UserDetail {
  const { inline, attached } = row.data;
  return {
    ...userSummary(row),
    UserPolicyList: inline.length > 0 ? inline.map(inlinePolicy) : undefined,
    GroupList: groupsOf(context, row).map(({ data }) => data.name),
    AttachedManagedPolicies: attached.map(attachedPolicy),
    PermissionsBoundary: boundaryOf(row.data),
    Tags: tagList(row),
  };
}

function groupDetail(row: Row<Identity>): GroupDetail {
  return {
    ...groupSummary(row),
    GroupPolicyList: row.data.inline.map(inlinePolicy),
    AttachedManagedPolicies: row.data.attached.map(attachedPolicy),
  };
}

function roleDetail(context: Context, row: Row<RoleData>): RoleDetail {
  return {
    ...roleCore(context, row),
    InstanceProfileList: profilesOf(context, row),
    RolePolicyList: row.data.inline.map(inlinePolicy),
    AttachedManagedPolicies: row.data.attached.map(attachedPolicy),
    PermissionsBoundary: boundaryOf(row.data),
    Tags: tagList(row),
    RoleLastUsed: {},
  };
}

function policyDetail(context: Context, row: Row<PolicyData>): ManagedPolicyDetail {
  return {
    ...policySummary(context, row),
    Description: row.data.description,
    PolicyVersionList: row.data.versions.map((version) => fullVersion(row.data, version)),
  };
}

/** An entity's share of a page. */
type Entry = Omit<GetAccountAuthorizationDetailsResponse, 'IsTruncated' | 'Marker'>;

function entriesOf(context: Context, type: EntityType): Entry[] {
  switch (type) {
    case 'User':
      return users.listed(context).map((row) => ({ UserDetailList: [userDetail(context, row)] }));
    case 'Group':
      return groups.listed(context).map((row) => ({ GroupDetailList: [groupDetail(row)] }));
    case 'Role':
      return roles.listed(context).map((row) => ({ RoleDetailList: [roleDetail(context, row)] }));
    default: {
      const rows = type === 'LocalManagedPolicy' ? policies.listed(context) : awsPoliciesInUse(context);
      return rows.map((row) => ({ Policies: [policyDetail(context, row)] }));
    }
  }
}

export const authorizationDetailsActions: Actions<IAM> = {
  GetAccountSummary: (_, context) => ({
    SummaryMap: {
      Users: users.readAll(context).length,
      Groups: groups.readAll(context).length,
      Roles: roles.readAll(context).length,
      Policies: policies.readAll(context).length,
    },
  }),
  GetAccountAuthorizationDetails({ Filter = [], ...input }, context) {
    const all = Object.values(EntityType);
    const types = new Set(Filter.length > 0 ? Filter.map((type) => checkOneOf('filter', type, all)) : all);
    const { items, more } = page(context, input, () => [...types].flatMap((type) => entriesOf(context, type)));
    return {
      UserDetailList: items.flatMap((entry) => entry.UserDetailList ?? []),
      GroupDetailList: items.flatMap((entry) => entry.GroupDetailList ?? []),
      RoleDetailList: items.flatMap((entry) => entry.RoleDetailList ?? []),
      Policies: items.flatMap((entry) => entry.Policies ?? []),
      ...more,
    };
  },
};
