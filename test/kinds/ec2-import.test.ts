import { expect, test } from 'vitest';
import { discover } from '../../lib/triggers/discover.ts';
import { MINUTE, World } from '../support/world.ts';
import { converge, ec2, networkWith } from './network-setup.ts';

async function imported(world: World, kind: string): Promise<any> {
  const { items } = await discover(world.engine, { kinds: [kind], manage: true });
  expect(items).toHaveLength(1);
  await converge(world, items[0]);
  return items[0];
}

test('an imported gp2 volume can grow, although its IOPS grow with it', async () => {
  const world = new World();
  await ec2(world, 'CreateVolume', { AvailabilityZone: 'us-east-1a', Size: 50 });
  const volume = await imported(world, 'Volume');
  volume.spec.forProvider.size = 100;
  await converge(world, volume);
});

test.each([
  ['Gateway', 's3'],
  ['Interface', 'sqs'],
])('an imported %s endpoint for %s can be made again', async (VpcEndpointType, service) => {
  const world = await networkWith();
  const { VpcEndpoint } = await ec2(world, 'CreateVpcEndpoint', {
    VpcId: await world.id('VPC/main'),
    ServiceName: `com.amazonaws.us-east-1.${service}`,
    VpcEndpointType,
    PrivateDnsEnabled: false,
  });
  await imported(world, 'VPCEndpoint');
  await ec2(world, 'DeleteVpcEndpoints', { VpcEndpointIds: [VpcEndpoint.VpcEndpointId] });
  await world.advance(10 * MINUTE);
  await world.sweep();
  expect(await world.unclean()).toEqual([]);
  expect(world.live('vpc-endpoint')).toHaveLength(1);
});
