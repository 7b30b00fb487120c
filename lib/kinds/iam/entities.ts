import type * as Aws from '@aws-sdk/client-iam';
import { present } from '../../aws/failures.ts';
import type { Tags } from '../../model/record.ts';
import { fromAwsTags } from '../tags.ts';
import { decodePolicy } from './policy-document.ts';

/** What is kept of IAM's replies. A read by name and a listing give the same form. */
export interface Entity {
  name: string;
  uid: string;
  arn: string;
  path: string;
}

export interface Principal extends Entity {
  tags: Tags;
  boundary: string | undefined;
}

export interface RoleSettings {
  description: string | undefined;
  maxSessionDuration: number | undefined;
}

export interface Role extends Principal {
  trustPolicy: string;
  createDate: string | undefined;
  /** The account's listing lacks them. */
  settings?: RoleSettings;
}

export interface Policy extends Entity {
  defaultVersionId: string;
  isAttachable: boolean | undefined;
  inUse: boolean;
  description: string | undefined;
}

type Located = { Arn?: string | undefined; Path?: string | undefined };

export function entityOf({ Arn, Path = '/' }: Located, name: string | undefined, uid: string | undefined): Entity {
  return { name: present(name, 'name'), uid: present(uid, 'unique id'), arn: present(Arn, 'ARN'), path: Path };
}

export function dateOf(date: Date | undefined): string | undefined {
  return date?.toISOString().replace(/\.\d+Z$/, 'Z');
}

export function groupOf(group: Aws.GroupDetail): Entity {
  return entityOf(group, group.GroupName, group.GroupId);
}

export function userOf(user: Aws.UserDetail): Principal {
  return {
    ...entityOf(user, user.UserName, user.UserId),
    tags: fromAwsTags(user.Tags),
    boundary: user.PermissionsBoundary?.PermissionsBoundaryArn,
  };
}

export function roleOf(role: Aws.RoleDetail): Role {
  return {
    ...entityOf(role, role.RoleName, role.RoleId),
    tags: fromAwsTags(role.Tags),
    boundary: role.PermissionsBoundary?.PermissionsBoundaryArn,
    trustPolicy: decodePolicy(role.AssumeRolePolicyDocument ?? ''),
    createDate: dateOf(role.CreateDate),
  };
}

export function settingsOf(role: Aws.Role): RoleSettings {
  return { description: role.Description, maxSessionDuration: role.MaxSessionDuration };
}

export function policyOf(policy: Aws.Policy): Policy {
  return {
    ...entityOf(policy, policy.PolicyName, policy.PolicyId),
    defaultVersionId: present(policy.DefaultVersionId, 'default version'),
    isAttachable: policy.IsAttachable,
    inUse: Boolean(policy.AttachmentCount || policy.PermissionsBoundaryUsageCount),
    description: policy.Description,
  };
}

/** An empty description and none are the same to IAM. */
export function descriptionAs(desired: string | undefined, description: string | undefined): string | undefined {
  return description || (desired === '' ? '' : undefined);
}
