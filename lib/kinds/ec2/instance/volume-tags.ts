import { createHash } from 'node:crypto';
import type { Instance, Volume } from '@aws-sdk/client-ec2';
import type { Cloud } from '../../../model/cloud.ts';
import type { ReadContext, ValueType } from '../../../model/field.ts';
import { type Json, sameJson } from '../../../model/json.ts';
import type { Target } from '../../../model/kind.ts';
import { RESERVED_TAG_PREFIX } from '../../../model/owner.ts';
import type { Tags } from '../../../model/record.ts';
import { fromAwsTags } from '../../tags.ts';
import { ec2Tagging, specifiedTags, type TagSpecifications, tagSpecificationsSchema } from '../tagging.ts';
import { blockDevices, deviceOf } from './block-devices.ts';

/** Lists the keys that were set through the instance, so that a dropped one is removed and other people's stay. */
const MARK = `${RESERVED_TAG_PREFIX}instance-tags`;

/** Short enough for 49 to fit in one tag's value. */
const codeOf = (key: string): string => createHash('sha256').update(key).digest('base64url').slice(0, 5);

const declaredIn = (given: TagSpecifications | undefined): Tags => specifiedTags(given, 'volume', 'instance');

/** The instance's own tags in it are the engine's, so only those for its volumes are compared here. */
export const launchTags: ValueType<TagSpecifications> = {
  schema: tagSpecificationsSchema('instance', 'volume'),
  canonical: (given) => ({ volume: declaredIn(given) }),
};

export function markedVolumeTags(given: TagSpecifications | undefined): Tags {
  const tags = declaredIn(given);
  const codes = Object.keys(tags).map(codeOf).sort();
  return codes.length ? { ...tags, [MARK]: codes.join('') } : {};
}

/** A volume's tags that are declared now, or were. */
function managedTags(volume: Volume, declared: Tags): Tags {
  const tags = fromAwsTags(volume.Tags);
  const marked = new Set(tags[MARK]?.match(/.{5}/g));
  return Object.fromEntries(
    Object.entries(tags).filter(([key]) => Object.hasOwn(declared, key) || marked.has(codeOf(key))),
  );
}

/** Those that came with the instance. A volume that was attached later is someone else's to tag. */
async function ownVolumes(cloud: Cloud, instance: Instance, mappings: Json | undefined): Promise<Volume[]> {
  const declared = (blockDevices.schema.safeParse(mappings).data ?? []).map((each) => each.deviceName);
  const volumes = (instance.BlockDeviceMappings ?? []).map(async ({ DeviceName = '' }) => {
    const volume = (await deviceOf(cloud, instance, DeviceName))?.volume;
    const own = [instance.RootDeviceName, ...declared].includes(DeviceName) || MARK in fromAwsTags(volume?.Tags);
    return volume && own ? [volume] : [];
  });
  return (await Promise.all(volumes)).flat();
}

/** The tags of the first volume that differs. */
export async function readVolumeTags(
  instance: Instance,
  { cloud, desired, values }: ReadContext<TagSpecifications>,
): Promise<TagSpecifications | undefined> {
  const declared = declaredIn(desired);
  const volumes = await ownVolumes(cloud, instance, values.blockDeviceMappings);
  const tags = volumes.map((volume) => managedTags(volume, declared)).find((each) => !sameJson(each, declared));
  return tags ? [{ resourceType: 'volume', tags }] : desired;
}

export async function tagVolumes(
  { cloud, observed: instance }: Target<Instance>,
  given: TagSpecifications | undefined,
  mappings: Json | undefined,
): Promise<void> {
  const wanted = markedVolumeTags(given);
  for (const observed of await ownVolumes(cloud, instance, mappings)) {
    const target = { cloud, id: observed.VolumeId ?? '', observed };
    const dropped = Object.keys(managedTags(observed, { [MARK]: '' })).filter((key) => !Object.hasOwn(wanted, key));
    if (dropped.length > 0) await ec2Tagging.remove(target, dropped);
    if (MARK in wanted) await ec2Tagging.set(target, wanted);
  }
}
