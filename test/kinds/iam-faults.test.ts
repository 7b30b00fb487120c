import { describe, expect, test } from 'vitest';
import { awsError, timeoutError } from '../../lib/local/sandbox/index.ts';
import { allowing, statementIn, trusting } from '../contract/iam-samples.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

const TRUST = trusting('ec2.amazonaws.com');
const arnOf = (name) => `arn:aws:iam::123456789012:policy/${name}`;
const annotated = (name) => ({ metadata: { annotations: { 'crossplane.io/external-name': name } } });
const role = (name, more = {}) => manifest('Role', name, { assumeRolePolicyDocument: TRUST, ...more });
const policy = (name, more = {}, spec = {}) =>
  manifest('Policy', name, { name, document: allowing('s3:GetObject'), ...more }, spec);
const attachment = (name, roleName, policyName) =>
  manifest('RolePolicyAttachment', name, { roleNameRef: { name: roleName }, policyArnRef: { name: policyName } });
const numbered = (count, make) => Array.from({ length: count }, (_, at) => make(`n${at}`)).flat();

const iam = (world, action, input) => world.sandbox.call('iam', action, input);
const roleIn = async (world, RoleName) => (await iam(world, 'GetRole', { RoleName })).Role;
const attachedTo = async (world, RoleName) =>
  (await iam(world, 'ListAttachedRolePolicies', { RoleName })).AttachedPolicies.map((each) => each.PolicyName).sort();

async function worldWith(...manifests) {
  const world = new World();
  await world.apply(...manifests);
  expect(await world.unclean()).toEqual([]);
  world.forgetCalls();
  return world;
}

describe('roles', () => {
  test('a trust policy with a one-item list and no version is not written again', async () => {
    const Statement = [{ Effect: 'Allow', Principal: { AWS: ['123456789012'] }, Action: ['sts:AssumeRole'] }];
    const world = await worldWith(role('app', { assumeRolePolicyDocument: JSON.stringify({ Statement }) }));
    await world.pass('Role/app');
    await world.sweep();
    expect([world.writes, world.tableWrites.filter((item) => item.includes('Role'))]).toEqual([[], []]);
  });

  test('the order of condition keys is no difference, and a changed value is one', async () => {
    const trust = (StringEquals) => ({ Statement: { ...statementIn(TRUST), Condition: { StringEquals } } });
    const declared = trust({ 'sts:ExternalId': 'one', 'aws:SourceAccount': '123456789012' });
    const world = await worldWith(role('app', { assumeRolePolicyDocument: declared }));
    const rewrite = async (id) => {
      const PolicyDocument = JSON.stringify(trust({ 'aws:SourceAccount': '123456789012', 'sts:ExternalId': id }));
      await iam(world, 'UpdateAssumeRolePolicy', { RoleName: 'app', PolicyDocument });
      await world.sweep();
    };
    await rewrite('one');
    expect(world.writes).toEqual([]);
    await rewrite('two');
    expect(world.writes.map((call) => call.action)).toEqual(['UpdateAssumeRolePolicy']);
    expect((await roleIn(world, 'app')).AssumeRolePolicyDocument).toContain('one');
  });

  test('a boundary is added to an existing role, changed and removed', async () => {
    const world = await worldWith(role('app'), policy('tight'), policy('loose'));
    for (const permissionsBoundary of [arnOf('tight'), arnOf('loose'), undefined]) {
      await world.apply(role('app', { permissionsBoundary }));
      expect((await roleIn(world, 'app')).PermissionsBoundary?.PermissionsBoundaryArn).toBe(permissionsBoundary);
    }
    expect(await world.unclean()).toEqual([]);
  });

  test('a new description leaves the session length alone', async () => {
    const world = await worldWith(role('app', { maxSessionDuration: 7200 }));
    await world.apply(role('app', { maxSessionDuration: 7200, description: 'Runs the shop' }));
    expect(await roleIn(world, 'app')).toMatchObject({ Description: 'Runs the shop', MaxSessionDuration: 7200 });
    expect(world.writes).toHaveLength(1);
  });

  test('a tag key that changes only its case is kept', async () => {
    const world = await worldWith(role('app', { tags: { team: 'a' } }));
    await world.apply(role('app', { tags: { Team: 'a' } }));
    expect(Object.keys(world.live('role')[0].tags).sort()).toEqual(['Team', 'trueup.io/owner']);
    expect(await world.unclean()).toEqual([]);
  });

  test("someone else's role is a conflict in any spelling, and gets no write", async () => {
    const world = new World();
    await iam(world, 'CreateRole', { RoleName: 'ADMIN', Path: '/staff/', AssumeRolePolicyDocument: TRUST });
    await world.apply(role('admin'));
    expect((await world.status('Role/admin')).reason).toBe('Conflict');
    await world.delete('Role/admin');
    expect(world.writes).toEqual([]);
  });

  test('a name that IAM refuses fails no other read of its batch', async () => {
    const world = new World();
    await world.apply(role('fine'), { ...role('odd'), metadata: { name: 'odd', ...annotated('no spaces').metadata } });
    expect(await world.unclean()).toEqual([expect.stringMatching(/^Role\/odd: .*ValidationError/)]);
  });

  test("what someone else attached is named, stays, and holds up the role's deletion", async () => {
    const world = await worldWith(role('app'));
    const link = { RoleName: 'app', PolicyArn: 'arn:aws:iam::aws:policy/ReadOnlyAccess' };
    await iam(world, 'AttachRolePolicy', link);
    await world.delete('Role/app');
    expect((await world.status('Role/app')).message).toContain(link.PolicyArn);
    await iam(world, 'DetachRolePolicy', link);
    await world.advance(60 * MINUTE);
    expect([world.live('role'), await world.keys()]).toEqual([[], []]);
  });
});

