import type { IAM, Role } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { profiles, type RoleData, roles } from './entities.ts';
import { boundaryOf, checkBoundary, checkNoPolicies, Permissions } from './permissions.ts';
import { checkRange, checkText, deleteConflict, invalidInput, page } from './rules.ts';
import { listTags, tag, tagsIfAny, untag } from './tags.ts';
import { parseTrust, showTrust } from './trust.ts';

const permissions = new Permissions(roles, 'Role', 10_240);

/** As it stands inside an instance profile or an authorization report: without description and session length. */
export function roleCore(context: Context, { data }: Row<RoleData>): Role {
  return {
    RoleName: data.name,
    Path: data.path,
    Arn: data.arn,
    RoleId: data.uniqueId,
    CreateDate: data.created,
    AssumeRolePolicyDocument: showTrust(context, data.trust),
  };
}

/** As a listing shows it: without tags and boundary. */
function roleSummary(context: Context, row: Row<RoleData>): Role {
  return {
    ...roleCore(context, row),
    Description: row.data.description,
    MaxSessionDuration: row.data.maxSessionDuration,
    MaxSigninSessionDuration: row.data.maxSigninSessionDuration,
  };
}

const extras = (row: Row<RoleData>): Partial<Role> => ({
  PermissionsBoundary: boundaryOf(row.data),
  Tags: tagsIfAny(row),
});

/** Only its service can change a service-linked role, but for its description and tags. */
export function modifiableRole(context: Context, name: string | undefined): Row<RoleData> {
  const row = roles.target(context, name);
  if (!row.data.linkedService) return row;
  const message = `Cannot perform the operation on the protected role '${name}' - this role is only modifiable by AWS`;
  throw awsError('UnmodifiableEntity', message);
}

export const checkDescription = (description: string | undefined): string | undefined =>
  checkText('description', description, 1000, /^[\t\n\r -~\u00A1-\u00FF]*$/) || undefined;

const checkDuration = (seconds = 3600): number => checkRange('maxSessionDuration', seconds, 3600, 43_200);

export const roleActions: Actions<IAM> = {
  CreateRole({ RoleName: name, Path: path, Tags: tags, ...input }, context) {
    if (path?.startsWith('/aws-service-role/')) {
      throw invalidInput("Path prefix '/aws-service-role/' can only be used for AWS Service linked Roles");
    }
    const data = {
      attached: [],
      inline: [],
      boundary: checkBoundary(context, input.PermissionsBoundary),
      trust: parseTrust(context, input.AssumeRolePolicyDocument),
      description: checkDescription(input.Description),
      maxSessionDuration: checkDuration(input.MaxSessionDuration),
      maxSigninSessionDuration: input.MaxSigninSessionDuration,
    };
    const row = roles.add(context, { name, path, tags }, data);
    return { Role: { ...roleCore(context, row), ...extras(row) } };
  },
  GetRole(input, context) {
    const row = roles.shown(context, input.RoleName);
    return { Role: { ...roleSummary(context, row), ...extras(row), RoleLastUsed: {} } };
  },
  ListRoles(input, context) {
    const { items, more } = page(context, input, () => roles.listed(context, input.PathPrefix));
    return { Roles: items.map((row) => roleSummary(context, row)), ...more };
  },
  UpdateRole(input, context) {
    const { RoleName, Description, MaxSessionDuration, MaxSigninSessionDuration } = input;
    const { id, data } = MaxSessionDuration ? modifiableRole(context, RoleName) : roles.target(context, RoleName);
    roles.update(context, id, {
      description: checkDescription(Description ?? data.description),
      // The API reference says that leaving this out applies the default.
      maxSessionDuration: checkDuration(MaxSessionDuration),
      maxSigninSessionDuration: input.ResetMaxSigninSessionDuration
        ? undefined
        : (MaxSigninSessionDuration ?? data.maxSigninSessionDuration),
    });
    return {};
  },
  UpdateRoleDescription(input, context) {
    const { id } = roles.target(context, input.RoleName);
    return {
      Role: roleSummary(context, roles.update(context, id, { description: checkDescription(input.Description) })),
    };
  },
  UpdateAssumeRolePolicy(input, context) {
    const { id } = modifiableRole(context, input.RoleName);
    roles.update(context, id, { trust: parseTrust(context, input.PolicyDocument) });
    return {};
  },
  DeleteRole(input, context) {
    const { id, data } = modifiableRole(context, input.RoleName);
    if (profiles.find(context, 'role', data.uniqueId).length > 0) {
      throw deleteConflict('Cannot delete entity, must remove roles from instance profile first.');
    }
    checkNoPolicies(data);
    roles.remove(context, id);
    return {};
  },

  AttachRolePolicy: (input, context) =>
    permissions.attach(context, modifiableRole(context, input.RoleName), input.PolicyArn),
  DetachRolePolicy: (input, context) =>
    permissions.detach(context, modifiableRole(context, input.RoleName), input.PolicyArn),
  ListAttachedRolePolicies: (input, context) =>
    permissions.listAttached(context, roles.shown(context, input.RoleName), input),
  PutRolePolicy: (input, context) =>
    permissions.putInline(context, modifiableRole(context, input.RoleName), input.PolicyName, input.PolicyDocument),
  GetRolePolicy(input, context) {
    const row = roles.shown(context, input.RoleName);
    return { RoleName: row.data.name, ...permissions.getInline(row, input.PolicyName) };
  },
  DeleteRolePolicy: (input, context) =>
    permissions.deleteInline(context, modifiableRole(context, input.RoleName), input.PolicyName),
  ListRolePolicies: (input, context) => permissions.listInline(context, roles.shown(context, input.RoleName), input),
  PutRolePermissionsBoundary: (input, context) =>
    permissions.putBoundary(context, modifiableRole(context, input.RoleName), input.PermissionsBoundary),
  DeleteRolePermissionsBoundary: (input, context) =>
    permissions.deleteBoundary(context, modifiableRole(context, input.RoleName)),

  TagRole: (input, context) => tag(context, roles, roles.target(context, input.RoleName), input.Tags),
  UntagRole: (input, context) => untag(context, roles, roles.target(context, input.RoleName), input.TagKeys),
  ListRoleTags: (input, context) => listTags(context, input, roles.shown(context, input.RoleName)),
};
