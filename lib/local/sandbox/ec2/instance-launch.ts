import {
  type EC2,
  type InstanceNetworkInterfaceSpecification,
  type RunInstancesRequest,
  ShutdownBehavior,
  Tenancy,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Tags } from '../core/table.ts';
import { checkOneOf, checkRange, invalidCombination, invalidValue, refuseUnmodelled, required } from './checks.ts';
import { enterState, type InstanceData, instances, reservationView } from './instance.ts';
import {
  capacityReservation,
  checkInstanceType,
  checkMetadataTags,
  checkUserData,
  cpuCredits,
  cpuOptions,
  instanceProfile,
  metadataOptions,
} from './instance-options.ts';
import { withTemplate } from './launch-template.ts';
import { createInterface, networkInterfaces } from './network-interface.ts';
import { attachInterface } from './network-interface-calls.ts';
import { newId } from './resource.ts';
import { defaultVpcId, groupNamed } from './security-group.ts';
import { requestSpot } from './spot.ts';
import { subnets } from './subnet.ts';
import { tagsOnCreate } from './tag-rules.ts';
import { idsOnce } from './tokens.ts';
import { attachVolume, createVolume, SNAPSHOT_GIB } from './volume.ts';
import { vpcs } from './vpc.ts';
import { zoneFor } from './zones.ts';

const ROOT_DEVICE = '/dev/xvda';

export function launchTags(request: Pick<RunInstancesRequest, 'TagSpecifications'>, type: string): Tags {
  return tagsOnCreate(request.TagSpecifications, type, [
    'instance',
    'volume',
    'network-interface',
    'spot-instances-request',
  ]);
}

function defaultSubnet(context: Context, request: RunInstancesRequest): string {
  defaultVpcId(context);
  const { ZoneName } = zoneFor(context, request.Placement ?? {});
  const subnet = subnets.find(context, 'default-for-az', 'true').find(({ data }) => data.AvailabilityZone === ZoneName);
  if (!subnet) throw awsError('InvalidInput', `No default subnet for availability zone: '${ZoneName}'.`);
  return subnet.id;
}

function interfacesOf(context: Context, request: RunInstancesRequest): InstanceNetworkInterfaceSpecification[] {
  const {
    NetworkInterfaces,
    SubnetId,
    SecurityGroupIds = [],
    SecurityGroups = [],
    PrivateIpAddress,
    Ipv6Addresses,
    Ipv6AddressCount,
  } = request;
  if (!NetworkInterfaces) {
    if (SubnetId && SecurityGroups.length > 0)
      throw invalidCombination('The parameter groupName cannot be used with the parameter subnet');
    const Groups = [...SecurityGroupIds, ...SecurityGroups.map((name) => groupNamed(context, name).id)];
    return [{ DeviceIndex: 0, SubnetId, Groups, PrivateIpAddress, Ipv6Addresses, Ipv6AddressCount }];
  }
  const clash = (
    ['SubnetId', 'SecurityGroupIds', 'SecurityGroups', 'PrivateIpAddress', 'Ipv6Addresses', 'Ipv6AddressCount'] as const
  ).find((name) => request[name] !== undefined);
  if (clash)
    throw invalidCombination(
      `Network interfaces and an instance-level ${clash} may not be specified on the same request`,
    );
  for (const each of NetworkInterfaces) {
    refuseUnmodelled(context, each, 'Ipv4Prefixes', 'Ipv4PrefixCount');
    checkOneOf('InterfaceType', each.InterfaceType, ['interface', 'efa', 'efa-only']);
    if (each.AssociatePublicIpAddress && (NetworkInterfaces.length > 1 || each.NetworkInterfaceId)) {
      throw invalidCombination(
        'The associatePublicIPAddress parameter can only be specified for a single, new network interface.',
      );
    }
    if (
      each.NetworkInterfaceId &&
      (each.SubnetId || each.Groups || each.PrivateIpAddress || each.DeleteOnTermination)
    ) {
      throw invalidCombination(
        'An existing network interface may not be given a subnet, groups, an address or deleteOnTermination',
      );
    }
  }
  if (!NetworkInterfaces.some(({ DeviceIndex }) => DeviceIndex === 0)) {
    throw invalidValue('When specifying network interfaces, you must include a device at index 0.');
  }
  return NetworkInterfaces.toSorted((a, b) => (a.DeviceIndex ?? 0) - (b.DeviceIndex ?? 0));
}

