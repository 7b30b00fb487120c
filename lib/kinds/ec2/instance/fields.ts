import type { SpotInstanceRequest } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { Read, ValueField, ValueType } from '../../../model/field.ts';
import type { Change } from '../../../model/status.ts';
import type { SpecOf } from '../../define.ts';
import { fieldsOf } from '../../field.ts';
import { fromAwsTags } from '../../tags.ts';
import { exactly, flag, oneOf, setOf, text } from '../../value-types.ts';
import { clientToken } from '../client-token.ts';
import { positive } from '../ebs.ts';
import { instanceType, instant, price, userData } from '../launch-values.ts';
import { blockDeviceChange, blockDevices, readBlockDevices, unreadOfBlockDevices } from './block-devices.ts';
import {
  addressCount,
  describeInterface,
  interfaceAt,
  interfaceChange,
  ipv4Address,
  ipv6Addresses,
  networkInterfaces,
  readInterfaces,
} from './network-interfaces.ts';
import { attributeOf, cpuCreditsOf, type ObservedInstance } from './observe.ts';
import { launchTags, readVolumeTags } from './volume-tags.ts';

type Reader<Value> = Read<Value, ObservedInstance>;

/** AWS cannot stop an instance with an instance-store root, or a Spot Instance whose request is not persistent. */
function stopping(_desired: unknown, _current: unknown, instance: ObservedInstance): Change {
  const fleeting = instance.InstanceLifecycle === 'spot' && instance.spotRequest?.Type === 'one-time';
  return fleeting || instance.RootDeviceType === 'instance-store' ? 'replace' : 'restart';
}

/** A Spot Instance keeps its type and its place even while it is stopped. */
function moving(desired: unknown, current: unknown, instance: ObservedInstance): Change {
  return instance.InstanceLifecycle === 'spot' ? 'replace' : stopping(desired, current, instance);
}

/** provider-aws requires some texts, so specs write an empty one for none. */
const orEmpty =
  (read: (instance: ObservedInstance) => string | undefined): Reader<string> =>
  (instance, { desired }) =>
    read(instance) || (desired === '' ? '' : undefined);

/** Every instance shows these, but some types refuse them at launch, so an imported manifest must not have them. */
const readCpuOption =
  (name: 'CoreCount' | 'ThreadsPerCore'): Reader<number> =>
  (instance, { desired }) =>
    desired && instance.CpuOptions?.[name];

const iamName: ValueType<string> = { schema: text.schema, canonical: (name) => name.toLowerCase() };

const readProfile =
  (form: (arn: string) => string | undefined, other: string): Reader<string> =>
  ({ IamInstanceProfile }, { desired, values }) => {
    const givenOtherwise = desired === undefined && values[other] !== undefined;
    return IamInstanceProfile?.Arn && !givenOtherwise ? form(IamInstanceProfile.Arn) : undefined;
  };

/** With no groups of its own, an instance is in its VPC's default group. */
const readGroups: Reader<string[]> = (instance, { desired, values }) => {
  const groups =
    (instance.NetworkInterfaces?.length ?? 0) > 1 ? interfaceAt(instance, 0)?.Groups : instance.SecurityGroups;
  const none = values.networkInterfaces || groups?.every((group) => group.GroupName === 'default');
  return none && !desired?.length ? desired : groups?.flatMap((group) => group.GroupId ?? []);
};

function primaryInterface(instance: ObservedInstance): ReturnType<typeof describeInterface> {
  return describeInterface(interfaceAt(instance, 0) ?? {});
}

/** AWS resolves these at launch, and reports only what they stood for. */
const imageAlias = (given?: string): [string] | undefined => (given?.startsWith('resolve:') ? [given] : undefined);
const versionAlias = (given?: string): [string] | undefined => (given?.startsWith('$') ? [given] : undefined);

const launchedFrom = (instance: ObservedInstance, part: 'id' | 'version'): string | undefined =>
  fromAwsTags(instance.Tags)[`aws:ec2launchtemplate:${part}`];

