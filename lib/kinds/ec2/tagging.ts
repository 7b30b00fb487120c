import { CreateTagsCommand, DeleteTagsCommand, type ResourceType, type TagSpecification } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { SettingField } from '../../model/field.ts';
import type { Tagging } from '../../model/kind.ts';
import type { Tags } from '../../model/record.ts';
import { type DeclaredTags, tagsOf } from '../../model/tags.ts';
import { type AwsTag, fromAwsTags, tagsSchema, toAwsTags } from '../tags.ts';
import { exactly } from '../value-types.ts';

export const TAG_ACTIONS = ['ec2:CreateTags', 'ec2:DeleteTags'];

export const ec2Tagging: Tagging<{ Tags?: AwsTag[] | undefined }, unknown> = {
  read: (observed) => fromAwsTags(observed.Tags),
  set: ({ cloud, id }, tags) => cloud.ec2.send(new CreateTagsCommand({ Resources: [id], Tags: toAwsTags(tags) })),
  remove: ({ cloud, id }, keys) =>
    cloud.ec2.send(new DeleteTagsCommand({ Resources: [id], Tags: keys.map((Key) => ({ Key })) })),
};

export function tagOnCreate(ResourceType: ResourceType, tags: Tags): TagSpecification[] {
  return [{ ResourceType, Tags: toAwsTags(tags) }];
}

export type TagSpecifications = { resourceType?: ResourceType | undefined; tags?: DeclaredTags | undefined }[];

/** The tags for one type of resource. An entry that names no type is for the kind's own. */
export function specifiedTags(given: TagSpecifications | undefined, type: ResourceType, own = type): Tags {
  const entries = (given ?? []).filter(({ resourceType = own }) => resourceType === type);
  return Object.assign({}, ...entries.map((entry) => tagsOf(entry.tags)));
}

/** `tagSpecifications` for the types that a create call can tag, of which the kind's own is the first. */
export function tagSpecificationsSchema(...types: [ResourceType, ...ResourceType[]]): z.ZodType<TagSpecifications> {
  const resourceType = z.enum(types, `must be ${types.join(' or ')}: AWS can tag nothing else here`);
  return z
    .array(z.strictObject({ resourceType: resourceType.optional(), tags: tagsSchema.optional() }))
    .max(50)
    .superRefine((given, context) => {
      for (const type of types) {
        const all = given
          .filter((entry) => (entry.resourceType ?? types[0]) === type)
          .map((entry) => Object.entries(tagsOf(entry.tags)).map(([key, value]) => ({ key, value })));
        if (all.length < 2) continue;
        for (const { message } of tagsSchema.safeParse(all.flat()).error?.issues ?? []) context.addIssue(message);
      }
    });
}

/**
 * For a kind to which provider-aws gives `tagSpecifications`. Put `field` among its fields under that name, and use
 * `tagging` in place of `ec2Tagging`: the engine then treats these tags as it does `tags`.
 */
export function withTagSpecifications(type: ResourceType): {
  field: SettingField<TagSpecifications>;
  tagging: Tagging<{ Tags?: AwsTag[] | undefined }, { tagSpecifications?: TagSpecifications | undefined }>;
} {
  return {
    field: { form: 'setting', type: exactly(tagSpecificationsSchema(type)) },
    tagging: { ...ec2Tagging, declared: (spec) => specifiedTags(spec.tagSpecifications, type) },
  };
}
