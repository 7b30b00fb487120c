import { IAM } from '@aws-sdk/client-iam';
import { STS } from '@aws-sdk/client-sts';
import { expect, test } from 'vitest';
import { HOME_ACCOUNT } from '../../lib/local/sandbox/index.ts';
import { ARN, emptyAccount, outcome, trust } from './iam-account.ts';

const member = '444455556666';
const request = { RoleArn: `arn:aws:iam::${member}:role/ops/target`, RoleSessionName: 'test' };
const needsId = { Condition: { StringEquals: { 'sts:ExternalId': 'agreed' } } };

async function trusting(AssumeRolePolicyDocument: string) {
  const { sandbox, iam } = emptyAccount();
  for (const UserName of ['ci', 'other']) await iam.createUser({ UserName });
  await iam.createRole({ RoleName: 'hop', Path: '/a/', AssumeRolePolicyDocument: trust({ AWS: HOME_ACCOUNT }) });
  const role = { RoleName: 'target', Path: '/ops/', AssumeRolePolicyDocument, MaxSessionDuration: 7200 };
  await sandbox.call('iam', 'CreateRole', role, { account: member });
  return { sandbox, sts: sandbox.attach(new STS({}), { principal: `${ARN}:user/ci` }) };
}

test.each([
  ['its account', trust({ AWS: HOME_ACCOUNT }), {}, 'ok'],
  ['itself', trust({ AWS: `${ARN}:user/ci` }), {}, 'ok'],
  ['another user', trust({ AWS: `${ARN}:user/other` }), {}, 'AccessDenied'],
  ['another account', trust({ AWS: member }), {}, 'AccessDenied'],
  ['a service', trust(), {}, 'AccessDenied'],
  ['a denial', trust({ AWS: '*' }, { Effect: 'Deny' }), {}, 'AccessDenied'],
  ['the right external id', trust({ AWS: HOME_ACCOUNT }, needsId), { ExternalId: 'agreed' }, 'ok'],
  ['a wrong external id', trust({ AWS: HOME_ACCOUNT }, needsId), { ExternalId: 'guess' }, 'AccessDenied'],
  ['no external id', trust({ AWS: HOME_ACCOUNT }, needsId), {}, 'AccessDenied'],
  [
    'an ARN pattern',
    trust({ AWS: '*' }, { Condition: { ArnLike: { 'aws:PrincipalArn': `${ARN}:user/c*` } } }),
    {},
    'ok',
  ],
  ['tags that are not allowed', trust({ AWS: '*' }), { Tags: [{ Key: 'a', Value: 'b' }] }, 'AccessDenied'],
  ['a missing role', trust({ AWS: '*' }), { RoleArn: `${ARN}:role/missing` }, 'AccessDenied'],
  ['too long a session', trust({ AWS: '*' }), { DurationSeconds: 7201 }, 'ValidationError'],
])('AssumeRole with %s', async (_name, document, input, expected) => {
  const { sts } = await trusting(document);
  expect(await outcome(sts.assumeRole({ ...request, ...input }))).toBe(expected);
});

test('a chain of roles ends in the other account, for an hour at most', async () => {
  const { sandbox, sts } = await trusting(trust({ AWS: `${ARN}:role/a/hop` }));
  const as = ({ Credentials }: any) => ({
    credentials: { accessKeyId: Credentials.AccessKeyId, secretAccessKey: Credentials.SecretAccessKey },
  });
  const hop = sandbox.attach(new STS(as(await sts.assumeRole({ ...request, RoleArn: `${ARN}:role/a/hop` }))));
  expect(await outcome(hop.assumeRole({ ...request, DurationSeconds: 7200 }))).toBe('ValidationError');
  const target = as(await hop.assumeRole(request));
  expect(await sandbox.attach(new STS(target)).getCallerIdentity({})).toMatchObject({
    Account: member,
    Arn: `arn:aws:sts::${member}:assumed-role/target/test`,
  });
  expect((await sandbox.attach(new IAM(target)).listRoles({})).Roles).toMatchObject([{ RoleName: 'target' }]);
});
