import { describe, expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../functions/runtime/settings.ts';
import { PASSABLE_PATH } from '../../infra/cloud-access.ts';
import { ROUTES } from '../../lib/api/routes.ts';
import { isRead } from '../../lib/aws/clouds.ts';
import { isAllowed } from '../../lib/engine/managed/admit.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { ACCOUNT, deploy, homeApp, MEMBER, memberApp } from '../infra/synthesis.ts';
import type { Deployed } from '../infra/template.ts';
import { manifest, World } from '../support/world.ts';
import { type LookUp, lacking, type Principal, permissionsFor, verdictOn } from './authorization.ts';
import { EVERYTHING, examples, TRUST } from './examples.ts';

const BOUNDARY = `arn:aws:iam::${ACCOUNT}:policy/boundary`;
const LISTED = `arn:aws:iam::${ACCOUNT}:role/network-admin`;

const [plain] = deploy(homeApp({ namespaces: 'team-a' }));
const [bounded] = deploy(homeApp({ permissionsBoundary: BOUNDARY, memberAccounts: MEMBER, assumableRoles: LISTED }));
const [member] = deploy(memberApp({ home: JSON.parse(bounded.outputs.Home), externalId: 'from-home' }));

const principalAt = (stack: Deployed, arn: string): Principal => ({ arn, policies: stack.policiesOf(arn) });
const roleOf = (stack: Deployed, name = 'reconcile') => principalAt(stack, stack.function(name).props.Role);
const memberRole = principalAt(member, Object.values(member.outputs)[0]!);
const allActions = [...new Set(kinds.flatMap((kind) => kind.actions))];

async function may(principal: Principal, action: string, resource: string, more = {}): Promise<boolean> {
  return (await verdictOn(principal, { action, resource, ...more })) === 'Allowed';
}

function lookUpIn({ sandbox }: World): LookUp {
  return async (type, name) => {
    const [action, member, part] =
      {
        role: ['GetRole', 'RoleName', 'Role'],
        user: ['GetUser', 'UserName', 'User'],
        policy: ['GetPolicy', 'PolicyArn', 'Policy'],
        'instance-profile': ['GetInstanceProfile', 'InstanceProfileName', 'InstanceProfile'],
        'oidc-provider': ['GetOpenIDConnectProvider', 'OpenIDConnectProviderArn'],
      }[type] ?? [];
    const answer: any = action && (await sandbox.call('iam', action, { [member!]: name }).catch(() => undefined));
    const found = part ? answer?.[part] : answer;
    const boundary = found?.PermissionsBoundary?.PermissionsBoundaryArn;
    return found && { arn: found.Arn, tags: found.Tags, boundary, roleArn: found.Roles?.[0]?.Arn };
  };
}

/** The engine on the sandbox, set up as the template says, and refused whatever reconcile's role would be. */
async function worldOf(stack: Deployed): Promise<World & { refused: string[] }> {
  const installation = JSON.parse(stack.function('reconcile').props.Environment.Variables.TRUEUP_INSTALLATION);
  const world = Object.assign(new World({ installation }), { refused: [] as string[] });
  const role = roleOf(stack);
  world.sandbox.intercept(async (call, next) => {
    const lacks = await lacking(role, await permissionsFor(call, lookUpIn(world)));
    world.refused.push(...lacks);
    if (lacks.length > 0) throw awsError('AccessDenied', lacks.join());
    return next();
  });
  await world.sandbox.call('iam', 'CreatePolicy', {
    PolicyName: 'boundary',
    PolicyDocument: JSON.stringify(EVERYTHING),
  });
  return world;
}

async function lifeCycle(world: World & { refused: string[] }, manifests: any[]): Promise<void> {
  await world.apply(manifests);
  expect([...world.refused, ...(await world.unclean())]).toEqual([]);
  await world.sweep({ strays: true });
  const configs = await world.keys().then((keys) => keys.filter((key) => key.startsWith('ProviderConfig')));
  await world.delete(...(await world.keys()).filter((key) => !configs.includes(key)));
  expect([...world.refused, ...(await world.unclean())]).toEqual([]);
  expect(await world.keys()).toEqual(configs);
}

describe("reconcile's role", () => {
  test('is allowed each action that a kind declares, and each is one that IAM knows', async () => {
    const permissions = allActions.map((action) => ({ action, resource: '*' }));
    expect(await lacking(roleOf(plain), permissions)).toEqual([]);
    expect(await lacking(roleOf(plain), [{ action: 'ec2:CreateVpcs', resource: '*' }])).toEqual([
      expect.stringContaining('invalid.action'),
    ]);
  });

  test('is allowed every call with which every kind is created, swept and deleted', async () => {
    const world = await worldOf(plain);
    await lifeCycle(world, examples());
    const made = world.calls.map(({ service, action }) => `${service}:${action}`);
    expect(kinds.map((kind) => kind.actions[0]).filter((create) => !made.includes(create))).toEqual([]);
  });

  test("may read AWS's public image parameters, and none of the account's", async () => {
    // The simulator takes no parameter ARN without an account, so the grant is read from the policy.
    expect(roleOf(plain).policies.flatMap((policy) => policy.Statement)).toContainEqual({
      Effect: 'Allow',
      Action: 'ssm:GetParameters',
      Resource: 'arn:aws:ssm:*::parameter/aws/service/*',
    });
    const own = `arn:aws:ssm:us-east-1:${ACCOUNT}:parameter/database/password`;
    expect(await may(roleOf(plain), 'ssm:GetParameters', own)).toBe(false);
  });

  test('has nothing of the kinds that are not allowed', async () => {
    const [few] = deploy(homeApp({ allowedKinds: 'VPC,Subnet' }));
    const world = await worldOf(few);
    await lifeCycle(
      world,
      examples().filter(({ kind }) => ['VPC', 'Subnet'].includes(kind)),
    );
    await expect(world.put(manifest('User', 'ada'))).rejects.toThrow('does not allow the kind User');
    expect(await may(roleOf(few), 'iam:CreateUser', `arn:aws:iam::${ACCOUNT}:user/ada`)).toBe(false);
    expect(await may(roleOf(few), 'ec2:RunInstances', '*')).toBe(false);
  });

  test("reaches only its own installation's secrets", async () => {
    const secret = (name) => `arn:aws:secretsmanager:us-east-1:${ACCOUNT}:secret:${name}-AbCdEf`;
    const reads = (name) => may(roleOf(plain), 'secretsmanager:GetSecretValue', secret(name));
    expect(await reads(`trueup/Trueup.${ACCOUNT}.us-east-1/key`)).toBe(true);
    expect([await reads('trueup/another/key'), await reads('database')]).toEqual([false, false]);
  });
});

test('no other function may call EC2, IAM, STS or Secrets Manager', () => {
  for (const name of FUNCTION_NAMES.filter((each) => each !== 'reconcile')) {
    const actions = roleOf(plain, name).policies.flatMap(({ Statement }) => Statement.flatMap(({ Action }) => Action));
    expect(actions.filter((action) => !/^(dynamodb|sqs|events|logs|lambda):\w+$/.test(action))).toEqual([]);
  }
});

test('api cannot change EC2 or IAM, and only api and reconcile write to the table', async () => {
  expect(await may(roleOf(plain, 'api'), 'ec2:CreateVpc', '*')).toBe(false);
  expect(await may(roleOf(plain, 'api'), 'iam:CreateUser', `arn:aws:iam::${ACCOUNT}:user/ada`)).toBe(false);
  const writers: string[] = [];
  for (const name of FUNCTION_NAMES)
    if (await may(roleOf(plain, name), 'dynamodb:PutItem', plain.all('DynamoDB::Table')[0]!.arn)) writers.push(name);
  expect(writers).toEqual(['api', 'reconcile']);
});

describe.each([
  ['at home', plain, roleOf(plain)],
  ['in a member account', member, memberRole],
])('self-protection %s', (_, stack, principal) => {
  const changes = allActions.filter((action) => action.startsWith('iam:') && !isRead(action.slice(4)));

  test("no role of trueup's can be changed, passed or assumed", async () => {
    const onRoles = [
      ...changes.filter((action) => /Role/.test(action) && !/InstanceProfile/.test(action)),
      'sts:AssumeRole',
    ];
    expect(onRoles).toContain('iam:PassRole');
    for (const { arn: resource } of stack.all('IAM::Role'))
      for (const action of onRoles)
        expect(await verdictOn(principal, { action, resource }), action).toBe('ExplicitlyDenied');
  });

  test("no policy of trueup's can be changed", async () => {
    const onPolicies = changes.filter((action) => /^iam:(Create|Delete|Tag|Untag)Policy/.test(action));
    expect(onPolicies).toContain('iam:CreatePolicyVersion');
    for (const { ref: resource } of stack.all('IAM::ManagedPolicy'))
      for (const action of onPolicies)
        expect(await verdictOn(principal, { action, resource }), action).toBe('ExplicitlyDenied');
  });

  test('a role that a manifest makes to trust it cannot be assumed', async () => {
    const resourcePolicy = { ...TRUST, Statement: [{ ...TRUST.Statement[0], Principal: { AWS: principal.arn } }] };
    const resource = `arn:aws:iam::${stack.account}:role/made-by-a-manifest`;
    expect(await may({ ...principal, policies: [] }, 'sts:AssumeRole', resource, { resourcePolicy })).toBe(true);
    expect(await may(principal, 'sts:AssumeRole', resource, { resourcePolicy })).toBe(false);
  });
});

describe('roles that may be assumed', () => {
  const resourcePolicy = member.find(memberRole.arn)!.props.AssumeRolePolicyDocument;
  const assumes = (principal: Principal, id?: string, action = 'sts:AssumeRole') =>
    may(principal, action, memberRole.arn, { resourcePolicy, context: { 'sts:ExternalId': id } });

  test("a member's trusts only reconcile, and only with the external id", async () => {
    expect(await assumes(roleOf(bounded), 'from-home')).toBe(true);
    expect(await assumes(roleOf(bounded), 'from-home', 'sts:TagSession')).toBe(true);
    expect(await assumes(roleOf(bounded))).toBe(false);
    expect(await assumes({ arn: `arn:aws:iam::${ACCOUNT}:role/admin`, policies: [EVERYTHING] }, 'from-home')).toBe(
      false,
    );
  });

  test('a listed one cannot be changed', async () => {
    const context = { 'iam:PermissionsBoundary': BOUNDARY };
    expect(await may(roleOf(bounded), 'iam:AttachRolePolicy', `${LISTED}2`, { context })).toBe(true);
    expect(await may(roleOf(bounded), 'iam:AttachRolePolicy', LISTED, { context })).toBe(false);
  });
});

describe('a permissions boundary', () => {
  test('lets every kind but the groups through, and is on every role and user', async () => {
    const world = await worldOf(bounded);
    const allowed = kinds.filter((kind) => isAllowed(kind, { permissionsBoundary: BOUNDARY })).map(({ kind }) => kind);
    const manifests = examples().filter(({ kind }) => allowed.includes(kind));
    for (const { kind, spec } of manifests) if (kind === 'Role') spec.forProvider.path = PASSABLE_PATH;
    await lifeCycle(world, manifests);
    const creates = world.calls.filter(({ action }) => ['CreateRole', 'CreateUser'].includes(action));
    expect([...new Set(creates.map(({ input }) => input.PermissionsBoundary))]).toEqual([BOUNDARY]);
  });

  test('keeps manifests from giving anything to what exists outside it', async () => {
    const world = await worldOf(bounded);
    const iam = (action, input) => world.sandbox.call('iam', action, input);
    const document = JSON.stringify(EVERYTHING);
    const narrow = JSON.stringify({
      ...EVERYTHING,
      Statement: [{ ...EVERYTHING.Statement[0], Action: 's3:GetObject' }],
    });
    const policyArn = `arn:aws:iam::${ACCOUNT}:policy/narrow`;
    await iam('CreateUser', { UserName: 'admin' });
    await iam('CreateRole', { RoleName: 'admin', AssumeRolePolicyDocument: JSON.stringify(TRUST) });
    await iam('CreatePolicy', { PolicyName: 'narrow', PolicyDocument: narrow });
    const adopting = (name: string) => ({ metadata: { annotations: { 'crossplane.io/external-name': name } } });
    const attempts = [
      manifest('User', 'adopted', {}, adopting('admin')),
      manifest('Role', 'adopted', { assumeRolePolicyDocument: TRUST }, adopting('admin')),
      manifest('Policy', 'adopted', { name: 'narrow', document }, adopting(policyArn)),
      manifest('Policy', 'boundary', { name: 'boundary', document: narrow }, adopting(BOUNDARY)),
      manifest('AccessKey', 'key', { userName: 'admin' }, { writeConnectionSecretToRef: { name: 'key' } }),
      manifest('UserPolicyAttachment', 'grant', { userName: 'admin', policyArn }),
      manifest('RolePolicyAttachment', 'grant', { roleName: 'admin', policyArn }),
      manifest('RolePolicy', 'grant', { roleName: 'admin', document }),
      manifest('InstanceProfile', 'passed', { role: 'admin' }),
    ];
    await world.apply(attempts);
    for (const { kind, metadata } of attempts)
      expect((await world.status(`${kind}/${metadata.name}`)).synced, kind).toBe('False');
    const done = world.writes.filter(({ error, service }) => service === 'iam' && !error);
    expect(done.map(({ action }) => action)).toEqual(['CreateInstanceProfile']);

    const { message } = await world.status('User/adopted');
    const [, Key, Value] = /tagging it (\S+)=(\S+)\.$/.exec(message)!;
    await iam('TagUser', { UserName: 'admin', Tags: [{ Key, Value }] });
    await world.pass('User/adopted');
    await world.settle();
    expect((await iam('GetUser', { UserName: 'admin' })).User.PermissionsBoundary.PermissionsBoundaryArn).toBe(
      BOUNDARY,
    );
  });

  test.each([
    ['at home', roleOf(bounded), ACCOUNT],
    ['in a member account', memberRole, MEMBER],
  ])('is enforced by IAM itself %s', async (_, principal, account) => {
    const arn = (name: string) => `arn:aws:iam::${account}:${name}`;
    const ours = { 'aws:ResourceTag/trueup.io/owner': `${JSON.parse(bounded.outputs.Home).name}/it` };
    const under = (name: string) => ({ context: { ...ours, 'iam:PermissionsBoundary': arn(`policy/${name}`) } });
    for (const [type, actions] of Object.entries({
      role: ['CreateRole', 'PutRolePermissionsBoundary', 'AttachRolePolicy', 'PutRolePolicy', 'UpdateAssumeRolePolicy'],
      user: ['CreateUser', 'PutUserPermissionsBoundary', 'AttachUserPolicy', 'DetachUserPolicy'],
    })) {
      for (const action of actions) {
        const asks = (more) => may(principal, `iam:${action}`, arn(`${type}/it`), more);
        expect([await asks(under('boundary')), await asks(under('wider')), await asks({})], action).toEqual([
          true,
          false,
          false,
        ]);
      }
    }
    for (const [action, name] of [
      ['DeleteRolePermissionsBoundary', 'role/it'],
      ['DeleteUserPermissionsBoundary', 'user/it'],
      ['CreatePolicyVersion', 'policy/boundary'],
      ['DeletePolicy', 'policy/boundary'],
      ['AddUserToGroup', 'group/admins'],
      ['AttachGroupPolicy', 'group/admins'],
      ['PassRole', 'role/it'],
    ])
      expect(await may(principal, `iam:${action}`, arn(name), under('boundary')), action).toBe(false);
    expect(await may(principal, 'iam:CreatePolicyVersion', arn('policy/foreign'))).toBe(false);
  });
});

test.each([
  ['Read', ({ grant }) => grant === 'read'],
  ['Write', ({ grant }) => grant !== 'approve'],
  ['Approve', ({ grant }) => grant !== 'write'],
  ['NamespaceXteamXa', ({ namespaced }, namespace) => namespaced && namespace === 'team-a'],
])('the %s grant reaches its own routes and no other, whatever the resource is called', async (output, owns: any) => {
  const principal = {
    arn: `arn:aws:iam::${ACCOUNT}:user/caller`,
    policies: plain.policiesOf(plain.outputs[`${output}Policy`]),
  };
  const api = `arn:aws:execute-api:us-east-1:${ACCOUNT}:${plain.all('ApiGatewayV2::Api')[0]!.ref}/$default`;
  for (const route of ROUTES) {
    for (const namespace of ['team-a', 'team-a2', 'status']) {
      for (const name of ['main', 'approve', 'status', 'history']) {
        const path = route.path.replace('{ns}', namespace).replace(/\{\w+\}/g, name);
        const allowed = await may(principal, 'execute-api:Invoke', `${api}/${route.method}${path}`);
        expect(allowed, `${route.method} ${path}`).toBe(owns(route, namespace));
      }
    }
  }
});
