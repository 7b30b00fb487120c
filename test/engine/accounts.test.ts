import { expect, it } from 'vitest';
import { manifest, World } from '../support/world.ts';

const [HUB, MEMBER] = ['111111111111', '222222222222'];
const roleIn = (account: string) => `arn:aws:iam::${account}:role/trueup`;
const config = (spec: object) => ({
  apiVersion: 'aws.crossplane.io/v1beta1',
  kind: 'ProviderConfig',
  metadata: { name: 'member' },
  spec: { credentials: { source: 'InjectedIdentity' }, ...spec },
});
const chain = (externalID = 'shared-secret') =>
  config({ assumeRoleChain: [{ roleARN: roleIn(HUB) }, { roleARN: roleIn(MEMBER), externalID }] });
const vpc = (more = {}, region = 'eu-west-1') =>
  manifest(
    'VPC',
    'main',
    { region, cidrBlock: '10.0.0.0/16', tags: { team: 'a' } },
    { providerConfigRef: { name: 'member' }, ...more },
  );

async function organisation() {
  const world = new World();
  const trusting = (AWS: string, Condition?: object) => ({
    RoleName: 'trueup',
    AssumeRolePolicyDocument: JSON.stringify({
      Version: '2012-10-17',
      Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { AWS }, Condition }],
    }),
  });
  await world.sandbox.call('iam', 'CreateRole', trusting('123456789012'), { account: HUB });
  await world.sandbox.call(
    'iam',
    'CreateRole',
    trusting(roleIn(HUB), { StringEquals: { 'sts:ExternalId': 'shared-secret' } }),
    { account: MEMBER },
  );
  return world;
}

it('reaches another account through a chain of roles, whichever manifest comes first', async () => {
  const world = await organisation();
  await world.apply(vpc());
  expect((await world.status('VPC/main')).message).toContain('ProviderConfig/member');
  await world.apply(chain());
  expect(world.live('vpc')).toMatchObject([{ account: MEMBER, region: 'eu-west-1' }]);
  expect(world.count('DescribeVpcs')).toBe(2);

  const Resources = [await world.id('VPC/main')];
  await world.sandbox.call(
    'ec2',
    'DeleteTags',
    { Resources, Tags: [{ Key: 'team' }] },
    { account: MEMBER, region: 'eu-west-1' },
  );
  await world.settle();
  expect(world.live('vpc')[0].tags.team).toBe('a');
});

it('says why a role cannot be assumed, and goes on once the ProviderConfig is corrected', async () => {
  const world = await organisation();
  await world.apply(chain('wrong'), vpc());
  expect(await world.status('VPC/main')).toMatchObject({
    reason: 'ObserveFailed',
    message: expect.stringContaining('sts:AssumeRole'),
  });
  await world.apply(chain());
  expect(await world.unclean()).toEqual([]);
});

it.each([
  ['account', vpc({ providerConfigRef: { name: 'default' } }), { account: '123456789012' }],
  ['region', vpc({}, 'us-west-2'), { region: 'us-west-2' }],
])('another %s is a replacement', async (_, moved, place) => {
  const world = await organisation();
  await world.apply(chain(), vpc());
  await world.apply(moved);
  expect([(await world.status('VPC/main')).reason, world.count('CreateVpc')]).toEqual(['RequiresReplacement', 1]);
  await world.approve('VPC/main');
  expect([await world.unclean(), world.live('vpc')]).toMatchObject([[], [place]]);
});

it('a ProviderConfig in use cannot be deleted', async () => {
  const world = await organisation();
  await world.apply(chain(), vpc());
  await expect(world.delete('ProviderConfig/member')).rejects.toThrow('in use by VPC/main');
  await world.delete('VPC/main', 'ProviderConfig/member');
  expect([await world.keys(), world.live('vpc')]).toEqual([[], []]);
});

it('a resource in an account that is out of reach is released after approve', async () => {
  const world = await organisation();
  await world.apply(chain(), vpc());
  await world.apply(chain('revoked'));
  await world.markDeleted(['VPC/main'], { release: true });
  await world.settle();
  expect(await world.status('VPC/main')).toMatchObject({
    reason: 'RequiresApproval',
    message: expect.stringContaining('sts:AssumeRole'),
  });
  await world.approve('VPC/main');
  expect([await world.get('VPC/main'), world.live('vpc').length]).toEqual([undefined, 1]);
});