/** Gives an instance its interfaces, and returns the primary one's subnet. */
function connect(context: Context, request: RunInstancesRequest, instanceId: string): string {
  const wanted = interfacesOf(context, request);
  const [primarySubnet = ''] = wanted.map((each) => {
    const { NetworkInterfaceId: existing, DeleteOnTermination = !existing } = each;
    let eni = existing ? networkInterfaces.require(context, existing) : undefined;
    if (!eni) {
      const subnet = subnets.require(context, each.SubnetId ?? defaultSubnet(context, request));
      const { AssociatePublicIpAddress = wanted.length === 1 && subnet.data.MapPublicIpOnLaunch } = each;
      const options = { tags: launchTags(request, 'network-interface'), implicit: DeleteOnTermination };
      eni = createInterface(context, { ...each, SubnetId: subnet.id, AssociatePublicIpAddress }, options);
    }
    attachInterface(context, eni, instanceId, required(each.DeviceIndex, 'deviceIndex'), DeleteOnTermination);
    return eni.data.subnetId;
  });
  return primarySubnet;
}

function addVolumes(
  context: Context,
  request: RunInstancesRequest,
  InstanceId: string,
  AvailabilityZone?: string,
): void {
  const mappings = request.BlockDeviceMappings ?? [];
  const names = mappings.map(({ DeviceName }) => required(DeviceName, 'deviceName'));
  for (const { DeviceName: Device = '', Ebs, VirtualName, NoDevice } of names.includes(ROOT_DEVICE)
    ? mappings
    : [{ DeviceName: ROOT_DEVICE }, ...mappings]) {
    const root = Device === ROOT_DEVICE;
    if (!/^(\/dev\/)?(sd|xvd|hd)[a-z]{1,2}\d*$/.test(Device))
      throw awsError('InvalidBlockDeviceMapping', `Invalid device name ${Device}`);
    if (!root && (NoDevice !== undefined || !Ebs)) {
      required(NoDevice ?? VirtualName, 'ebs, virtualName or noDevice');
      continue;
    }
    const {
      VolumeSize: Size,
      DeleteOnTermination = true,
      SnapshotId = root ? 'snap-0a111a9e000000001' : undefined,
      ...ebs
    } = Ebs ?? {};
    if (root && (Size ?? SNAPSHOT_GIB) < SNAPSHOT_GIB) {
      throw awsError(
        'InvalidBlockDeviceMapping',
        `Volume of size ${Size}GB is smaller than snapshot '${SnapshotId}', expect size>= ${SNAPSHOT_GIB}GB`,
      );
    }
    const options = { tags: launchTags(request, 'volume'), implicit: root || DeleteOnTermination };
    const volume = createVolume(context, { ...ebs, Size, SnapshotId, AvailabilityZone }, options);
    attachVolume(context, volume, { InstanceId, Device, DeleteOnTermination });
  }
}

/** Any well-formed image, key pair, placement group, host or licence is taken to exist. */
function settingsOf(context: Context, request: RunInstancesRequest): Omit<InstanceData, 'state' | 'reservationId'> {
  const ImageId = required(request.ImageId, 'ImageId');
  if (!/^ami-([0-9a-f]{8}|[0-9a-f]{17})$/.test(ImageId))
    throw awsError('InvalidAMIID.Malformed', `Invalid id: "${ImageId}" (expecting "ami-...")`);
  const InstanceType = checkInstanceType(request.InstanceType ?? 'm1.small');
  checkOneOf('InstanceInitiatedShutdownBehavior', request.InstanceInitiatedShutdownBehavior, ShutdownBehavior);
  return {
    ImageId,
    InstanceType,
    Architecture: /^[a-z]+\dg/.test(InstanceType) ? 'arm64' : 'x86_64',
    KeyName: request.KeyName,
    KernelId: request.KernelId,
    RamdiskId: request.RamdiskId,
    ClientToken: request.ClientToken,
    EbsOptimized: request.EbsOptimized ?? false,
    Monitoring: { State: request.Monitoring?.Enabled ? 'enabled' : 'disabled' },
    CpuOptions: cpuOptions(InstanceType, request.CpuOptions),
    MetadataOptions: metadataOptions(request.MetadataOptions),
    CapacityReservationSpecification: capacityReservation(request.CapacityReservationSpecification),
    CapacityReservationId: request.CapacityReservationSpecification?.CapacityReservationTarget?.CapacityReservationId,
    HibernationOptions: { Configured: false, ...request.HibernationOptions },
    EnclaveOptions: { Enabled: false, ...request.EnclaveOptions },
    MaintenanceOptions: { AutoRecovery: 'default', ...request.MaintenanceOptions },
    PrivateDnsNameOptions: { HostnameType: 'ip-name', ...request.PrivateDnsNameOptions },
    Licenses: request.LicenseSpecifications,
    IamInstanceProfile: request.IamInstanceProfile && instanceProfile(context, request.IamInstanceProfile),
    profileAssociationId: request.IamInstanceProfile && newId(context, 'iip-assoc'),
    RootDeviceName: ROOT_DEVICE,
    RootDeviceType: 'ebs',
    Hypervisor: 'xen',
    VirtualizationType: 'hvm',
    EnaSupport: true,
    PlatformDetails: 'Linux/UNIX',
    ProductCodes: [],
    attributes: {
      DisableApiTermination: request.DisableApiTermination ?? false,
      DisableApiStop: request.DisableApiStop ?? false,
      InstanceInitiatedShutdownBehavior: request.InstanceInitiatedShutdownBehavior ?? 'stop',
      UserData: checkUserData(request.UserData),
      CpuCredits: cpuCredits(InstanceType, request.CreditSpecification?.CpuCredits),
    },
  };
}