describe('policies', () => {
  test('the eighth edit is in force, and deletion takes the old versions along', async () => {
    const world = await worldWith(policy('reads'));
    for (let edit = 1; edit <= 8; edit++) await world.apply(policy('reads', { document: allowing(`s3:Get${edit}`) }));
    const { Versions } = await iam(world, 'ListPolicyVersions', { PolicyArn: arnOf('reads') });
    expect(Versions.map((version) => version.VersionId)).toEqual(['v9', 'v8', 'v7', 'v6', 'v5']);
    expect(await world.unclean()).toEqual([]);
    await world.delete('Policy/reads');
    expect(world.live('policy')).toEqual([]);
  });

  test('an old version that is put back in force is drift', async () => {
    const world = await worldWith(policy('reads', { document: allowing('s3:*') }));
    await world.apply(policy('reads'));
    await iam(world, 'SetDefaultPolicyVersion', { PolicyArn: arnOf('reads'), VersionId: 'v1' });
    await world.settle();
    const { PolicyVersion } = await iam(world, 'GetPolicyVersion', { PolicyArn: arnOf('reads'), VersionId: 'v3' });
    expect([PolicyVersion.IsDefaultVersion, statementIn(PolicyVersion.Document).Action]).toEqual([
      true,
      's3:GetObject',
    ]);
  });

  test('an ARN adopts a policy whose path the spec leaves out, and no other policy', async () => {
    const world = new World();
    for (const [PolicyName, Path] of [
      ['ours', '/team/'],
      ['theirs', '/'],
    ]) {
      await iam(world, 'CreatePolicy', { PolicyName, Path, PolicyDocument: allowing('s3:GetObject') });
    }
    await world.apply(policy('ours', {}, annotated(arnOf('team/ours'))), policy('theirs', {}, annotated('another')));
    expect(await world.unclean()).toEqual([expect.stringMatching(/^Policy\/theirs: Conflict/)]);
    expect(world.writes.map(({ input }) => input.PolicyArn)).toEqual([arnOf('team/ours')]);
  });

  test("one of AWS's own can be observed, also in a sweep", async () => {
    const arn = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
    const world = await worldWith(
      manifest('Policy', 'all', {}, { ...annotated(arn), managementPolicies: ['Observe'] }),
    );
    await world.sweep();
    expect(await world.status('Policy/all')).toMatchObject({ sync: 'clean', atProvider: { arn } });
  });
});

describe('attachments', () => {
  test('30 objects converge though one attachment gets no answer', async () => {
    const world = new World({ faults: { lagMs: 3000 } });
    const stop = world.sandbox.intercept(async (call, next) => {
      if (call.action !== 'AttachRolePolicy') return next();
      stop();
      throw timeoutError();
    });
    await world.apply(numbered(10, (name) => [attachment(name, name, name), role(name), policy(name)]));
    expect(await world.unclean()).toEqual([]);
    for (const name of numbered(10, String)) expect(await attachedTo(world, name)).toEqual([name]);
  });

  test("the role's own pass detaches neither of two", async () => {
    const links = [attachment('a', 'app', 'a'), attachment('b', 'app', 'b')];
    const world = await worldWith(role('app'), policy('a'), policy('b'), links);
    await world.apply(role('app', { description: 'Edited' }));
    await world.sweep();
    expect(await attachedTo(world, 'app')).toEqual(['a', 'b']);
    expect(world.writes.map((call) => call.action)).toEqual(['UpdateRole']);
  });

  test.each([
    ['one', 'two'],
    ['two', 'one'],
  ])('one that two specs declare stays when %s is deleted, and goes with %s', async (first, last) => {
    const respelt = manifest('RolePolicyAttachment', 'two', { roleName: 'APP', policyArn: arnOf('reads') });
    const world = await worldWith(role('app'), policy('reads'), attachment('one', 'app', 'reads'));
    await world.apply(respelt);
    await world.sweep();
    await world.delete(`RolePolicyAttachment/${first}`);
    expect([world.writes, await attachedTo(world, 'app'), await world.unclean()]).toEqual([[], ['reads'], []]);
    await world.delete(`RolePolicyAttachment/${last}`);
    expect(await attachedTo(world, 'app')).toEqual([]);
  });

  test('all 101 members of a group are seen through short pages', async () => {
    const member = (userName) => manifest('GroupUserMembership', userName, { groupName: 'all', userName });
    const world = await worldWith(
      manifest('Group', 'all'),
      numbered(101, (name) => [manifest('User', name), member(name)]),
    );
    world.sandbox.faults.shortPages = true;
    world.hearsEvents = false;
    await iam(world, 'RemoveUserFromGroup', { GroupName: 'all', UserName: 'n99' });
    await world.sweep();
    expect(world.writes.map(({ input }) => input.UserName)).toEqual(['n99']);
    expect(await world.unclean()).toEqual([]);
  });
});

