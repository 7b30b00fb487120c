import { type Named, NamedResource } from './named.ts';

// IAM's entities refer to each other in circles, so their records stand apart from their actions.

/** A user, group or role. */
export interface Identity extends Named {
  /** The ARNs of managed policies. */
  attached: string[];
  inline: { name: string; document: string }[];
  boundary?: string | undefined;
}

export interface UserData extends Identity {
  groupIds: string[];
  login?: { created: Date; resetRequired: boolean } | undefined;
}

export type Statement = Record<string, unknown>;

export interface Trust {
  version: string;
  id?: string | undefined;
  statements: Statement[];
  /** The unique id that each user's or role's ARN stood for when the policy was written. */
  principalIds: Record<string, string>;
}

export interface RoleData extends Identity {
  trust: Trust;
  description?: string | undefined;
  maxSessionDuration: number;
  maxSigninSessionDuration?: number | undefined;
  linkedService?: string;
}

export interface PolicyVersionData {
  id: string;
  document: string;
  created: Date;
}

export interface PolicyData extends Named {
  description?: string | undefined;
  /** Newest first. */
  versions: PolicyVersionData[];
  defaultVersion: string;
  versionsMade: number;
}

export interface ProfileData extends Named {
  roleId?: string | undefined;
}

const policyKeys = {
  attached: (data: Identity): string[] => data.attached,
  boundary: (data: Identity): string | undefined => data.boundary,
};

export const users = new NamedResource<UserData>({
  type: 'user',
  label: 'User',
  idPrefix: 'AIDA',
  maxNameLength: 64,
  keys: { ...policyKeys, group: (data) => data.groupIds },
});

export const groups = new NamedResource<Identity>({
  type: 'group',
  label: 'Group',
  idPrefix: 'AGPA',
  maxNameLength: 128,
  keys: policyKeys,
});

export const roles = new NamedResource<RoleData>({
  type: 'role',
  label: 'Role',
  idPrefix: 'AROA',
  maxNameLength: 64,
  keys: policyKeys,
});

export const policies = new NamedResource<PolicyData>({
  type: 'policy',
  label: 'Policy',
  idPrefix: 'ANPA',
  maxNameLength: 128,
});

export const profiles = new NamedResource<ProfileData>({
  type: 'instance-profile',
  label: 'Instance Profile',
  idPrefix: 'AIPA',
  maxNameLength: 128,
  keys: { role: (data) => data.roleId },
});
