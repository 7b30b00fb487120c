import {
  type EC2,
  type InstanceAttribute,
  type InstanceMonitoring,
  type ModifyInstanceAttributeRequest,
  ShutdownBehavior,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError, NotModelledError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, invalidCombination, invalidValue, onlyOne, refuseUnmodelled, required } from './checks.ts';
import {
  type InstanceAttributes,
  type InstanceData,
  instances,
  instanceView,
  primaryInterface,
  requireInState,
} from './instance.ts';
import {
  capacityReservation,
  checkInstanceType,
  checkMetadataTags,
  checkUserData,
  cpuCredits,
  cpuOptions,
  isBurstable,
  metadataOptions,
} from './instance-options.ts';
import { networkInterfaces } from './network-interface.ts';
import { groupsIn } from './security-group.ts';
import { attachmentTo, volumes } from './volume.ts';

type Instance = Row<InstanceData>;

const NEED_A_STOP = [
  'InstanceType',
  'UserData',
  'Kernel',
  'Ramdisk',
  'EbsOptimized',
  'EnaSupport',
  'SriovNetSupport',
] as const;
const ANY_TIME = [
  'DisableApiTermination',
  'DisableApiStop',
  'InstanceInitiatedShutdownBehavior',
  'SourceDestCheck',
  'Groups',
  'BlockDeviceMappings',
] as const;

const requireUp = (context: Context, id: string | undefined): Instance =>
  requireInState(context, id, 'pending', 'running', 'stopping', 'stopped');

function setAttributes(context: Context, { id, data }: Instance, patch: Partial<InstanceAttributes>): void {
  instances.update(context, id, { attributes: { ...data.attributes, ...patch } });
}

function changeType(context: Context, instance: Instance, type: string): void {
  const { id, data } = instance;
  if (data.InstanceLifecycle)
    throw awsError('UnsupportedOperation', `The instance type of the Spot Instance '${id}' cannot be modified.`);
  const InstanceType = checkInstanceType(type);
  if (/^[a-z]+\dg/.test(type) !== (data.Architecture === 'arm64')) {
    throw invalidCombination(
      `'${type}' is not a valid instance type for instance '${id}' of architecture '${data.Architecture}'.`,
    );
  }
  instances.update(context, id, { InstanceType, CpuOptions: cpuOptions(type, undefined) });
  setAttributes(context, instance, {
    CpuCredits: cpuCredits(type, isBurstable(type) ? data.attributes.CpuCredits : undefined),
  });
}

function changeMappings(
  context: Context,
  id: string,
  mappings: ModifyInstanceAttributeRequest['BlockDeviceMappings'] = [],
): void {
  const attached = volumes.find(context, 'attachment.instance-id', id);
  for (const { DeviceName, Ebs } of mappings) {
    const volume = attached.find(({ data }) => attachmentTo(data, id)?.Device === DeviceName);
    if (!volume) throw awsError('InvalidInstanceAttributeValue', `No device is currently mapped at ${DeviceName}`);
    const DeleteOnTermination = Ebs?.DeleteOnTermination ?? true;
    const Attachments = volume.data.Attachments?.map((each) =>
      each.InstanceId === id ? { ...each, DeleteOnTermination } : each,
    );
    volumes.update(context, volume.id, { Attachments });
  }
}

