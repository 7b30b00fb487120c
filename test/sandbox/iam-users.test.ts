import { NoSuchEntityException, paginateGetGroup } from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { createSandbox } from '../../lib/local/sandbox/index.ts';
import { readEvent } from '../../lib/triggers/event-hints.ts';
import { ARN, emptyAccount, grant, outcome, READ_ONLY } from './iam-account.ts';

const UserName = 'deploy';
const GroupName = 'ops';

test('a name is unique whatever its case and path, and a listing omits tags and boundary', async () => {
  const { iam } = emptyAccount();
  const Tags = [{ Key: 'team', Value: 'a' }];
  await iam.createUser({ UserName: 'Deploy', Path: '/ci/', Tags, PermissionsBoundary: READ_ONLY });
  expect(await outcome(iam.createUser({ UserName }))).toBe('EntityAlreadyExistsException');
  const { Tags: tags, PermissionsBoundary, ...summary } = (await iam.getUser({ UserName })).User!;
  expect([summary.Arn, tags, PermissionsBoundary?.PermissionsBoundaryArn]).toEqual([
    `${ARN}:user/ci/Deploy`,
    Tags,
    READ_ONLY,
  ]);
  expect((await iam.listUsers({})).Users).toEqual([summary]);
  expect((await iam.listUsers({ PathPrefix: '/other/' })).Users).toEqual([]);
  await iam.deleteUserPermissionsBoundary({ UserName });
  expect((await iam.getUser({ UserName })).User?.PermissionsBoundary).toBeUndefined();
  await expect(iam.getUser({ UserName: 'nobody' })).rejects.toBeInstanceOf(NoSuchEntityException);
});

test.each([
  [{ UserName: 'a b' }, 'ValidationError'],
  [{ UserName: 'a'.repeat(65) }, 'ValidationError'],
  [{ Path: '/ci' }, 'ValidationError'],
  [{ PermissionsBoundary: `${ARN}:policy/missing` }, 'NoSuchEntityException'],
  [{ PermissionsBoundary: 'not-an-arn-but-long-enough' }, 'InvalidInputException'],
  [{ Tags: [{ Key: 'aws:a', Value: '' }] }, 'InvalidInputException'],
  [{ Tags: [{ Key: 'a', Value: 'x,y' }] }, 'ValidationError'],
  [{ Tags: ['a', 'A'].map((Key) => ({ Key, Value: '' })) }, 'InvalidInputException'],
  [{ Tags: Array.from({ length: 51 }, (_, index) => ({ Key: `k${index}`, Value: '' })) }, 'LimitExceededException'],
])('a refused user is not made (%#)', async (input, error) => {
  const { iam, sandbox } = emptyAccount();
  expect(await outcome(iam.createUser({ UserName, ...input }))).toBe(error);
  expect(sandbox.inventory()).toEqual([]);
});

test("a user's tag keys ignore case", async () => {
  const { iam } = emptyAccount();
  await iam.createUser({ UserName, Tags: ['team', 'cost'].map((Key) => ({ Key, Value: 'a' })) });
  await iam.tagUser({ UserName, Tags: [{ Key: 'Team', Value: 'b' }] });
  await iam.untagUser({ UserName, TagKeys: ['COST'] });
  expect((await iam.listUserTags({ UserName })).Tags).toEqual([{ Key: 'Team', Value: 'b' }]);
});

test('a renamed user keeps its id, keys and groups', async () => {
  const { iam } = emptyAccount();
  const { User } = await iam.createUser({ UserName: 'old' });
  await iam.createUser({ UserName: 'taken' });
  await iam.createGroup({ GroupName: 'first' });
  await iam.addUserToGroup({ GroupName: 'first', UserName: 'old' });
  await iam.createAccessKey({ UserName: 'old' });
  expect(await outcome(iam.updateUser({ UserName: 'old', NewUserName: 'Taken' }))).toBe('EntityAlreadyExistsException');
  await iam.updateUser({ UserName: 'old', NewUserName: UserName, NewPath: '/ci/' });
  await iam.updateGroup({ GroupName: 'first', NewGroupName: GroupName });
  expect((await iam.getGroup({ GroupName })).Users).toMatchObject([
    { UserId: User?.UserId, Arn: `${ARN}:user/ci/deploy` },
  ]);
  expect((await iam.listAccessKeys({ UserName })).AccessKeyMetadata).toMatchObject([{ UserName }]);
  expect(await outcome(iam.getUser({ UserName: 'old' }))).toBe('NoSuchEntityException');
});

