import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { App, Stack } from 'aws-cdk-lib';
import { describe, expect, test, vi } from 'vitest';
import { FUNCTION_NAMES } from '../../functions/runtime/settings.ts';
import { Trueup } from '../../infra/index.ts';
import { createStack } from '../../infra/stack.ts';
import { ROUTES } from '../../lib/api/routes.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { INSTALLATION_NAME } from '../../lib/model/owner.ts';
import { bundleFunctions } from '../../scripts/bundle-functions.ts';
import { manifest, World } from '../support/world.ts';
import { ACCOUNT, deploy, homeApp, MEMBER, scratchFolder } from './synthesis.ts';
import { metricsEmittedIn, metricsNamedIn } from './template.ts';

// The CDK's own validation of templates takes seconds, so it is left to the stack rig.
vi.stubEnv('CDK_VALIDATION', 'false');

const app = homeApp();
const [stack, ...others] = deploy(app);
const { Resources } = app.synth().stacks[0].template;

const RESTORED = `arn:aws:dynamodb:eu-west-1:${ACCOUNT}:table/restored`;
const [configured, ...forwarders] = deploy(
  homeApp(
    {
      installation: 'n'.repeat(160),
      existingTrail: 'true',
      regions: 'eu-west-1, ap-southeast-2',
      memberAccounts: [MEMBER],
      permissionsBoundary: `arn:aws:iam::${ACCOUNT}:policy/boundary`,
      restoredTableStream: `${RESTORED}/stream/2030-01-01T00:00:00.000`,
      sweepMinutes: '15',
    },
    'eu-west-1',
  ),
);

describe('the default stack', () => {
  test('stands alone in us-east-1, with a trail, an endpoint and a name of its own', () => {
    expect(others).toEqual([]);
    expect(stack.all('CloudTrail::Trail').map(({ props }) => props)).toMatchObject([
      { IsLogging: true, IsMultiRegionTrail: true, EventSelectors: [{ ReadWriteType: 'WriteOnly' }] },
    ]);
    expect(stack.outputs.Endpoint).toContain('.execute-api.');
    const { name } = JSON.parse(stack.outputs.Home);
    expect(name).toBe(`Trueup.${ACCOUNT}.us-east-1`);
    expect(name).toMatch(INSTALLATION_NAME);
  });

  test('keeps the logical ids of what holds state or is referred to from outside', () => {
    const types = /::(Table|Queue|EventBus|Bucket|Topic|Api)$/;
    const ids = stack.resources.filter(({ type }) => types.test(type)).map(({ id }) => id);
    expect(ids.sort()).toEqual([
      'TrueupApiHttp306E4CBD',
      'TrueupBusCD897B87',
      'TrueupDeadLettersB95E15D8',
      'TrueupFastQueueE9B22198',
      'TrueupInbox07B30D5D',
      'TrueupMonitoringAlarms59E61ACA',
      'TrueupSlowQueue495501D8',
      'TrueupTableACD046CF',
      'TrueupTrailLogs12B6DED8',
    ]);
    // Member accounts hold it in their trust policies and rules.
    expect(JSON.parse(stack.outputs.Home).id).toBe('Trueup33ED3D0D');
  });

  test('retains and protects the table', () => {
    expect(Resources.TrueupTableACD046CF).toMatchObject({
      DeletionPolicy: 'Retain',
      UpdateReplacePolicy: 'Retain',
      Properties: {
        DeletionProtectionEnabled: true,
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      },
    });
  });

  test('fixes no physical name', () => {
    const named = stack.resources.filter(({ type, props }) => {
      const noun = type.split('::')[2];
      return !/^(Policy|Stage)$/.test(noun) && props[`${noun}Name`];
    });
    expect(named).toEqual([]);
  });

  test('has every route of the API and no other, each behind IAM', () => {
    const routes = stack.all('ApiGatewayV2::Route').map(({ props }) => `${props.AuthorizationType} ${props.RouteKey}`);
    expect(routes.sort()).toEqual(ROUTES.map(({ method, path }) => `AWS_IAM ${method} ${path}`).sort());
  });

  test('lets reconcile queue its own work, and hides a message for six of its timeouts', () => {
    const { props } = stack.function('reconcile');
    expect(props.RecursiveLoop).toBe('Allow');
    const lanes = stack.all('SQS::Queue').filter((queue) => queue.props.RedrivePolicy);
    expect(lanes.map((queue) => queue.props.VisibilityTimeout)).toEqual([6 * props.Timeout, 6 * props.Timeout]);
  });

  test('sends four alarms to its topic', () => {
    const actions = stack.all('CloudWatch::Alarm').map(({ props }) => props.AlarmActions);
    expect(actions).toEqual(Array(4).fill([stack.outputs.AlarmTopic]));
  });
});

