import {
  CreateUserCommand,
  DeleteUserCommand,
  DeleteUserPermissionsBoundaryCommand,
  GetLoginProfileCommand,
  GetUserCommand,
  PutUserPermissionsBoundaryCommand,
  paginateListMFADevices,
  paginateListSigningCertificates,
  paginateListSSHPublicKeys,
  paginateListUserPolicies,
  TagUserCommand,
  UntagUserCommand,
  UpdateUserCommand,
} from '@aws-sdk/client-iam';
import { present, unlessMissing } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { toAwsTags } from '../tags.ts';
import { type Principal, userOf } from './entities.ts';
import { groupsOfUser, keysOfUser, labelled, policiesOfUser } from './holdings.ts';
import { LISTING_ACTIONS, paging } from './listing.ts';
import { type Found, lookingUp, namesOf } from './look-up.ts';
import { addressAs, iamPath, policyArn } from './names.ts';

const field = fieldsOf<Found<Principal>>();

export const user = defineKind({
  kind: 'User',
  service: 'iam',
  versions: ['v1beta1'],
  description: 'An IAM user.',
  identity: 'unique',
  deletedBy: 'DeleteUser',
  actions: [
    'iam:CreateUser',
    'iam:GetUser',
    'iam:UpdateUser',
    'iam:PutUserPermissionsBoundary',
    'iam:DeleteUserPermissionsBoundary',
    'iam:TagUser',
    'iam:UntagUser',
    'iam:DeleteUser',
    'iam:GetLoginProfile',
    'iam:ListAccessKeys',
    'iam:ListAttachedUserPolicies',
    'iam:ListGroupsForUser',
    'iam:ListMFADevices',
    'iam:ListSigningCertificates',
    'iam:ListSSHPublicKeys',
    'iam:ListUserPolicies',
    ...LISTING_ACTIONS,
  ],
  fields: {
    path: field.inPlace(iamPath, (user) => user.path, { default: '/' }),
    permissionsBoundary: field.inPlace(policyArn, (user) => user.boundary, { default: null }),
  },
  references: { permissionsBoundary: { kind: 'Policy', literalOnly: true } },
  idOf: (_, name) => name,
  address: addressAs('user'),
  tagging: {
    read: (user) => user.tags,
    set: ({ cloud, id }, tags) => cloud.iam.send(new TagUserCommand({ UserName: id, Tags: toAwsTags(tags) })),
    remove: ({ cloud, id }, TagKeys) => cloud.iam.send(new UntagUserCommand({ UserName: id, TagKeys })),
  },
  observe: lookingUp<Principal>({
    part: 'users',
    ids: namesOf('users'),
    listed: ({ users }, name) => users.get(name),
    read: async (cloud, UserName) =>
      userOf(present((await cloud.iam.send(new GetUserCommand({ UserName }))).User, 'user')),
  }),
  summarize: ({ name, uid, arn }: Found<Principal>) => ({ id: name, uid, outputs: { arn, userId: uid } }),
  async create({ cloud, spec, name, tags }) {
    await cloud.iam.send(
      new CreateUserCommand({
        UserName: name,
        Path: spec.path,
        PermissionsBoundary: spec.permissionsBoundary,
        Tags: toAwsTags(tags),
      }),
    );
    return { id: name };
  },
  updates: {
    path: ({ cloud, id, spec }) => cloud.iam.send(new UpdateUserCommand({ UserName: id, NewPath: spec.path })),
    permissionsBoundary: ({ cloud, id: UserName, changed: { permissionsBoundary: PermissionsBoundary } }) =>
      PermissionsBoundary
        ? cloud.iam.send(new PutUserPermissionsBoundaryCommand({ UserName, PermissionsBoundary }))
        : unlessMissing(cloud.iam.send(new DeleteUserPermissionsBoundaryCommand({ UserName }))),
  },
  delete: ({ cloud, id }) => cloud.iam.send(new DeleteUserCommand({ UserName: id })),
  blockers: ({ cloud, id: UserName }) =>
    labelled({
      'access key': keysOfUser(cloud, UserName).then((keys) => keys.map((key) => key.AccessKeyId)),
      'attached policy': policiesOfUser(cloud, UserName),
      'inline policy': collect(paginateListUserPolicies(paging(cloud), { UserName }), (page) => page.PolicyNames),
      'membership of group': groupsOfUser(cloud, UserName).then((groups) => groups.map((group) => group.GroupName)),
      'console password of': unlessMissing(cloud.iam.send(new GetLoginProfileCommand({ UserName }))).then((login) =>
        login ? [UserName] : [],
      ),
      'MFA device': collect(paginateListMFADevices(paging(cloud), { UserName }), (page) =>
        page.MFADevices?.map((device) => device.SerialNumber),
      ),
      'signing certificate': collect(paginateListSigningCertificates(paging(cloud), { UserName }), (page) =>
        page.Certificates?.map((certificate) => certificate.CertificateId),
      ),
      'SSH key': collect(paginateListSSHPublicKeys(paging(cloud), { UserName }), (page) =>
        page.SSHPublicKeys?.map((key) => key.SSHPublicKeyId),
      ),
    }),
});
