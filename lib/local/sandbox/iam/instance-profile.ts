import type { IAM, InstanceProfile } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import type { Row } from '../core/table.ts';
import { type ProfileData, profiles, type RoleData, roles } from './entities.ts';
import { modifiableRole, roleCore } from './role.ts';
import { checkQuota, deleteConflict, noSuchEntity, page } from './rules.ts';
import { listTags, tag, tagsIfAny, untag } from './tags.ts';

/** As a listing shows it: without tags. */
function profileSummary(context: Context, { data }: Row<ProfileData>): InstanceProfile {
  const role = roles.shownWithId(context, data.roleId ?? '');
  return {
    InstanceProfileName: data.name,
    InstanceProfileId: data.uniqueId,
    Path: data.path,
    Arn: data.arn,
    CreateDate: data.created,
    Roles: role ? [roleCore(context, role)] : [],
  };
}

function fullProfile(context: Context, row: Row<ProfileData>): InstanceProfile {
  return { ...profileSummary(context, row), Tags: tagsIfAny(row) };
}

export function profilesOf(context: Context, role: Row<RoleData>): InstanceProfile[] {
  return profiles.readBy(context, 'role', role.data.uniqueId).map((row) => profileSummary(context, row));
}

/** An instance profile as EC2 sees it, which is with IAM's lag. */
export function findInstanceProfile(
  context: Context,
  { Name = '', Arn }: { Name?: string | undefined; Arn?: string | undefined },
): { Arn: string; Id: string } | undefined {
  const row = Arn ? profiles.shownWithArn(context, Arn) : profiles.read(context, Name.toLowerCase());
  return row && { Arn: row.data.arn, Id: row.data.uniqueId };
}

export const instanceProfileActions: Actions<IAM> = {
  CreateInstanceProfile: ({ InstanceProfileName: name, Path: path, Tags: tags }, context) => ({
    InstanceProfile: fullProfile(context, profiles.add(context, { name, path, tags }, {})),
  }),
  GetInstanceProfile: (input, context) => ({
    InstanceProfile: fullProfile(context, profiles.shown(context, input.InstanceProfileName)),
  }),
  ListInstanceProfiles(input, context) {
    const { items, more } = page(context, input, () => profiles.listed(context, input.PathPrefix));
    return { InstanceProfiles: items.map((row) => profileSummary(context, row)), ...more };
  },
  ListInstanceProfilesForRole(input, context) {
    const { items, more } = page(context, input, () => profilesOf(context, roles.shown(context, input.RoleName)));
    return { InstanceProfiles: items, ...more };
  },
  DeleteInstanceProfile(input, context) {
    const { id, data } = profiles.target(context, input.InstanceProfileName);
    if (data.roleId) throw deleteConflict('Cannot delete entity, must remove roles from instance profile first.');
    profiles.remove(context, id);
    return {};
  },

  AddRoleToInstanceProfile(input, context) {
    const { id, data } = profiles.target(context, input.InstanceProfileName);
    const roleId = modifiableRole(context, input.RoleName).data.uniqueId;
    checkQuota('InstanceSessionsPerInstanceProfile', 1, data.roleId ? 2 : 1);
    profiles.update(context, id, { roleId });
    return {};
  },
  RemoveRoleFromInstanceProfile({ InstanceProfileName, RoleName }, context) {
    const { id, data } = profiles.target(context, InstanceProfileName);
    if (data.roleId !== modifiableRole(context, RoleName).data.uniqueId) {
      throw noSuchEntity(`The role with name ${RoleName} cannot be found in instance profile ${data.name}.`);
    }
    profiles.update(context, id, { roleId: undefined });
    return {};
  },

  TagInstanceProfile: (input, context) =>
    tag(context, profiles, profiles.target(context, input.InstanceProfileName), input.Tags),
  UntagInstanceProfile: (input, context) =>
    untag(context, profiles, profiles.target(context, input.InstanceProfileName), input.TagKeys),
  ListInstanceProfileTags: (input, context) =>
    listTags(context, input, profiles.shown(context, input.InstanceProfileName)),
};
