import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { seededRandom } from '../../lib/local/virtual-runtime.ts';
import { OWNER_TAG } from '../../lib/model/owner.ts';
import { manifestsIn, type World } from '../support/world.ts';

const folder = fileURLToPath(new URL('../../examples/network/', import.meta.url));

export const environment = manifestsIn(
  ...readdirSync(folder)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => folder + file),
);

export const nameOf = ({ kind, metadata }): string => `${kind}/${metadata.name}`;

/**
 * Acts on each item in a seeded order. In between, the reconciler does nothing, one batch, or two seconds' work.
 * Gives the virtual time from the last item until all is at rest.
 */
export async function inShuffledOrder<Item>(
  world: World,
  seed: number,
  items: Item[],
  act: (item: Item) => Promise<void>,
): Promise<number> {
  const random = seededRandom(seed);
  const shuffled = items.map((item) => ({ item, rank: random() })).sort((left, right) => left.rank - right.rank);
  for (const { item } of shuffled) {
    await act(item);
    const luck = random();
    if (luck < 0.03) await world.advance(2000);
    else if (luck < 0.2) await world.step();
  }
  const start = world.time.now;
  await world.settle();
  return world.time.now - start;
}

/** What is joined to what in the account itself, with the names of specs in place of ids. */
export async function wiring(world: World): Promise<string[]> {
  const names = new Map(world.live().map(({ id, tags }) => [id, tags[OWNER_TAG]?.split('/').at(-1)]));
  const name = (id) => names.get(id) ?? id;
  const list = async (action, member): Promise<any[]> => (await world.sandbox.call('ec2', action, {}))[member] as any[];
  const ours = async (action, member, id) => (await list(action, member)).filter((each) => names.get(each[id]));
  const lines: string[] = [];

  for (const subnet of await ours('DescribeSubnets', 'Subnets', 'SubnetId'))
    lines.push(`subnet ${name(subnet.SubnetId)}: ${subnet.CidrBlock} of ${name(subnet.VpcId)}`);
  for (const gateway of await ours('DescribeInternetGateways', 'InternetGateways', 'InternetGatewayId'))
    lines.push(`gateway ${name(gateway.InternetGatewayId)}: on ${gateway.Attachments.map(({ VpcId }) => name(VpcId))}`);
  for (const nat of await ours('DescribeNatGateways', 'NatGateways', 'NatGatewayId'))
    lines.push(
      `nat ${name(nat.NatGatewayId)}: ${name(nat.NatGatewayAddresses[0].AllocationId)} in ${name(nat.SubnetId)}`,
    );
  for (const table of await ours('DescribeRouteTables', 'RouteTables', 'RouteTableId')) {
    const routes = table.Routes.filter(({ GatewayId }) => GatewayId !== 'local').map(
      (route) => `${route.DestinationCidrBlock} via ${name(route.GatewayId ?? route.NatGatewayId)}`,
    );
    const subnets = table.Associations.map(({ SubnetId }) => name(SubnetId)).sort();
    lines.push(`table ${name(table.RouteTableId)}: [${routes}] for ${subnets}`);
  }
  for (const rule of await list('DescribeSecurityGroupRules', 'SecurityGroupRules')) {
    const peer = rule.CidrIpv4 ?? name(rule.ReferencedGroupInfo?.GroupId);
    if (names.get(rule.GroupId))
      lines.push(`group ${name(rule.GroupId)}: ${rule.FromPort} ${rule.IsEgress ? 'to' : 'from'} ${peer}`);
  }
  for (const instance of (await list('DescribeInstances', 'Reservations')).flatMap((each) => each.Instances)) {
    const groups = instance.SecurityGroups.map(({ GroupId }) => name(GroupId));
    const profile = instance.IamInstanceProfile?.Arn.split('/').at(-1) ?? 'nobody';
    if (instance.State.Name === 'running')
      lines.push(`instance ${name(instance.InstanceId)}: in ${name(instance.SubnetId)} and ${groups} as ${profile}`);
  }
  for (const profile of (await world.sandbox.call('iam', 'ListInstanceProfiles', {})).InstanceProfiles ?? [])
    for (const { RoleName } of profile.Roles ?? []) {
      const { AttachedPolicies = [] } = await world.sandbox.call('iam', 'ListAttachedRolePolicies', { RoleName });
      lines.push(
        `profile ${profile.InstanceProfileName}: ${RoleName} with ${AttachedPolicies.map((each) => each.PolicyName)}`,
      );
    }
  return lines.sort();
}

/** What `wiring` gives for the example. */
export const WIRING = [
  'gateway shop: on shop',
  'group shop-app: 443 to 0.0.0.0/0',
  'group shop-app: 5432 to shop-database',
  'group shop-app: 8080 from shop-proxy',
  'group shop-app: 9100 from 10.20.0.0/16',
  'group shop-database: 5432 from shop-app',
  'group shop-proxy: 443 from 0.0.0.0/0',
  'group shop-proxy: 8080 to shop-app',
  'instance shop-app-a: in shop-private-a and shop-app as shop-app',
  'instance shop-app-b: in shop-private-b and shop-app as shop-app',
  'instance shop-database: in shop-data-a and shop-database as nobody',
  'instance shop-proxy: in shop-public-a and shop-proxy as nobody',
  'nat shop-a: shop-nat-a in shop-public-a',
  'nat shop-b: shop-nat-b in shop-public-b',
  'profile shop-app: shop-app with shop-read-releases',
  'subnet shop-data-a: 10.20.20.0/24 of shop',
  'subnet shop-data-b: 10.20.21.0/24 of shop',
  'subnet shop-private-a: 10.20.10.0/24 of shop',
  'subnet shop-private-b: 10.20.11.0/24 of shop',
  'subnet shop-public-a: 10.20.0.0/24 of shop',
  'subnet shop-public-b: 10.20.1.0/24 of shop',
  'table shop-data: [] for shop-data-a,shop-data-b',
  'table shop-private-a: [0.0.0.0/0 via shop-a] for shop-private-a',
  'table shop-private-b: [0.0.0.0/0 via shop-b] for shop-private-b',
  'table shop-public: [0.0.0.0/0 via shop] for shop-public-a,shop-public-b',
];
