import { describe, expect, it } from 'vitest';
import { requestApproval } from '../../lib/engine/requests.ts';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

const vpc = (forProvider = {}, more = {}) =>
  manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', ...forProvider }, more);
const user = (forProvider = {}, more = {}) => manifest('User', 'ann', forProvider, more);
const inAws = async (world: World) => (await world.sandbox.call('iam', 'GetUser', { UserName: 'ann' })).User!;
const movedTo = async (world: World, NewPath: string) => {
  await world.sandbox.call('iam', 'UpdateUser', { UserName: 'ann', NewPath });
  await world.settle();
};

describe('late initialisation', () => {
  it('fills an unset field once, shows it and enforces it, and a re-apply is no change', async () => {
    const world = new World();
    await world.apply(user());
    await world.apply(user());
    expect(await world.get('User/ann')).toMatchObject({
      metadata: { generation: 1 },
      spec: { forProvider: { path: '/' } },
    });
    await movedTo(world, '/theirs/');
    expect((await inAws(world)).Path).toBe('/');
  });

  it('is off where managementPolicies omits it', async () => {
    const world = new World();
    await world.apply(user({}, { managementPolicies: ['Observe', 'Create', 'Update', 'Delete'] }));
    await movedTo(world, '/theirs/');
    expect([(await inAws(world)).Path, await world.unclean()]).toEqual(['/theirs/', []]);
  });
});

it('initProvider counts at creation, also for what a create cannot set, and never again', async () => {
  const world = new World();
  await world.apply(vpc({}, { initProvider: { enableDnsHostNames: true, tags: { seed: 'a' } } }));
  const VpcId = await world.id('VPC/main');
  const hostNames = async () =>
    (await world.sandbox.call('ec2', 'DescribeVpcAttribute', { VpcId, Attribute: 'enableDnsHostnames' }))
      .EnableDnsHostnames!.Value;
  expect([await hostNames(), world.live('vpc')[0].tags.seed]).toEqual([true, 'a']);
  await world.sandbox.call('ec2', 'ModifyVpcAttribute', { VpcId, EnableDnsHostnames: { Value: false } });
  await world.sandbox.call('ec2', 'CreateTags', { Resources: [VpcId], Tags: [{ Key: 'seed', Value: 'b' }] });
  await world.sweep();
  expect([await hostNames(), world.live('vpc')[0].tags.seed, await world.unclean()]).toEqual([false, 'b', []]);
});

it.each([
  [['*'], 'Delete', 0],
  [['*'], 'Orphan', 1],
  [['Observe', 'Create', 'Update'], 'Delete', 1],
  [['Observe', 'Create', 'Delete'], 'Orphan', 0],
])('deleting under %j and %s leaves %i', async (managementPolicies, deletionPolicy, left) => {
  const world = new World();
  await world.apply(user({}, { managementPolicies, deletionPolicy }));
  await world.delete('User/ann');
  expect([await world.keys(), world.live('user').length]).toEqual([[], left]);
});

describe('disruption', () => {
  it('a field that waits for consent holds back no other', async () => {
    const world = new World();
    await world.apply(vpc());
    await world.apply(vpc({ cidrBlock: '10.1.0.0/16', tags: { team: 'a' } }));
    expect(await world.status('VPC/main')).toMatchObject({
      ready: 'True',
      reason: 'RequiresReplacement',
      differences: [{ path: 'cidrBlock' }],
    });
    expect(world.live('vpc')[0].tags.team).toBe('a');
  });

  it('consent is for the change that was shown, and no later one', async () => {
    const world = new World();
    await world.apply(vpc());
    await world.apply(vpc({ cidrBlock: '10.1.0.0/16' }));
    const { digest } = (await world.status('VPC/main')).approval;
    await requestApproval(await world.keyOf('VPC/main'), digest, 'someone', world.engine);
    await world.apply(vpc({ cidrBlock: '10.2.0.0/16' }));
    await world.apply(vpc({ cidrBlock: '10.1.0.0/16' }));
    expect([(await world.status('VPC/main')).reason, world.count('DeleteVpc')]).toEqual(['RequiresReplacement', 0]);
  });

  it('a replacement does not begin while a dependant would block it', async () => {
    const world = new World();
    await world.apply(vpc(), manifest('Subnet', 'a', { cidrBlock: '10.0.1.0/24', vpcIdRef: { name: 'main' } }));
    await world.apply(vpc({ cidrBlock: '10.1.0.0/16' }, { disruptionPolicy: 'Replace' }));
    expect([(await world.status('VPC/main')).message, world.count('DeleteVpc')]).toEqual([
      expect.stringContaining('Subnet/a'),
      0,
    ]);
    await world.delete('Subnet/a');
    expect([await world.unclean(), world.count('CreateVpc'), world.live('vpc').length]).toEqual([[], 2, 1]);
  });

  it('applying again calls off a deletion that is waiting', async () => {
    const world = new World();
    await world.apply(vpc(), manifest('Subnet', 'a', { cidrBlock: '10.0.1.0/24', vpcIdRef: { name: 'main' } }));
    await world.delete('VPC/main');
    expect(await world.unclean()).toEqual([expect.stringMatching(/^VPC\/main: WaitingForDependants: .*Subnet\/a/)]);
    await world.apply(vpc());
    await world.delete('Subnet/a');
    expect([await world.unclean(), world.count('DeleteVpc')]).toEqual([[], 0]);
  });
});

