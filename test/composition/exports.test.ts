import { describe, expect, it } from 'vitest';
import { manifest, World } from '../support/world.ts';
import {
  API,
  CLAIM,
  claim,
  compositionOf,
  creates,
  definition,
  into,
  inventory,
  namespacedDefinition,
  orders,
  platform,
  resource,
  subnet,
  user,
  users,
  vpc,
} from './platform.ts';

const COMPOSITE = { apiVersion: API, kind: 'XApp', name: 'a-x7k2p' };
const UID = '0b0e6d1c-52a4-4a5e-9d55-6f3c2f0f7a11';
const referenceTo = ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, name: metadata.name });

function exportedChild(kind, template, id, forProvider) {
  const metadata = {
    annotations: { 'crossplane.io/external-name': id, 'crossplane.io/composition-resource-name': template },
    labels: { 'crossplane.io/composite': COMPOSITE.name },
    ownerReferences: [{ ...COMPOSITE, uid: UID, controller: true }],
    resourceVersion: '4711',
  };
  return manifest(kind, `${COMPOSITE.name}-${template}`, forProvider, { metadata });
}

/** An account as Crossplane left it, and what kubectl would print of it. */
async function migration() {
  const world = await platform([vpc, subnet, user]);
  const VpcId = (await world.sandbox.call('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16' })).Vpc!.VpcId!;
  await world.sandbox.call('ec2', 'ModifyVpcAttribute', { VpcId, EnableDnsHostnames: { Value: true } });
  const { Subnet } = await world.sandbox.call('ec2', 'CreateSubnet', { VpcId, CidrBlock: '10.0.1.0/24' });
  await world.sandbox.call('iam', 'CreateUser', { UserName: 'old' });
  const children = [
    exportedChild('VPC', 'vpc', VpcId, { cidrBlock: '10.0.0.0/16', enableDnsHostNames: true }),
    exportedChild('Subnet', 'subnet', Subnet!.SubnetId, {
      ...subnet.base.spec.forProvider,
      vpcId: VpcId,
      vpcIdRef: { name: 'a-x7k2p-vpc' },
    }),
    exportedChild('User', 'user', 'old', { path: '/' }),
  ];
  const machinery = {
    compositionRef: { name: 'app' },
    compositionRevisionRef: { name: 'app-5f1e2d3' },
    compositionUpdatePolicy: 'Automatic',
  };
  const claimRef = { apiVersion: API, kind: 'App', namespace: 'team', name: 'a' };
  const composite = {
    apiVersion: API,
    kind: 'XApp',
    metadata: { name: COMPOSITE.name, uid: UID },
    spec: { ...machinery, claimRef, resourceRefs: children.map(referenceTo) },
    status: { conditions: [] },
  };
  return { world, children, composite, exportedClaim: claim('a', { ...machinery, resourceRef: COMPOSITE }) };
}

describe('an export from Crossplane', () => {
  it.each([...orders([0, 1, 2]), 'together'].map((order) => [order]))(
    'adopts in the order %j, twice',
    async (order) => {
      const { world, children, composite, exportedClaim } = await migration();
      const parts = [children, composite, exportedClaim];
      const before = inventory(world);
      for (const part of typeof order === 'string' ? [parts.flat()] : order.map((at) => parts[at]))
        await world.apply(part);
      expect(await world.unclean()).toEqual([]);
      expect(world.writes.filter(({ action }) => !/Tag/.test(action))).toEqual([]);
      expect((await world.get('VPC/a-x7k2p-vpc')).metadata.ownerReferences).toMatchObject([{ name: COMPOSITE.name }]);
      expect((await world.get('XApp/a-x7k2p')).metadata).toMatchObject({ uid: UID, ownerReferences: [{ name: 'a' }] });
      world.forgetCalls();
      await world.apply(parts.flat());
      expect([world.tableWrites, inventory(world)]).toEqual([[], before]);
      await expect(world.put(exportedChild('User', 'user', 'old', { path: '/edited/' }))).rejects.toThrow(
        'composed by',
      );

      await world.apply(claim('a', { path: '/new/' }), compositionOf([user]));
      expect([await world.unclean(), world.live().length, creates(world)]).toEqual([[], 1, []]);
      expect(await users(world)).toMatchObject([{ UserName: 'old', Path: '/new/' }]);
    },
  );

  it('adopts when it was paused for the cutover', async () => {
    const { world, children, composite, exportedClaim } = await migration();
    for (const child of children) Object.assign(child.metadata.annotations, { 'crossplane.io/paused': 'true' });
    await world.apply(exportedClaim, composite);
    await world.apply(children);
    expect([await world.unclean(), creates(world)]).toEqual([[], []]);
  });

  it('is found by a claim that has no resourceRef, and waits for every child', async () => {
    const { world, children, composite } = await migration();
    await world.apply(composite, children.slice(1));
    await world.apply(claim());
    expect((await world.status(CLAIM)).message).toContain('Waiting for the export of VPC/a-x7k2p-vpc');
    await world.apply(children[0]);
    expect([await world.unclean(), creates(world)]).toEqual([[], []]);
  });
});

