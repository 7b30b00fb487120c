import {
  type DescribeLaunchTemplateVersionsRequest,
  type LaunchTemplateVersion,
  paginateDescribeLaunchTemplateVersions,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import { digest } from '../../model/digest.ts';
import type { ValueType } from '../../model/field.ts';
import { isObject, type Json, stableJson } from '../../model/json.ts';
import {
  instant,
  NO_ELASTIC_GRAPHICS,
  NO_ELASTIC_INFERENCE,
  NO_SPOT_BLOCKS,
  price,
  userData,
} from './launch-values.ts';
import { fromSdk, toSdk } from './sdk-names.ts';

const text = z.string().max(2048);
const flag = z.boolean();
const count = z.number().int().min(0);
const some = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();
const many = <Item extends z.ZodType>(item: Item) => z.array(item).max(400);
const range = some({ min: z.number().min(0), max: z.number().min(0) });
const switched = z.enum(['enabled', 'disabled']);

const blockDevice = some({
  deviceName: text,
  noDevice: text,
  virtualName: text,
  ebs: some({
    deleteOnTermination: flag,
    encrypted: flag,
    iops: count,
    kmsKeyID: text,
    snapshotID: text,
    throughput: count,
    volumeSize: count,
    volumeType: text,
  }),
});

const networkInterface = some({
  associateCarrierIPAddress: flag,
  associatePublicIPAddress: flag,
  deleteOnTermination: flag,
  description: text,
  deviceIndex: count,
  enaSrdSpecification: some({ enaSrdEnabled: flag, enaSrdUDPSpecification: some({ enaSrdUDPEnabled: flag }) }),
  groups: many(text),
  interfaceType: text,
  ipv4PrefixCount: count,
  ipv4Prefixes: many(some({ ipv4Prefix: text })),
  ipv6AddressCount: count,
  ipv6Addresses: many(some({ ipv6Address: text })),
  ipv6PrefixCount: count,
  ipv6Prefixes: many(some({ ipv6Prefix: text })),
  networkCardIndex: count,
  networkInterfaceID: text,
  primaryIPv6: flag,
  privateIPAddress: text,
  privateIPAddresses: many(some({ primary: flag, privateIPAddress: text })),
  secondaryPrivateIPAddressCount: count,
  subnetID: text,
});

const instanceRequirements = some({
  acceleratorCount: range,
  acceleratorManufacturers: many(text),
  acceleratorNames: many(text),
  acceleratorTotalMemoryMiB: range,
  acceleratorTypes: many(text),
  allowedInstanceTypes: many(text),
  bareMetal: text,
  baselineEBSBandwidthMbps: range,
  burstablePerformance: text,
  cpuManufacturers: many(text),
  excludedInstanceTypes: many(text),
  instanceGenerations: many(text),
  localStorage: text,
  localStorageTypes: many(text),
  memoryGiBPerVCPU: range,
  memoryMiB: range,
  networkBandwidthGbps: range,
  networkInterfaceCount: range,
  onDemandMaxPricePercentageOverLowestPrice: count,
  requireHibernateSupport: flag,
  spotMaxPricePercentageOverLowestPrice: count,
  totalLocalStorageGB: range,
  vCPUCount: range,
});

const schema = some({
  blockDeviceMappings: many(blockDevice),
  capacityReservationSpecification: some({
    capacityReservationPreference: text,
    capacityReservationTarget: some({ capacityReservationID: text, capacityReservationResourceGroupARN: text }),
  }),
  cpuOptions: some({ amdSevSnp: switched, coreCount: count, threadsPerCore: count }),
  creditSpecification: some({ cpuCredits: z.enum(['standard', 'unlimited']) }),
  disableAPIStop: flag,
  disableAPITermination: flag,
  ebsOptimized: flag,
  enclaveOptions: some({ enabled: flag }),
  hibernationOptions: some({ configured: flag }),
  iamInstanceProfile: some({ arn: text, name: text }),
  imageID: text,
  instanceInitiatedShutdownBehavior: z.enum(['stop', 'terminate']),
  instanceMarketOptions: some({
    marketType: text,
    spotOptions: some({
      instanceInterruptionBehavior: text,
      maxPrice: price.schema,
      spotInstanceType: text,
      validUntil: instant.schema,
    }),
  }),
  instanceRequirements,
  instanceType: text,
  kernelID: text,
  keyName: text,
  licenseSpecifications: many(some({ licenseConfigurationARN: text })),
  maintenanceOptions: some({ autoRecovery: text }),
  metadataOptions: some({
    httpEndpoint: switched,
    httpProtocolIPv6: switched,
    httpPutResponseHopLimit: count,
    httpTokens: z.enum(['optional', 'required']),
    instanceMetadataTags: switched,
  }),
  monitoring: some({ enabled: flag }),
  networkInterfaces: many(networkInterface),
  placement: some({
    affinity: text,
    availabilityZone: text,
    groupID: text,
    groupName: text,
    hostID: text,
    hostResourceGroupARN: text,
    partitionNumber: count,
    spreadDomain: text,
    tenancy: text,
  }),
  privateDNSNameOptions: some({
    enableResourceNameDNSAAAARecord: flag,
    enableResourceNameDNSARecord: flag,
    hostnameType: text,
  }),
  ramDiskID: text,
  securityGroupIDs: many(text),
  securityGroups: many(text),
  tagSpecifications: many(some({ resourceType: text, tags: many(some({ key: text, value: text })) })),
  userData: userData.schema,
});

export type TemplateData = z.output<typeof schema>;

const CANONICAL: Record<string, (given: string) => Json | undefined> = {
  maxPrice: price.canonical,
  validUntil: instant.canonical,
  // A difference shows that user data changed, but not what it holds.
  userData: (given) => (given ? `(digest ${digest(userData.canonical(given))})` : undefined),
  value: (given) => given || undefined,
};

/** No list in a template has an order, and AWS keeps nothing of an empty list or object. */
function canonical(value: Json | undefined, name = ''): Json | undefined {
  if (typeof value === 'string' && Object.hasOwn(CANONICAL, name)) return CANONICAL[name]?.(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => canonical(item)).filter((item) => item !== undefined);
    return items.length ? items.sort((left, right) => (stableJson(left) < stableJson(right) ? -1 : 1)) : undefined;
  }
  if (!isObject(value)) return value;
  const members = Object.entries(value)
    .map(([key, member]) => [key, canonical(member, key)])
    .filter(([, member]) => member !== undefined);
  return members.length ? Object.fromEntries(members) : undefined;
}

