import { describe, expect, test } from 'vitest';
import { EXTERNAL_NAME } from '../../lib/model/owner.ts';
import { manifest, World } from '../support/world.ts';

const LINK = 'VPCPeeringConnection/link';
const PARTNER = '210987654321';
const DNS = { allowDNSResolutionFromRemoteVPC: true };

const vpc = (name: string, second: number, fields = {}, more = {}) =>
  manifest('VPC', name, { cidrBlock: `10.${second}.0.0/16`, enableDnsHostNames: true, ...fields }, more);
const link = (fields = {}, more = {}) =>
  manifest(
    'VPCPeeringConnection',
    'link',
    { vpcIDRef: { name: 'main' }, peerVPCIDRef: { name: 'peer' }, ...fields },
    more,
  );

async function peeringsAt(world: World, caller = {}): Promise<any[]> {
  return (await world.sandbox.call('ec2', 'DescribeVpcPeeringConnections', {}, caller)).VpcPeeringConnections!;
}

/** A role in the partner's account that trusts ours, and the ProviderConfig that assumes it. */
async function partnerConfig(world: World): Promise<object> {
  const Statement = [
    { Effect: 'Allow', Principal: { AWS: 'arn:aws:iam::123456789012:root' }, Action: 'sts:AssumeRole' },
  ];
  const request = {
    RoleName: 'trueup',
    AssumeRolePolicyDocument: JSON.stringify({ Version: '2012-10-17', Statement }),
  };
  const { Role } = await world.sandbox.call('iam', 'CreateRole', request, { account: PARTNER });
  return {
    apiVersion: 'aws.crossplane.io/v1beta1',
    kind: 'ProviderConfig',
    metadata: { name: 'partner' },
    spec: { credentials: { source: 'InjectedIdentity' }, assumeRole: { roleARN: Role!.Arn } },
  };
}

describe.each([
  ['another region', { region: 'us-west-2' }],
  ['another account', { account: PARTNER }],
  ['another account and region', { account: PARTNER, region: 'us-west-2' }],
])('with a peer in %s', (_, there: { account?: string; region?: string }) => {
  test.each([1, 2, 3])('it is accepted, set up on both sides, repaired and deleted (seed %i)', async (seed) => {
    const world = new World({ seed, faults: { transitionMs: 20_000, lagMs: 5000 } });
    const config = there.account ? { providerConfigRef: { name: 'partner' } } : {};
    const options = { acceptRequest: true, requesterPeeringOptions: DNS, accepterPeeringOptions: DNS };
    await world.apply(
      link({ peerOwnerID: there.account, peerRegion: there.region, ...options }),
      vpc('peer', 1, { region: there.region ?? 'us-east-1' }, config),
      vpc('main', 0),
      await partnerConfig(world),
    );
    const resolving = { PeeringOptions: { AllowDnsResolutionFromRemoteVpc: true } };
    const active = [{ Status: { Code: 'active' }, RequesterVpcInfo: resolving, AccepterVpcInfo: resolving }];
    expect(await world.unclean()).toEqual([]);
    expect(await peeringsAt(world, there)).toMatchObject(active);

    const off = {
      VpcPeeringConnectionId: await world.id(LINK),
      AccepterPeeringConnectionOptions: { AllowDnsResolutionFromRemoteVpc: false },
    };
    await world.sandbox.call('ec2', 'ModifyVpcPeeringConnectionOptions', off, there);
    await world.sweep();
    expect(await peeringsAt(world, there)).toMatchObject(active);

    await world.delete('VPC/peer', 'VPC/main', LINK);
    expect(await world.unclean()).toEqual([]);
    expect(world.live().map(({ type }) => type)).toEqual([expect.stringContaining('role')]);
  });
});

describe('with a peer that trueup cannot reach', () => {
  async function requested(fields: object): Promise<World> {
    const world = new World();
    const { Vpc } = await world.sandbox.call('ec2', 'CreateVpc', { CidrBlock: '10.1.0.0/16' }, { account: PARTNER });
    await world.apply(
      vpc('main', 0),
      link({ peerVPCIDRef: undefined, peerVPCID: Vpc!.VpcId, peerOwnerID: PARTNER, ...fields }),
    );
    return world;
  }
  const answer = async (world: World, action: string) =>
    world.sandbox.call('ec2', action, { VpcPeeringConnectionId: await world.id(LINK) }, { account: PARTNER });

  test('it is ready once its owner accepts', async () => {
    const world = await requested({});
    expect(await world.status(LINK)).toMatchObject({ ready: 'False', sync: 'clean' });
    await answer(world, 'AcceptVpcPeeringConnection');
    await world.sweep();
    expect(await world.status(LINK)).toMatchObject({ ready: 'True', sync: 'clean' });
  });

  test('acceptRequest says who must accept, and holds once they have', async () => {
    const world = await requested({ acceptRequest: true, requesterPeeringOptions: DNS });
    expect(await world.status(LINK)).toMatchObject({ sync: 'dirty', message: expect.stringContaining(PARTNER) });
    expect(world.count('AcceptVpcPeeringConnection')).toBe(0);
    await answer(world, 'AcceptVpcPeeringConnection');
    await world.sweep();
    expect(await world.unclean()).toEqual([]);
  });
});

test('a connection that someone else made is not taken for ours, and can be adopted', async () => {
  const world = new World();
  await world.apply(vpc('main', 0), vpc('peer', 1));
  const request = { VpcId: await world.id('VPC/main'), PeerVpcId: await world.id('VPC/peer') };
  const made = await world.sandbox.call('ec2', 'CreateVpcPeeringConnection', request);
  const id = made.VpcPeeringConnection!.VpcPeeringConnectionId!;

  await world.apply(link({ acceptRequest: true }));
  expect(await world.status(LINK)).toMatchObject({ reason: 'Conflict', message: expect.stringContaining(id) });
  await world.delete(LINK);
  const [theirs] = await peeringsAt(world);
  expect([theirs.Status.Code, theirs.Tags ?? []]).toEqual(['pending-acceptance', []]);

  await world.apply(link({ acceptRequest: true }, { metadata: { annotations: { [EXTERNAL_NAME]: id } } }));
  expect(await world.status(LINK)).toMatchObject({ sync: 'clean', ready: 'True', externalName: id });
});

test("overlapping ranges give AWS's reason, and few attempts", async () => {
  const world = new World({ faults: { transitionMs: 2000 } });
  await world.apply(vpc('main', 0), vpc('peer', 0), link({ acceptRequest: true }));
  expect(await world.status(LINK)).toMatchObject({ sync: 'dirty', message: expect.stringContaining('overlapping') });
  expect(world.count('CreateVpcPeeringConnection')).toBeLessThan(10);
  await world.delete(LINK, 'VPC/main', 'VPC/peer');
  expect(world.live()).toEqual([]);
});
