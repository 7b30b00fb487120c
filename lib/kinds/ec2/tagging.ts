import { CreateTagsCommand, DeleteTagsCommand, type ResourceType, type TagSpecification } from '@aws-sdk/client-ec2';
import type { Tagging } from '../../model/kind.ts';
import type { Tags } from '../../model/record.ts';
import { type AwsTag, fromAwsTags, toAwsTags } from '../tags.ts';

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
