import {
  AddUserToGroupCommand,
  AttachGroupPolicyCommand,
  AttachRolePolicyCommand,
  AttachUserPolicyCommand,
  DetachGroupPolicyCommand,
  DetachRolePolicyCommand,
  DetachUserPolicyCommand,
  RemoveUserFromGroupCommand,
} from '@aws-sdk/client-iam';
import { present } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { ValueType } from '../../model/field.ts';
import type { Kind } from '../../model/kind.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { groupsOfUser, policiesOfGroup, policiesOfRole, policiesOfUser } from './holdings.ts';
import { LISTING_ACTIONS, type Listing } from './listing.ts';
import { type Found, lookingInside, lookingUp, namesOf } from './look-up.ts';
import { iamName, partsOf, policyArn, speltAs } from './names.ts';

/** The policy or group to which a user, role or group is linked. */
type Link = { name: string; arn: string | undefined };
type End = { field: string; kind: string; type: ValueType<string> };

interface Attachment {
  kind: string;
  description: string;
  /** To attach, list and detach. */
  actions: string[];
  /** The end that is read to find its links, and its place in the account's listing. */
  holder: End & { part: 'users' | 'roles' | 'groups' };
  held: End;
  /** The end that grants or takes the permission, which also comes first in provider-aws's external name. */
  parent: 'holder' | 'held';
  output: string;
  listed(listing: Listing, lowerCaseHolder: string): Link[] | undefined;
  read(cloud: Cloud, holder: string): Promise<Link[]>;
  attach(cloud: Cloud, holder: string, held: string): Promise<unknown>;
  detach(cloud: Cloud, holder: string, held: string): Promise<unknown>;
}

const field = fieldsOf<Found<Link>>();

function attachment({ holder, held, parent, output, listed, read, attach, detach, ...kind }: Attachment): Kind {
  const idOf = (spec: Record<string, string | undefined>): string => `${spec[holder.field]}/${spec[held.field]}`;
  return defineKind({
    ...kind,
    service: 'iam',
    versions: ['v1beta1'],
    identity: 'unique',
    parent: { holder, held }[parent].field,
    actions: [...kind.actions, ...LISTING_ACTIONS],
    fields: {
      [holder.field]: field.replace(holder.type, ({ id }, { desired }) => speltAs(desired, partsOf(id)[0]), {
        required: true,
      }),
      [held.field]: field.replace(held.type, ({ id }, { desired }) => speltAs(desired, partsOf(id)[1]), {
        required: true,
      }),
    },
    references: { [holder.field]: holder.kind, [held.field]: held.kind },
    idOf,
    address: (id) => `${kind.kind}/${id}`.toLowerCase(),
    observe: lookingInside(
      lookingUp({
        part: holder.part,
        ids: namesOf(holder.part),
        listed: (listing, name) => ({ held: listed(listing, name) ?? [] }),
        read: async (cloud, name) => ({ held: await read(cloud, name) }),
      }),
    ),
    summarize: ({ id, arn }: Found<Link>) => ({
      id,
      externalName: parent === 'holder' ? id : partsOf(id).reverse().join('/'),
      outputs: { [output]: arn },
    }),
    async create({ cloud, spec }) {
      await attach(cloud, ...partsOf(idOf(spec)));
      return { id: idOf(spec) };
    },
    updates: {},
    delete: ({ cloud, id }) => detach(cloud, ...partsOf(id)),
  });
}

const ROLE = { field: 'roleName', kind: 'Role', type: iamName, part: 'roles' } as const;
const USER = { field: 'userName', kind: 'User', type: iamName, part: 'users' } as const;
const GROUP = { field: 'groupName', kind: 'Group', type: iamName, part: 'groups' } as const;

function policyAttachment(
  holder: Attachment['holder'],
  policiesOf: (cloud: Cloud, holder: string) => Promise<string[]>,
  calls: Pick<Attachment, 'attach' | 'detach'>,
): Kind {
  const linkTo = (arn: string): Link => ({ name: arn, arn });
  const { kind, part } = holder;
  return attachment({
    kind: `${kind}PolicyAttachment`,
    description: `Attaches a managed policy to a ${kind.toLowerCase()}.`,
    actions: [`iam:Attach${kind}Policy`, `iam:ListAttached${kind}Policies`, `iam:Detach${kind}Policy`],
    holder,
    held: { field: 'policyArn', kind: 'Policy', type: policyArn },
    parent: 'holder',
    output: 'attachedPolicyArn',
    listed: (listing, name) => listing[part].get(name)?.policyArns.map(linkTo),
    read: async (cloud, name) => (await policiesOf(cloud, name)).map(linkTo),
    ...calls,
  });
}

export const rolePolicyAttachment = policyAttachment(ROLE, policiesOfRole, {
  attach: (cloud, RoleName, PolicyArn) => cloud.iam.send(new AttachRolePolicyCommand({ RoleName, PolicyArn })),
  detach: (cloud, RoleName, PolicyArn) => cloud.iam.send(new DetachRolePolicyCommand({ RoleName, PolicyArn })),
});

export const userPolicyAttachment = policyAttachment(USER, policiesOfUser, {
  attach: (cloud, UserName, PolicyArn) => cloud.iam.send(new AttachUserPolicyCommand({ UserName, PolicyArn })),
  detach: (cloud, UserName, PolicyArn) => cloud.iam.send(new DetachUserPolicyCommand({ UserName, PolicyArn })),
});

export const groupPolicyAttachment = policyAttachment(GROUP, policiesOfGroup, {
  attach: (cloud, GroupName, PolicyArn) => cloud.iam.send(new AttachGroupPolicyCommand({ GroupName, PolicyArn })),
  detach: (cloud, GroupName, PolicyArn) => cloud.iam.send(new DetachGroupPolicyCommand({ GroupName, PolicyArn })),
});

export const groupUserMembership = attachment({
  kind: 'GroupUserMembership',
  description: 'Makes a user a member of a group.',
  actions: ['iam:AddUserToGroup', 'iam:ListGroupsForUser', 'iam:RemoveUserFromGroup'],
  // A user is in ten groups at most, while a group may hold every user.
  holder: USER,
  held: GROUP,
  parent: 'held',
  output: 'attachedGroupArn',
  listed: ({ users, groups }, user) =>
    users.get(user)?.groupNames.map((name) => ({ name, arn: groups.get(name.toLowerCase())?.arn })),
  read: async (cloud, user) =>
    (await groupsOfUser(cloud, user)).map(({ GroupName, Arn }) => ({ name: present(GroupName, 'name'), arn: Arn })),
  attach: (cloud, UserName, GroupName) => cloud.iam.send(new AddUserToGroupCommand({ UserName, GroupName })),
  detach: (cloud, UserName, GroupName) => cloud.iam.send(new RemoveUserFromGroupCommand({ UserName, GroupName })),
});
