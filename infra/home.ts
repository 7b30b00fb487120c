import { Aws, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { OWN_PATH } from '../lib/model/owner.ts';

/** What other regions and accounts must know of an installation. It is plain data, so no stack refers to another. */
export interface Home {
  /** The installation's name. */
  name: string;
  account: string;
  region: string;
  /** Derived from the installation's place in its app. Role paths and the inbox's name follow from it. */
  id: string;
  allowedKinds?: string[] | undefined;
  permissionsBoundary?: string | undefined;
}

/** The path of the roles that call EC2 and IAM for an installation, at home and in member accounts. */
export function reconcilePath({ region, id }: Home): string {
  return `${OWN_PATH}${region}/${id}/`;
}

export function iamArn(account: string, type: 'role' | 'policy', pathAndName: string): string {
  return `arn:${Aws.PARTITION}:iam::${account}:${type}${pathAndName}`;
}

export function inboxName({ id }: Home): string {
  return `${id}Inbox`;
}

export function inboxArn(home: Home): string {
  return `arn:${Aws.PARTITION}:events:${home.region}:${home.account}:event-bus/${inboxName(home)}`;
}

export function knownRegion(scope: Construct): string {
  const { region, node } = Stack.of(scope);
  if (!Token.isUnresolved(region)) return region;
  throw new Error(
    `Give the stack ${node.path} an env with a region: trueup must know whether IAM's events arrive there.`,
  );
}
