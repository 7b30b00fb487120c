import type { IAM } from '@aws-sdk/client-iam';
import type { SecretsManager } from '@aws-sdk/client-secrets-manager';
import type { STS } from '@aws-sdk/client-sts';
import type { Actions, Context } from '../core/context.ts';

export const iamActions: Actions<IAM> = {};
export const stsActions: Actions<STS> = {};
export const secretsManagerActions: Actions<SecretsManager> = {};

/** An instance profile as EC2 sees it, which is with IAM's lag. */
export function findInstanceProfile(
  _context: Context,
  _profile: { Name?: string | undefined; Arn?: string | undefined },
): { Arn: string; Id: string } | undefined {
  return undefined;
}