function modifyAttribute(input: ModifyInstanceAttributeRequest, context: Context): void {
  if (input.Attribute) throw new NotModelledError('the Attribute and Value form of ModifyInstanceAttribute');
  refuseUnmodelled(context, input, 'EnclaveOptions');
  const name = onlyOne(input, [...NEED_A_STOP, ...ANY_TIME]);
  const instance = NEED_A_STOP.some((each) => each === name)
    ? requireInState(context, input.InstanceId, 'stopped')
    : requireUp(context, input.InstanceId);
  const { id, data } = instance;
  checkOneOf('InstanceInitiatedShutdownBehavior', input.InstanceInitiatedShutdownBehavior?.Value, ShutdownBehavior);
  if (data.InstanceLifecycle && input.DisableApiTermination?.Value) {
    throw awsError('UnsupportedOperation', "Modifying 'disableApiTermination' is not supported for spot instances.");
  }
  switch (name) {
    case 'InstanceType':
      changeType(context, instance, input.InstanceType?.Value ?? '');
      break;
    case 'UserData':
      // The SDK sends this blob in base64, whatever it holds.
      setAttributes(context, instance, {
        UserData: checkUserData(Buffer.from(input.UserData?.Value ?? []).toString('base64')),
      });
      break;
    case 'Kernel':
    case 'Ramdisk':
      instances.update(context, id, { [`${name}Id`]: input[name]?.Value || undefined });
      break;
    case 'EbsOptimized':
    case 'EnaSupport':
    case 'SriovNetSupport':
      instances.update(context, id, { [name]: input[name]?.Value });
      break;
    case 'SourceDestCheck':
      networkInterfaces.update(context, primaryInterface(context, id).id, { sourceDestCheck: input[name]?.Value });
      break;
    case 'Groups':
      if (networkInterfaces.find(context, 'parent', id).length > 1) {
        throw awsError(
          'InvalidInstanceID',
          `There are multiple interfaces attached to instance '${id}'. Please specify an interface ID for the operation instead.`,
        );
      }
      networkInterfaces.update(context, primaryInterface(context, id).id, {
        groups: groupsIn(context, data.VpcId ?? '', input.Groups),
      });
      break;
    case 'BlockDeviceMappings':
      changeMappings(context, id, input.BlockDeviceMappings);
      break;
    default:
      setAttributes(context, instance, { [name]: input[name]?.Value });
  }
}

function attributesOf(row: Instance, context: Context): Record<string, InstanceAttribute> {
  const { attributes } = row.data;
  const instance = instanceView(row, context);
  return {
    instanceType: { InstanceType: { Value: instance.InstanceType } },
    kernel: { KernelId: { Value: instance.KernelId } },
    ramdisk: { RamdiskId: { Value: instance.RamdiskId } },
    userData: { UserData: { Value: attributes.UserData } },
    disableApiTermination: { DisableApiTermination: { Value: attributes.DisableApiTermination } },
    disableApiStop: { DisableApiStop: { Value: attributes.DisableApiStop } },
    instanceInitiatedShutdownBehavior: {
      InstanceInitiatedShutdownBehavior: { Value: attributes.InstanceInitiatedShutdownBehavior },
    },
    rootDeviceName: { RootDeviceName: { Value: instance.RootDeviceName } },
    blockDeviceMapping: { BlockDeviceMappings: instance.BlockDeviceMappings },
    productCodes: { ProductCodes: [] },
    sourceDestCheck: { SourceDestCheck: { Value: instance.SourceDestCheck } },
    groupSet: { Groups: instance.SecurityGroups },
    ebsOptimized: { EbsOptimized: { Value: instance.EbsOptimized } },
    sriovNetSupport: { SriovNetSupport: { Value: instance.SriovNetSupport } },
    enclaveOptions: { EnclaveOptions: instance.EnclaveOptions },
  };
}

function monitor(
  context: Context,
  ids: string[] | undefined,
  on: boolean,
): { InstanceMonitorings: InstanceMonitoring[] } {
  const InstanceMonitorings = (ids ?? []).map((InstanceId): InstanceMonitoring => {
    instances.update(context, requireUp(context, InstanceId).id, {
      Monitoring: { State: on ? 'enabled' : 'disabled' },
    });
    return { InstanceId, Monitoring: { State: on ? 'pending' : 'disabling' } };
  });
  return { InstanceMonitorings };
}

