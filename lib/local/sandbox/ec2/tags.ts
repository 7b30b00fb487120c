import type { EC2, ResourceType, TagDescription } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import type { Tags } from '../core/table.ts';
import { checkRange } from './checks.ts';
import { Condition, checkFilters, select } from './filters.ts';
import { ec2Resources, resourceOfId } from './resource.ts';
import { announceTags, checkTagKey, isReserved, withTags } from './tag-rules.ts';

function retag(context: Context, ids: string[] | undefined, change: (tags: Tags) => Tags): object {
  checkRange('Resources', ids?.length, 1, 1000);
  for (const id of ids ?? []) {
    const resource = resourceOfId(id);
    if (!resource) throw awsError('InvalidID', `The ID '${id}' is not valid`);
    const before = resource.require(context, id).tags;
    announceTags(context, resource.model.type, id, before, resource.setTags(context, id, change(before)).tags);
  }
  return {};
}

const TAG_FILTERS: Record<string, keyof TagDescription> = {
  key: 'Key',
  value: 'Value',
  'resource-id': 'ResourceId',
  'resource-type': 'ResourceType',
};

function listTags(context: Context, filters: [string, string[]][]): TagDescription[] {
  const ids = filters.filter(([name, values]) => name === 'resource-id' && !/[*?\\]/.test(values.join('')));
  const within = ids.map(([, values]) => new Set(values));
  const conditions = filters.flatMap(([name, values]) => {
    if (name === 'key') return new Condition('tag-key', values);
    return name.startsWith('tag:') ? new Condition(name, values) : [];
  });
  const tests = filters.map(([name, values]) => {
    const condition = new Condition(name, values);
    const member = TAG_FILTERS[name];
    return (tag: TagDescription): boolean =>
      (member !== undefined || name === `tag:${tag.Key}`) && condition.accepts(tag[member ?? 'Value'] ?? '');
  });
  return [...ec2Resources.values()]
    .flatMap((resource) =>
      select(context, resource, conditions, within).flatMap(({ id, tags }) =>
        Object.entries(tags).map(([Key, Value]) => ({
          Key,
          Value,
          ResourceId: id,
          ResourceType: resource.model.type as ResourceType,
        })),
      ),
    )
    .filter((tag) => tests.every((test) => test(tag)));
}

export const tagActions: Actions<EC2> = {
  CreateTags: ({ Resources, Tags = [] }, context) => retag(context, Resources, (tags) => withTags(tags, Tags)),

  DeleteTags({ Resources, Tags }, context) {
    for (const { Key = '' } of Tags ?? []) checkTagKey(Key);
    // With no tags named, all go. A tag named with a value goes only if it has that value.
    const goes = ([key, value]: [string, string]): boolean =>
      Tags?.some(({ Key, Value = value }) => Key === key && Value === value) ?? !isReserved(key);
    return retag(context, Resources, (tags) => Object.fromEntries(Object.entries(tags).filter((tag) => !goes(tag))));
  },

  DescribeTags({ Filters = [], MaxResults: limit, NextToken: token }, context) {
    checkRange('MaxResults', limit, 5, 1000);
    const filters = checkFilters(Filters, (name) => Object.hasOwn(TAG_FILTERS, name) || name.startsWith('tag:'));
    const { items, next } = paginate(context, { token, limit }, () => listTags(context, filters));
    return { Tags: items, NextToken: next };
  },
};
