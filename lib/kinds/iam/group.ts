import {
  CreateGroupCommand,
  DeleteGroupCommand,
  GetGroupCommand,
  paginateGetGroup,
  paginateListGroupPolicies,
  UpdateGroupCommand,
} from '@aws-sdk/client-iam';
import { present } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { type Entity, groupOf } from './entities.ts';
import { labelled, policiesOfGroup } from './holdings.ts';
import { LISTING_ACTIONS, paging } from './listing.ts';
import { type Found, lookingUp, namesOf } from './look-up.ts';
import { addressAs, iamPath } from './names.ts';

const field = fieldsOf<Found<Entity>>();

export const group = defineKind({
  kind: 'Group',
  service: 'iam',
  versions: ['v1beta1'],
  description: 'A group of IAM users.',
  identity: 'unique',
  deletedBy: 'DeleteGroup',
  actions: [
    'iam:CreateGroup',
    'iam:GetGroup',
    'iam:UpdateGroup',
    'iam:DeleteGroup',
    'iam:ListAttachedGroupPolicies',
    'iam:ListGroupPolicies',
    ...LISTING_ACTIONS,
  ],
  fields: { path: field.inPlace(iamPath, (group) => group.path, { default: '/' }) },
  idOf: (_, name) => name,
  address: addressAs('group'),
  observe: lookingUp<Entity>({
    part: 'groups',
    ids: namesOf('groups'),
    listed: ({ groups }, name) => groups.get(name),
    read: async (cloud, GroupName) =>
      groupOf(present((await cloud.iam.send(new GetGroupCommand({ GroupName, MaxItems: 1 }))).Group, 'group')),
  }),
  summarize: ({ name, uid, arn }: Found<Entity>) => ({ id: name, uid, outputs: { arn, groupId: uid } }),
  async create({ cloud, spec, name }) {
    await cloud.iam.send(new CreateGroupCommand({ GroupName: name, Path: spec.path }));
    return { id: name };
  },
  updates: {
    path: ({ cloud, id, spec }) => cloud.iam.send(new UpdateGroupCommand({ GroupName: id, NewPath: spec.path })),
  },
  delete: ({ cloud, id }) => cloud.iam.send(new DeleteGroupCommand({ GroupName: id })),
  blockers: ({ cloud, id: GroupName }) =>
    labelled({
      member: collect(paginateGetGroup(paging(cloud), { GroupName }), (page) =>
        page.Users?.map((user) => user.UserName),
      ),
      'attached policy': policiesOfGroup(cloud, GroupName),
      'inline policy': collect(paginateListGroupPolicies(paging(cloud), { GroupName }), (page) => page.PolicyNames),
    }),
});
