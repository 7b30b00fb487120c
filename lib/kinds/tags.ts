import { z } from 'zod';
import { RESERVED_TAG_PREFIX } from '../model/owner.ts';
import type { Tags } from '../model/record.ts';

// AWS allows 50, and one is the owner tag.
const MOST_TAGS = 49;

export type AwsTag = { Key?: string | undefined; Value?: string | undefined };

export function fromAwsTags(tags: AwsTag[] | undefined): Tags {
  return Object.fromEntries((tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function toAwsTags(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

function faultOf(key: string, earlier: string[]): string | undefined {
  if (key.length < 1 || key.length > 128) return 'a tag key has 1 to 128 characters';
  if (/^aws:/i.test(key)) return `the tag ${key} is AWS's own: keys that start with aws: cannot be written`;
  if (key.toLowerCase().startsWith(RESERVED_TAG_PREFIX))
    return `the tag ${key} is reserved: trueup sets ${RESERVED_TAG_PREFIX} tags itself`;
  return earlier.includes(key) ? `the tag ${key} is given twice` : undefined;
}

const tagValue = z.string().max(256);

/** A list of `{key, value}` or a map. It is stored as written, and `tagsOf` reads either. */
export const tagsSchema = z
  .union([z.array(z.strictObject({ key: z.string(), value: tagValue.optional() })), z.record(z.string(), tagValue)])
  .superRefine((tags, context) => {
    const keys = Array.isArray(tags) ? tags.map((tag) => tag.key) : Object.keys(tags);
    if (keys.length > MOST_TAGS)
      return context.addIssue(`has ${keys.length} tags, and at most ${MOST_TAGS} fit beside the owner tag`);
    keys.forEach((key, at) => {
      const message = faultOf(key, keys.slice(0, at));
      if (message) context.addIssue({ code: 'custom', message, path: [Array.isArray(tags) ? at : key] });
    });
  });
