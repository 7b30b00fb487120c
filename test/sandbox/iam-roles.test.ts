import { paginateGetAccountAuthorizationDetails } from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { canonicalPolicy, decodePolicy } from '../../lib/kinds/iam/policy-document.ts';
import { ARN, emptyAccount, grant, outcome, READ_ONLY, trust } from './iam-account.ts';

const RoleName = 'app';
const PolicyArn = `${ARN}:policy/team/read`;
const InstanceProfileName = 'web';
const Tags = [{ Key: 'team', Value: 'a' }];

async function withRoleAndPolicy() {
  const account = emptyAccount();
  await account.iam.createRole({ RoleName, AssumeRolePolicyDocument: trust(), Description: 'serves', Tags });
  await account.iam.createPolicy({
    PolicyName: 'read',
    Path: '/team/',
    PolicyDocument: grant(),
    Description: 'd',
    Tags,
  });
  return account;
}

test('a trust policy comes back encoded and respelt, with its meaning', async () => {
  const { iam } = emptyAccount();
  const Statement = {
    Action: ['sts:AssumeRole'],
    Principal: { AWS: ['111122223333'], Service: ['ec2.amazonaws.com', 'eks.amazonaws.com'] },
    Effect: 'Allow',
    Condition: { Bool: { 'aws:SecureTransport': true } },
  };
  const written = JSON.stringify({ Statement });
  await iam.createRole({ RoleName, AssumeRolePolicyDocument: written });
  const encoded = (await iam.getRole({ RoleName })).Role!.AssumeRolePolicyDocument!;
  expect(encoded).toMatch(/^%7B/);
  expect(JSON.parse(decodeURIComponent(encoded))).toEqual({
    Version: '2008-10-17',
    Statement: [
      {
        Effect: 'Allow',
        Principal: { AWS: 'arn:aws:iam::111122223333:root', Service: ['eks.amazonaws.com', 'ec2.amazonaws.com'] },
        Action: 'sts:AssumeRole',
        Condition: { Bool: { 'aws:SecureTransport': 'true' } },
      },
    ],
  });
  expect(canonicalPolicy(decodePolicy(encoded))).toEqual(canonicalPolicy(written));
});

test('a deleted principal shows as its unique id, even once the name is back', async () => {
  const { iam } = emptyAccount();
  const shown = async () => decodeURIComponent((await iam.getRole({ RoleName })).Role!.AssumeRolePolicyDocument!);
  const { User } = await iam.createUser({ UserName: 'ci' });
  const document = trust({ AWS: User!.Arn });
  await iam.createRole({ RoleName, AssumeRolePolicyDocument: document });
  await iam.deleteUser({ UserName: 'ci' });
  await iam.createUser({ UserName: 'ci' });
  expect(await shown()).toContain(`"AWS":"${User!.UserId}"`);
  await iam.updateAssumeRolePolicy({ RoleName, PolicyDocument: document });
  expect(await shown()).toContain(`"AWS":"${User!.Arn}"`);
});

test.each([
  '{',
  trust('*'),
  trust({ AWS: `${ARN}:role/missing` }),
  trust({ AWS: '12345' }),
  trust({ Service: 'ec2' }),
  trust({}),
  trust(undefined, { Resource: '*' }),
  trust(undefined, { Action: 's3:GetObject' }),
])('the trust policy %s is malformed', async (AssumeRolePolicyDocument) => {
  const { iam } = emptyAccount();
  expect(await outcome(iam.createRole({ RoleName, AssumeRolePolicyDocument }))).toBe(
    'MalformedPolicyDocumentException',
  );
});

test.each([
  { Effect: 'allow' },
  { Resource: undefined },
  { Resource: 'bucket' },
  { Action: 'GetObject' },
  { NotAction: 's3:*' },
  { Principal: '*' },
  { Sid: 'a b' },
  { Condition: { StringEqual: { a: 'b' } } },
  { Conditions: {} },
])('a statement with %o is malformed', async (members) => {
  const call = emptyAccount().iam.createPolicy({ PolicyName: 'p', PolicyDocument: grant(members) });
  expect(await outcome(call)).toBe('MalformedPolicyDocumentException');
});

test("a role's settings change in place", async () => {
  const { iam } = await withRoleAndPolicy();
  await iam.updateRole({ RoleName, MaxSessionDuration: 7200 });
  expect((await iam.listRoles({})).Roles).toMatchObject([{ Description: 'serves', MaxSessionDuration: 7200 }]);
  expect((await iam.listRoles({})).Roles![0].Tags).toBeUndefined();
  expect(await outcome(iam.updateRole({ RoleName, MaxSessionDuration: 60 }))).toBe('ValidationError');
  await iam.updateRole({ RoleName, Description: '' });
  expect((await iam.getRole({ RoleName })).Role?.Description).toBeUndefined();
});