describe('options', () => {
  test("IAM's region and each further one get a stack that forwards their events", () => {
    const sources = forwarders.map((each) => [
      each.region,
      each.all('Events::Rule').flatMap(({ props }) => props.EventPattern.source),
    ]);
    expect(Object.fromEntries(sources)).toEqual({
      'us-east-1': ['aws.iam'],
      'ap-southeast-2': ['aws.ec2', 'aws.iam', 'aws.ec2', 'aws.tag'],
    });
  });

  test('an existing trail, a restored table and the interval are honoured', () => {
    expect([...configured.all('CloudTrail::Trail'), ...configured.all('DynamoDB::Table')]).toEqual([]);
    const { Environment, Role } = configured.function('reconcile').props;
    expect(Environment.Variables.TRUEUP_TABLE).toBe('restored');
    expect(JSON.stringify(configured.policiesOf(Role))).toContain(`"${RESTORED}/index/byType"`);
    const sources = configured.all('Lambda::EventSourceMapping').map(({ props }) => props.EventSourceArn);
    expect(sources).toContain(`${RESTORED}/stream/2030-01-01T00:00:00.000`);
    expect(configured.all('Events::Rule').map(({ props }) => props.ScheduleExpression)).toContain('rate(15 minutes)');
  });

  test.each([
    [{ permissionBoundary: 'x' }, /Did you mean trueup:permissionsBoundary/],
    [{ permissionsBoundary: 'boundary' }, /ARN of a policy.*permissionsBoundary/s],
    [{ allowedKinds: 'VPC,Vpc' }, /allowedKinds\[1\]/],
    [{ installation: 'a/b' }, /160 letters.*installation/s],
    [{ sweepMinutes: 'often' }, /sweepMinutes/],
    [{ existingTrail: 'maybe' }, /true or false/],
    [{ namespaces: 'team*' }, /namespace "team\*" is not valid/],
  ])('%j is refused', (options, message) => {
    expect(() => homeApp(options)).toThrow(message);
  });

  test('an option without its prefix, and a stack without a region, are refused', () => {
    expect(() => createStack(new App({ context: { allowedKinds: 'VPC' } }), {})).toThrow('trueup:allowedKinds');
    expect(() => new Trueup(new Stack(), 'Trueup')).toThrow('an env with a region');
  });
});

describe("reconcile's role", () => {
  test('has every action of every kind', () => {
    const granted = stack.policiesOf(stack.function('reconcile').props.Role).flatMap((policy) => policy.Statement);
    const actions = granted.filter(({ Effect }) => Effect === 'Allow').flatMap(({ Action }) => Action);
    expect(actions).toEqual(expect.arrayContaining(kinds.flatMap((kind) => kind.actions)));
    expect(actions.filter((action) => action.includes('*'))).toEqual([]);
  });

  test("fits IAM's limits, as every other role and policy does", () => {
    for (const each of [stack, configured]) {
      for (const { props } of each.all('IAM::ManagedPolicy'))
        expect(JSON.stringify(props.PolicyDocument).length).toBeLessThan(6144);
      for (const role of each.all('IAM::Role')) {
        // Physical names are longer than the logical ids that stand in for them here.
        expect(JSON.stringify(each.inlinePoliciesOf(role)).length).toBeLessThan(10_240 - 1000);
        expect(role.props.ManagedPolicyArns?.length ?? 0).toBeLessThanOrEqual(10);
      }
    }
  });
});

test("listings for import offer none of trueup's own roles and policies", async () => {
  const world = new World();
  const iam = (action, input) => world.sandbox.call('iam', action, input);
  const { Path, AssumeRolePolicyDocument, Policies } = stack.find(stack.function('reconcile').props.Role)!.props;
  const PolicyDocument = JSON.stringify(Policies[0].PolicyDocument);
  await iam('CreateRole', {
    RoleName: 'own',
    Path,
    AssumeRolePolicyDocument: JSON.stringify(AssumeRolePolicyDocument),
  });
  await iam('PutRolePolicy', { RoleName: 'own', PolicyName: 'limits', PolicyDocument });
  await iam('CreatePolicy', { PolicyName: 'own', Path: stack.all('IAM::ManagedPolicy')[0].props.Path, PolicyDocument });
  await iam('CreatePolicy', { PolicyName: 'theirs', PolicyDocument });
  const cloud = world.engine.clouds.open()({ account: ACCOUNT, region: 'global', roles: [] });
  const listed = await Promise.all(
    kinds
      .filter((kind) => kind.global)
      .map(async (kind) => (await kind.observe(cloud, { by: 'all' })).map(kind.summarize)),
  );
  expect(listed.flat().flatMap(({ id, builtIn }) => (builtIn ? [] : id))).toEqual([
    `arn:aws:iam::${ACCOUNT}:policy/theirs`,
  ]);
});

test("each bundle loads with the template's environment, and holds nothing of the local runtime", async () => {
  const folder = scratchFolder();
  const { inputs } = await bundleFunctions(folder);
  expect(Object.keys(inputs).filter((path) => /^lib\/local|dynalite|aws-cdk/.test(path))).toEqual([]);
  const load = 'console.log(typeof (await import(process.argv[1])).handler)';
  for (const name of FUNCTION_NAMES) {
    const env = { ...process.env, ...stack.function(name).props.Environment.Variables };
    const bundle = pathToFileURL(join(folder, name, 'index.mjs')).href;
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', load, bundle], {
      env,
    });
    expect(stdout).toBe('function\n');
  }
});

test('the dashboard and the alarms name exactly the metrics that the handlers emit, with the same dimensions', async () => {
  vi.stubEnv('TRUEUP_INSTALLATION', stack.function('reconcile').props.Environment.Variables.TRUEUP_INSTALLATION);
  const { telemetry, withTelemetry } = await import('../../functions/runtime/telemetry.ts');
  const world = new World();
  world.engine.telemetry = telemetry;
  const written = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const logged = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await withTelemetry(async () => {
    await world.put(manifest('User', 'ada', { path: '/staff/' }));
    world.sandbox.faults.throttle = 1;
    await world.step();
    world.sandbox.faults.throttle = 0;
    await world.advance(3_600_000);
    world.hearsEvents = false;
    await world.sandbox.call('iam', 'UpdateUser', { UserName: 'ada', NewPath: '/' });
    await world.sweep({ strays: true });
  })(undefined, {} as any);
  const output = written.mock.calls.map(([text]) => text).join('');
  written.mockRestore();
  logged.mockRestore();
  expect(metricsEmittedIn(output)).toEqual(metricsNamedIn(stack));
  expect(metricsNamedIn(stack).length).toBeLessThanOrEqual(12);
});
