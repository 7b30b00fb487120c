import {
  CreateTagsCommand,
  DeleteTagsCommand,
  DeleteVpcCommand,
  DescribeInstancesCommand,
  DescribeVpcsCommand,
  EC2Client,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { GetUserCommand, IAMClient, ListUsersCommand, UntagUserCommand } from '@aws-sdk/client-iam';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import { ACCOUNT, MEMBER } from '../infra/synthesis.ts';
import { metricsEmittedIn, metricsNamedIn } from '../infra/template.ts';
import { manifest, manifestsIn } from '../support/world.ts';
import { examples } from './examples.ts';
import { EXTERNAL_ID, HOME_REGION, Rig } from './rig.ts';

/** These are checked against the policy on the sandbox instead, in policies.rig.ts. */
const MOTO_LACKS: Record<string, string> = {
  TransitGatewayRoute: "moto does not read back a route's attachment, and has no ReplaceTransitGatewayRoute",
  VPCEndpointServiceConfiguration: "moto wants the example's load balancer to exist",
};
const MOTO_CANNOT_DELETE: Record<string, string> = {
  Address: 'moto keeps an address associated with a deleted NAT gateway',
  LaunchTemplateVersion: 'moto has no DeleteLaunchTemplateVersions',
};

const TEAM = 'NamespaceXpayments';
const WAIT = '--wait --timeout 3m';
const SOON = { timeout: 60_000, interval: 500 };

const rig = new Rig();
const ec2 = (region: string, key?: string) => new EC2Client(rig.outsider(region, key));
const iam = (key?: string) => new IAMClient(rig.outsider('us-east-1', key));
const estate = [
  ...examples()
    .filter(({ kind }) => !MOTO_LACKS[kind])
    .map((each) =>
      MOTO_CANNOT_DELETE[each.kind] ? { ...each, spec: { ...each.spec, deletionPolicy: 'Orphan' } } : each,
    ),
  manifest('VPC', 'home', { region: HOME_REGION, cidrBlock: '10.9.0.0/16', tags: { Name: 'home' } }),
];
const counts: Record<string, Record<string, number>> = {};
let published: string;

async function trueup(grant: string, words: string, manifests?: object[]): Promise<string> {
  const { code, stdout, stderr } = await rig.trueup(grant, words, manifests);
  expect(code, [stdout, stderr, ...rig.faults, ...rig.errors()].join('\n')).toBe(0);
  return stdout;
}

async function statusOf(name: string): Promise<any> {
  return JSON.parse(await trueup('Read', `get ${name} -o json`)).status;
}

async function vpcsTagged(client: EC2Client, name: string, value: string): Promise<any[]> {
  return (await client.send(new DescribeVpcsCommand({ Filters: [{ Name: `tag:${name}`, Values: [value] }] }))).Vpcs!;
}

async function dropNameTag(client: EC2Client, name: string): Promise<void> {
  const [{ VpcId }] = await vpcsTagged(client, 'Name', name);
  await client.send(new DeleteTagsCommand({ Resources: [VpcId], Tags: [{ Key: 'Name' }] }));
}

const cloudWrites = () =>
  rig.calls.filter(({ service, action }) => /ec2|iam/.test(service) && !/^(Describe|Get|List|Search)/.test(action));
const drawWidget = () => {
  const { widgets } = JSON.parse(rig.home.all('CloudWatch::Dashboard')[0]!.props.DashboardBody);
  return rig
    .functionAt(widgets.find(({ type }) => type === 'custom').properties.endpoint)
    .invoke({ widgetContext: {} });
};

beforeAll(async () => {
  await rig.start();
  const { logGroupName } = estate.find(({ kind }) => kind === 'FlowLog').spec.forProvider;
  await rig.moto.call({ account: ACCOUNT, region: 'us-east-1' }, 'logs', 'CreateLogGroup', { logGroupName });
  const pattern = { source: ['trueup'], 'detail-type': ['Condition Changed'], detail: { name: ['home'] } };
  published = await rig.events.subscribe(rig.home, 'published', rig.home.outputs.EventBus, pattern);
});

afterEach(async ({ task }) => {
  await rig.quiet();
  const made = Object.fromEntries(['ec2', 'iam', 'dynamodb', 'sqs', 'events', 'other'].map((service) => [service, 0]));
  for (const { service } of rig.calls.splice(0)) made[service in made ? service : 'other']++;
  counts[task.name.split(':')[0]!] = made;
  expect(rig.faults.splice(0), rig.errors().join('\n')).toEqual([]);
});

afterAll(() => {
  rig.stop();
  console.table(counts);
  for (const [kind, lack] of Object.entries(MOTO_LACKS)) console.log(`${kind} ran only on the sandbox: ${lack}`);
  for (const [kind, lack] of Object.entries(MOTO_CANNOT_DELETE))
    console.log(`${kind} was deleted only on the sandbox: ${lack}`);
});

test('empty: a new installation draws its widget and sweeps', async () => {
  expect(await drawWidget()).toContain('Nothing has been applied yet');
  await rig.events.tick('rate(5 minutes)');
  expect(await trueup('Read', 'get -o name')).toBe('');
});

test('plan: a reader sees what would be created, and can change nothing', async () => {
  const plan = await rig.trueup('Read', 'plan -f -', estate.slice(-1));
  expect(plan).toMatchObject({ code: 2, stdout: expect.stringContaining('VPC/home') });
  for (const grant of ['Read', 'Approve', TEAM])
    expect((await rig.trueup(grant, 'apply -f -', estate.slice(-1))).code).toBe(1);
  expect(await trueup('Read', 'get -o name')).toBe('');
  expect(cloudWrites()).toEqual([]);
});

test('apply: every kind converges, and its conditions are published', async () => {
  await trueup('Write', `apply -f - ${WAIT}`, estate);
  await rig.quiet();
  const made = cloudWrites().map(({ service, action }) => `${service}:${action}`);
  const missing = kinds.filter(({ kind, actions }) => !MOTO_LACKS[kind] && !made.includes(actions[0]!));
  expect(missing.map(({ kind }) => kind)).toEqual([]);
  expect(
    await vpcsTagged(
      ec2(HOME_REGION),
      'trueup.io/owner',
      `Trueup.${ACCOUNT}.${HOME_REGION}/VPC.ec2.aws.crossplane.io/home`,
    ),
  ).toHaveLength(1);
  expect(await trueup('Read', 'history VPC/home')).toContain('user/Write');
  const details = (await rig.moto.drain(rig.home, published)).map(({ detail }) => detail);
  expect(details).toContainEqual(
    expect.objectContaining({ sync: 'clean', condition: expect.objectContaining({ type: 'Synced', status: 'True' }) }),
  );
  // Each of those writes was a CloudTrail event, and the rules dropped them all.
  expect(rig.function('cloud-events').invocations).toBe(0);
});

test('clean sweep: it reads and does not write', async () => {
  await rig.events.tick('rate(5 minutes)');
  await rig.quiet();
  expect(rig.calls.map(({ action }) => action)).toEqual(
    expect.arrayContaining(['DescribeVpcs', 'GetAccountAuthorizationDetails']),
  );
  expect([...cloudWrites(), ...rig.calls.filter(({ action }) => /PutItem|DeleteItem|BatchWrite/.test(action))]).toEqual(
    [],
  );
});

test('dropped events: failed calls and reads invoke nothing', async () => {
  await expect(ec2(HOME_REGION).send(new DeleteVpcCommand({ VpcId: 'vpc-0123456789abcdef0' }))).rejects.toThrow();
  const call = {
    source: 'aws.ec2',
    'detail-type': 'AWS API Call via CloudTrail',
    account: ACCOUNT,
    region: HOME_REGION,
  };
  await rig.events.put('default', { ...call, detail: { eventName: 'DescribeVpcs', readOnly: true } });
  await rig.quiet();
  expect(rig.function('cloud-events').invocations).toBe(0);
});

test('drift by event: at home, in a forwarded region and in IAM', async () => {
  for (const [region, name] of [
    [HOME_REGION, 'home'],
    ['us-east-1', 'main'],
  ]) {
    await dropNameTag(ec2(region), name);
    await expect.poll(() => vpcsTagged(ec2(region), 'Name', name), SOON).toHaveLength(1);
  }
  await iam().send(new UntagUserCommand({ UserName: 'deployer', TagKeys: ['team'] }));
  const tags = async () => (await iam().send(new GetUserCommand({ UserName: 'deployer' }))).User!.Tags;
  await expect.poll(tags, SOON).toContainEqual({ Key: 'team', Value: 'platform' });
  await rig.quiet();
  expect(await trueup('Read', 'history User/deployer')).toMatch(/user\/outsider.*UntagUser|UntagUser.*user\/outsider/s);
});

test('drift without a trail: tag and state changes still arrive', async () => {
  rig.trailIsLogging = false;
  const place = { account: ACCOUNT, region: 'us-east-1' };
  await dropNameTag(ec2(place.region), 'main');
  await rig.events.put('default', {
    ...place,
    source: 'aws.tag',
    'detail-type': 'Tag Change on Resource',
    resources: [(await statusOf('VPC/main')).externalName].map((id) => `arn:aws:ec2:us-east-1:${ACCOUNT}:vpc/${id}`),
    detail: { 'changed-tag-keys': ['Name'], service: 'ec2', 'resource-type': 'vpc', version: 2, tags: {} },
  });
  await expect.poll(() => vpcsTagged(ec2(place.region), 'Name', 'main'), SOON).toHaveLength(1);

  const { externalName: id } = await statusOf('Instance/web');
  await ec2(place.region).send(new TerminateInstancesCommand({ InstanceIds: [id] }));
  const detail = { 'instance-id': id, state: 'terminated' };
  await rig.events.put('default', {
    ...place,
    source: 'aws.ec2',
    'detail-type': 'EC2 Instance State-change Notification',
    detail,
  });
  const Filters = [{ Name: 'instance-state-name', Values: ['running'] }];
  const running = async () => (await ec2(place.region).send(new DescribeInstancesCommand({ Filters }))).Reservations;
  await expect.poll(running, SOON).toHaveLength(1);
});

test('drift by sweep: it is repaired, and counted as unannounced', async () => {
  expect(rig.function('reconcile').output).not.toContain('DriftUnannounced');
  await dropNameTag(ec2(HOME_REGION), 'home');
  await rig.events.tick('rate(5 minutes)');
  await expect.poll(() => vpcsTagged(ec2(HOME_REGION), 'Name', 'home'), SOON).toHaveLength(1);
  await expect.poll(() => rig.function('reconcile').output, SOON).toContain('DriftUnannounced');
});

test('strays: the daily schedule reports an owner tag without a record', async () => {
  rig.trailIsLogging = true;
  const [{ VpcId }] = (
    await ec2(HOME_REGION).send(new DescribeVpcsCommand({ Filters: [{ Name: 'is-default', Values: ['true'] }] }))
  ).Vpcs!;
  const Tags = [{ Key: 'trueup.io/owner', Value: `Trueup.${ACCOUNT}.${HOME_REGION}/VPC.ec2.aws.crossplane.io/lost` }];
  await ec2(HOME_REGION).send(new CreateTagsCommand({ Resources: [VpcId!], Tags }));
  await rig.events.tick('rate(1 day)');
  await expect.poll(() => rig.function('reconcile').output, SOON).toMatch(new RegExp(`no record.*${VpcId}`));
});

test('approval: the widget shows what is dirty, and only an approver can consent', async () => {
  const before = await statusOf('VPC/home');
  const changed = structuredClone(estate.at(-1));
  changed.spec.forProvider.cidrBlock = '10.8.0.0/16';
  await trueup('Write', 'apply -f -', [changed]);
  await expect.poll(drawWidget, SOON).toMatch(/VPC\/home.*RequiresReplacement.*10\.9\.0\.0\/16.*10\.8\.0\.0\/16/s);
  expect((await rig.trueup('Write', 'approve VPC/home --yes')).code).toBe(1);
  await trueup('Approve', `approve VPC/home --yes ${WAIT}`);
  const [replaced] = await vpcsTagged(ec2(HOME_REGION), 'Name', 'home');
  expect(replaced.CidrBlock).toBe('10.8.0.0/16');
  expect(replaced.VpcId).not.toBe(before.externalName);
});

test('brake: drift stays while it is on, and is repaired when it is released', async () => {
  await trueup('Write', 'pause --all');
  expect(await drawWidget()).toContain('Paused');
  await dropNameTag(ec2('us-east-1'), 'main');
  await rig.quiet();
  expect(cloudWrites()).toEqual([]);
  await trueup('Write', 'resume --all');
  await expect.poll(() => vpcsTagged(ec2('us-east-1'), 'Name', 'main'), SOON).toHaveLength(1);
});

test('member account: its role is assumed, and its events are forwarded', async () => {
  const roleARN = Object.values(rig.stacks.find(({ account }) => account === MEMBER)!.outputs)[0];
  const spec = { credentials: { source: 'InjectedIdentity' }, assumeRole: { roleARN, externalID: EXTERNAL_ID } };
  const config = {
    apiVersion: 'aws.crossplane.io/v1beta1',
    kind: 'ProviderConfig',
    metadata: { name: 'member' },
    spec,
  };
  const vpc = manifest(
    'VPC',
    'away',
    { cidrBlock: '10.7.0.0/16', tags: { Name: 'away' } },
    { providerConfigRef: { name: 'member' } },
  );
  const heard = rig.function('cloud-events').invocations;
  await trueup('Write', `apply -f - ${WAIT}`, [config, vpc]);
  await rig.quiet();
  expect(rig.function('cloud-events').invocations).toBe(heard);
  await dropNameTag(ec2('us-east-1', 'member'), 'away');
  await expect
    .poll(() => vpcsTagged(ec2('us-east-1', 'member'), 'Name', 'away'), SOON)
    .toMatchObject([{ OwnerId: MEMBER }]);
  await trueup('Write', `delete VPC/away ${WAIT}`);
  expect(await vpcsTagged(ec2('us-east-1', 'member'), 'Name', 'away')).toEqual([]);
});

test('namespace: a team manages its own claim and nothing else', async () => {
  const [claim] = manifestsIn('examples/composition/claim.yaml');
  const claimed = async () =>
    (await ec2('us-east-1').send(new DescribeVpcsCommand({}))).Vpcs!.filter((vpc) => vpc.CidrBlock === '10.42.0.0/16');
  const platform = manifestsIn('examples/composition/definition.yaml', 'examples/composition/composition.yaml');
  for (const { base } of platform[1].spec.pipeline[0].input.resources)
    if (MOTO_CANNOT_DELETE[base.kind]) base.spec.deletionPolicy = 'Orphan';
  await trueup('Write', 'apply -f -', platform);
  await trueup(TEAM, `apply -n payments -f - ${WAIT}`, [claim]);
  expect(await claimed()).toHaveLength(1);
  expect(await trueup(TEAM, 'get -n payments -o name')).toMatch(/^Network\S*\/shop\n$/i);

  const everything = await trueup('Read', 'get -o name');
  const elsewhere = { ...claim, metadata: { name: 'shop', namespace: 'other' } };
  const refused: [string, object[]?][] = [
    ['apply -n other -f -', [elsewhere]],
    ['apply -n payments -f -', [elsewhere]],
    ['apply -n payments -f -', [manifest('User', 'mine', {}, { metadata: { namespace: 'payments' } })]],
    ['apply -n payments -f examples/composition/composition.yaml'],
    ['get'],
    ['get -n payments VPC/main'],
    ['delete -n payments VPC/main'],
    ['pause --all'],
  ];
  for (const [words, manifests] of refused) expect((await rig.trueup(TEAM, words, manifests)).code, words).toBe(1);
  expect(await trueup('Read', 'get -o name')).toBe(everything);

  await trueup(TEAM, `delete -n payments Network/shop ${WAIT}`);
  expect(await claimed()).toEqual([]);
});

test('partial batch: a message that is not ours fails alone', async () => {
  const bodies = [
    'not JSON',
    JSON.stringify({ type: 'look', wakeups: [{ key: 'VPC.ec2.aws.crossplane.io/main', cause: 'retry' }] }),
    '{"type":"unheard-of"}',
  ];
  const answer = await rig
    .function('reconcile')
    .invoke({ Records: bodies.map((body, at) => ({ messageId: `m${at}`, body })) });
  expect(answer).toEqual({ batchItemFailures: [{ itemIdentifier: 'm0' }, { itemIdentifier: 'm2' }] });
  expect(rig.calls.map(({ action }) => action)).toContain('DescribeVpcs');
});

test('delete: everything goes, in whatever order it was asked', async () => {
  await trueup('Write', `delete -f - ${WAIT}`, estate);
  expect(await vpcsTagged(ec2('us-east-1'), 'Name', 'main')).toEqual([]);
  expect((await iam().send(new ListUsersCommand({}))).Users).toEqual([]);
  expect((await rig.moto.drain(rig.home, published)).map(({ detail }) => detail.condition)).toContain(null);
});

test('metrics: the bundles emitted what the dashboard and the alarms name', () => {
  const emitted = metricsEmittedIn(rig.function('reconcile').output + rig.function('sweep').output);
  // moto never throttles.
  expect(emitted).toEqual(metricsNamedIn(rig.home).filter((metric) => !metric.includes('Throttles')));
});