test('inline policies come back as written, and share a size limit', async () => {
  const { iam } = await withRoleAndPolicy();
  const PolicyDocument = ` ${grant({ Resource: `arn:aws:s3:::${'b'.repeat(6000)}/*` })}`;
  await iam.putRolePolicy({ RoleName, PolicyName: 'a', PolicyDocument });
  await iam.putRolePolicy({ RoleName, PolicyName: 'a', PolicyDocument });
  expect(await outcome(iam.putRolePolicy({ RoleName, PolicyName: 'b', PolicyDocument }))).toBe(
    'LimitExceededException',
  );
  expect((await iam.listRolePolicies({ RoleName })).PolicyNames).toEqual(['a']);
  const stored = await iam.getRolePolicy({ RoleName, PolicyName: 'a' });
  expect(decodeURIComponent(stored.PolicyDocument!)).toBe(PolicyDocument);
  expect(await outcome(iam.deleteRole({ RoleName }))).toBe('DeleteConflictException');
});

test('a policy holds five versions, and never reuses a number', async () => {
  const { iam } = await withRoleAndPolicy();
  const add = () => iam.createPolicyVersion({ PolicyArn, PolicyDocument: grant({ Sid: 'New' }), SetAsDefault: true });
  for (let count = 0; count < 4; count++) await add();
  expect(await outcome(add())).toBe('LimitExceededException');
  expect(await outcome(iam.deletePolicyVersion({ PolicyArn, VersionId: 'v5' }))).toBe('DeleteConflictException');
  await iam.setDefaultPolicyVersion({ PolicyArn, VersionId: 'v1' });
  await iam.deletePolicyVersion({ PolicyArn, VersionId: 'v5' });
  await add();
  expect((await iam.getPolicy({ PolicyArn })).Policy).toMatchObject({ DefaultVersionId: 'v6', Description: 'd', Tags });
  expect((await iam.listPolicyVersions({ PolicyArn })).Versions![0].Document).toBeUndefined();
  expect((await iam.getPolicyVersion({ PolicyArn, VersionId: 'v6' })).PolicyVersion?.Document).toContain('New');
  expect(await outcome(iam.deletePolicy({ PolicyArn }))).toBe('DeleteConflictException');
  expect(await outcome(iam.getPolicy({ PolicyArn: `${ARN}:policy/read` }))).toBe('NoSuchEntityException');
});

test('a policy in use, attached or as a boundary, cannot be deleted', async () => {
  const { iam } = await withRoleAndPolicy();
  await iam.createUser({ UserName: 'ci', PermissionsBoundary: PolicyArn });
  await iam.attachRolePolicy({ RoleName, PolicyArn });
  await iam.attachRolePolicy({ RoleName, PolicyArn });
  const entities = { PolicyRoles: [{ RoleName }], PolicyUsers: [{ UserName: 'ci' }], PolicyGroups: [] };
  expect(await iam.listEntitiesForPolicy({ PolicyArn })).toMatchObject(entities);
  const attached = await iam.listEntitiesForPolicy({ PolicyArn, PolicyUsageFilter: 'PermissionsPolicy' });
  expect(attached).toMatchObject({ ...entities, PolicyUsers: [] });
  expect((await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies).toEqual([
    { PolicyArn, PolicyName: 'read' },
  ]);
  await iam.detachRolePolicy({ RoleName, PolicyArn });
  expect(await outcome(iam.detachRolePolicy({ RoleName, PolicyArn }))).toBe('NoSuchEntityException');
  expect(await outcome(iam.deletePolicy({ PolicyArn }))).toBe('DeleteConflictException');
  await iam.deleteUser({ UserName: 'ci' });
  await iam.deletePolicy({ PolicyArn });
  expect((await iam.listPolicies({ Scope: 'Local' })).Policies).toEqual([]);
  expect(await outcome(iam.deletePolicy({ PolicyArn: READ_ONLY }))).toBe('AccessDenied');
});

test('a profile holds one role, and neither can be deleted meanwhile', async () => {
  const { iam } = await withRoleAndPolicy();
  const pair = { InstanceProfileName, RoleName };
  await iam.createInstanceProfile({ InstanceProfileName, Tags });
  await iam.addRoleToInstanceProfile(pair);
  expect(await outcome(iam.addRoleToInstanceProfile(pair))).toBe('LimitExceededException');
  expect((await iam.getInstanceProfile(pair)).InstanceProfile).toMatchObject({ Roles: [{ RoleName }], Tags });
  expect((await iam.listInstanceProfiles({})).InstanceProfiles![0].Tags).toBeUndefined();
  expect(await outcome(iam.deleteRole(pair))).toBe('DeleteConflictException');
  expect(await outcome(iam.deleteInstanceProfile(pair))).toBe('DeleteConflictException');
  await iam.removeRoleFromInstanceProfile(pair);
  expect([await outcome(iam.deleteRole(pair)), await outcome(iam.deleteInstanceProfile(pair))]).toEqual(['ok', 'ok']);
});

test('an OIDC provider is known by its URL without the scheme', async () => {
  const { iam } = emptyAccount();
  const input = { Url: 'https://id.example.com/a', ClientIDList: ['one'] };
  const { OpenIDConnectProviderArn } = await iam.createOpenIDConnectProvider(input);
  const provider = { OpenIDConnectProviderArn };
  expect(OpenIDConnectProviderArn).toBe(`${ARN}:oidc-provider/id.example.com/a`);
  expect(await outcome(iam.createOpenIDConnectProvider(input))).toBe('EntityAlreadyExistsException');
  expect(await outcome(iam.createOpenIDConnectProvider({ Url: 'id.example.com' }))).toBe('InvalidInputException');
  const ThumbprintList = ['a'.repeat(40)];
  await iam.addClientIDToOpenIDConnectProvider({ ...provider, ClientID: 'two' });
  await iam.removeClientIDFromOpenIDConnectProvider({ ...provider, ClientID: 'one' });
  await iam.updateOpenIDConnectProviderThumbprint({ ...provider, ThumbprintList });
  await iam.tagOpenIDConnectProvider({ ...provider, Tags });
  const expected = { Url: 'id.example.com/a', ClientIDList: ['two'], ThumbprintList, Tags };
  expect(await iam.getOpenIDConnectProvider(provider)).toMatchObject(expected);
  await iam.deleteOpenIDConnectProvider(provider);
  expect((await iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList).toEqual([]);
});

test('a service-linked role is protected, and deleted by a task', async () => {
  const { iam, clock, sandbox } = emptyAccount({ transitionMs: 1000 });
  const input = { AWSServiceName: 'autoscaling.amazonaws.com', CustomSuffix: 'a' };
  const role = { RoleName: (await iam.createServiceLinkedRole(input)).Role!.RoleName };
  expect(role.RoleName).toBe('AWSServiceRoleForAutoScaling_a');
  expect(await outcome(iam.createServiceLinkedRole(input))).toBe('InvalidInputException');
  expect(await outcome(iam.deleteRole(role))).toBe('UnmodifiableEntityException');
  await iam.tagRole({ ...role, Tags });
  const { DeletionTaskId } = await iam.deleteServiceLinkedRole(role);
  expect(await iam.deleteServiceLinkedRole(role)).toMatchObject({ DeletionTaskId });
  expect((await iam.getServiceLinkedRoleDeletionStatus({ DeletionTaskId })).Status).toBe('IN_PROGRESS');
  clock.now += 1000;
  expect((await iam.getServiceLinkedRoleDeletionStatus({ DeletionTaskId })).Status).toBe('SUCCEEDED');
  expect(sandbox.inventory()).toEqual([]);
});

test("the authorization report has relations, and AWS's omissions", async () => {
  const { iam } = await withRoleAndPolicy();
  await iam.createUser({ UserName: 'ci', Tags });
  await iam.createGroup({ GroupName: 'ops' });
  await iam.addUserToGroup({ GroupName: 'ops', UserName: 'ci' });
  await iam.attachGroupPolicy({ GroupName: 'ops', PolicyArn: READ_ONLY });
  await iam.createInstanceProfile({ InstanceProfileName });
  await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName });
  const report = await iam.getAccountAuthorizationDetails({});
  expect(report).toMatchObject({
    UserDetailList: [{ GroupList: ['ops'], Tags }],
    GroupDetailList: [{ AttachedManagedPolicies: [{ PolicyArn: READ_ONLY }] }],
    RoleDetailList: [{ InstanceProfileList: [{ InstanceProfileName }], Tags }],
  });
  expect(report.Policies!.map(({ Arn }) => Arn).sort()).toEqual([PolicyArn, READ_ONLY]);
  expect(JSON.stringify(report.RoleDetailList)).not.toMatch(/Description|MaxSessionDuration/);
  expect(JSON.stringify(report.Policies)).not.toContain('Tags');

  const pages = [];
  const paging = { client: iam, pageSize: 1 };
  for await (const page of paginateGetAccountAuthorizationDetails(paging, { Filter: ['User', 'Role'] }))
    pages.push(page);
  expect(pages).toHaveLength(2);
  expect(await outcome(iam.getAccountAuthorizationDetails({ MaxItems: 1001 }))).toBe('ValidationError');
});