describe('pausing', () => {
  it('stops all calls for one resource, and outlasts a re-apply', async () => {
    const world = new World();
    await world.apply(user());
    await world.pause('User/ann');
    world.forgetCalls();
    await world.apply(user({ path: '/new/' }));
    await world.sweep();
    expect([await world.status('User/ann'), world.calls]).toMatchObject([
      { sync: 'unknown', reason: 'ReconcilePaused' },
      [],
    ]);
    await world.pause('User/ann', false);
    expect((await inAws(world)).Path).toBe('/new/');
  });

  it('the whole installation goes on observing, and writes nothing', async () => {
    const world = new World();
    await world.apply(user(), vpc());
    await world.engine.store.setBrake('someone');
    world.forgetCalls();
    await movedTo(world, '/theirs/');
    await world.apply(manifest('User', 'bob'));
    await world.delete('VPC/main');
    expect(await world.status('User/ann')).toMatchObject({
      reason: 'InstallationPaused',
      differences: [{ path: 'path' }],
    });
    expect(world.writes).toEqual([]);
    await world.engine.store.setBrake(undefined);
    await world.sweep();
    expect([await world.unclean(), world.live().map((item) => item.type), (await inAws(world)).Path]).toEqual([
      [],
      ['user', 'user'],
      '/',
    ]);
  });
});

describe('failures', () => {
  it('a read that fails is never taken for absence', async () => {
    const world = new World();
    await world.apply(vpc());
    await world.advance(10 * MINUTE);
    const mend = world.sandbox.intercept(() => Promise.reject(awsError('UnauthorizedOperation', 'Not allowed.', 403)));
    await world.sweep();
    expect(await world.status('VPC/main')).toMatchObject({
      synced: 'Unknown',
      reason: 'ObserveFailed',
      message: expect.stringContaining('Not allowed.'),
    });
    mend();
    await world.sweep();
    expect([await world.unclean(), world.count('CreateVpc')]).toEqual([[], 1]);
  });

  it("a refusal shows AWS's words and backs off for long, until the spec is edited", async () => {
    const world = new World();
    const mend = world.sandbox.intercept((call, next) =>
      call.write ? Promise.reject(awsError('VpcLimitExceeded', 'Too many VPCs.')) : next(),
    );
    await world.put(vpc());
    await world.advance(30 * MINUTE);
    expect(await world.status('VPC/main')).toMatchObject({
      sync: 'dirty',
      message: expect.stringContaining('Too many VPCs.'),
    });
    expect(world.count('CreateVpc')).toBeLessThanOrEqual(6);
    expect((await world.history('VPC/main')).filter((entry) => entry.type === 'failure')).toHaveLength(1);
    mend();
    await world.put(vpc({ tags: { edited: 'yes' } }));
    await world.advance(0);
    expect(await world.unclean()).toEqual([]);
  });

  it("keeps within EC2's rate limits across invocations", async () => {
    const world = new World({ faults: { rateLimits: true } });
    await world.put(
      Array.from({ length: 150 }, (_, at) => manifest('Instance', `i${at}`, { imageId: 'ami-12345678' })),
    );
    await world.advance((1.1 * (150 - 5) * 1000) / 2);
    expect([await world.unclean(), world.live('instance').length]).toEqual([[], 150]);
    expect(world.calls.filter((call) => call.error).length / world.calls.length).toBeLessThan(0.05);
  });
});

it('forces the installation-wide boundary on users, and allows only its kinds', async () => {
  const permissionsBoundary = 'arn:aws:iam::aws:policy/PowerUserAccess';
  const world = new World({ installation: { permissionsBoundary, allowedKinds: ['User', 'Group'] } });
  await world.apply(user());
  expect((await inAws(world)).PermissionsBoundary?.PermissionsBoundaryArn).toBe(permissionsBoundary);
  await expect(world.put(user({ permissionsBoundary: 'arn:aws:iam::aws:policy/AdministratorAccess' }))).rejects.toThrow(
    'forces the boundary',
  );
  await expect(world.put(vpc())).rejects.toThrow('does not allow the kind VPC');
  await expect(world.put(manifest('Group', 'g'))).rejects.toThrow('does not allow the kind Group');
});
