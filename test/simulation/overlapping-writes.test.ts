import { expect, test } from 'vitest';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { allowing, trusting } from '../contract/iam-samples.ts';
import { MINUTE, manifest, World } from '../support/world.ts';

/** Writes take effect, while `action` answers only as it did at the moment that the test chooses. */
function withStaleReads(world: World, action: string, input: object = {}) {
  let stale: any;
  world.sandbox.intercept(async (call, next) => (call.action === action && stale) || next());
  return {
    async moment() {
      const shown = stale;
      stale = undefined;
      const answer = await world.sandbox.call('ec2', action as any, input as any);
      stale = shown;
      return answer;
    },
    show: (answer: any) => (stale = answer),
  };
}

const tagged = (team: string) => manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16', tags: { team } });

async function edit(world: World, spec: object): Promise<string> {
  await world.put(spec);
  await world.settle(0);
  return (await world.status('VPC/main')).synced;
}

/** Each value is written while reads still show `start`. Gives what a read would have shown after each. */
async function writing(...teams: string[]) {
  const world = new World();
  await world.apply(tagged('start'));
  const reads = withStaleReads(world, 'DescribeVpcs');
  reads.show(await reads.moment());
  const moments = [];
  for (const team of teams) {
    await edit(world, tagged(team));
    moments.push(await reads.moment());
  }
  return { world, reads, moments };
}

test('a read that shows the first of two writes does not pass for a match when the spec goes back to it', async () => {
  const { world, reads, moments } = await writing('a', 'b');
  reads.show(moments[0]);
  expect([await edit(world, tagged('a')), world.live('vpc')[0].tags.team]).toEqual(['False', 'b']);
  reads.show(undefined);
  await world.settle();
  expect([world.live('vpc')[0].tags.team, await world.unclean()]).toEqual(['a', []]);
});

test('a read that shows the second is enough, with no wait for the lag window', async () => {
  const { world, reads } = await writing('a', 'b');
  reads.show(undefined);
  await world.advance(MINUTE);
  expect(await world.unclean()).toEqual([]);
});

test('a read that shows the first of three writes is not taken for the third', async () => {
  const { world, reads, moments } = await writing('a', 'b', 'a');
  reads.show(moments[0]);
  await world.advance(MINUTE);
  reads.show(moments[1]);
  expect([await edit(world, tagged('b')), world.live('vpc')[0].tags.team]).toEqual(['False', 'a']);
  reads.show(undefined);
  await world.settle();
  expect([world.live('vpc')[0].tags.team, await world.unclean()]).toEqual(['b', []]);
});

test('a write stays unconfirmed while its field is not compared', async () => {
  const world = new World();
  const vpc = (name: string, cidrBlock: string) => manifest('VPC', name, { cidrBlock });
  const gateway = (name: string) => manifest('InternetGateway', 'main', { vpcIdRef: { name } });
  await world.apply(vpc('one', '10.1.0.0/16'), vpc('two', '10.2.0.0/16'), gateway('one'));
  const input = { InternetGatewayIds: [await world.id('InternetGateway/main')] };
  const reads = withStaleReads(world, 'DescribeInternetGateways', input);
  reads.show(await reads.moment());
  for (const name of ['two', 'missing', 'one']) {
    await world.put(gateway(name));
    await world.settle(0);
  }
  const attachedTo = async () => ((await reads.moment()) as any).InternetGateways[0].Attachments[0].VpcId;
  expect(await attachedTo()).toBe(await world.id('VPC/two'));
  expect((await world.status('InternetGateway/main')).synced).toBe('False');
  reads.show(undefined);
  await world.settle();
  expect([await attachedTo(), await world.unclean()]).toEqual([await world.id('VPC/one'), []]);
});

test('an inline policy that reads do not show yet is not overwritten by a create with other values', async () => {
  const world = new World();
  const policy = (action: string) =>
    manifest('RolePolicy', 'reads', { roleNameRef: { name: 'app' }, document: allowing(action) });
  await world.apply(manifest('Role', 'app', { assumeRolePolicyDocument: trusting('ec2.amazonaws.com') }));
  const read = () => world.sandbox.call('iam', 'GetRolePolicy', { RoleName: 'app', PolicyName: 'reads' });
  let stale: any;
  world.sandbox.intercept(async ({ action }, next) =>
    action === 'GetRolePolicy' ? (stale ?? Promise.reject(awsError('NoSuchEntity', 'Not yet.', 404))) : next(),
  );
  await world.put(policy('s3:GetObject'));
  await world.settle(0);
  const first = await read();
  await world.put(policy('s3:PutObject'));
  await world.advance(MINUTE);
  await world.put(policy('s3:GetObject'));
  stale = first;
  await world.advance(MINUTE);
  expect([(await world.status('RolePolicy/reads')).synced, await read()]).toMatchObject([
    'True',
    { PolicyDocument: first.PolicyDocument },
  ]);
});