export const templateData: ValueType<TemplateData> = { schema, canonical: (data) => canonical(data) ?? {} };

export const REJECTED_DATA = {
  'launchTemplateData.elasticGPUSpecifications': NO_ELASTIC_GRAPHICS,
  'launchTemplateData.elasticInferenceAccelerators': NO_ELASTIC_INFERENCE,
  'launchTemplateData.instanceMarketOptions.spotOptions.blockDurationMinutes': NO_SPOT_BLOCKS,
};

export function dataOf(version: LaunchTemplateVersion): TemplateData {
  return fromSdk(schema, version.LaunchTemplateData ?? {});
}

export function dataRequest(data: TemplateData): RequestLaunchTemplateData {
  const request = toSdk<RequestLaunchTemplateData>({
    ...data,
    userData: data.userData && userData.canonical(data.userData),
  });
  const spot = request.InstanceMarketOptions?.SpotOptions;
  if (spot?.ValidUntil) spot.ValidUntil = new Date(spot.ValidUntil);
  return request;
}

export function describeVersions(
  cloud: Cloud,
  request: DescribeLaunchTemplateVersionsRequest,
): Promise<LaunchTemplateVersion[]> {
  return collect(
    paginateDescribeLaunchTemplateVersions({ client: cloud.ec2 }, request),
    (page) => page.LaunchTemplateVersions,
  );
}
