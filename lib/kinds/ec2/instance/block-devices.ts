import { type Instance, ModifyInstanceAttributeCommand, ModifyVolumeCommand, type Volume } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure } from '../../../aws/failures.ts';
import type { Cloud } from '../../../model/cloud.ts';
import type { ReadContext, ValueType } from '../../../model/field.ts';
import { type Json, sameJson } from '../../../model/json.ts';
import type { Target } from '../../../model/kind.ts';
import type { Change } from '../../../model/status.ts';
import { declaredPart, text } from '../../value-types.ts';
import { describeVolumes, keyAlias, keyAsGiven, positive, resizing, volumeType } from '../ebs.ts';

const ebs = z
  .strictObject({
    deleteOnTermination: z.boolean(),
    encrypted: z.boolean(),
    iops: positive.schema,
    kmsKeyId: text.schema,
    snapshotId: text.schema,
    throughput: positive.schema,
    volumeSize: positive.schema,
    volumeType: volumeType.schema,
  })
  .partial();

const mapping = z.strictObject({
  deviceName: z.string().min(1).max(64),
  ebs: ebs.optional(),
  noDevice: text.schema.optional(),
  virtualName: text.schema.optional(),
});

type Mapping = z.output<typeof mapping>;

export const blockDevices: ValueType<Mapping[]> = {
  schema: z
    .array(mapping)
    .max(128)
    .refine((all) => new Set(all.map((each) => each.deviceName)).size === all.length, 'names a device twice'),
  canonical: (all) => Object.fromEntries(all.map(({ deviceName, ...rest }) => [deviceName, rest])),
};

async function readVolumes(cloud: Cloud, values: string[]): Promise<Map<string, Volume>> {
  return new Map((await describeVolumes(cloud, { by: 'id', values })).map((each) => [each.VolumeId ?? '', each]));
}

export async function deviceOf(
  cloud: Cloud,
  instance: Instance,
  name: string | undefined,
): Promise<{ volume: Volume; deleteOnTermination: boolean | undefined } | undefined> {
  const attached = instance.BlockDeviceMappings?.find((each) => each.DeviceName === name)?.Ebs;
  if (!attached?.VolumeId) return undefined;
  const volume = await cloud.batched(readVolumes, attached.VolumeId);
  // Taken for a missing device, a lagging read would call for a replacement.
  if (!volume) throw new KnownFailure('blocked', `AWS does not list the volume ${attached.VolumeId} yet`);
  return { volume, deleteOnTermination: attached.DeleteOnTermination };
}

async function readMapping(cloud: Cloud, instance: Instance, wanted: Mapping): Promise<Mapping> {
  const { deviceName } = wanted;
  if (!wanted.ebs) return wanted;
  const device = await deviceOf(cloud, instance, deviceName);
  if (!device) return { deviceName };
  const { volume, deleteOnTermination } = device;
  const actual = {
    deleteOnTermination,
    encrypted: volume.Encrypted,
    iops: volume.Iops,
    kmsKeyId: keyAsGiven(volume.KmsKeyId, wanted.ebs.kmsKeyId),
    snapshotId: volume.SnapshotId ?? '',
    throughput: volume.Throughput,
    volumeSize: volume.Size,
    volumeType: volume.VolumeType,
  };
  return { ...wanted, ebs: declaredPart(actual, wanted.ebs) };
}

/** Only the declared devices: the image brings its own, and volumes may be attached later. */
export async function readBlockDevices(
  instance: Instance,
  { cloud, desired }: ReadContext<Mapping[]>,
): Promise<Mapping[] | undefined> {
  // An instance that is starting for the first time has no devices yet.
  if (instance.State?.Name === 'pending' && !instance.BlockDeviceMappings?.length) return desired;
  return desired && Promise.all(desired.map((wanted) => readMapping(cloud, instance, wanted)));
}

/** No read shows instance storage, a suppressed device or a key's alias. */
export function unreadOfBlockDevices(all: Mapping[]): Json[] {
  const unread = all
    .map(({ deviceName, noDevice, virtualName, ebs }) => [deviceName, noDevice, virtualName, keyAlias(ebs?.kmsKeyId)])
    .filter(([, ...parts]) => parts.some((part) => part !== undefined));
  return unread.map((parts) => JSON.stringify(parts)).sort();
}

export function blockDeviceChange(desired: Mapping[] = [], current: Mapping[] = []): Change {
  const fixed = ({ encrypted, kmsKeyId, snapshotId }: z.output<typeof ebs>): Json => ({
    encrypted,
    kmsKeyId,
    snapshotId,
  });
  const modifiable = desired.every(({ deviceName, ebs: wanted }) => {
    const actual = current.find((each) => each.deviceName === deviceName)?.ebs;
    if (!wanted || !actual) return !wanted;
    return sameJson(fixed(wanted), fixed(actual)) && resizing(wanted.volumeSize, actual.volumeSize) === 'in-place';
  });
  return modifiable ? 'in-place' : 'replace';
}

export async function modifyBlockDevices(
  { cloud, id, observed }: Target<Instance>,
  desired: Mapping[] = [],
): Promise<void> {
  for (const { deviceName: DeviceName, ebs: wanted } of desired) {
    const device = wanted && (await deviceOf(cloud, observed, DeviceName));
    if (!wanted || !device) continue;
    const { deleteOnTermination: DeleteOnTermination = device.deleteOnTermination } = wanted;
    if (DeleteOnTermination !== device.deleteOnTermination) {
      const BlockDeviceMappings = [{ DeviceName, Ebs: { DeleteOnTermination } }];
      await cloud.ec2.send(new ModifyInstanceAttributeCommand({ InstanceId: id, BlockDeviceMappings }));
    }
    const { VolumeId, Size, VolumeType, Iops, Throughput } = device.volume;
    const target = {
      Size: wanted.volumeSize,
      VolumeType: wanted.volumeType,
      Iops: wanted.iops,
      Throughput: wanted.throughput,
    };
    if (!sameJson(target, declaredPart({ Size, VolumeType, Iops, Throughput }, target)))
      await cloud.ec2.send(new ModifyVolumeCommand({ VolumeId, ...target }));
  }
}
