import {
  CreateSecretCommand,
  DeleteSecretCommand,
  DescribeSecretCommand,
  type DescribeSecretResponse,
  GetSecretValueCommand,
  PutSecretValueCommand,
  RestoreSecretCommand,
} from '@aws-sdk/client-secrets-manager';
import { z } from 'zod';
import { KnownFailure, unlessMissing } from '../aws/failures.ts';
import type { Cloud, Place } from '../model/cloud.ts';
import { OWNER_TAG } from '../model/owner.ts';
import type { Installation } from '../model/ports.ts';
import { namespaceName, objectName } from '../model/reference.ts';

export type Details = Record<string, string>;

export const secretReferenceSchema = z.strictObject({ name: objectName, namespace: namespaceName.optional() });

/** `hidden`: someone scheduled its deletion, so it cannot be read until it is restored. */
export type SecretReading = { standing: 'absent' | 'foreign' | 'hidden' } | { standing: 'ours'; details: Details };

export const SECRET_ACTIONS = [
  'CreateSecret',
  'TagResource',
  'DescribeSecret',
  'GetSecretValue',
  'PutSecretValue',
  'RestoreSecret',
  'DeleteSecret',
].map((action) => `secretsmanager:${action}`);

export function secretPrefix(installation: string): string {
  return `trueup/${installation}/`;
}

export function secretName(
  installation: Installation,
  { name, namespace }: z.output<typeof secretReferenceSchema>,
): string {
  return secretPrefix(installation.name) + [namespace, name].filter(Boolean).join('/');
}

/** Secrets stay with the installation, whatever account the resource is in. */
export function secretsPlace({ account, region }: Installation): Place {
  return { account, region, roles: [] };
}

export function describeForeignSecret(name: string): string {
  return `The secret ${name} exists and belongs to something else. Name another in writeConnectionSecretToRef.`;
}

function describe(cloud: Cloud, SecretId: string): Promise<DescribeSecretResponse | undefined> {
  return unlessMissing(cloud.secrets.send(new DescribeSecretCommand({ SecretId })));
}

function isOwned(secret: DescribeSecretResponse, owner: string): boolean {
  return secret.Tags?.some(({ Key, Value }) => Key === OWNER_TAG && Value === owner) ?? false;
}

/** What someone else wrote over it counts as no details. */
function detailsIn(text: string | undefined): Details {
  try {
    return z.record(z.string(), z.string()).parse(JSON.parse(text ?? ''));
  } catch {
    return {};
  }
}

export async function readSecret(cloud: Cloud, name: string, owner: string): Promise<SecretReading> {
  const secret = await describe(cloud, name);
  if (!secret) return { standing: 'absent' };
  if (!isOwned(secret, owner)) return { standing: 'foreign' };
  if (secret.DeletedDate) return { standing: 'hidden' };
  const value = await unlessMissing(cloud.secrets.send(new GetSecretValueCommand({ SecretId: name })));
  return { standing: 'ours', details: detailsIn(value?.SecretString) };
}

/** With no details, it only restores a secret whose deletion was scheduled. */
export async function writeSecret(
  cloud: Cloud,
  name: string,
  owner: string,
  details: Details | undefined,
): Promise<void> {
  const secret = await describe(cloud, name);
  if (secret && !isOwned(secret, owner)) throw new KnownFailure('exists', describeForeignSecret(name));
  if (secret?.DeletedDate) await cloud.secrets.send(new RestoreSecretCommand({ SecretId: name }));
  if (!details) return;
  const SecretString = JSON.stringify(details);
  if (secret) await cloud.secrets.send(new PutSecretValueCommand({ SecretId: name, SecretString }));
  else
    await cloud.secrets.send(
      new CreateSecretCommand({ Name: name, SecretString, Tags: [{ Key: OWNER_TAG, Value: owner }] }),
    );
}

/** With no recovery window, since its name must be free for the same manifest to be applied again. */
export async function deleteSecret(cloud: Cloud, name: string, owner: string): Promise<void> {
  const secret = await describe(cloud, name);
  if (secret && isOwned(secret, owner))
    await cloud.secrets.send(new DeleteSecretCommand({ SecretId: name, ForceDeleteWithoutRecovery: true }));
}
