import type { IAM, LoginProfile, User } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { accessKeys } from './access-key.ts';
import { type UserData, users } from './entities.ts';
import { boundaryOf, checkBoundary, checkNoPolicies, Permissions } from './permissions.ts';
import { alreadyExists, dateOf, deleteConflict, noSuchEntity, page } from './rules.ts';
import { listTags, tag, tagsIfAny, untag } from './tags.ts';

const permissions = new Permissions(users, 'User', 2048);

/** As a listing shows it: without tags and boundary. */
export function userSummary({ data }: Row<UserData>): User {
  return { UserName: data.name, Path: data.path, Arn: data.arn, UserId: data.uniqueId, CreateDate: data.created };
}

function fullUser(row: Row<UserData>): User {
  return { ...userSummary(row), PermissionsBoundary: boundaryOf(row.data), Tags: tagsIfAny(row) };
}

function loginProfile({ data: { name, login } }: Row<UserData>): LoginProfile {
  if (!login) throw noSuchEntity(`Login Profile for User ${name} cannot be found.`);
  return { UserName: name, CreateDate: login.created, PasswordResetRequired: login.resetRequired };
}

function emptyList(context: Context, userName: string | undefined): { IsTruncated: boolean } {
  users.shown(context, userName);
  return { IsTruncated: false };
}

export const userActions: Actions<IAM> = {
  CreateUser({ UserName: name, Path: path, Tags: tags, PermissionsBoundary }, context) {
    const data = { attached: [], inline: [], groupIds: [], boundary: checkBoundary(context, PermissionsBoundary) };
    return { User: fullUser(users.add(context, { name, path, tags }, data)) };
  },
  GetUser: (input, context) => ({ User: fullUser(users.shown(context, input.UserName)) }),
  ListUsers(input, context) {
    const { items, more } = page(context, input, () => users.listed(context, input.PathPrefix));
    return { Users: items.map(userSummary), ...more };
  },
  UpdateUser(input, context) {
    users.move(context, users.target(context, input.UserName), input.NewUserName, input.NewPath);
    return {};
  },
  DeleteUser(input, context) {
    const { id, data } = users.target(context, input.UserName);
    if (data.login) throw deleteConflict('Cannot delete entity, must delete login profile first.');
    if (data.groupIds.length > 0) throw deleteConflict('Cannot delete entity, must remove users from group first.');
    if (accessKeys.find(context, 'user', data.uniqueId).length > 0) {
      throw deleteConflict('Cannot delete entity, must delete access keys first.');
    }
    checkNoPolicies(data);
    users.remove(context, id);
    return {};
  },

  CreateLoginProfile({ UserName, Password = '', PasswordResetRequired = false }, context) {
    const { id, data } = users.target(context, UserName);
    if (data.login) throw alreadyExists(`Login Profile for user ${data.name} already exists.`);
    if (Password.length < 8) throw awsError('PasswordPolicyViolation', 'Password should have a minimum length of 8');
    const login = { created: dateOf(context), resetRequired: PasswordResetRequired };
    return { LoginProfile: loginProfile(users.update(context, id, { login })) };
  },
  GetLoginProfile: (input, context) => ({ LoginProfile: loginProfile(users.shown(context, input.UserName)) }),
  DeleteLoginProfile(input, context) {
    const row = users.target(context, input.UserName);
    loginProfile(row);
    users.update(context, row.id, { login: undefined });
    return {};
  },

  // Nothing here can give a user one of these.
  ListMFADevices: (input, context) => ({ MFADevices: [], ...emptyList(context, input.UserName) }),
  ListSigningCertificates: (input, context) => ({ Certificates: [], ...emptyList(context, input.UserName) }),
  ListSSHPublicKeys: (input, context) => ({ SSHPublicKeys: [], ...emptyList(context, input.UserName) }),

  AttachUserPolicy: (input, context) =>
    permissions.attach(context, users.target(context, input.UserName), input.PolicyArn),
  DetachUserPolicy: (input, context) =>
    permissions.detach(context, users.target(context, input.UserName), input.PolicyArn),
  ListAttachedUserPolicies: (input, context) =>
    permissions.listAttached(context, users.shown(context, input.UserName), input),
  PutUserPolicy: (input, context) =>
    permissions.putInline(context, users.target(context, input.UserName), input.PolicyName, input.PolicyDocument),
  GetUserPolicy(input, context) {
    const row = users.shown(context, input.UserName);
    return { UserName: row.data.name, ...permissions.getInline(row, input.PolicyName) };
  },
  DeleteUserPolicy: (input, context) =>
    permissions.deleteInline(context, users.target(context, input.UserName), input.PolicyName),
  ListUserPolicies: (input, context) => permissions.listInline(context, users.shown(context, input.UserName), input),
  PutUserPermissionsBoundary: (input, context) =>
    permissions.putBoundary(context, users.target(context, input.UserName), input.PermissionsBoundary),
  DeleteUserPermissionsBoundary: (input, context) =>
    permissions.deleteBoundary(context, users.target(context, input.UserName)),

  TagUser: (input, context) => tag(context, users, users.target(context, input.UserName), input.Tags),
  UntagUser: (input, context) => untag(context, users, users.target(context, input.UserName), input.TagKeys),
  ListUserTags: (input, context) => listTags(context, input, users.shown(context, input.UserName)),
};