describe('a team in a namespace', () => {
  it("cannot bind another's composite, or name one", async () => {
    const { world, children, composite } = await migration();
    await world.apply(children, composite, claim('other'));
    const theirs = (await world.get('App/team/other')).spec.resourceRef;
    world.forgetCalls();
    for (const resourceRef of [COMPOSITE, theirs, { ...COMPOSITE, name: 'unused' }]) {
      await world.apply(claim('a', { resourceRef, path: '/mine/' }, { namespace: 'second' }));
      expect((await world.status('App/second/a')).reason).toBe('WaitingForReference');
    }
    await world.delete('App/second/a');
    expect(world.writes).toEqual([]);
  });

  it.each([
    claim('a', { resourceRefs: [COMPOSITE] }),
    claim('a', { claimRef: { ...COMPOSITE, namespace: 'other' } }),
    claim('a', { writeConnectionSecretToRef: { name: 'key', namespace: 'other' } }),
    claim('a', { writeConnectionSecretToRef: { name: '../other/key' } }),
    { ...claim(), kind: 'XApp' },
  ])('gains nothing by applying before the definition (%#)', async (document) => {
    const world = new World();
    await world.apply(document);
    await world.apply(definition(), compositionOf([user]));
    expect([await world.unclean(), world.live()]).toEqual([[expect.stringContaining('InvalidSpec')], []]);
    await expect(world.put(document)).rejects.toThrow();
  });

  it('gets its own namespace, uid and labels, whatever its composite brings', async () => {
    const named = resource('user', 'User', {}, [into('tags.uid', 'metadata.uid')]);
    const world = new World();
    await world.apply(namespacedDefinition(), compositionOf([named]));
    const labels = { 'crossplane.io/composite': 'theirs' };
    const annotations = { 'crossplane.io/composition-resource-name': 'user' };
    const outside = manifest('User', 'outside', {}, { metadata: { namespace: 'other', labels, annotations } });
    const inside = manifest('User', 'inside', {}, { metadata: { namespace: 'team', labels, annotations } });
    await world.apply(outside, inside);
    const composite = (spec) => ({ ...claim('a', spec, { uid: UID, labels }), kind: 'XApp' });
    for (const target of [outside, inside]) {
      const resourceRefs = [{ ...referenceTo(target), namespace: target.metadata.namespace }];
      await world.apply(composite({ crossplane: { resourceRefs } }));
      expect((await world.status('XApp/team/a')).reason).toBe('WaitingForReference');
    }
    await world.apply(composite({}));
    const child = await world.get((await world.status('XApp/team/a')).children[0]);
    expect(child.metadata).toMatchObject({ namespace: 'team', labels: { 'crossplane.io/composite': 'a' } });
    expect(child.spec.forProvider.tags.uid).toMatch(/^(?!0b0e6d1c)[0-9a-f-]{36}$/);
    expect(await world.unclean()).toEqual([]);
  });
});

it.each([
  ['default', undefined, 'App/default/a exists, and this would be a second one; set it to default'],
  [undefined, 'default', 'App/a exists, and this would be a second one; leave the namespace out'],
])('makes no second claim when one in the namespace %s is applied in %s', async (first, second, message) => {
  const world = await platform([vpc], claim('a', {}, { namespace: first }));
  await expect(world.put(claim('a', {}, { namespace: second }))).rejects.toThrow(message);
  await world.apply(claim('a', { team: 'a' }, { namespace: first }), claim('a'));
  expect([await world.unclean(), world.count('CreateVpc')]).toEqual([[], 2]);
});
