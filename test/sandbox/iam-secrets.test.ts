import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { expect, test } from 'vitest';
import { emptyAccount, outcome } from './iam-account.ts';

const Name = 'team/key';
const secret = { SecretId: Name };
const first = { Name, SecretString: 'one', ClientRequestToken: 'a'.repeat(32) };
const DAY = 86_400_000;

async function withSecret() {
  const { sandbox, clock } = emptyAccount({ transitionMs: 1000 });
  const client = sandbox.attach(new SecretsManager({}));
  return { sandbox, clock, client, created: await client.createSecret(first) };
}

test('a token makes a write safe to repeat, and a new value moves the stages', async () => {
  const { client, created, sandbox } = await withSecret();
  expect((await client.createSecret(first)).ARN).toBe(created.ARN);
  expect(await outcome(client.createSecret({ Name, SecretString: 'one' }))).toBe('ResourceExistsException');
  expect(await outcome(client.putSecretValue({ ...first, ...secret, SecretString: 'x' }))).toBe(
    'ResourceExistsException',
  );
  await client.putSecretValue({ SecretId: created.ARN, SecretBinary: Uint8Array.of(0, 255) });
  expect((await client.getSecretValue(secret)).SecretBinary).toEqual(Uint8Array.of(0, 255));
  expect((await client.getSecretValue({ ...secret, VersionStage: 'AWSPREVIOUS' })).SecretString).toBe('one');
  const elsewhere = sandbox.attach(new SecretsManager({ region: 'eu-west-1' }));
  expect(await outcome(elsewhere.getSecretValue(secret))).toBe('ResourceNotFoundException');
});

test('tags are added and removed', async () => {
  const { client } = await withSecret();
  await client.tagResource({ ...secret, Tags: ['a', 'b'].map((Key) => ({ Key, Value: '1' })) });
  await client.untagResource({ ...secret, TagKeys: ['a'] });
  expect((await client.describeSecret(secret)).Tags).toEqual([{ Key: 'b', Value: '1' }]);
});

test('a deleted secret holds its name and can be restored until its window ends', async () => {
  const { client, clock } = await withSecret();
  await client.deleteSecret({ ...secret, RecoveryWindowInDays: 7 });
  expect((await client.describeSecret(secret)).DeletedDate).toEqual(new Date(clock.now));
  expect(await outcome(client.getSecretValue(secret))).toBe('InvalidRequestException');
  expect(await outcome(client.createSecret(first))).toBe('InvalidRequestException');
  await client.restoreSecret(secret);
  clock.now += 8 * DAY;
  expect((await client.getSecretValue(secret)).SecretString).toBe('one');
  await client.deleteSecret(secret);
  clock.now += 30 * DAY;
  expect(await outcome(client.restoreSecret(secret))).toBe('ResourceNotFoundException');
});

test('a forced deletion takes a moment, and can be repeated', async () => {
  const { client, clock, created } = await withSecret();
  const forced = { ...secret, ForceDeleteWithoutRecovery: true };
  expect(await outcome(client.deleteSecret({ ...forced, RecoveryWindowInDays: 7 }))).toBe('InvalidParameterException');
  await client.deleteSecret(forced);
  expect(await outcome(client.createSecret(first))).toBe('InvalidRequestException');
  clock.now += 1000;
  await client.deleteSecret(forced);
  expect((await client.createSecret(first)).ARN).not.toBe(created.ARN);
});