export function launch(
  context: Context,
  request: RunInstancesRequest,
  tags: Tags,
  extra: Partial<InstanceData>,
): string {
  const settings = settingsOf(context, request);
  const { Placement = {} } = request;
  checkOneOf('Tenancy', Placement.Tenancy, Tenancy);
  checkMetadataTags(settings.MetadataOptions, Object.keys(tags));
  const { id } = instances.add(context, { tags }, (InstanceId) => {
    const { SubnetId, VpcId, AvailabilityZone } = subnets.existing(context, connect(context, request, InstanceId)).data;
    if ((Placement.AvailabilityZone ?? AvailabilityZone) !== AvailabilityZone) {
      throw invalidValue(
        `Value (${Placement.AvailabilityZone}) for parameter availabilityZone is invalid. Subnet '${SubnetId}' is in the availability zone ${AvailabilityZone}`,
      );
    }
    addVolumes(context, request, InstanceId, AvailabilityZone);
    const dedicated =
      vpcs.existing(context, VpcId).data.InstanceTenancy === 'dedicated' && Placement.Tenancy !== 'host';
    return {
      ...settings,
      InstanceId,
      SubnetId,
      VpcId,
      Placement: {
        GroupName: '',
        ...Placement,
        AvailabilityZone,
        Tenancy: dedicated ? 'dedicated' : (Placement.Tenancy ?? 'default'),
      },
      AmiLaunchIndex: 0,
      state: 'pending',
      reservationId: newId(context, 'r'),
      ...extra,
    };
  });
  enterState(context, id, 'pending');
  return id;
}

function launchAll(context: Context, input: RunInstancesRequest): string[] {
  const { request, templateTags } = withTemplate(context, input);
  if (request.ElasticGpuSpecification || request.ElasticInferenceAccelerators) {
    throw awsError('UnsupportedOperation', 'Elastic Graphics and Elastic Inference have reached their end of life.');
  }
  refuseUnmodelled(
    context,
    request,
    'SecondaryInterfaces',
    'Operator',
    'NetworkPerformanceOptions',
    'EnablePrimaryIpv6',
  );
  const { MinCount = 1, MaxCount = 1 } = request;
  checkRange('MinCount', MinCount, 1, 1000);
  checkRange('MaxCount', MaxCount, MinCount, 1000);
  const tags = { ...launchTags(request, 'instance'), ...templateTags };
  const reservationId = newId(context, 'r');
  return Array.from({ length: MaxCount }, (_, AmiLaunchIndex) => {
    const id = launch(context, request, tags, { reservationId, AmiLaunchIndex });
    if (request.InstanceMarketOptions) requestSpot(context, request, id);
    return id;
  });
}

export const launchActions: Actions<EC2> = {
  RunInstances(input, context) {
    const subnet = subnets.get(context, input.SubnetId ?? input.NetworkInterfaces?.[0]?.SubnetId);
    const zone = subnet?.data.AvailabilityZone ?? input.Placement?.AvailabilityZone;
    const rows = idsOnce(context, input, () => launchAll(context, input), zone).map((id) => {
      const row = instances.get(context, id);
      if (row && instances.isLive(row)) return row;
      throw awsError(
        'IdempotentInstanceTerminated',
        `The client token you have provided is associated with a terminated instance: ${id}. Please use a different client token.`,
      );
    });
    return reservationView(rows, { ...context, consistent: true });
  },
};
