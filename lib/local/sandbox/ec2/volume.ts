import {
  type CreateVolumeRequest,
  type EC2,
  type Volume,
  type VolumeAttachment,
  type VolumeModification,
  VolumeType,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import { Resource } from '../core/resource.ts';
import type { Row, Tags } from '../core/table.ts';
import { checkOneOf, checkRange, invalidCombination, invalidValue, required } from './checks.ts';
import { Condition, checkFilters, select } from './filters.ts';
import { requireInState } from './instance.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { tagsOnCreate } from './tag-rules.ts';
import { once } from './tokens.ts';
import { zoneFor } from './zones.ts';

/** Every image and snapshot is taken to be this large. */
export const SNAPSHOT_GIB = 8;

export const volumes: Ec2Resource<Volume> = new Ec2Resource<Volume>({
  type: 'volume',
  prefix: 'vol',
  missing: ['InvalidVolume.NotFound', 'volume'],
  maxResults: [5, Number.MAX_SAFE_INTEGER],
  filters: {
    'volume-id': (volume) => volume.VolumeId,
    'volume-type': (volume) => volume.VolumeType,
    'availability-zone': (volume) => volume.AvailabilityZone,
    status: (volume) => volume.State,
    'attachment.instance-id': (volume) => volume.Attachments?.map((each) => each.InstanceId),
    'attachment.device': (volume) => volume.Attachments?.map((each) => each.Device),
  },
  steps: {
    settle: (context, { id, data }) => data.State === 'creating' && volumes.update(context, id, { State: 'available' }),
    delete(context, { id }) {
      modifications.remove(context, id);
      volumes.remove(context, id);
    },
  },
});

const modifications: Resource<VolumeModification> = new Resource<VolumeModification>({
  service: 'ec2',
  type: 'volume-modification',
  notFound: (id) => awsError('InvalidVolumeModification.NotFound', `Modification for volume '${id}' does not exist.`),
  keys: { 'volume-id': (each) => each.VolumeId, 'modification-state': (each) => each.ModificationState },
  steps: {
    optimize(context, { id, data }) {
      const { TargetSize: Size, TargetVolumeType: VolumeType, TargetIops: Iops, TargetThroughput: Throughput } = data;
      if (!volumes.get(context, id)) return;
      volumes.update(context, id, {
        Size,
        VolumeType,
        Iops,
        Throughput,
        MultiAttachEnabled: data.TargetMultiAttachEnabled,
      });
      modifications.update(context, id, { ModificationState: 'optimizing' });
      modifications.later(context, id, 'complete');
    },
    complete: (context, { id }) =>
      modifications.update(context, id, {
        ModificationState: 'completed',
        Progress: 100,
        EndTime: new Date(context.now),
      }),
  },
});

type Range = readonly [min: number, max: number];
const LIMITS: Record<string, { size: Range; iops?: Range; iopsPerGib?: number }> = {
  standard: { size: [1, 1024] },
  gp2: { size: [1, 16384] },
  gp3: { size: [1, 65536], iops: [3000, 80000], iopsPerGib: 500 },
  io1: { size: [4, 16384], iops: [100, 64000], iopsPerGib: 50 },
  io2: { size: [4, 65536], iops: [100, 256000], iopsPerGib: 1000 },
  st1: { size: [125, 16384] },
  sc1: { size: [125, 16384] },
};

type Performance = Pick<Volume, 'Size' | 'VolumeType' | 'Iops' | 'Throughput' | 'MultiAttachEnabled'>;

function performanceOf(request: Performance): Performance {
  const { Size = SNAPSHOT_GIB, VolumeType: type = 'gp2', Iops, Throughput, MultiAttachEnabled = false } = request;
  checkOneOf('VolumeType', type, VolumeType);
  const { size, iops, iopsPerGib = 0 } = required(LIMITS[type], 'volumeType');
  const unsupported = (name: string): Error =>
    invalidCombination(`The parameter ${name} is not supported for ${type} volumes.`);
  checkRange('Size', Size, ...size);
  if (Iops !== undefined && !iops) throw unsupported('iops');
  if (Throughput !== undefined && type !== 'gp3') throw unsupported('throughput');
  if (MultiAttachEnabled && !type.startsWith('io')) throw unsupported('multiAttachEnabled');
  if (Iops === undefined && type.startsWith('io'))
    throw invalidCombination(`The parameter iops must be specified for ${type} volumes.`);
  if (iops) checkRange('Iops', Iops, iops[0], Math.max(iops[0], Math.min(iops[1], Size * iopsPerGib)));
  checkRange('Throughput', Throughput, 125, Math.min(2000, (Iops ?? 3000) / 4));
  const baseline = type === 'gp2' ? Math.min(16000, Math.max(100, Size * 3)) : iops?.[0];
  return {
    Size,
    VolumeType: type,
    Iops: Iops ?? baseline,
    Throughput: type === 'gp3' ? (Throughput ?? 125) : undefined,
    MultiAttachEnabled,
  };
}

/** Any key is taken to exist. However it is named, it is shown as the key's ARN. */
function keyArn({ region, account }: Context, key = 'alias/aws/ebs'): string {
  if (/^arn:.*:key\//.test(key)) return key;
  const alias = /alias\/(.*)/.exec(key)?.[1];
  const hex = Buffer.from(alias ?? '')
    .toString('hex')
    .padEnd(32, '0')
    .slice(0, 32);
  return `arn:aws:kms:${region}:${account}:key/${alias ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : key}`;
}

export function createVolume(
  context: Context,
  input: CreateVolumeRequest,
  options: { tags: Tags; implicit: boolean },
): Row<Volume> {
  const { SnapshotId = '', Encrypted = false, KmsKeyId, Size } = input;
  if (!SnapshotId) required(Size, 'size or snapshotId');
  if (!/^(snap-[0-9a-f]+)?$/.test(SnapshotId))
    throw awsError('InvalidSnapshotID.Malformed', `Invalid id: "${SnapshotId}"`);
  if (KmsKeyId && !Encrypted) {
    throw awsError(
      'InvalidParameterDependency',
      'The parameter [KmsKeyId] requires the parameter Encrypted to be set.',
    );
  }
  required(input.AvailabilityZone ?? input.AvailabilityZoneId, 'zone');
  const zone = zoneFor(context, input);
  return volumes.add(context, options, (VolumeId) => ({
    VolumeId,
    ...performanceOf(input),
    AvailabilityZone: zone.ZoneName,
    AvailabilityZoneId: zone.ZoneId,
    OutpostArn: input.OutpostArn,
    SnapshotId,
    Encrypted,
    KmsKeyId: Encrypted ? keyArn(context, KmsKeyId) : undefined,
    State: 'creating',
    CreateTime: new Date(context.now),
    Attachments: [],
  }));
}

export function attachVolume(context: Context, volume: Row<Volume>, to: VolumeAttachment): VolumeAttachment {
  const siblings = volumes.find(context, 'attachment.instance-id', to.InstanceId ?? '');
  if (siblings.some(({ data }) => attachmentTo(data, to.InstanceId)?.Device === to.Device)) {
    throw invalidValue(`Invalid value '${to.Device}' for unixDevice. Attachment point ${to.Device} is already in use`);
  }
  const attachment: VolumeAttachment = {
    ...to,
    VolumeId: volume.id,
    State: 'attached',
    AttachTime: new Date(context.now),
  };
  volumes.update(context, volume.id, {
    State: 'in-use',
    Attachments: [...(volume.data.Attachments ?? []), attachment],
  });
  return attachment;
}

export function attachmentTo(volume: Volume, instanceId: string | undefined): VolumeAttachment | undefined {
  return volume.Attachments?.find(({ InstanceId }) => InstanceId === instanceId);
}

export function detachVolume(context: Context, { id, data }: Row<Volume>, instanceId: string | undefined): void {
  const Attachments = (data.Attachments ?? []).filter(({ InstanceId }) => InstanceId !== instanceId);
  volumes.update(context, id, { Attachments, State: Attachments.length > 0 ? 'in-use' : 'available' });
}

function requireSettled(context: Context, id: string | undefined): Row<Volume> {
  const row = volumes.require(context, id);
  if (row.data.State === 'available' || row.data.State === 'in-use') return row;
  throw awsError('IncorrectState', `Volume '${id}' is in the '${row.data.State}' state.`);
}

export const volumeActions: Actions<EC2> = {
  CreateVolume: (input, context) =>
    tagged(
      once(context, input, volumes, () => {
        const row = createVolume(context, input, {
          tags: tagsOnCreate(input.TagSpecifications, 'volume'),
          implicit: false,
        });
        volumes.later(context, row.id, 'settle');
        return row;
      }),
    ),

  DescribeVolumes: (input, context) => volumes.describe(context, input, input.VolumeIds, 'Volumes', tagged),

  ModifyVolume(input, context) {
    const { id, data: before } = requireSettled(context, input.VolumeId);
    const state = modifications.get(context, id)?.data.ModificationState ?? 'completed';
    if (state !== 'completed') {
      throw awsError(
        'IncorrectModificationState',
        `Volume '${id}' cannot be modified in modification state '${state.toUpperCase()}'`,
      );
    }
    const { VolumeType: type = before.VolumeType ?? 'gp2', Size = before.Size ?? 0 } = input;
    if (Size < (before.Size ?? 0)) throw invalidValue('New size cannot be smaller than existing size');
    const keptIops = type === 'gp3' ? Math.max(3000, before.Iops ?? 0) : before.Iops;
    const after = performanceOf({
      Size,
      VolumeType: type,
      Iops: input.Iops ?? (LIMITS[type]?.iops && keptIops),
      Throughput: input.Throughput ?? (type === 'gp3' ? before.Throughput : undefined),
      MultiAttachEnabled: input.MultiAttachEnabled ?? before.MultiAttachEnabled,
    });
    const members = Object.entries(after).flatMap(([name, value]) => [
      [`Original${name}`, before[name as keyof Performance]],
      [`Target${name}`, value],
    ]);
    const started = { VolumeId: id, ModificationState: 'modifying', Progress: 0, StartTime: new Date(context.now) };
    modifications.later(context, id, 'optimize');
    return {
      VolumeModification: modifications.create(
        context,
        id,
        { ...Object.fromEntries(members), ...started },
        { implicit: true },
      ).data,
    };
  },

  DescribeVolumesModifications({ VolumeIds, Filters = [], MaxResults: limit, NextToken: token }, context) {
    const filters = checkFilters(Filters, (name) => name === 'volume-id' || name === 'modification-state');
    const conditions = filters.map(([name, values]) => new Condition(name, values));
    for (const id of VolumeIds ?? []) modifications.requireRead(context, volumes.requireRead(context, id).id);
    const { items, next } = paginate(context, { token, limit }, () =>
      select(context, modifications, conditions, VolumeIds ? [new Set(VolumeIds)] : []),
    );
    return { VolumesModifications: items.map(({ data }) => data), NextToken: next };
  },

  AttachVolume({ VolumeId, InstanceId, Device }, context) {
    const volume = requireSettled(context, VolumeId);
    const instance = requireInState(context, InstanceId, 'running', 'stopped').data;
    if (volume.data.State === 'in-use' && !volume.data.MultiAttachEnabled) {
      throw awsError('VolumeInUse', `${VolumeId} is already attached to an instance`);
    }
    if (volume.data.AvailabilityZone !== instance.Placement?.AvailabilityZone) {
      throw awsError(
        'InvalidVolume.ZoneMismatch',
        `The volume '${VolumeId}' is not in the same availability zone as instance '${InstanceId}'`,
      );
    }
    return { ...attachVolume(context, volume, { InstanceId, Device, DeleteOnTermination: false }), State: 'attaching' };
  },

  DetachVolume({ VolumeId, InstanceId }, context) {
    const volume = volumes.require(context, VolumeId);
    const attachment = InstanceId ? attachmentTo(volume.data, InstanceId) : volume.data.Attachments?.[0];
    if (!attachment) throw awsError('IncorrectState', `Volume '${VolumeId}' is in the '${volume.data.State}' state.`);
    const instance = requireInState(context, attachment.InstanceId, 'running', 'stopped').data;
    if (attachment.Device === instance.RootDeviceName && instance.state !== 'stopped') {
      throw awsError(
        'IncorrectState',
        `Unable to detach root volume '${VolumeId}' from instance '${attachment.InstanceId}'`,
      );
    }
    detachVolume(context, volume, attachment.InstanceId);
    return { ...attachment, State: 'detaching' };
  },

  DeleteVolume({ VolumeId }, context) {
    const { id, data } = volumes.require(context, VolumeId);
    const [attachment] = data.Attachments ?? [];
    if (attachment) throw awsError('VolumeInUse', `Volume ${id} is currently attached to ${attachment.InstanceId}`);
    volumes.begin(context, id, { State: 'deleting' }, 'delete');
    return {};
  },
};
