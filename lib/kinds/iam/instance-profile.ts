import {
  AddRoleToInstanceProfileCommand,
  CreateInstanceProfileCommand,
  DeleteInstanceProfileCommand,
  GetInstanceProfileCommand,
  type InstanceProfile,
  paginateListInstanceProfiles,
  RemoveRoleFromInstanceProfileCommand,
  TagInstanceProfileCommand,
  UntagInstanceProfileCommand,
} from '@aws-sdk/client-iam';
import { present, unlessMissing } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query, Target } from '../../model/kind.ts';
import type { Tags } from '../../model/record.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { fromAwsTags, toAwsTags } from '../tags.ts';
import { dateOf, type Entity, entityOf } from './entities.ts';
import { paging } from './listing.ts';
import { type Found, pick, readEach } from './look-up.ts';
import { addressAs, iamName, iamPath, speltAs } from './names.ts';

/** A profile holds one role at most. A listing has no tags. */
type Profile = Entity & { createDate: string | undefined; role: Entity | undefined; tags?: Tags };

function profileOf(profile: InstanceProfile): Profile {
  const [role] = profile.Roles ?? [];
  return {
    ...entityOf(profile, profile.InstanceProfileName, profile.InstanceProfileId),
    createDate: dateOf(profile.CreateDate),
    role: role && entityOf(role, role.RoleName, role.RoleId),
  };
}

async function getProfile(cloud: Cloud, InstanceProfileName: string): Promise<Profile & { tags: Tags }> {
  const reply = await cloud.iam.send(new GetInstanceProfileCommand({ InstanceProfileName }));
  const profile = present(reply.InstanceProfile, 'instance profile');
  return { ...profileOf(profile), tags: fromAwsTags(profile.Tags) };
}

async function listProfiles(cloud: Cloud): Promise<Map<string, Profile>> {
  const pages = paginateListInstanceProfiles(paging(cloud), {});
  const profiles = await collect(pages, (page) => page.InstanceProfiles?.map(profileOf));
  return new Map(profiles.map((profile) => [profile.name.toLowerCase(), profile]));
}

/** Outside a sweep the tags are needed, so a listing would save nothing. */
async function observe(cloud: Cloud, query: Query): Promise<Found<Profile>[]> {
  if (query.by !== 'all' && !cloud.auditing) return readEach(query, (name) => getProfile(cloud, name));
  const profiles = await cloud.shared(listProfiles);
  const names = query.by === 'all' ? [...profiles.values()].map((profile) => profile.name) : query.values;
  return pick(names, (name) => profiles.get(name));
}

async function removeRole({ cloud, id, observed: { role } }: Target<Profile>): Promise<void> {
  if (!role) return;
  await unlessMissing(
    cloud.iam.send(new RemoveRoleFromInstanceProfileCommand({ InstanceProfileName: id, RoleName: role.name })),
  );
}

const field = fieldsOf<Found<Profile>>();

export const instanceProfile = defineKind({
  kind: 'InstanceProfile',
  service: 'iam',
  versions: ['v1alpha1'],
  description: 'An instance profile, which hands a role to instances.',
  identity: 'unique',
  deletedBy: 'DeleteInstanceProfile',
  actions: [
    'iam:CreateInstanceProfile',
    'iam:GetInstanceProfile',
    'iam:ListInstanceProfiles',
    'iam:AddRoleToInstanceProfile',
    'iam:PassRole',
    'iam:RemoveRoleFromInstanceProfile',
    'iam:TagInstanceProfile',
    'iam:UntagInstanceProfile',
    'iam:DeleteInstanceProfile',
  ],
  fields: {
    path: field.replace(iamPath, (profile) => profile.path, { default: '/' }),
    role: field.inPlace(iamName, ({ role }, { desired }) => speltAs(desired, role?.name), {
      default: null,
    }),
  },
  references: { role: 'Role' },
  idOf: (_, name) => name,
  address: addressAs('instance-profile'),
  tagging: {
    costly: true,
    read: async (profile, cloud) => profile.tags ?? (await getProfile(cloud, profile.name)).tags,
    set: ({ cloud, id }, tags) =>
      cloud.iam.send(new TagInstanceProfileCommand({ InstanceProfileName: id, Tags: toAwsTags(tags) })),
    remove: ({ cloud, id }, TagKeys) =>
      cloud.iam.send(new UntagInstanceProfileCommand({ InstanceProfileName: id, TagKeys })),
  },
  observe,
  summarize: ({ uid, arn, name, createDate, role }: Found<Profile>) => ({
    id: name,
    uid,
    outputs: {
      arn,
      createDate,
      instanceProfileID: uid,
      instanceProfileName: name,
      roles: role ? [{ arn: role.arn, path: role.path, roleID: role.uid, roleName: role.name }] : [],
    },
  }),
  async create({ cloud, spec, name, tags }) {
    await cloud.iam.send(
      new CreateInstanceProfileCommand({ InstanceProfileName: name, Path: spec.path, Tags: toAwsTags(tags) }),
    );
    return { id: name };
  },
  updates: {
    async role(edit) {
      const { cloud, id, changed } = edit;
      await removeRole(edit);
      if (!changed.role) return;
      await cloud.iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName: id, RoleName: changed.role }));
    },
  },
  async delete(target) {
    await removeRole(target);
    await target.cloud.iam.send(new DeleteInstanceProfileCommand({ InstanceProfileName: target.id }));
  },
});
