import {
  AssociateIamInstanceProfileCommand,
  DisassociateIamInstanceProfileCommand,
  ModifyInstanceAttributeCommand,
  type ModifyInstanceAttributeRequest,
  ModifyInstanceCapacityReservationAttributesCommand,
  ModifyInstanceCpuOptionsCommand,
  ModifyInstanceCreditSpecificationCommand,
  ModifyInstanceMetadataOptionsCommand,
  ModifyInstancePlacementCommand,
  MonitorInstancesCommand,
  paginateDescribeIamInstanceProfileAssociations,
  paginateDescribeSecurityGroups,
  ReplaceIamInstanceProfileAssociationCommand,
  UnmonitorInstancesCommand,
} from '@aws-sdk/client-ec2';
import { KnownFailure, present } from '../../../aws/failures.ts';
import { collect } from '../../../aws/pages.ts';
import type { Cloud } from '../../../model/cloud.ts';
import type { Declaration, UpdateOf } from '../../define.ts';
import { userDataBytes } from '../launch-values.ts';
import { modifyBlockDevices } from './block-devices.ts';
import type { fields, InstanceSpec } from './fields.ts';
import { profileOf, reservationOf } from './launch.ts';
import { modifyInterface } from './network-interfaces.ts';
import type { ObservedInstance } from './observe.ts';
import { tagVolumes } from './volume-tags.ts';

type Update = UpdateOf<ObservedInstance, typeof fields>;

const setAttribute =
  (attribute: (spec: InstanceSpec) => Partial<ModifyInstanceAttributeRequest>): Update =>
  ({ cloud, id, spec }) =>
    cloud.ec2.send(new ModifyInstanceAttributeCommand({ ...attribute(spec), InstanceId: id }));

async function defaultGroup(cloud: Cloud, vpcId = ''): Promise<string> {
  const Filters = [
    { Name: 'vpc-id', Values: [vpcId] },
    { Name: 'group-name', Values: ['default'] },
  ];
  const [group] = await collect(
    paginateDescribeSecurityGroups({ client: cloud.ec2 }, { Filters }),
    (page) => page.SecurityGroups,
  );
  return present(group?.GroupId, 'default security group');
}

const setGroups: Update = async (edit) => {
  const { cloud, id, observed, spec } = edit;
  const groups = spec.securityGroupIds?.length ? spec.securityGroupIds : [await defaultGroup(cloud, observed.VpcId)];
  // The instance's own call is refused once it has a second interface.
  if ((observed.NetworkInterfaces?.length ?? 0) > 1) return modifyInterface(edit, { deviceIndex: 0, groups });
  return cloud.ec2.send(new ModifyInstanceAttributeCommand({ InstanceId: id, Groups: groups }));
};

const setIpv6: Update = (edit) =>
  modifyInterface(edit, {
    deviceIndex: 0,
    ipv6AddressCount: edit.spec.ipv6AddressCount,
    ipv6Addresses: edit.spec.ipv6Addresses,
  });

const setProfile: Update = async ({ cloud: { ec2 }, id, observed, spec }) => {
  const IamInstanceProfile = profileOf(spec);
  const associations = await collect(
    paginateDescribeIamInstanceProfileAssociations(
      { client: ec2 },
      { Filters: [{ Name: 'instance-id', Values: [id] }] },
    ),
    (page) => page.IamInstanceProfileAssociations,
  );
  const current = associations.find((each) => each.InstanceId === id && each.State !== 'disassociated');
  if (current && current.State !== 'associated')
    throw new KnownFailure('blocked', `The instance's profile is still ${current.State}`);
  const AssociationId = current?.AssociationId;
  // Only a running instance can swap its profile in one step.
  if (current && IamInstanceProfile && observed.State?.Name === 'running')
    return ec2.send(new ReplaceIamInstanceProfileAssociationCommand({ AssociationId, IamInstanceProfile }));
  if (current) await ec2.send(new DisassociateIamInstanceProfileCommand({ AssociationId }));
  return IamInstanceProfile && ec2.send(new AssociateIamInstanceProfileCommand({ InstanceId: id, IamInstanceProfile }));
};

const setMetadataOptions: Update = ({ cloud, id, changed, spec, observed }) =>
  cloud.ec2.send(
    new ModifyInstanceMetadataOptionsCommand({
      InstanceId: id,
      HttpEndpoint: changed['metadataOptions.httpEndpoint'],
      // AWS wants this with any change of the others.
      HttpTokens: spec['metadataOptions.httpTokens'] ?? observed.MetadataOptions?.HttpTokens,
      HttpPutResponseHopLimit: changed['metadataOptions.httpPutResponseHopLimit'],
    }),
  );

