import {
  _InstanceType,
  type CapacityReservationSpecification,
  type CapacityReservationSpecificationResponse,
  type CpuOptions,
  type IamInstanceProfile,
  type IamInstanceProfileSpecification,
  type InstanceMetadataOptionsRequest,
  type InstanceMetadataOptionsResponse,
} from '@aws-sdk/client-ec2';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { findInstanceProfile } from '../iam/index.ts';
import { badParameter, checkOneOf, checkRange, invalidCombination, invalidValue, onlyOne } from './checks.ts';

const INSTANCE_TYPES = new Set<string>(Object.values(_InstanceType));
const MAX_USER_DATA_BYTES = 16384;
const SWITCH = ['enabled', 'disabled'];

export function checkInstanceType(type: string): _InstanceType {
  if (!INSTANCE_TYPES.has(type)) throw invalidValue(`Invalid value '${type}' for InstanceType.`);
  return type as _InstanceType;
}

export const isBurstable = (type = ''): boolean => /^t\d/.test(type);

export function checkUserData(base64: string | undefined): string | undefined {
  if (!base64) return undefined;
  if (!/^[A-Za-z0-9+/\r\n]*={0,2}\s*$/.test(base64) || base64.replace(/\s/g, '').length % 4 !== 0) {
    throw invalidValue('Invalid BASE64 encoding of user data.');
  }
  const bytes = Buffer.from(base64, 'base64');
  if (bytes.length > MAX_USER_DATA_BYTES) throw invalidValue(`User data is limited to ${MAX_USER_DATA_BYTES} bytes`);
  return bytes.toString('base64');
}

/** An estimate from the type's name, which is right for the common families. */
function defaultCpu(type: string): { CoreCount: number; ThreadsPerCore: number } {
  const [family = '', size = ''] = type.split('.');
  const multiple = /^(\d*)xlarge$/.exec(size);
  const vcpus = multiple ? 4 * Number(multiple[1] || 1) : 2;
  if (/^(t[12]|m1)$/.test(family) && /nano|micro|small/.test(size)) return { CoreCount: 1, ThreadsPerCore: 1 };
  return /^t2$|\dg/.test(family)
    ? { CoreCount: vcpus, ThreadsPerCore: 1 }
    : { CoreCount: vcpus / 2, ThreadsPerCore: 2 };
}

export function cpuOptions(type: string, request: CpuOptions | undefined): CpuOptions {
  const most = defaultCpu(type);
  if (request && /^(t[12]|m1)\./.test(type))
    throw awsError('UnsupportedOperation', `The ${type} instance type does not support specifying CpuOptions.`);
  checkRange('CoreCount', request?.CoreCount, 1, most.CoreCount);
  checkRange('ThreadsPerCore', request?.ThreadsPerCore, 1, most.ThreadsPerCore);
  return { ...most, ...request };
}

export function cpuCredits(type: string, requested: string | undefined): string | undefined {
  checkOneOf('CpuCredits', requested, ['standard', 'unlimited']);
  if (isBurstable(type)) return requested ?? (/^t[12]\./.test(type) ? 'standard' : 'unlimited');
  if (requested) throw invalidCombination(`The ${type} instance type does not support a credit specification.`);
  return undefined;
}

export function metadataOptions(
  request: InstanceMetadataOptionsRequest = {},
  current?: InstanceMetadataOptionsResponse,
): InstanceMetadataOptionsResponse {
  checkOneOf('HttpTokens', request.HttpTokens, ['optional', 'required']);
  checkRange('HttpPutResponseHopLimit', request.HttpPutResponseHopLimit, 1, 64);
  for (const name of ['HttpEndpoint', 'HttpProtocolIpv6', 'InstanceMetadataTags'] as const)
    checkOneOf(name, request[name], SWITCH);
  return {
    State: 'applied',
    HttpTokens: 'optional',
    HttpPutResponseHopLimit: 1,
    HttpEndpoint: 'enabled',
    HttpProtocolIpv6: 'disabled',
    InstanceMetadataTags: 'disabled',
    ...current,
    ...request,
  };
}

/** With the instance's tags in its metadata, their keys must be fit for a path. */
export function checkMetadataTags(options: InstanceMetadataOptionsResponse | undefined, keys: string[]): void {
  const unfit = options?.InstanceMetadataTags === 'enabled' && keys.find((key) => !/^[\w+\-=.,:@]+$/.test(key));
  if (unfit)
    throw invalidValue(`'${unfit}' is not a valid tag key. Tag keys must match pattern ([0-9a-zA-Z\\-_+=,.@:]{1,255})`);
}

export function capacityReservation(
  request: CapacityReservationSpecification = {},
): CapacityReservationSpecificationResponse {
  const { CapacityReservationPreference: preference, CapacityReservationTarget: target } = request;
  checkOneOf('CapacityReservationPreference', preference, ['open', 'none', 'capacity-reservations-only']);
  if (target && (preference === 'open' || preference === 'none')) {
    throw invalidCombination('A Capacity Reservation target cannot be specified with the preference open or none.');
  }
  return target ? request : { CapacityReservationPreference: preference ?? 'open' };
}

/** A profile too new for EC2 to see gives the same error as a misspelt one. */
export function instanceProfile(context: Context, request: IamInstanceProfileSpecification): IamInstanceProfile {
  const by = onlyOne(request, ['Arn', 'Name']);
  const profile = findInstanceProfile(context, request);
  if (profile) return { Arn: profile.Arn, Id: profile.Id };
  throw badParameter(
    `iamInstanceProfile.${by.toLowerCase()}`,
    request[by],
    `Invalid IAM Instance Profile ${by === 'Arn' ? 'ARN' : 'name'}`,
  );
}
