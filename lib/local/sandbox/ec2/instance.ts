import type {
  EC2,
  Instance,
  InstanceNetworkInterface,
  InstanceState,
  InstanceStateChange,
  InstanceStateName,
  Reservation,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { type Eni, interfaceView, networkInterfaces } from './network-interface.ts';
import { refreshPublicIp } from './network-interface-calls.ts';
import { Ec2Resource, join, tagged } from './resource.ts';
import { afterSpotTermination, spotRequests } from './spot.ts';
import { arnOf } from './tag-rules.ts';
import { attachmentTo, detachVolume, volumes } from './volume.ts';

/** What only calls other than DescribeInstances show. */
export interface InstanceAttributes {
  readonly DisableApiTermination: boolean;
  readonly DisableApiStop: boolean;
  readonly InstanceInitiatedShutdownBehavior: string;
  /** In base64. */
  readonly UserData: string | undefined;
  readonly CpuCredits: string | undefined;
}

export interface InstanceData extends Instance {
  readonly state: InstanceStateName;
  readonly reservationId: string;
  readonly attributes: InstanceAttributes;
  readonly profileAssociationId?: string | undefined;
}

const STATE_CODES = { pending: 0, running: 16, 'shutting-down': 32, terminated: 48, stopping: 64, stopped: 80 };
const NEXT_STATE: Partial<Record<InstanceStateName, InstanceStateName>> = {
  pending: 'running',
  stopping: 'stopped',
  'shutting-down': 'terminated',
};

export const instances: Ec2Resource<InstanceData> = new Ec2Resource<InstanceData>({
  type: 'instance',
  prefix: 'i',
  missing: ['InvalidInstanceID.NotFound', 'instance ID'],
  filters: {
    'instance-id': (instance) => instance.InstanceId,
    'instance-state-name': (instance) => instance.state,
    'instance-state-code': (instance) => STATE_CODES[instance.state],
    'instance-type': (instance) => instance.InstanceType,
    'instance-lifecycle': (instance) => instance.InstanceLifecycle,
    'client-token': (instance) => instance.ClientToken,
    'image-id': (instance) => instance.ImageId,
    'subnet-id': (instance) => instance.SubnetId,
    'vpc-id': (instance) => instance.VpcId,
    'availability-zone': (instance) => instance.Placement?.AvailabilityZone,
    'iam-instance-profile.arn': (instance) => instance.IamInstanceProfile?.Arn,
    'spot-instance-request-id': (instance) => instance.SpotInstanceRequestId,
  },
  joins: () => ({
    'instance.group-id': join(networkInterfaces, 'group-id'),
    'network-interface.network-interface-id': join(networkInterfaces, 'network-interface-id'),
  }),
  keys: { 'profile-association': (instance) => instance.profileAssociationId },
  live: (instance) => instance.state !== 'terminated',
  carries: (instance, vpcId) => instance.VpcId === vpcId && instance.state !== 'stopped',
  steps: {
    settle(context, { id, data }) {
      const next = NEXT_STATE[data.state];
      if (next) enterState(context, id, next);
    },
  },
});

function release(context: Context, id: string): void {
  for (const eni of networkInterfaces.find(context, 'parent', id)) {
    if (eni.data.attachment?.DeleteOnTermination) networkInterfaces.remove(context, eni.id);
    else networkInterfaces.update(context, eni.id, { attachment: undefined });
  }
  for (const volume of volumes.find(context, 'attachment.instance-id', id)) {
    if (attachmentTo(volume.data, id)?.DeleteOnTermination) volumes.remove(context, volume.id);
    else detachVolume(context, volume, id);
  }
  const { data } = instances.retire(context, id, {
    SubnetId: undefined,
    VpcId: undefined,
    IamInstanceProfile: undefined,
    profileAssociationId: undefined,
  });
  if (data.SpotInstanceRequestId) afterSpotTermination(context, data.SpotInstanceRequestId);
}

export function enterState(context: Context, id: string, state: InstanceStateName): void {
  const shutDown = state !== 'pending' && state !== 'running';
  const Code = 'Client.UserInitiatedShutdown';
  instances.update(context, id, {
    state,
    StateReason: shutDown ? { Code, Message: `${Code}: User initiated shutdown` } : undefined,
    StateTransitionReason: shutDown ? 'User initiated' : '',
    ...(state === 'pending' && { LaunchTime: new Date(context.now) }),
  });
  if (NEXT_STATE[state]) instances.later(context, id, 'settle');
  else for (const eni of networkInterfaces.find(context, 'parent', id)) refreshPublicIp(context, eni.data);
  context.world.announce({
    source: 'aws.ec2',
    detailType: 'EC2 Instance State-change Notification',
    account: context.account,
    region: context.region,
    resources: [arnOf(context, 'instance', id)],
    detail: { 'instance-id': id, state },
  });
  if (state === 'terminated') release(context, id);
}

export function requireInState(
  context: Context,
  id: string | undefined,
  ...states: InstanceStateName[]
): Row<InstanceData> {
  const row = instances.require(context, id);
  if (states.includes(row.data.state)) return row;
  throw awsError('IncorrectInstanceState', `The instance '${id}' is not in the '${states.join("' or '")}' state.`);
}

export function primaryInterface(context: Context, instanceId: string): Row<Eni> {
  const eni = networkInterfaces
    .find(context, 'parent', instanceId)
    .find(({ data }) => data.attachment?.DeviceIndex === 0);
  if (!eni)
    throw awsError(
      'IncorrectInstanceState',
      `The instance '${instanceId}' is not in a valid state for this operation.`,
    );
  return eni;
}

const stateView = (Name: InstanceStateName): InstanceState => ({ Name, Code: STATE_CODES[Name] });

function attachedView(row: Row<Eni>, context: Context): InstanceNetworkInterface {
  const { AvailabilityZone: _zone, RequesterManaged: _managed, TagSet: _tags, ...eni } = interfaceView(row, context);
  return eni;
}

export function instanceView(row: Row<InstanceData>, context: Context): Instance {
  const {
    state,
    reservationId: _id,
    attributes: _attributes,
    profileAssociationId: _association,
    ...instance
  } = tagged(row);
  const NetworkInterfaces = networkInterfaces
    .readBy(context, 'parent', row.id)
    .map((eni) => attachedView(eni, context));
  const primary = NetworkInterfaces.find(({ Attachment }) => Attachment?.DeviceIndex === 0);
  // A launching instance doesn't show its volumes yet.
  const attached = state === 'pending' ? [] : volumes.readBy(context, 'attachment.instance-id', row.id);
  return {
    ...instance,
    State: stateView(state),
    NetworkInterfaces,
    SecurityGroups: primary?.Groups ?? [],
    SourceDestCheck: primary?.SourceDestCheck,
    PrivateIpAddress: primary?.PrivateIpAddress,
    PrivateDnsName: primary?.PrivateDnsName ?? '',
    PublicIpAddress: primary?.Association?.PublicIp,
    PublicDnsName: primary?.Association?.PublicDnsName ?? '',
    Ipv6Address: primary?.Ipv6Addresses?.[0]?.Ipv6Address,
    BlockDeviceMappings: attached.map(({ id: VolumeId, data }) => {
      const { Device, AttachTime, DeleteOnTermination } = attachmentTo(data, row.id) ?? {};
      return { DeviceName: Device, Ebs: { VolumeId, AttachTime, DeleteOnTermination, Status: 'attached' } };
    }),
  };
}

export function reservationView(rows: Row<InstanceData>[], context: Context): Reservation {
  const Instances = rows.map((row) => instanceView(row, context));
  return { ReservationId: rows[0]?.data.reservationId, OwnerId: context.account, Groups: [], Instances };
}

function move(context: Context, { id, data }: Row<InstanceData>, to: InstanceStateName): InstanceStateChange {
  const underWay = data.state === to || data.state === NEXT_STATE[to];
  if (!underWay) enterState(context, id, to);
  return { InstanceId: id, PreviousState: stateView(data.state), CurrentState: stateView(underWay ? data.state : to) };
}

function checkUnprotected({ id, data }: Row<InstanceData>, attribute: 'Termination' | 'Stop', verb: string): void {
  if (!data.attributes[`DisableApi${attribute}`] || data.state === 'terminated') return;
  throw awsError(
    'OperationNotPermitted',
    `The instance '${id}' may not be ${verb}. Modify its 'disableApi${attribute}' instance attribute and try again.`,
  );
}

export const instanceActions: Actions<EC2> = {
  DescribeInstances(input, context) {
    const { rows, NextToken } = instances.describe(context, input, input.InstanceIds, 'rows', (row) =>
      reservationView([row], context),
    );
    const reservations = new Map<string | undefined, Reservation>();
    for (const { Instances = [], ...reservation } of rows) {
      const earlier = reservations.get(reservation.ReservationId)?.Instances ?? [];
      reservations.set(reservation.ReservationId, { ...reservation, Instances: [...earlier, ...Instances] });
    }
    return { Reservations: [...reservations.values()], NextToken };
  },

  StartInstances: ({ InstanceIds = [] }, context) => ({
    StartingInstances: InstanceIds.map((id) =>
      move(context, requireInState(context, id, 'stopped', 'pending', 'running'), 'pending'),
    ),
  }),

  StopInstances: ({ InstanceIds = [], Hibernate }, context) => ({
    StoppingInstances: InstanceIds.map((id) => {
      const row = requireInState(context, id, 'running', 'stopping', 'stopped');
      checkUnprotected(row, 'Stop', 'stopped');
      if (spotRequests.get(context, row.data.SpotInstanceRequestId)?.data.Type === 'one-time') {
        throw awsError(
          'UnsupportedOperation',
          `You can't stop the Spot Instance '${id}' because it is associated with a one-time Spot Instance request.`,
        );
      }
      if (Hibernate && !row.data.HibernationOptions?.Configured) {
        throw awsError(
          'UnsupportedHibernationConfiguration',
          `The instance '${id}' was not launched with hibernation enabled.`,
        );
      }
      return move(context, row, 'stopping');
    }),
  }),

  RebootInstances({ InstanceIds = [] }, context) {
    for (const id of InstanceIds) requireInState(context, id, 'running');
    return {};
  },

  TerminateInstances: ({ InstanceIds = [] }, context) => ({
    TerminatingInstances: InstanceIds.map((id) => {
      const row = instances.require(context, id);
      checkUnprotected(row, 'Termination', 'terminated');
      return move(context, row, 'shutting-down');
    }),
  }),
};
