import type { EC2Client } from '@aws-sdk/client-ec2';
import type { IAMClient } from '@aws-sdk/client-iam';
import type { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';

/** The region of a place for kinds that have none. */
export const GLOBAL = 'global';

export type RoleStep = {
  roleArn: string;
  externalId?: string | undefined;
  tags?: { key: string; value: string }[] | undefined;
  transitiveTagKeys?: string[] | undefined;
};

/** Where a resource lives, and the roles to assume, in order, to get there. */
export type Place = { account: string; region: string; roles: RoleStep[] };

/** A check of many resources, as by a sweep. Nothing is acted on, so one listing may serve the whole job. */
export type Audit = { resources: number };

/** One place's clients. They never retry: the engine decides what may be sent again. */
export interface Cloud {
  readonly place: Place;
  readonly partition: string;
  readonly ec2: EC2Client;
  readonly iam: IAMClient;
  readonly secrets: SecretsManagerClient;
  readonly auditing: Audit | undefined;
  at(place: Place): Cloud;
  /** Joins concurrent loads into one call of `read`, which must be a module-level function. */
  batched<Value>(read: BatchRead<Value>, id: string): Promise<Value | undefined>;
  /** Shares one call of `read` among concurrent callers, and while auditing among all callers. */
  shared<Value>(read: (cloud: Cloud) => Promise<Value>): Promise<Value>;
}

export type BatchRead<Value> = (cloud: Cloud, ids: string[]) => Promise<Map<string, Value>>;

/** Names an external resource across accounts and regions. */
export function addressOf(place: Pick<Place, 'account' | 'region'>, localAddress: string): string {
  return `${place.account}/${place.region}/${localAddress}`;
}