test.each<[string, (iam: any) => Promise<any>, (iam: any, made: any) => Promise<unknown>]>([
  [
    'a login',
    (iam) => iam.createLoginProfile({ UserName, Password: 'Long-enough-1' }),
    (iam) => iam.deleteLoginProfile({ UserName }),
  ],
  [
    'a key',
    (iam) => iam.createAccessKey({ UserName }),
    (iam, made) => iam.deleteAccessKey({ UserName, AccessKeyId: made.AccessKey.AccessKeyId }),
  ],
  [
    'an inline policy',
    (iam) => iam.putUserPolicy({ UserName, PolicyName: 'p', PolicyDocument: grant() }),
    (iam) => iam.deleteUserPolicy({ UserName, PolicyName: 'p' }),
  ],
  [
    'an attached policy',
    (iam) => iam.attachUserPolicy({ UserName, PolicyArn: READ_ONLY }),
    (iam) => iam.detachUserPolicy({ UserName, PolicyArn: READ_ONLY }),
  ],
  [
    'a group',
    (iam) => iam.addUserToGroup({ UserName, GroupName }),
    (iam) => iam.removeUserFromGroup({ UserName, GroupName }),
  ],
])('%s blocks deletion until it is removed', async (_name, add, remove) => {
  const { iam, sandbox } = emptyAccount();
  await iam.createUser({ UserName });
  await iam.createGroup({ GroupName });
  const made = await add(iam);
  expect(await outcome(iam.deleteUser({ UserName }))).toBe('DeleteConflictException');
  await remove(iam, made);
  await iam.deleteUser({ UserName });
  await iam.deleteGroup({ GroupName });
  expect(sandbox.inventory()).toEqual([]);
});

test('a user has two keys at most, whose secrets are shown once', async () => {
  const { iam, sandbox } = emptyAccount();
  const events: unknown[] = [];
  await iam.createUser({ UserName });
  await iam.createUser({ UserName: 'other' });
  sandbox.onEvent((event) => events.push(event));
  const { AccessKeyId, SecretAccessKey } = (await iam.createAccessKey({ UserName })).AccessKey!;
  await iam.createAccessKey({ UserName });
  expect(await outcome(iam.createAccessKey({ UserName }))).toBe('LimitExceededException');
  expect(await outcome(iam.deleteAccessKey({ UserName: 'other', AccessKeyId }))).toBe('NoSuchEntityException');
  await iam.updateAccessKey({ UserName, AccessKeyId, Status: 'Inactive' });
  const { AccessKeyMetadata } = await iam.listAccessKeys({ UserName });
  expect(AccessKeyMetadata).toMatchObject([{ AccessKeyId, Status: 'Inactive' }, { Status: 'Active' }]);
  expect(JSON.stringify([AccessKeyMetadata, events, sandbox.snapshot()])).not.toContain(SecretAccessKey);
  expect(readEvent(events[0])?.names).toEqual([
    { type: 'user', id: UserName },
    { type: 'access-key', id: AccessKeyId },
  ]);
});

test('a new user is unseen for a while, but its name is taken at once', async () => {
  const { iam, clock } = emptyAccount({ lagMs: 5000 });
  await iam.createUser({ UserName });
  expect(await outcome(iam.getUser({ UserName }))).toBe('NoSuchEntityException');
  expect(await outcome(iam.deleteUser({ UserName }))).toBe('NoSuchEntityException');
  expect(await outcome(iam.createUser({ UserName }))).toBe('EntityAlreadyExistsException');
  clock.now += 5000;
  await iam.deleteUser({ UserName });
  expect((await iam.listUsers({})).Users).toHaveLength(1);
  clock.now += 5000;
  expect((await iam.listUsers({})).Users).toEqual([]);
});

test('101 members take two pages, are all seen on short ones, and survive a snapshot', async () => {
  const { iam, sandbox } = emptyAccount();
  await iam.createGroup({ GroupName });
  for (let index = 0; index < 101; index++) {
    await sandbox.call('iam', 'CreateUser', { UserName: `u${index}` });
    await sandbox.call('iam', 'AddUserToGroup', { UserName: `u${index}`, GroupName });
  }
  expect(await iam.getGroup({ GroupName })).toMatchObject({ IsTruncated: true, Users: { length: 100 } });
  expect(await outcome(iam.deleteGroup({ GroupName }))).toBe('DeleteConflictException');
  createSandbox({ restore: sandbox.snapshot(), faults: { shortPages: true } }).attach(iam);
  const names = new Set();
  for await (const { Users } of paginateGetGroup({ client: iam }, { GroupName })) {
    expect(Users!.length).toBeLessThan(2);
    for (const user of Users!) names.add(user.UserName);
  }
  expect(names.size).toBe(101);
});