const setCpuOptions: Update = ({ cloud, id, spec, observed }) =>
  cloud.ec2.send(
    new ModifyInstanceCpuOptionsCommand({
      InstanceId: id,
      CoreCount: spec['cpuOptions.coreCount'] ?? observed.CpuOptions?.CoreCount,
      ThreadsPerCore: spec['cpuOptions.threadsPerCore'] ?? observed.CpuOptions?.ThreadsPerCore,
    }),
  );

const setCpuCredits: Update = async ({ cloud, id, spec }) => {
  const InstanceCreditSpecifications = [{ InstanceId: id, CpuCredits: spec['creditSpecification.cpuCredits'] }];
  const reply = await cloud.ec2.send(new ModifyInstanceCreditSpecificationCommand({ InstanceCreditSpecifications }));
  const error = reply.UnsuccessfulInstanceCreditSpecifications?.[0]?.Error;
  if (error) throw new KnownFailure('refused', `${error.Code}: ${error.Message}`);
};

const setPlacement: Update = ({ cloud, id, changed, spec }) =>
  cloud.ec2.send(
    new ModifyInstancePlacementCommand({
      InstanceId: id,
      GroupName:
        'placement.groupName' in changed || 'placement.partitionNumber' in changed
          ? (spec['placement.groupName'] ?? '')
          : undefined,
      PartitionNumber: changed['placement.partitionNumber'],
      Tenancy: changed['placement.tenancy'],
      Affinity: changed['placement.affinity'],
      HostId: changed['placement.hostId'],
      HostResourceGroupArn: changed['placement.hostResourceGroupArn'],
    }),
  );

const setReservation: Update = ({ cloud, id, spec }) =>
  cloud.ec2.send(
    new ModifyInstanceCapacityReservationAttributesCommand({
      InstanceId: id,
      CapacityReservationSpecification: reservationOf(spec) ?? { CapacityReservationPreference: 'open' },
    }),
  );

/** The type comes first, since it decides what the others may be. */
export const updates: Declaration<ObservedInstance, typeof fields>['updates'] = {
  instanceType: setAttribute((spec) => ({ InstanceType: { Value: spec.instanceType } })),
  // Unlike at launch, the SDK encodes this value itself.
  userData: setAttribute((spec) => ({ UserData: { Value: userDataBytes(spec.userData ?? '') } })),
  kernelId: setAttribute((spec) => ({ Kernel: { Value: spec.kernelId } })),
  ramDiskId: setAttribute((spec) => ({ Ramdisk: { Value: spec.ramDiskId } })),
  ebsOptimized: setAttribute((spec) => ({ EbsOptimized: { Value: spec.ebsOptimized } })),
  disableAPITermination: setAttribute((spec) => ({ DisableApiTermination: { Value: spec.disableAPITermination } })),
  instanceInitiatedShutdownBehavior: setAttribute((spec) => ({
    InstanceInitiatedShutdownBehavior: { Value: spec.instanceInitiatedShutdownBehavior },
  })),
  securityGroupIds: setGroups,
  ipv6AddressCount: setIpv6,
  ipv6Addresses: setIpv6,
  async networkInterfaces(edit) {
    for (const wanted of edit.spec.networkInterfaces ?? []) await modifyInterface(edit, wanted);
  },
  blockDeviceMappings: (edit) => modifyBlockDevices(edit, edit.spec.blockDeviceMappings),
  tagSpecifications: (edit) => tagVolumes(edit, edit.spec.tagSpecifications, edit.spec.blockDeviceMappings),
  'iamInstanceProfile.name': setProfile,
  'iamInstanceProfile.arn': setProfile,
  'metadataOptions.httpEndpoint': setMetadataOptions,
  'metadataOptions.httpTokens': setMetadataOptions,
  'metadataOptions.httpPutResponseHopLimit': setMetadataOptions,
  'monitoring.enabled': ({ cloud: { ec2 }, id, spec }) =>
    spec['monitoring.enabled']
      ? ec2.send(new MonitorInstancesCommand({ InstanceIds: [id] }))
      : ec2.send(new UnmonitorInstancesCommand({ InstanceIds: [id] })),
  'cpuOptions.coreCount': setCpuOptions,
  'cpuOptions.threadsPerCore': setCpuOptions,
  'creditSpecification.cpuCredits': setCpuCredits,
  'placement.groupName': setPlacement,
  'placement.partitionNumber': setPlacement,
  'placement.tenancy': setPlacement,
  'placement.affinity': setPlacement,
  'placement.hostId': setPlacement,
  'placement.hostResourceGroupArn': setPlacement,
  'capacityReservationSpecification.capacityReservationsPreference': setReservation,
  'capacityReservationSpecification.capacityReservationTarget.capacityReservationId': setReservation,
};
