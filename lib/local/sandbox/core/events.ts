import type { NormalizedSchema } from '@smithy/core/schema';
import type { StaticOperationSchema } from '@smithy/types';
import type { Context } from './context.ts';
import type { AwsError } from './errors.ts';
import { inputSchema, lowerFirst, type Members, outputSchema } from './wire.ts';
import type { Notice } from './world.ts';

/** An EventBridge envelope. */
export interface CloudEvent {
  version: '0';
  id: string;
  'detail-type': string;
  source: string;
  account: string;
  time: string;
  region: string;
  resources: string[];
  detail: Record<string, unknown>;
}

const timestamp = (now: number): string => new Date(now).toISOString().replace(/\.\d+Z$/, 'Z');

export function envelope({ detailType, ...notice }: Notice, id: string, now: number): CloudEvent {
  return { version: '0', id, 'detail-type': detailType, time: timestamp(now), ...notice };
}

const SECRET = /^(UserData|SecretAccessKey|SessionToken|SecretString|SecretBinary|Password)$/;

/** EC2's trail has names of its own for some lists, and wraps their bare ids in objects. */
const EC2_LISTS: Record<string, [name: string, itemName?: string]> = {
  InstanceIds: ['instancesSet', 'instanceId'],
  Resources: ['resourcesSet', 'resourceId'],
  SecurityGroupIds: ['groupSet', 'groupId'],
  Tags: ['tagSet'],
  TagSpecifications: ['tagSpecificationSet'],
};

function recorded(schema: NormalizedSchema, value: unknown, ec2: boolean, itemName?: string): unknown {
  if (value instanceof Date) return ec2 ? value.getTime() : timestamp(value.getTime());
  if (Array.isArray(value)) {
    const items = value.map((item) => (itemName ? { [itemName]: item } : recorded(schema.getValueSchema(), item, ec2)));
    return ec2 ? { items } : items;
  }
  if (!schema.isStructSchema()) return value;
  const members: Members = {};
  for (const [name, member] of schema.structIterator()) {
    const given = (value as Members)[name];
    const { sensitive, xmlName } = member.getMergedTraits();
    if (given === undefined || SECRET.test(name) || (sensitive && !member.isStructSchema())) continue;
    const [key = lowerFirst(xmlName ?? name), item] = (ec2 && EC2_LISTS[name]) || [];
    members[key] = recorded(member, given, ec2, item);
  }
  return members;
}

function userIdentity({ principal: arn, account: accountId, now }: Context): Members {
  const [, role, session] = /:assumed-role\/([^/]+)\/(.+)$/.exec(arn) ?? [];
  if (role === undefined) {
    if (arn.endsWith(':root')) return { type: 'Root', principalId: accountId, arn, accountId };
    return { type: 'IAMUser', principalId: 'AIDASANDBOX', arn, accountId, userName: arn.split('/').at(-1) };
  }
  const principalId = 'AROASANDBOX';
  const issuer = `arn:aws:iam::${accountId}:role/${role}`;
  return {
    type: 'AssumedRole',
    principalId: `${principalId}:${session}`,
    arn,
    accountId,
    sessionContext: {
      sessionIssuer: { type: 'Role', principalId, arn: issuer, accountId, userName: role },
      attributes: { creationDate: timestamp(now), mfaAuthenticated: 'false' },
    },
  };
}

export interface TrailEntry {
  readonly operation: StaticOperationSchema;
  readonly requestId: string;
  readonly eventId: string;
  readonly input: Members;
  readonly output?: object;
  readonly error?: AwsError;
}

export function trailNotice(context: Context, entry: TrailEntry): Notice {
  const { service, account } = context;
  const { operation, requestId, input, output, error } = entry;
  const ec2 = service === 'ec2';
  const region = service === 'iam' ? 'us-east-1' : context.region;
  const response = output && Object.keys(output).length > 0 ? recorded(outputSchema(operation), output, ec2) : null;
  return {
    source: `aws.${service}`,
    detailType: 'AWS API Call via CloudTrail',
    account,
    region,
    resources: [],
    detail: {
      eventVersion: '1.08',
      userIdentity: userIdentity(context),
      eventTime: timestamp(context.now),
      eventSource: `${service}.amazonaws.com`,
      eventName: context.action,
      awsRegion: region,
      sourceIPAddress: '192.0.2.1',
      userAgent: 'aws-sdk-js',
      ...(error && { errorCode: ec2 ? `Client.${error.name}` : error.name, errorMessage: error.message }),
      requestParameters: recorded(inputSchema(operation), input, ec2),
      responseElements: ec2 && output ? { requestId, ...(response ?? { _return: true }) } : response,
      requestID: requestId,
      eventID: entry.eventId,
      readOnly: false,
      eventType: 'AwsApiCall',
      managementEvent: true,
      recipientAccountId: account,
      eventCategory: 'Management',
    },
  };
}
