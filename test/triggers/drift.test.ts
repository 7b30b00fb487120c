import { describe, expect, it } from 'vitest';
import { renderOverview } from '../../lib/api/overview.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

const SCRIPT = 'arn:aws:iam::123456789012:user/nightly-script';
const user = manifest('User', 'ann', { path: '/ours/' });
const vpc = (tags = { team: 'a' }, more = {}) => manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', tags }, more);
const tamper = (world: World) =>
  world.sandbox.call('iam', 'UpdateUser', { UserName: 'ann', NewPath: '/theirs/' }, { principal: SCRIPT });
const pathOf = async (world: World) => (await world.sandbox.call('iam', 'GetUser', { UserName: 'ann' })).User!.Path;
const count = (world: World, metric: string) => world.metrics.filter(({ name }) => name === metric).length;

async function managing(...manifests: any[]) {
  const world = new World();
  await world.apply(manifests);
  world.forgetCalls();
  return world;
}

describe('events', () => {
  it('history says who changed what, and when', async () => {
    const world = await managing(user);
    await tamper(world);
    await world.settle();
    expect((await world.history('User/ann')).find((entry) => entry.type === 'drift')).toMatchObject({
      principal: SCRIPT,
      call: 'UpdateUser',
      callTime: expect.stringMatching(/^2030-/),
      changes: [{ path: 'path', before: '/ours/', after: '/theirs/' }],
    });
    expect(
      ['DriftFound', 'DriftRepaired', 'TimeToRepair', 'DriftUnannounced'].map((name) => count(world, name)),
    ).toEqual([1, 1, 1, 0]);
  });

  it('names the caller even when the tag event, which has none, came first', async () => {
    const world = await managing(vpc());
    await world.sandbox.call(
      'ec2',
      'DeleteTags',
      { Resources: [await world.id('VPC/main')], Tags: [{ Key: 'team' }] },
      { principal: SCRIPT },
    );
    const late = world.events.splice(
      world.events.findIndex((event: any) => event.source === 'aws.ec2'),
      1,
    );
    await world.advance(10_000);
    expect(world.live('vpc')[0].tags.team).toBe('a');
    world.events.push(...late, ...late);
    await world.settle();
    expect((await world.history('VPC/main')).filter((entry) => entry.principal === SCRIPT)).toHaveLength(1);
  });

  it('our own calls, failed calls, and what is not ours cost no AWS call', async () => {
    const world = await managing(user, vpc());
    await world.apply(vpc({ team: 'b' }));
    expect(world.calls.map((call) => call.action)).toEqual(['DescribeVpcs', 'CreateTags', 'DescribeVpcs']);
    world.forgetCalls();
    await world.sandbox.call('iam', 'UpdateUser', { UserName: 'ann', NewPath: 'no slashes' }).catch(() => undefined);
    await world.sandbox.call('iam', 'CreateUser', { UserName: 'theirs' });
    await world.sandbox.call('ec2', 'CreateVpc', { CidrBlock: '10.9.0.0/16' });
    world.events.push(null, 'text', [], { detail: { eventSource: 7 } }, { source: 'aws.tag', detail: { tags: 1 } });
    await world.settle();
    expect([world.calls, world.tableWrites, world.logs]).toEqual([[], [], []]);
  });

  it('a storm for one resource costs one read a batch', async () => {
    const world = await managing(user);
    for (let at = 0; at < 300; at++)
      await world.sandbox.call('iam', 'TagUser', { UserName: 'ann', Tags: [{ Key: 'theirs', Value: `${at}` }] });
    await world.step();
    expect([world.calls.length, world.tableWrites]).toEqual([1, []]);
  });

  it('looks again when the first read does not show the change yet', async () => {
    const world = await managing(user);
    const { User } = await world.sandbox.call('iam', 'GetUser', { UserName: 'ann' });
    world.sandbox.intercept(async (_, next) => (world.calls.length === 0 ? { User } : next()));
    await tamper(world);
    await world.advance(5000);
    expect(await pathOf(world)).toBe('/ours/');
  });

  it('a fight is reported by name, and repairs slow down without ending', async () => {
    const world = await managing(user);
    const waits: number[] = [];
    for (let round = 0; round < 14; round++) {
      const start = world.time.now;
      await tamper(world);
      await world.advance(0);
      if (round > 2)
        expect(await world.status('User/ann')).toMatchObject({
          synced: 'False',
          reason: 'Fight',
          message: expect.stringContaining(SCRIPT),
        });
      await world.settle();
      expect(await pathOf(world)).toBe('/ours/');
      waits.push((world.time.now - start) / 1000);
    }
    expect(waits).toEqual([0, 0, 0, 5, 10, 20, 40, 80, 160, 320, 600, 600, 600, 600]);
  });
});

describe('the sweep', () => {
  it('finds what no event announced, and a metric says so', async () => {
    const world = await managing(user);
    world.hearsEvents = false;
    await tamper(world);
    await world.sweep();
    expect([await pathOf(world), count(world, 'DriftUnannounced')]).toEqual(['/ours/', 1]);
  });

  it('revives a lost wake-up and an expired lease', async () => {
    const world = new World();
    await world.put(user, vpc());
    const key = await world.keyOf('VPC/main');
    const operation = { step: 'create', since: world.time.now, until: world.time.now + 2 * MINUTE };
    await world.engine.store.update(key, (record) => ({ ...record!, state: { operation } }));
    world.changes.length = 0;
    await world.sweep();
    expect(await world.unclean()).toEqual([expect.stringMatching(/^VPC\/main/)]);
    await world.advance(3 * MINUTE);
    await world.sweep();
    expect(await world.unclean()).toEqual([]);
  });

  it('reads 200 resources a call and IAM once, and writes nothing', async () => {
    const many = (kind: string, forProvider: object) =>
      Array.from({ length: 210 }, (_, at) => manifest(kind, `r${at}`, forProvider));
    const world = await managing(
      ...many('VPC', { cidrBlock: '10.0.0.0/16' }),
      ...many('User', { tags: { team: 'a' } }),
    );
    await world.sweep();
    expect(world.calls.map((call) => call.action).sort()).toEqual([
      'DescribeVpcs',
      'DescribeVpcs',
      'GetAccountAuthorizationDetails',
      'GetAccountSummary',
    ]);
    expect([world.tableWrites, world.metrics.findLast(({ name }) => name === 'ResourcesClean')?.value]).toEqual([
      [],
      420,
    ]);
  });
});

it('publishes each change of a condition, and the removal', async () => {
  const world = await managing(user);
  await world.delete('User/ann');
  const synced = world.published
    .filter(({ condition }) => condition?.type !== 'Ready')
    .map(({ condition }) => condition?.reason ?? 'gone');
  expect(synced).toEqual(['NotObserved', 'Creating', 'ReconcileSuccess', 'NotObserved', 'Deleting', 'gone']);
});

it('the overview lists what is not clean, shows the brake, and keeps text as text', async () => {
  const world = await managing(user, vpc());
  await world.engine.store.setBrake('<b>someone</b>');
  await world.apply(vpc({ team: '<script>alert(1)</script>' }));
  const page = await renderOverview(world.engine);
  expect(page).toMatch(/Paused\..*&lt;b&gt;someone[\s\S]*VPC\/main[\s\S]*tags\.team.*&lt;script&gt;/);
  expect(page).not.toMatch(/<script|<b>someone|User\/ann/);
});