export const instanceAttributeActions: Actions<EC2> = {
  DescribeInstanceAttribute({ InstanceId, Attribute = '' }, context) {
    const attributes = attributesOf(instances.requireRead(context, InstanceId), context);
    checkOneOf('Attribute', Attribute, Object.keys(attributes));
    return { InstanceId, ...attributes[Attribute] };
  },

  ModifyInstanceAttribute(input, context) {
    modifyAttribute(input, context);
    return {};
  },

  ModifyInstanceMetadataOptions({ InstanceId, DryRun: _, ...options }, context) {
    const { id, data, tags } = requireInState(context, InstanceId, 'running', 'stopped');
    const MetadataOptions = metadataOptions(options, data.MetadataOptions);
    checkMetadataTags(MetadataOptions, Object.keys(tags));
    instances.update(context, id, { MetadataOptions });
    return { InstanceId, InstanceMetadataOptions: { ...MetadataOptions, State: 'pending' } };
  },

  MonitorInstances: ({ InstanceIds }, context) => monitor(context, InstanceIds, true),
  UnmonitorInstances: ({ InstanceIds }, context) => monitor(context, InstanceIds, false),

  DescribeInstanceCreditSpecifications(input, context) {
    const { rows, NextToken } = instances.describe(context, input, input.InstanceIds, 'rows', ({ id, data }) => ({
      InstanceId: id,
      CpuCredits: data.attributes.CpuCredits ?? 'standard',
    }));
    // Unless asked about particular instances, AWS lists only the unlimited ones.
    const named = input.InstanceIds ?? input.Filters;
    return {
      InstanceCreditSpecifications: rows.filter(({ CpuCredits }) => named || CpuCredits === 'unlimited'),
      NextToken,
    };
  },

  ModifyInstanceCreditSpecification({ InstanceCreditSpecifications = [] }, context) {
    const rows = InstanceCreditSpecifications.map(({ InstanceId, CpuCredits }) => {
      const row = requireUp(context, InstanceId);
      const type = row.data.InstanceType ?? '';
      if (isBurstable(type))
        setAttributes(context, row, { CpuCredits: cpuCredits(type, required(CpuCredits, 'CpuCredits')) });
      return { InstanceId, done: isBurstable(type) };
    });
    return {
      SuccessfulInstanceCreditSpecifications: rows.filter(({ done }) => done).map(({ InstanceId }) => ({ InstanceId })),
      UnsuccessfulInstanceCreditSpecifications: rows
        .filter(({ done }) => !done)
        .map(({ InstanceId }) => ({
          InstanceId,
          Error: {
            Code: 'InstanceCreditSpecification.NotSupported',
            Message: 'The instance is not a burstable performance instance.',
          },
        })),
    };
  },

  ModifyInstanceCpuOptions({ InstanceId, DryRun: _, ...options }, context) {
    const { id, data } = requireInState(context, InstanceId, 'stopped');
    const CpuOptions = cpuOptions(data.InstanceType ?? '', { ...data.CpuOptions, ...options });
    instances.update(context, id, { CpuOptions });
    return { InstanceId, ...CpuOptions };
  },

  ModifyInstancePlacement({ InstanceId, ...placement }, context) {
    const { id, data } = requireInState(context, InstanceId, 'stopped');
    checkOneOf('Tenancy', placement.Tenancy, ['default', 'dedicated', 'host']);
    checkOneOf('Affinity', placement.Affinity, ['default', 'host']);
    if (placement.PartitionNumber !== undefined && !(placement.GroupName ?? data.Placement?.GroupName)) {
      throw invalidValue('A partition number is valid only in a partition placement group.');
    }
    const leftGroup = placement.GroupName === '' && { PartitionNumber: undefined, GroupId: undefined };
    instances.update(context, id, { Placement: { ...data.Placement, ...placement, ...leftGroup } });
    return { Return: true };
  },

  ModifyInstanceCapacityReservationAttributes({ InstanceId, CapacityReservationSpecification: wanted }, context) {
    instances.update(context, requireInState(context, InstanceId, 'stopped').id, {
      CapacityReservationSpecification: capacityReservation(wanted),
      CapacityReservationId: wanted?.CapacityReservationTarget?.CapacityReservationId,
    });
    return { Return: true };
  },
};
