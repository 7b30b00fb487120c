import { CreateVolumeCommand, DeleteVolumeCommand, ModifyVolumeCommand, type Volume } from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import type { Phase } from '../../model/kind.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { flag, text } from '../value-types.ts';
import { describeVolumes, keyAlias, keyAsGiven, NO_KMS, positive, resizing, volumeType } from './ebs.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';

const specified = withTagSpecifications('volume');
const field = fieldsOf<Volume>();
const fields = {
  availabilityZone: field.replace(text, (volume) => volume.AvailabilityZone, { required: true }),
  size: field.depends(positive, (volume) => volume.Size, resizing, { derived: true }),
  volumeType: field.inPlace(volumeType, (volume) => volume.VolumeType, { default: 'gp2' }),
  // A gp2 volume shows IOPS that follow from its size and cannot be set, so an imported manifest must not have them.
  iops: field.inPlace(
    positive,
    (volume, { desired }) => (desired || volume.VolumeType !== 'gp2' ? volume.Iops : undefined),
    { derived: true },
  ),
  throughput: field.inPlace(positive, (volume) => volume.Throughput, { derived: true }),
  multiAttachEnabled: field.inPlace(flag, (volume) => volume.MultiAttachEnabled ?? false, { default: false }),
  encrypted: field.replace(flag, (volume) => volume.Encrypted),
  kmsKeyId: field.replace(text, (volume, { desired }) => keyAsGiven(volume.KmsKeyId, desired), { unread: keyAlias }),
  snapshotID: field.replace(text, (volume) => volume.SnapshotId || undefined),
  outpostARN: field.replace(text, (volume) => volume.OutpostArn),
  tagSpecifications: specified.field,
};

/** One call, since AWS rations modifications. A new type would reset the performance that is not sent with it. */
const modify: UpdateOf<Volume, typeof fields> = ({ cloud, id, spec, changed }) => {
  const performance = changed.volumeType ? spec : changed;
  return cloud.ec2.send(
    new ModifyVolumeCommand({
      VolumeId: id,
      Size: changed.size,
      VolumeType: changed.volumeType,
      Iops: performance.iops,
      Throughput: performance.throughput,
      MultiAttachEnabled: changed.multiAttachEnabled,
    }),
  );
};

// A volume in error may still hold data, so it is never taken for gone.
const PHASES: Record<string, Phase> = {
  creating: 'pending',
  deleting: 'deleting',
  deleted: 'gone',
  error: 'unavailable',
};

export const volume = defineKind<Volume, typeof fields>({
  kind: 'Volume',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'An EBS volume.',
  identity: 'token',
  holdsData: true,
  deletedBy: 'DeleteVolume',
  actions: ['ec2:CreateVolume', 'ec2:DescribeVolumes', 'ec2:ModifyVolume', 'ec2:DeleteVolume', ...TAG_ACTIONS],
  fields,
  rejected: { kmsKeyIdRef: NO_KMS, kmsKeyIdSelector: NO_KMS },
  check: (_, has) =>
    has('size') || has('snapshotID') ? [] : [{ path: ['size'], message: 'is required, unless snapshotID is given' }],
  tagging: specified.tagging,
  observe: describeVolumes,
  summarize: (volume) => ({
    id: present(volume.VolumeId, 'volume id'),
    phase: PHASES[volume.State ?? ''],
    note: volume.State === 'error' ? 'The hardware under the volume has failed' : undefined,
    // It came with its instance and goes with it.
    builtIn: volume.Attachments?.some((attachment) => attachment.DeleteOnTermination),
    outputs: {
      volumeID: volume.VolumeId,
      state: volume.State,
      createTime: volume.CreateTime?.toISOString(),
      kmsKeyID: volume.KmsKeyId,
      attachments: (volume.Attachments ?? []).map((each) => ({
        instanceID: each.InstanceId,
        device: each.Device,
        state: each.State,
        deleteOnTermination: each.DeleteOnTermination,
      })),
    },
  }),
  async create({ cloud, spec, tags, token }) {
    const { VolumeId } = await cloud.ec2.send(
      new CreateVolumeCommand({
        AvailabilityZone: spec.availabilityZone,
        Size: spec.size,
        VolumeType: spec.volumeType,
        Iops: spec.iops,
        Throughput: spec.throughput,
        MultiAttachEnabled: spec.multiAttachEnabled,
        Encrypted: spec.encrypted,
        KmsKeyId: spec.kmsKeyId,
        SnapshotId: spec.snapshotID,
        OutpostArn: spec.outpostARN,
        ClientToken: token,
        TagSpecifications: tagOnCreate('volume', tags),
      }),
    );
    return { id: present(VolumeId, 'volume id') };
  },
  updates: { size: modify, volumeType: modify, iops: modify, throughput: modify, multiAttachEnabled: modify },
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteVolumeCommand({ VolumeId: id })),
  blockers: async ({ observed }) => (observed.Attachments ?? []).flatMap((each) => each.InstanceId ?? []),
});
