import { CreateTagsCommand } from '@aws-sdk/client-ec2';
import type { AwsTag } from '../../lib/kinds/tags.ts';
import type { Sample } from './fixture.ts';

export const IMAGES: [string, string] = ['ami-0dc2d3e4c0f9ebd18', 'ami-073d2c3aa43ed04b4'];
export const KEY_IDS: [string, string] = [
  '1234abcd-12ab-34cd-56ef-1234567890ab',
  '0987dcba-09fe-87dc-65ba-ab0987654321',
];

export function tagSpecificationsSample(resourceType: string): Sample<{ Tags?: AwsTag[] | undefined }> {
  const tagged = (value: string) => [{ resourceType, tags: [{ key: 'tier', value }] }];
  return {
    values: [tagged('gold'), tagged('silver')],
    read: ({ Tags }) => Tags?.find(({ Key }) => Key === 'tier')?.Value,
    shown: ['gold', 'silver'],
    dropped: () => undefined,
    change: 'in-place',
    drift: ({ ec2 }, id) => ec2.send(new CreateTagsCommand({ Resources: [id], Tags: [{ Key: 'tier', Value: 'tin' }] })),
  };
}
