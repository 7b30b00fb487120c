import { createHash } from 'node:crypto';
import type { Context } from '../core/context.ts';
import type { Row } from '../core/table.ts';
import { groups, type Identity, type PolicyData, policies, roles, users } from './entities.ts';
import { invalidInput, noSuchEntity } from './rules.ts';

const POLICY_ARN = /^arn:aws:iam::(aws|\d{12}):policy(\/(?:[!-~]+\/)?)([\w+=,.@-]+)$/;

export const isAwsManaged = (arn: string): boolean => arn.startsWith('arn:aws:iam::aws:');

/** Any of AWS's own policies exists. Their documents aren't known here, so each has one that grants nothing of use. */
function awsManaged(arn: string, path: string, name: string): Row<PolicyData> {
  const created = new Date('2015-02-06T18:40:00Z');
  const Statement = [{ Effect: 'Allow', Action: 'sts:GetCallerIdentity', Resource: '*' }];
  const versions = [{ id: 'v1', created, document: JSON.stringify({ Version: '2012-10-17', Statement }) }];
  const uniqueId = `ANPA${createHash('sha256').update(arn).digest('hex').slice(0, 17).toUpperCase()}`;
  const data = { name, path, arn, uniqueId, created, versions, defaultVersion: 'v1', versionsMade: 1 };
  return { id: arn, data, tags: {}, keys: {}, createdBy: 'aws', implicit: true };
}

export function shownPolicy(context: Context, arn = ''): Row<PolicyData> {
  const [, owner, path = '', name = ''] = POLICY_ARN.exec(arn) ?? [];
  if (!owner) throw invalidInput(`ARN ${arn} is not valid.`);
  const row = owner === 'aws' ? awsManaged(arn, path, name) : policies.shownWithArn(context, arn);
  if (!row) throw noSuchEntity(`Policy ${arn} does not exist or is not attachable.`);
  return row;
}

/** For a write: the policy must be old enough to be seen, and must truly still exist. */
export function existingPolicy(context: Context, arn: string | undefined): Row<PolicyData> {
  shownPolicy(context, arn);
  return shownPolicy({ ...context, consistent: true }, arn);
}

export function holdersOf(context: Context, use: 'attached' | 'boundary', arn: string): Row<Identity>[] {
  return [users, groups, roles].flatMap((resource): Row<Identity>[] => resource.readBy(context, use, arn));
}

/** Those of AWS's own policies that the account uses. */
export function awsPoliciesInUse(context: Context): Row<PolicyData>[] {
  const arns = [users, groups, roles]
    .flatMap((resource): Row<Identity>[] => resource.readAll(context))
    .flatMap(({ data }) => [...data.attached, data.boundary ?? '']);
  return [...new Set(arns.filter(isAwsManaged))].sort().map((arn) => shownPolicy(context, arn));
}
