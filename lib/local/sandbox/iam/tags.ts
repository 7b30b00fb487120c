import type { Tag } from '@aws-sdk/client-iam';
import type { Context } from '../core/context.ts';
import type { Resource } from '../core/resource.ts';
import type { Row, Tags } from '../core/table.ts';
import { checkQuota, checkText, type IamPage, invalidInput, type Paging, page } from './rules.ts';

const KEY = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]+$/u;
const VALUE = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

/** Users and roles can't have two keys that differ only in case. Other resources can. */
function identityOf(type: string, key: string): string {
  return type === 'user' || type === 'role' ? key.toLowerCase() : key;
}

function checkKey(member: string, key: string | undefined): string {
  const checked = checkText(member, key, 128, KEY);
  if (/^aws:/i.test(checked)) throw invalidInput('Tag keys beginning with aws: are reserved for system use.');
  return checked;
}

function without(type: string, tags: Tags, keys: string[]): [string, string][] {
  const dropped = new Set(keys.map((key) => identityOf(type, key)));
  return Object.entries(tags).filter(([key]) => !dropped.has(identityOf(type, key)));
}

export function withTags(type: string, tags: Tags, added: Tag[] = []): Tags {
  const entries = added.map(({ Key, Value }, index): [string, string] => {
    if (Value === undefined) throw invalidInput(`The tag at 'tags.${index + 1}.member' has no value.`);
    const member = `tags.${index + 1}.member`;
    return [checkKey(`${member}.key`, Key), checkText(`${member}.value`, Value, 256, VALUE)];
  });
  const keys = entries.map(([key]) => key);
  if (new Set(keys.map((key) => identityOf(type, key))).size < keys.length) {
    throw invalidInput('Duplicate tag keys found. Please note that Tag keys are case insensitive.');
  }
  const all = [...without(type, tags, keys), ...entries];
  checkQuota('TagsPerEntity', 50, all.length);
  return Object.fromEntries(all);
}

export function tag<Data>(context: Context, resource: Resource<Data>, row: Row<Data>, tags: Tag[] = []): object {
  resource.setTags(context, row.id, withTags(resource.definition.type, row.tags, tags));
  return {};
}

export function untag<Data>(context: Context, resource: Resource<Data>, row: Row<Data>, keys: string[] = []): object {
  for (const key of keys) checkKey('tagKeys', key);
  resource.setTags(context, row.id, Object.fromEntries(without(resource.definition.type, row.tags, keys)));
  return {};
}

export function tagList({ tags }: Row): Tag[] {
  return Object.keys(tags)
    .sort()
    .map((Key) => ({ Key, Value: tags[Key] }));
}

/** A Get call leaves out an empty list. */
export const tagsIfAny = (row: Row): Tag[] | undefined => (Object.keys(row.tags).length > 0 ? tagList(row) : undefined);

export function listTags(context: Context, input: Paging, row: Row): IamPage<Tag>['more'] & { Tags: Tag[] } {
  const { items, more } = page(context, input, () => tagList(row));
  return { Tags: items, ...more };
}