/** Only the Spot request shows these, and while it is not listed they are compared with what was launched. */
const spotOption = <Value extends string>(
  type: ValueType<Value>,
  read: (request: SpotInstanceRequest) => string | undefined,
): ValueField<Value, ObservedInstance> & { change: 'replace' } => ({
  form: 'value',
  type,
  change: 'replace',
  read: ({ InstanceLifecycle, spotRequest }, { desired }) =>
    (spotRequest ? read(spotRequest) : InstanceLifecycle && desired) as ReturnType<Reader<Value>>,
  unread: (value, instance) => (instance?.spotRequest ? undefined : [type.canonical(value)]),
});

const field = fieldsOf<ObservedInstance>();

export const fields = {
  imageId: field.replace(text, (instance, { desired }) => imageAlias(desired)?.[0] ?? instance.ImageId, {
    unread: imageAlias,
  }),
  instanceType: field.depends(instanceType, (instance) => instance.InstanceType, moving),
  userData: field.depends(
    userData,
    async (instance, { cloud, desired }) =>
      (await attributeOf(cloud, instance, 'userData')).UserData?.Value || (desired === undefined ? undefined : ''),
    stopping,
    { default: null, costly: true, sensitive: true },
  ),
  keyName: field.replace(
    text,
    orEmpty((instance) => instance.KeyName),
    { default: null },
  ),
  kernelId: field.depends(text, (instance) => instance.KernelId, stopping),
  ramDiskId: field.depends(text, (instance) => instance.RamdiskId, stopping),
  clientToken,
  'launchTemplate.launchTemplateId': field.replace(text, (instance) => launchedFrom(instance, 'id')),
  'launchTemplate.launchTemplateName': field.recorded(text),
  'launchTemplate.version': field.replace(
    text,
    (instance, { desired }) => versionAlias(desired)?.[0] ?? launchedFrom(instance, 'version'),
    { unread: versionAlias },
  ),

  subnetId: field.replace(text, (instance) => instance.SubnetId),
  privateIpAddress: field.replace(ipv4Address, (instance) => instance.PrivateIpAddress),
  securityGroupIds: field.inPlace(setOf(text), readGroups, { default: null }),
  ipv6AddressCount: field.inPlace(addressCount, (instance) => primaryInterface(instance).ipv6AddressCount, {
    derived: true,
    additive: true,
  }),
  ipv6Addresses: field.inPlace(
    ipv6Addresses,
    (instance, { desired }) => desired && primaryInterface(instance).ipv6Addresses,
  ),
  networkInterfaces: field.depends(networkInterfaces, readInterfaces, interfaceChange, {
    additive: true,
    // A read cannot tell an interface that the spec has dropped from one that an agent attached.
    unread: (all) =>
      all
        .map((each) => each.deviceIndex)
        .filter(Boolean)
        .sort(),
  }),

  blockDeviceMappings: field.depends(blockDevices, readBlockDevices, blockDeviceChange, {
    unread: unreadOfBlockDevices,
  }),
  ebsOptimized: field.depends(flag, (instance) => instance.EbsOptimized ?? false, stopping),
  tagSpecifications: field.inPlace(launchTags, readVolumeTags, { default: null }),

  'iamInstanceProfile.name': field.inPlace(
    iamName,
    readProfile((arn) => arn.split('/').at(-1), 'iamInstanceProfile.arn'),
    { default: null, derived: true },
  ),
  'iamInstanceProfile.arn': field.inPlace(
    iamName,
    readProfile((arn) => arn, 'iamInstanceProfile.name'),
    { default: null, derived: true },
  ),
  'metadataOptions.httpEndpoint': field.inPlace(
    oneOf('enabled', 'disabled'),
    (instance) => instance.MetadataOptions?.HttpEndpoint,
    { default: 'enabled' },
  ),
  // The image and the account set the defaults of these two.
  'metadataOptions.httpTokens': field.inPlace(
    oneOf('optional', 'required'),
    (instance) => instance.MetadataOptions?.HttpTokens,
  ),
  'metadataOptions.httpPutResponseHopLimit': field.inPlace(
    exactly(z.number().int().min(1).max(64)),
    (instance) => instance.MetadataOptions?.HttpPutResponseHopLimit,
  ),
  'monitoring.enabled': field.inPlace(
    flag,
    ({ Monitoring }) => Monitoring?.State === 'enabled' || Monitoring?.State === 'pending',
    { default: false },
  ),
  disableAPITermination: field.inPlace(
    flag,
    async (instance, { cloud }) =>
      (await attributeOf(cloud, instance, 'disableApiTermination')).DisableApiTermination?.Value ?? false,
    { default: false, costly: true },
  ),
  instanceInitiatedShutdownBehavior: field.inPlace(
    oneOf('stop', 'terminate'),
    async (instance, { cloud }) =>
      (await attributeOf(cloud, instance, 'instanceInitiatedShutdownBehavior')).InstanceInitiatedShutdownBehavior
        ?.Value,
    { default: 'stop', costly: true },
  ),
  'hibernationOptions.configured': field.replace(flag, (instance) => instance.HibernationOptions?.Configured ?? false, {
    default: false,
  }),
  licenseSpecifications: field.replace(
    setOf(exactly(z.strictObject({ licenseConfigurationArn: text.schema }))),
    ({ Licenses = [] }, { desired }) =>
      Licenses.length || desired
        ? Licenses.map((each) => ({ licenseConfigurationArn: each.LicenseConfigurationArn ?? '' }))
        : undefined,
  ),

  'cpuOptions.coreCount': field.depends(positive, readCpuOption('CoreCount'), moving, {
    derived: true,
  }),
  'cpuOptions.threadsPerCore': field.depends(positive, readCpuOption('ThreadsPerCore'), moving, {
    derived: true,
  }),
  'creditSpecification.cpuCredits': field.inPlace(
    oneOf('standard', 'unlimited'),
    (instance, { cloud }) => cpuCreditsOf(cloud, instance),
    { costly: true },
  ),

  'placement.availabilityZone': field.replace(text, (instance) => instance.Placement?.AvailabilityZone),
  'placement.spreadDomain': field.replace(text, (instance) => instance.Placement?.SpreadDomain),
  'placement.groupName': field.depends(
    text,
    orEmpty((instance) => instance.Placement?.GroupName),
    moving,
    { default: null },
  ),
  'placement.partitionNumber': field.depends(positive, (instance) => instance.Placement?.PartitionNumber, moving),
  'placement.tenancy': field.depends(
    oneOf('default', 'dedicated', 'host'),
    (instance) => instance.Placement?.Tenancy,
    moving,
  ),
  'placement.affinity': field.depends(oneOf('default', 'host'), (instance) => instance.Placement?.Affinity, moving),
  'placement.hostId': field.depends(text, (instance) => instance.Placement?.HostId, moving),
  'placement.hostResourceGroupArn': field.depends(text, (instance) => instance.Placement?.HostResourceGroupArn, moving),
  'capacityReservationSpecification.capacityReservationsPreference': field.depends(
    oneOf('open', 'none', 'capacity-reservations-only'),
    ({ CapacityReservationSpecification: actual }, { desired }) =>
      actual?.CapacityReservationPreference ??
      (actual?.CapacityReservationTarget && desired === 'open' ? desired : undefined),
    stopping,
    { default: 'open' },
  ),
  'capacityReservationSpecification.capacityReservationTarget.capacityReservationId': field.depends(
    text,
    (instance) => instance.CapacityReservationSpecification?.CapacityReservationTarget?.CapacityReservationId,
    stopping,
    { default: null },
  ),

  'instanceMarketOptions.marketType': field.replace(
    oneOf('spot', 'capacity-block'),
    (instance) => instance.InstanceLifecycle,
    { default: null },
  ),
  'instanceMarketOptions.spotOptions.spotInstanceType': spotOption(
    oneOf('one-time', 'persistent'),
    (request) => request.Type,
  ),
  'instanceMarketOptions.spotOptions.instanceInterruptionBehavior': spotOption(
    oneOf('hibernate', 'stop', 'terminate'),
    (request) => request.InstanceInterruptionBehavior,
  ),
  'instanceMarketOptions.spotOptions.maxPrice': spotOption(price, (request) => request.SpotPrice),
  'instanceMarketOptions.spotOptions.validUntil': spotOption(instant, (request) => request.ValidUntil?.toISOString()),
};

export type InstanceSpec = SpecOf<typeof fields>;
