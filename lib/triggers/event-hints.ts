import { isObject, type JsonObject } from '../model/json.ts';
import { namesIn, type ResourceName } from './event-names.ts';

export type { ResourceName } from './event-names.ts';

/** What an event says is worth a look. It is never taken as the state of anything. */
export interface EventHint {
  account: string;
  region: string;
  service: 'ec2' | 'iam';
  /** ISO 8601. */
  time: string;
  /** The API action. State and tag changes name none, and no caller. */
  call?: string;
  principal?: string;
  /** The ARN of the role behind a session. */
  issuer?: string;
  sessionName?: string;
  names: ResourceName[];
}

/** Reads an EventBridge event or a bare CloudTrail record. Gives undefined unless something may have changed. */
export function readEvent(event: unknown): EventHint | undefined {
  if (!isObject(event)) return undefined;
  if (event.eventSource !== undefined) return readCall(event, {});
  const { detail, source, resources } = event;
  if (!isObject(detail)) return undefined;
  if (detail.eventSource !== undefined) return readCall(detail, event);
  if (source === 'aws.tag') return hint(detail.service, event, [resources]);
  return source === 'aws.ec2' ? hint('ec2', event, [resources, detail]) : undefined;
}

function readCall(record: JsonObject, envelope: JsonObject): EventHint | undefined {
  const call = text(record.eventName);
  if (!call || record.errorCode || isReadOnly(record, call)) return undefined;
  const identity = objectAt(record, 'userIdentity');
  const found = hint(
    text(record.eventSource)?.replace(/\.amazonaws\.com$/, ''),
    {
      account: record.recipientAccountId ?? envelope.account ?? identity.accountId,
      region: record.awsRegion ?? envelope.region,
      time: record.eventTime ?? envelope.time,
    },
    [
      record.requestParameters,
      record.responseElements,
      record.resources,
      record.serviceEventDetails,
      envelope.resources,
    ],
  );
  return found && { ...found, call, ...callerOf(identity) };
}

/** Older records have no `readOnly`. */
function isReadOnly({ readOnly }: JsonObject, call: string): boolean {
  return readOnly === undefined ? /^(Describe|Get|List)[A-Z]/.test(call) : readOnly === true || readOnly === 'true';
}

function callerOf(identity: JsonObject): Pick<EventHint, 'principal' | 'issuer' | 'sessionName'> {
  const principal = text(identity.arn) ?? text(identity.invokedBy) ?? text(identity.principalId);
  const sessionIssuer = objectAt(objectAt(identity, 'sessionContext'), 'sessionIssuer');
  const issuer = text(sessionIssuer.arn);
  const sessionName = principal?.match(/:assumed-role\/.*\/([^/]+)$/)?.[1];
  return {
    ...(principal && { principal }),
    ...(issuer?.includes(':role/') && { issuer }),
    ...(sessionName && { sessionName }),
  };
}

function hint(service: unknown, origin: JsonObject, places: unknown[]): EventHint | undefined {
  const account = text(origin.account);
  const region = text(origin.region);
  const time = new Date(text(origin.time) ?? Number.NaN);
  if (service !== 'ec2' && service !== 'iam') return undefined;
  if (!account || !/^\d{12}$/.test(account) || !region || Number.isNaN(time.getTime())) return undefined;
  return { account, region, service, time: time.toISOString(), names: namesIn(places, service) };
}

function objectAt(parent: JsonObject, key: string): JsonObject {
  const value = parent[key];
  return isObject(value) ? value : {};
}

/** What is kept goes into history, so it can be no longer than an ARN. */
function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' && value.length <= 2048 ? value : undefined;
}
