import { expect, it } from 'vitest';
import { createCatalog } from '../../lib/composition/catalog.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { manifest, World } from '../support/world.ts';

const vpc = (name: string, labels = {}) =>
  manifest('VPC', name, { cidrBlock: '10.0.0.0/16' }, { metadata: { labels } });
const subnet = (forProvider: object) => manifest('Subnet', 'a', { cidrBlock: '10.0.1.0/24', ...forProvider });
const vpcOfSubnet = async (world: World) =>
  (await world.sandbox.call('ec2', 'DescribeSubnets', { SubnetIds: [await world.id('Subnet/a')] })).Subnets![0]!.VpcId;

it('waits by name, with no AWS call and no polling, until the target comes', async () => {
  const world = new World();
  await world.apply(subnet({ vpcIdRef: { name: 'main' } }));
  expect(await world.unclean()).toEqual([
    'Subnet/a: WaitingForReference: Waiting for VPC/main, which has not been applied.',
  ]);
  expect([world.calls, world.queued]).toEqual([[], []]);
  await world.apply(vpc('main'));
  expect(await vpcOfSubnet(world)).toBe(await world.id('VPC/main'));
  expect((await world.get('Subnet/a')).spec.forProvider.vpcId).toBeUndefined();
});

it('a selector keeps its choice while that still matches', async () => {
  const world = new World();
  await world.apply(subnet({ vpcIdSelector: { matchLabels: { tier: 'app' } } }), vpc('other', { tier: 'db' }));
  expect((await world.status('Subnet/a')).message).toBe('Waiting for any VPC labelled tier=app.');
  await world.apply(vpc('second', { tier: 'app' }));
  await world.apply(vpc('first', { tier: 'app' }));
  await world.sweep();
  expect([await vpcOfSubnet(world), await world.unclean()]).toEqual([await world.id('VPC/second'), []]);
});

it('a literal id of a managed resource orders deletion as a reference does', async () => {
  const world = new World();
  await world.apply(vpc('main'));
  await world.apply(subnet({ vpcId: await world.id('VPC/main') }));
  await world.delete('VPC/main');
  expect([(await world.status('VPC/main')).message, world.count('DeleteVpc')]).toEqual([
    'It is still used by Subnet/a.',
    0,
  ]);
  await world.delete('Subnet/a');
  expect([await world.keys(), world.live()]).toEqual([[], []]);
});

it('with both, the literal comes first and the reference follows re-creation', async () => {
  const world = new World();
  await world.apply(vpc('main'));
  const VpcId = await world.id('VPC/main');
  await world.apply(subnet({ vpcId: VpcId, vpcIdRef: { name: 'main' } }));
  await world.sandbox.call('ec2', 'DeleteSubnet', { SubnetId: await world.id('Subnet/a') });
  await world.sandbox.call('ec2', 'DeleteVpc', { VpcId });
  await world.settle();
  expect(await world.id('VPC/main')).not.toBe(VpcId);
  expect([await vpcOfSubnet(world), await world.unclean()]).toEqual([await world.id('VPC/main'), []]);
});

it('names a cycle', async () => {
  // No built-in kinds can wait for each other, so this gives users a reference to users.
  const site = { kind: 'User', path: 'path', field: 'path', many: false, ref: 'pathRef', selector: 'pathSelector' };
  const user = kinds.find((kind) => kind.kind === 'User')!;
  const { parameterSchema } = await import('../../lib/kinds/parameter-schema.ts');
  const circular = { ...user, references: [site], schema: () => parameterSchema(circular) };
  const world = new World({ catalog: createCatalog([circular]) });
  await world.apply(
    ['a', 'b', 'c'].map((name, at, all) => manifest('User', name, { pathRef: { name: all[(at + 1) % 3] } })),
  );
  expect((await world.unclean())[0]).toBe(
    'User/a: ReferenceCycle: These wait for each other: User/a → User/b → User/c → User/a.',
  );
  expect(world.calls).toEqual([]);
});
