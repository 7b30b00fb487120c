import {
  type CreateFlowLogsRequest,
  type EC2,
  type FlowLog,
  LogDestinationType,
  TrafficType,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { badParameter, checkOneOf, onlyOne, required } from './checks.ts';
import { Ec2Resource, ec2Resources, tagged, unsuccessful } from './resource.ts';
import { idsOnce } from './tokens.ts';

const PREFIXES: Record<string, string> = {
  VPC: 'vpc',
  Subnet: 'subnet',
  NetworkInterface: 'eni',
  TransitGateway: 'tgw',
  TransitGatewayAttachment: 'tgw-attach',
};
const DEFAULT_FORMAT =
  'version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status'.replace(
    /\S+/g,
    (field) => `\${${field}}`,
  );

const identityOf = (log: FlowLog): string =>
  [log.ResourceId, log.TrafficType, log.LogDestination ?? log.LogGroupName].join(' ');

const flowLogs = new Ec2Resource<FlowLog>({
  type: 'vpc-flow-log',
  prefix: 'fl',
  missing: ['InvalidFlowLogId.NotFound', 'flow log'],
  filters: {
    'flow-log-id': (log) => log.FlowLogId,
    'resource-id': (log) => log.ResourceId,
    'traffic-type': (log) => log.TrafficType,
    'log-destination-type': (log) => log.LogDestinationType,
    'log-group-name': (log) => log.LogGroupName,
    'deliver-log-status': (log) => log.DeliverLogsStatus,
  },
  keys: { identity: identityOf },
});

/** Any log group, bucket, stream or role is taken to exist. */
function settingsOf(context: Context, input: CreateFlowLogsRequest): FlowLog {
  const {
    LogDestinationType: type = 'cloud-watch-logs',
    LogDestination,
    DeliverLogsPermissionArn,
    DestinationOptions,
  } = input;
  const transit = !!input.ResourceType?.startsWith('Transit');
  checkOneOf('LogDestinationType', type, LogDestinationType);
  checkOneOf('MaxAggregationInterval', input.MaxAggregationInterval, transit ? [60] : [60, 600]);
  if (!transit) checkOneOf('TrafficType', required(input.TrafficType, 'TrafficType'), TrafficType);
  else if (input.TrafficType)
    throw badParameter('TrafficType', input.TrafficType, 'Transit gateways take no traffic type.');
  onlyOne(input, ['LogDestination', 'LogGroupName']);
  if (type === 'cloud-watch-logs') required(DeliverLogsPermissionArn, 'DeliverLogsPermissionArn');
  else required(LogDestination, 'LogDestination');
  if (type === 's3' ? DeliverLogsPermissionArn : DestinationOptions) {
    throw awsError(
      'InvalidParameter',
      `${type === 's3' ? 'DeliverLogsPermissionArn' : 'DestinationOptions'} is not applicable for ${type} delivery`,
    );
  }
  return {
    CreationTime: new Date(context.now),
    FlowLogStatus: 'ACTIVE',
    DeliverLogsStatus: 'SUCCESS',
    DeliverLogsPermissionArn,
    DeliverCrossAccountRole: input.DeliverCrossAccountRole,
    TrafficType: input.TrafficType,
    LogDestinationType: type,
    LogDestination,
    LogGroupName: input.LogGroupName ?? /:log-group:([^:]+)/.exec(LogDestination ?? '')?.[1],
    LogFormat: input.LogFormat ?? DEFAULT_FORMAT,
    MaxAggregationInterval: input.MaxAggregationInterval ?? (transit ? 60 : 600),
    DestinationOptions:
      type === 's3'
        ? { FileFormat: 'plain-text', HiveCompatiblePartitions: false, PerHourPartition: false, ...DestinationOptions }
        : undefined,
  };
}

export const flowLogActions: Actions<EC2> = {
  CreateFlowLogs(input, context) {
    const { ResourceType = '', ResourceIds = [] } = input;
    checkOneOf('ResourceType', ResourceType, Object.keys(PREFIXES));
    const settings = settingsOf(context, input);
    const Unsuccessful = unsuccessful(ResourceIds, (id) =>
      ec2Resources.get(PREFIXES[ResourceType] ?? '')?.requireLive(context, id),
    );
    const found = ResourceIds.filter((id) => !Unsuccessful.some(({ ResourceId }) => ResourceId === id));
    const create = (ResourceId: string): string => {
      if (flowLogs.has(context, 'identity', identityOf({ ...settings, ResourceId }))) {
        throw awsError(
          'FlowLogAlreadyExists',
          'There is an existing Flow Log with the same configuration and log destination.',
        );
      }
      return flowLogs.add(context, input, (FlowLogId) => ({ ...settings, FlowLogId, ResourceId })).id;
    };
    const FlowLogIds = found.length > 0 ? idsOnce(context, input, () => found.map(create)) : [];
    return { FlowLogIds, Unsuccessful, ClientToken: input.ClientToken };
  },

  /** Unlike other Describe calls, this one passes over an unknown id. */
  DescribeFlowLogs({ FlowLogIds, Filter = [], ...page }, context) {
    const Filters = FlowLogIds ? [...Filter, { Name: 'flow-log-id', Values: FlowLogIds }] : Filter;
    return flowLogs.describe(context, { ...page, Filters }, undefined, 'FlowLogs', tagged);
  },

  DeleteFlowLogs({ FlowLogIds = [] }, context) {
    for (const id of FlowLogIds) flowLogs.remove(context, flowLogs.require(context, id).id);
    return { Unsuccessful: [] };
  },
};
