import {
  CreateFlowLogsCommand,
  DeleteFlowLogsCommand,
  type FlowLog,
  type FlowLogsResourceType,
  paginateDescribeFlowLogs,
  type UnsuccessfulItem,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure, present } from '../../aws/failures.ts';
import type { Read, ValueType } from '../../model/field.ts';
import type { Problem } from '../../model/problem.ts';
import { exactlyOneOf } from '../checks.ts';
import { defineKind, type SpecOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { exactly, flag, oneOf, text } from '../value-types.ts';
import { clientToken, tokenFor } from './client-token.ts';
import { describing } from './describe.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

/** The fields that can name what is watched, with the type and the id prefix of each. */
const SOURCES = [
  { path: 'vpcId', type: 'VPC', prefix: 'vpc-' },
  { path: 'subnetId', type: 'Subnet', prefix: 'subnet-' },
  { path: 'networkInterfaceId', type: 'NetworkInterface', prefix: 'eni-' },
  { path: 'transitGatewayAttachmentId', type: 'TransitGatewayAttachment', prefix: 'tgw-attach-' },
  { path: 'transitGatewayId', type: 'TransitGateway', prefix: 'tgw-' },
] as const;
const DESTINATIONS = ['logDestination', 'logGroupName', 'cloudWatchLogDestination', 's3BucketLogDestination'];

const sourceOf = (id: string | undefined): (typeof SOURCES)[number] | undefined =>
  SOURCES.find(({ prefix }) => id?.startsWith(prefix));
const source =
  (type: FlowLogsResourceType): Read<string, FlowLog> =>
  ({ ResourceId }) =>
    sourceOf(ResourceId)?.type === type ? ResourceId : undefined;

/** For another spelling of what a plainer field says. Import, which has no spec, shows only the plainer one. */
const ifGiven =
  <Value>(read: Read<Value, FlowLog>): Read<Value, FlowLog> =>
  (log, context) =>
    context.desired === undefined ? undefined : read(log, context);

/** A log group's ARN may end in `:*`, and a folder in `/`. */
const location: ValueType<string> = { schema: text.schema, canonical: (given) => given.replace(/^\/|(:\*|\/)$/g, '') };

const readBucket: Read<string, FlowLog> = ({ LogDestination }, { values }) =>
  values.s3BucketSubfolder ? LogDestination?.split('/')[0] : LogDestination;

const field = fieldsOf<FlowLog>();
const fields = {
  vpcId: field.replace(text, source('VPC')),
  subnetId: field.replace(text, source('Subnet')),
  networkInterfaceId: field.replace(text, source('NetworkInterface')),
  transitGatewayId: field.replace(text, source('TransitGateway')),
  transitGatewayAttachmentId: field.replace(text, source('TransitGatewayAttachment')),
  resourceIDs: field.replace(
    exactly(z.array(text.schema).length(1, 'must hold one id: AWS makes a flow log for each, so declare one for each')),
    ifGiven<string[]>(({ ResourceId = '' }) => [ResourceId]),
  ),
  resourceType: field.replace(
    oneOf('VPC', 'Subnet', 'NetworkInterface', 'TransitGateway', 'TransitGatewayAttachment'),
    (log, { desired }) => desired && sourceOf(log.ResourceId)?.type,
  ),
  trafficType: field.replace(oneOf('ACCEPT', 'REJECT', 'ALL'), (log) => log.TrafficType),
  logDestinationType: field.replace(
    oneOf('cloud-watch-logs', 's3', 'kinesis-data-firehose'),
    (log) => log.LogDestinationType,
  ),
  logDestination: field.replace(location, (log) => log.LogDestination),
  logGroupName: field.replace(text, (log, { desired }) =>
    desired || !log.LogDestination ? log.LogGroupName : undefined,
  ),
  cloudWatchLogDestination: field.replace(
    location,
    ifGiven<string>((log) => log.LogDestination),
  ),
  s3BucketLogDestination: field.replace(location, ifGiven(readBucket)),
  s3BucketSubfolder: field.replace(
    location,
    ifGiven<string>((log) => log.LogDestination?.split('/').slice(1).join('/')),
  ),
  deliverLogsPermissionArn: field.replace(text, (log) => log.DeliverLogsPermissionArn),
  deliverCrossAccountRole: field.replace(text, (log) => log.DeliverCrossAccountRole),
  logFormat: field.replace(text, (log) => log.LogFormat),
  maxAggregationInterval: field.replace(exactly<number>(z.literal([60, 600])), (log) => log.MaxAggregationInterval),
  'destinationOptions.fileFormat': field.replace(
    oneOf('plain-text', 'parquet'),
    (log) => log.DestinationOptions?.FileFormat,
    { default: 'plain-text' },
  ),
  'destinationOptions.hiveCompatiblePartitions': field.replace(
    flag,
    (log) => log.DestinationOptions?.HiveCompatiblePartitions,
    { default: false },
  ),
  'destinationOptions.perHourPartition': field.replace(flag, (log) => log.DestinationOptions?.PerHourPartition, {
    default: false,
  }),
  clientToken,
};

type Spec = SpecOf<typeof fields>;

function check(spec: Partial<Spec>, has: (path: string) => boolean): Problem[] {
  const folderFits =
    !has('s3BucketSubfolder') || (has('s3BucketLogDestination') && !spec.s3BucketLogDestination?.includes('/'));
  return [
    ...exactlyOneOf(has, [...SOURCES.map(({ path }) => path), 'resourceIDs']),
    ...exactlyOneOf(has, DESTINATIONS),
    ...(folderFits
      ? []
      : [{ path: ['s3BucketSubfolder'], message: 'needs s3BucketLogDestination, with no folder in it' }]),
  ];
}

/** These calls report their failures inside a successful reply. */
function failIfAny([item]: UnsuccessfulItem[] = []): void {
  if (!item) return;
  const { Code = '', Message } = item.Error ?? {};
  throw new KnownFailure(Code.includes('NotFound') ? 'missing' : 'refused', `${Code}: ${Message}`);
}

const NO_LOG_GROUPS = "log groups are not managed here; give the group's ARN in cloudWatchLogDestination";
const NO_BUCKETS = "buckets are not managed here; give the bucket's ARN in s3BucketLogDestination";

export const flowLog = defineKind({
  kind: 'FlowLog',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A log of the traffic in a VPC, subnet, network interface or transit gateway.',
  identity: 'token',
  deletedBy: 'DeleteFlowLogs',
  actions: [
    'ec2:CreateFlowLogs',
    'ec2:DescribeFlowLogs',
    'ec2:DeleteFlowLogs',
    'iam:PassRole',
    'logs:CreateLogDelivery',
    'logs:DeleteLogDelivery',
    ...TAG_ACTIONS,
  ],
  fields,
  references: {
    vpcId: 'VPC',
    subnetId: 'Subnet',
    transitGatewayId: 'TransitGateway',
    transitGatewayAttachmentId: 'TransitGatewayVPCAttachment',
    deliverLogsPermissionArn: { kind: 'Role', output: 'arn' },
  },
  rejected: {
    cloudWatchLogDestinationRef: NO_LOG_GROUPS,
    cloudWatchLogDestinationSelector: NO_LOG_GROUPS,
    s3BucketLogDestinationRef: NO_BUCKETS,
    s3BucketLogDestinationSelector: NO_BUCKETS,
  },
  check,
  tagging: ec2Tagging,
  observe: describing(
    (config, { Filters }) => paginateDescribeFlowLogs(config, { Filter: Filters }),
    (page) => page.FlowLogs,
    'flow-log-id',
  ),
  summarize: (log: FlowLog) => ({
    id: present(log.FlowLogId, 'flow log id'),
    phase: log.DeliverLogsStatus === 'FAILED' ? 'unavailable' : 'ready',
    note: log.DeliverLogsErrorMessage && `Logs are not being delivered: ${log.DeliverLogsErrorMessage}`,
    outputs: {
      flowLogID: log.FlowLogId,
      flowLogStatus: log.FlowLogStatus,
      deliverLogsStatus: log.DeliverLogsStatus,
      resourceID: log.ResourceId,
      creationTime: log.CreationTime?.toISOString(),
    },
  }),
  async create({ cloud, spec, tags, token }) {
    const named = SOURCES.find(({ path }) => spec[path] !== undefined);
    const id = present(named ? spec[named.path] : spec.resourceIDs?.[0], 'resource to watch');
    const { s3BucketLogDestination: bucket, s3BucketSubfolder: folder } = spec;
    const options = {
      FileFormat: spec['destinationOptions.fileFormat'],
      HiveCompatiblePartitions: spec['destinationOptions.hiveCompatiblePartitions'],
      PerHourPartition: spec['destinationOptions.perHourPartition'],
    };
    const { FlowLogIds, Unsuccessful } = await cloud.ec2.send(
      new CreateFlowLogsCommand({
        ResourceIds: [id],
        ResourceType: spec.resourceType ?? (named ?? sourceOf(id))?.type,
        TrafficType: spec.trafficType,
        LogDestinationType: spec.logDestinationType ?? (bucket ? 's3' : undefined),
        LogDestination:
          spec.logDestination ??
          spec.cloudWatchLogDestination ??
          (folder ? `${bucket}/${location.canonical(folder)}/` : bucket),
        LogGroupName: spec.logGroupName,
        DeliverLogsPermissionArn: spec.deliverLogsPermissionArn,
        DeliverCrossAccountRole: spec.deliverCrossAccountRole,
        LogFormat: spec.logFormat,
        MaxAggregationInterval: spec.maxAggregationInterval,
        DestinationOptions: Object.values(options).some((each) => each !== undefined) ? options : undefined,
        ClientToken: tokenFor(spec.clientToken, token),
        TagSpecifications: tagOnCreate('vpc-flow-log', tags),
      }),
    );
    failIfAny(Unsuccessful);
    return { id: present(FlowLogIds?.[0], 'flow log id') };
  },
  updates: {},
  delete: async ({ cloud, id }) =>
    failIfAny((await cloud.ec2.send(new DeleteFlowLogsCommand({ FlowLogIds: [id] }))).Unsuccessful),
});
