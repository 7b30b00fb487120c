import type { Tag, TagSpecification } from '@aws-sdk/client-ec2';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Tags } from '../core/table.ts';
import { badParameter, invalidValue } from './checks.ts';

const MAX_TAGS = 50;

export const isReserved = (key: string): boolean => key.toLowerCase().startsWith('aws:');

export function checkTagKey(key: string): void {
  if (key === '') throw badParameter('key', '', 'Tag keys cannot be empty.');
  if (isReserved(key)) throw badParameter('key', key, "Tag keys starting with 'aws:' are reserved for internal use");
  if ([...key].length > 128) throw invalidValue('Tag key exceeds the maximum length of 128 characters');
}

export function withTags(current: Tags, added: Tag[]): Tags {
  for (const { Key = '', Value = '' } of added) {
    checkTagKey(Key);
    if ([...Value].length > 256) throw invalidValue('Tag value exceeds the maximum length of 256 characters');
  }
  const given = Object.fromEntries(added.map(({ Key = '', Value = '' }) => [Key, Value]));
  if (Object.keys(given).length < added.length) throw invalidValue('Duplicate tag key specified.');
  const tags = { ...current, ...given };
  if (Object.keys(tags).filter((key) => !isReserved(key)).length > MAX_TAGS) {
    throw awsError('TagLimitExceeded', `The maximum number of Tags for a resource has been reached.`);
  }
  return tags;
}

/** The tags that a create call gives to one of the types of resource that it makes. */
export function tagsOnCreate(specifications: TagSpecification[] = [], type: string, allowed = [type]): Tags {
  for (const { ResourceType = '', Tags } of specifications) {
    if (!allowed.includes(ResourceType)) {
      throw invalidValue(`'${ResourceType}' is not a valid taggable resource type for this operation.`);
    }
    if (!Tags) throw invalidValue('Tag specification must have at least one tag');
  }
  const [own, again] = specifications.filter(({ ResourceType }) => ResourceType === type);
  if (again) throw invalidValue(`The same resource type may not be specified more than once in tag specifications`);
  return withTags({}, own?.Tags ?? []);
}

export function tagList(tags: Tags): Tag[] | undefined {
  const list = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return list.length > 0 ? list : undefined;
}

export function arnOf({ region, account }: Context, type: string, id: string): string {
  return `arn:aws:ec2:${region}:${account}:${type}/${id}`;
}

export function announceTags(context: Context, type: string, id: string, before: Tags, tags: Tags): void {
  const changed = Object.keys({ ...before, ...tags }).filter((key) => before[key] !== tags[key]);
  if (changed.length === 0) return;
  context.world.announce({
    source: 'aws.tag',
    detailType: 'Tag Change on Resource',
    account: context.account,
    region: context.region,
    resources: [arnOf(context, type, id)],
    detail: { 'changed-tag-keys': changed, service: 'ec2', 'resource-type': type, tags: { ...tags } },
  });
}