test('one role that is refused for good backs off and slows no other', async () => {
  const world = new World();
  world.sandbox.intercept(async ({ action, input }, next) => {
    if (action === 'CreateRole' && input.RoleName === 'n0') throw awsError('AccessDenied', 'Denied by policy', 403);
    return next();
  });
  await world.put(numbered(10, role));
  await world.settle(0);
  expect(await world.unclean()).toEqual([expect.stringMatching(/^Role\/n0: .*Denied by policy/)]);
  await world.advance(60 * MINUTE);
  expect(world.calls.filter((call) => call.write && call.error).length).toBeLessThan(10);
});

describe('access keys', () => {
  const key = (more = {}) =>
    manifest(
      'AccessKey',
      'ci',
      { userName: 'ci', ...more },
      { writeConnectionSecretToRef: { name: 'ci', namespace: 'ops' } },
    );
  const keysIn = async (world) => (await iam(world, 'ListAccessKeys', { UserName: 'ci' })).AccessKeyMetadata;
  const secretIn = async (world) => {
    const SecretId = world.live('secret')[0].id;
    return JSON.parse((await world.sandbox.call('secretsmanager', 'GetSecretValue', { SecretId })).SecretString);
  };

  test("the secret has provider-aws's keys, and shows nowhere else", async () => {
    const world = await worldWith(manifest('User', 'ci'), key());
    const secret = await secretIn(world);
    expect(secret).toEqual({
      username: (await keysIn(world))[0].AccessKeyId,
      password: expect.stringMatching(/.{40}/),
    });
    const shown = [await world.get('AccessKey/ci'), await world.history('AccessKey/ci'), world.logs, world.published];
    expect(JSON.stringify(shown)).not.toContain(secret.password);
  });

  test.each([
    [{}, 'Inactive'],
    [{ accessKeyStatus: 'Active' }, 'Active'],
  ])('with %o, one that someone turns off ends %s', async (declared, status) => {
    const world = await worldWith(manifest('User', 'ci'), key(declared));
    const [{ AccessKeyId }] = await keysIn(world);
    await iam(world, 'UpdateAccessKey', { UserName: 'ci', AccessKeyId, Status: 'Inactive' });
    await world.sweep();
    expect(await keysIn(world)).toMatchObject([{ AccessKeyId, Status: status }]);
  });

  test('after a lost reply the key is named, and neither removed nor made again', async () => {
    const world = await worldWith(manifest('User', 'ci'));
    world.sandbox.intercept(async (call, next) => {
      const reply = await next();
      if (call.action === 'CreateAccessKey') throw timeoutError();
      return reply;
    });
    await world.apply(key());
    const keys = await keysIn(world);
    expect(keys).toHaveLength(1);
    expect(await world.status('AccessKey/ci')).toMatchObject({
      reason: 'CreateUncertain',
      message: expect.stringContaining(keys[0].AccessKeyId),
    });
  });

  test('a secret that is slow to show is not taken for lost', async () => {
    const world = await worldWith(manifest('User', 'ci'));
    world.sandbox.faults.lagMs = MINUTE;
    await world.apply({ ...key(), spec: { ...key().spec, disruptionPolicy: 'Replace' } });
    world.sandbox.faults.lagMs = 0;
    expect([world.count('CreateAccessKey'), await world.unclean()]).toEqual([1, []]);
  });

  test('one whose secret could not be stored is removed and made anew', async () => {
    const world = await worldWith(manifest('User', 'ci'));
    world.sandbox.intercept(async (call, next) => {
      if (call.action === 'CreateSecret' && world.count('CreateAccessKey') === 1) throw timeoutError();
      return next();
    });
    await world.apply(key());
    expect(world.count('CreateAccessKey')).toBe(2);
    expect(await keysIn(world)).toMatchObject([{ AccessKeyId: (await secretIn(world)).username }]);
    expect(await world.unclean()).toEqual([]);
  });
});

test("a service's plain role is told from those with a suffix", async () => {
  const linked = (name, more = {}) =>
    manifest('ServiceLinkedRole', name, { awsServiceName: 'autoscaling.amazonaws.com', ...more });
  const world = await worldWith(linked('shop', { customSuffix: 'shop' }), linked('old', { customSuffix: 'old_shop' }));
  await world.apply(linked('plain'));
  await world.delete('ServiceLinkedRole/shop');
  expect(await world.unclean()).toEqual([]);
  expect(
    world
      .live('role')
      .map(({ id }) => id)
      .sort(),
  ).toEqual(['AWSServiceRoleForAutoScaling', 'AWSServiceRoleForAutoScaling_old_shop']);
});
