import {
  CreateRoleCommand,
  DeleteRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  GetRoleCommand,
  PutRolePermissionsBoundaryCommand,
  paginateListInstanceProfilesForRole,
  paginateListRolePolicies,
  TagRoleCommand,
  UntagRoleCommand,
  UpdateAssumeRolePolicyCommand,
  UpdateRoleCommand,
} from '@aws-sdk/client-iam';
import { z } from 'zod';
import { present, unlessMissing } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query } from '../../model/kind.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { toAwsTags } from '../tags.ts';
import { exactly } from '../value-types.ts';
import { descriptionAs, type Role, roleOf, settingsOf } from './entities.ts';
import { labelled, policiesOfRole } from './holdings.ts';
import { LISTING_ACTIONS, listRoles, paging } from './listing.ts';
import { askingFor, type Found, lookingUp, namesOf, readEach } from './look-up.ts';
import { addressAs, description, iamPath, policyArn } from './names.ts';
import { policyText } from './policy-document.ts';

async function getRole(cloud: Cloud, RoleName: string): Promise<Role> {
  const role = present((await cloud.iam.send(new GetRoleCommand({ RoleName }))).Role, 'role');
  return { ...roleOf(role), settings: settingsOf(role) };
}

const lookUp = lookingUp<Role>({
  part: 'roles',
  ids: namesOf('roles'),
  listed: ({ roles }, name) => roles.get(name),
  read: getRole,
});

/** A role whose settings are not listed, since it is new or just gone or the listing failed, is read by name. */
async function observe(cloud: Cloud, query: Query): Promise<Found<Role>[]> {
  const found = await lookUp(cloud, query);
  if (found.every((role) => role.settings)) return found;
  const listed = await cloud.shared(listRoles).catch((error: unknown) => {
    if (cloud.auditing) throw error;
    return undefined;
  });
  const roles = found.map((role) => ({ ...role, settings: listed?.get(role.uid)?.settings }));
  const unlisted = roles.filter((role) => !role.settings).map((role) => role.id);
  return [
    ...roles.filter((role) => role.settings),
    ...(await readEach(askingFor(query, unlisted), (name) => getRole(cloud, name))),
  ];
}

const field = fieldsOf<Found<Role>>();
const fields = {
  assumeRolePolicyDocument: field.inPlace(policyText, (role) => role.trustPolicy, { required: true }),
  description: field.inPlace(description, (role, { desired }) => descriptionAs(desired, role.settings?.description), {
    default: null,
  }),
  maxSessionDuration: field.inPlace(
    exactly(z.number().int().min(3600).max(43_200)),
    (role) => role.settings?.maxSessionDuration,
    { default: 3600 },
  ),
  path: field.replace(iamPath, (role) => role.path, { default: '/' }),
  permissionsBoundary: field.inPlace(policyArn, (role) => role.boundary, { default: null }),
};

const updateSettings: UpdateOf<Found<Role>, typeof fields> = ({ cloud, id, observed, spec, changed }) =>
  cloud.iam.send(
    new UpdateRoleCommand({
      RoleName: id,
      Description: 'description' in changed ? (changed.description ?? '') : undefined,
      // IAM's documentation says that leaving it out sets one hour.
      MaxSessionDuration: spec.maxSessionDuration ?? observed.settings?.maxSessionDuration,
    }),
  );

export const role = defineKind({
  kind: 'Role',
  service: 'iam',
  versions: ['v1beta1'],
  description: 'An IAM role and its trust policy.',
  identity: 'unique',
  deletedBy: 'DeleteRole',
  actions: [
    'iam:CreateRole',
    'iam:GetRole',
    'iam:ListRoles',
    'iam:UpdateRole',
    'iam:UpdateAssumeRolePolicy',
    'iam:PutRolePermissionsBoundary',
    'iam:DeleteRolePermissionsBoundary',
    'iam:TagRole',
    'iam:UntagRole',
    'iam:DeleteRole',
    'iam:ListAttachedRolePolicies',
    'iam:ListInstanceProfilesForRole',
    'iam:ListRolePolicies',
    ...LISTING_ACTIONS,
  ],
  fields,
  references: { permissionsBoundary: { kind: 'Policy', literalOnly: true } },
  idOf: (_, name) => name,
  address: addressAs('role'),
  tagging: {
    read: (role) => role.tags,
    set: ({ cloud, id }, tags) => cloud.iam.send(new TagRoleCommand({ RoleName: id, Tags: toAwsTags(tags) })),
    remove: ({ cloud, id }, TagKeys) => cloud.iam.send(new UntagRoleCommand({ RoleName: id, TagKeys })),
  },
  observe,
  summarize: ({ name, uid, arn, createDate }: Found<Role>) => ({
    id: name,
    uid,
    outputs: { arn, roleID: uid, createDate },
  }),
  async create({ cloud, spec, name, tags }) {
    await cloud.iam.send(
      new CreateRoleCommand({
        RoleName: name,
        AssumeRolePolicyDocument: spec.assumeRolePolicyDocument,
        Description: spec.description,
        MaxSessionDuration: spec.maxSessionDuration,
        Path: spec.path,
        PermissionsBoundary: spec.permissionsBoundary,
        Tags: toAwsTags(tags),
      }),
    );
    return { id: name };
  },
  updates: {
    // The boundary goes first: an installation that forces one may edit the trust of no role without it.
    permissionsBoundary: ({ cloud, id: RoleName, changed: { permissionsBoundary: PermissionsBoundary } }) =>
      PermissionsBoundary
        ? cloud.iam.send(new PutRolePermissionsBoundaryCommand({ RoleName, PermissionsBoundary }))
        : unlessMissing(cloud.iam.send(new DeleteRolePermissionsBoundaryCommand({ RoleName }))),
    assumeRolePolicyDocument: ({ cloud, id, spec }) =>
      cloud.iam.send(
        new UpdateAssumeRolePolicyCommand({ RoleName: id, PolicyDocument: spec.assumeRolePolicyDocument }),
      ),
    description: updateSettings,
    maxSessionDuration: updateSettings,
  },
  delete: ({ cloud, id }) => cloud.iam.send(new DeleteRoleCommand({ RoleName: id })),
  blockers: ({ cloud, id: RoleName }) =>
    labelled({
      'attached policy': policiesOfRole(cloud, RoleName),
      'inline policy': collect(paginateListRolePolicies(paging(cloud), { RoleName }), (page) => page.PolicyNames),
      'instance profile': collect(paginateListInstanceProfilesForRole(paging(cloud), { RoleName }), (page) =>
        page.InstanceProfiles?.map((profile) => profile.InstanceProfileName),
      ),
    }),
});
