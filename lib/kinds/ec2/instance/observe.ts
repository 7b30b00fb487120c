import {
  DescribeInstanceAttributeCommand,
  type Instance,
  type InstanceAttribute,
  type InstanceAttributeName,
  paginateDescribeInstanceCreditSpecifications,
  paginateDescribeInstances,
  paginateDescribeSpotInstanceRequests,
  type SpotInstanceRequest,
} from '@aws-sdk/client-ec2';
import { present } from '../../../aws/failures.ts';
import { collect } from '../../../aws/pages.ts';
import type { Cloud } from '../../../model/cloud.ts';
import type { Phase, Query, Summary } from '../../../model/kind.ts';
import { chunks } from '../../../model/message.ts';
import { describing } from '../describe.ts';

export type ObservedInstance = Instance & { spotRequest?: SpotInstanceRequest | undefined };

const describeInstances = describing(
  paginateDescribeInstances,
  (page) => page.Reservations?.flatMap((reservation) => reservation.Instances ?? []),
  'instance-id',
);

export const describeSpotRequests = describing(
  paginateDescribeSpotInstanceRequests,
  (page) => page.SpotInstanceRequests,
  'spot-instance-request-id',
);

export async function observeInstances(cloud: Cloud, query: Query): Promise<ObservedInstance[]> {
  const instances = await describeInstances(cloud, query);
  const values = instances.flatMap((instance) => instance.SpotInstanceRequestId ?? []);
  const requests = await describeSpotRequests(cloud, { by: 'id', values });
  const byId = new Map(requests.map((request) => [request.SpotInstanceRequestId, request]));
  return instances.map((instance) => ({ ...instance, spotRequest: byId.get(instance.SpotInstanceRequestId) }));
}

export function attributeOf(
  cloud: Cloud,
  { InstanceId }: Instance,
  Attribute: InstanceAttributeName,
): Promise<InstanceAttribute> {
  return cloud.ec2.send(new DescribeInstanceAttributeCommand({ InstanceId, Attribute }));
}

async function readCpuCredits(cloud: Cloud, ids: string[]): Promise<Map<string, string | undefined>> {
  const calls = chunks(ids, 1000).map((InstanceIds) =>
    collect(
      paginateDescribeInstanceCreditSpecifications({ client: cloud.ec2 }, { InstanceIds }),
      (page) => page.InstanceCreditSpecifications,
    ),
  );
  return new Map((await Promise.all(calls)).flat().map(({ InstanceId = '', CpuCredits }) => [InstanceId, CpuCredits]));
}

/** Only burstable types have credits, and asking about any other would fail the whole batch. */
export async function cpuCreditsOf(
  cloud: Cloud,
  { InstanceId = '', InstanceType }: Instance,
): Promise<string | undefined> {
  return /^t\d/.test(InstanceType ?? '') ? cloud.batched(readCpuCredits, InstanceId) : undefined;
}

const PHASES: Record<string, Phase> = {
  running: 'ready',
  stopped: 'unavailable',
  'shutting-down': 'deleting',
  terminated: 'gone',
};

/** Its persistent request will launch another instance in its place, or has done so. */
function relaunches({ InstanceId, spotRequest: request }: ObservedInstance): boolean {
  if (request?.Type !== 'persistent') return false;
  const successorRuns =
    request.InstanceId !== InstanceId && request.Status?.Code === 'request-canceled-and-instance-running';
  return successorRuns || ['open', 'active', 'disabled'].includes(request.State ?? '');
}

export function summarizeInstance(instance: ObservedInstance): Summary {
  const state = instance.State?.Name ?? 'pending';
  const reason = instance.StateReason?.Message;
  const remains = state === 'terminated' && relaunches(instance);
  return {
    id: present(instance.InstanceId, 'instance id'),
    phase: remains ? 'unavailable' : (PHASES[state] ?? 'pending'),
    remains,
    aliases: [
      ...(instance.NetworkInterfaces ?? []).flatMap((each) => each.NetworkInterfaceId ?? []),
      ...(instance.BlockDeviceMappings ?? []).flatMap((each) => each.Ebs?.VolumeId ?? []),
    ],
    note: state === 'running' ? undefined : `The instance is ${state}${reason ? ` (${reason})` : ''}`,
    // An Auto Scaling group or another service replaces its own instances.
    builtIn: instance.Operator?.Managed || instance.Tags?.some((tag) => tag.Key === 'aws:autoscaling:groupName'),
    outputs: {
      instanceId: instance.InstanceId,
      state,
      instanceType: instance.InstanceType,
      imageId: instance.ImageId,
      architecture: instance.Architecture,
      platform: instance.Platform,
      launchTime: instance.LaunchTime?.toISOString(),
      placement: { availabilityZone: instance.Placement?.AvailabilityZone, tenancy: instance.Placement?.Tenancy },
      vpcId: instance.VpcId,
      subnetId: instance.SubnetId,
      privateIpAddress: instance.PrivateIpAddress,
      privateDnsName: instance.PrivateDnsName || undefined,
      publicIpAddress: instance.PublicIpAddress,
      publicDnsName: instance.PublicDnsName || undefined,
      rootDeviceType: instance.RootDeviceType,
      spotInstanceId: instance.SpotInstanceRequestId,
      iamInstanceProfile: instance.IamInstanceProfile && {
        arn: instance.IamInstanceProfile.Arn,
        id: instance.IamInstanceProfile.Id,
      },
      securityGroups: (instance.SecurityGroups ?? [])
        .map((group) => ({ groupId: group.GroupId ?? '', groupName: group.GroupName }))
        .sort((left, right) => left.groupId.localeCompare(right.groupId)),
      blockDeviceMapping: (instance.BlockDeviceMappings ?? [])
        .map(({ DeviceName = '', Ebs }) => ({
          deviceName: DeviceName,
          ebs: { volumeId: Ebs?.VolumeId, deleteOnTermination: Ebs?.DeleteOnTermination },
        }))
        .sort((left, right) => left.deviceName.localeCompare(right.deviceName)),
      networkInterfaces: (instance.NetworkInterfaces ?? [])
        .map((each) => ({
          networkInterfaceId: each.NetworkInterfaceId,
          attachment: { deviceIndex: each.Attachment?.DeviceIndex ?? 0 },
          macAddress: each.MacAddress,
          privateIpAddress: each.PrivateIpAddress,
          subnetId: each.SubnetId,
        }))
        .sort((left, right) => left.attachment.deviceIndex - right.attachment.deviceIndex),
    },
  };
}
