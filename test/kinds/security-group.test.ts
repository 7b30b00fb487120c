import { describe, expect, test } from 'vitest';
import { awsError } from '../../lib/local/sandbox/index.ts';
import { MINUTE, manifest, World } from '../support/world.ts';
import { converge, ec2, failOnce, inVpc, networkWith, ref, subnet, written } from './network-setup.ts';

const group = (name, more = {}) =>
  manifest('SecurityGroup', name, { ...inVpc, groupName: name, description: name, ...more });
const tcp = (port, peers) => ({ ipProtocol: 'tcp', fromPort: port, toPort: port, ...peers });
const open = (port, cidrIp = '10.0.0.0/8') => tcp(port, { ipRanges: [{ cidrIp }] });
const from = (name) => tcp(80, { userIdGroupPairs: [{ groupIdRef: ref(name) }] });
const sent = (world) =>
  world.writes.map(({ action, input }) => [action, ...input.IpPermissions.map((p) => p.FromPort)]);

async function rulesOf(world, name) {
  const Filters = [{ Name: 'group-id', Values: [await world.id(`SecurityGroup/${name}`)] }];
  return (await ec2(world, 'DescribeSecurityGroupRules', { Filters })).SecurityGroupRules;
}
const portsOf = async (world, name) => (await rulesOf(world, name)).map((rule) => rule.FromPort).sort();

describe('rules', () => {
  test('entries that AWS regroups, renames or rounds cost no write', async () => {
    const ingress = [open(22, '10.1.2.3/16'), { ...open(22, '10.2.0.0/16'), ipProtocol: '6' }, open(22, '10.2.0.0/16')];
    const world = await networkWith(group('web', { ingress }));
    await world.pass('SecurityGroup/web');
    await world.sweep();
    expect(written(world)).toEqual([]);
    expect((await rulesOf(world, 'web')).map((rule) => rule.CidrIpv4).sort()).toEqual(['10.1.0.0/16', '10.2.0.0/16']);
  });

  test("an allow-all egress rule with ports -1 gives AWS's own rule its description, once", async () => {
    const world = await networkWith();
    const ipRanges = [{ cidrIp: '0.0.0.0/0', description: 'Anywhere' }];
    await converge(world, group('web', { egress: [{ ipProtocol: '-1', fromPort: -1, toPort: -1, ipRanges }] }));
    await world.sweep();
    expect(written(world)).toEqual(['CreateSecurityGroup', 'UpdateSecurityGroupRuleDescriptionsEgress']);
    expect(await rulesOf(world, 'web')).toMatchObject([{ IsEgress: true, Description: 'Anywhere' }]);
  });

  test('only the rule that is added or dropped is sent', async () => {
    const world = await networkWith(group('web', { ingress: [open(22)] }));
    await converge(world, group('web', { ingress: [open(22), open(443)] }));
    await converge(world, group('web', { ingress: [open(443)] }));
    expect(sent(world)).toEqual([
      ['AuthorizeSecurityGroupIngress', 443],
      ['RevokeSecurityGroupIngress', 22],
    ]);
  });

  test('a port that is opened by hand on a group without ingress is revoked', async () => {
    const world = await networkWith(group('web'));
    await ec2(world, 'AuthorizeSecurityGroupIngress', {
      GroupId: await world.id('SecurityGroup/web'),
      IpPermissions: [{ IpProtocol: 'tcp', FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
    });
    await world.settle();
    expect(await rulesOf(world, 'web')).toEqual([]);
  });

  test("a rule with a spec of its own is left by the group's pass, and shows in the group's outputs", async () => {
    const fields = { type: 'ingress', protocol: '6', fromPort: 9100, toPort: 9100, cidrBlock: '10.0.0.1/16' };
    const rule = manifest('SecurityGroupRule', 'metrics', { securityGroupIdRef: ref('web'), ...fields });
    const world = await networkWith(group('web', { ingress: [open(443)] }), rule);
    expect((await world.status('SecurityGroup/web')).atProvider.ingressRules).toHaveLength(2);
    await world.pass('SecurityGroup/web');
    await world.sweep();
    expect(written(world)).toEqual([]);
    await world.delete('SecurityGroupRule/metrics');
    expect(await portsOf(world, 'web')).toEqual([443]);
  });

  test('a rule that AWS refuses does not keep a dropped one open', async () => {
    const world = await networkWith(group('web', { ingress: [open(22)] }));
    await world.apply(
      group('web', { ingress: [tcp(80, { userIdGroupPairs: [{ groupId: 'sg-00000000000000000' }] })] }),
    );
    expect(await portsOf(world, 'web')).toEqual([]);
    expect(await world.status('SecurityGroup/web')).toMatchObject({ synced: 'False' });
  });

  test('an old rule stays until a throttled new one is in', async () => {
    const world = await networkWith(group('web', { ingress: [open(443)] }));
    failOnce(world, 'AuthorizeSecurityGroupIngress', awsError('RequestLimitExceeded', 'Slow down.', 503));
    await converge(world, group('web', { ingress: [open(443, '10.0.0.0/16')] }));
    expect(written(world).map((action) => action.slice(0, 6))).toEqual(['Author', 'Author', 'Revoke']);
  });

  test.each([
    [{ ...open(22), ipProtocol: '-1' }, /ingress\[0\].fromPort: cannot narrow protocol -1/],
    [{ ipProtocol: 'tcp', ipRanges: [{ cidrIp: '10.0.0.0/8' }] }, /toPort are both required/],
    [{ ...open(22), toPort: 21 }, /must be from 0 to toPort/],
    [tcp(22, {}), /ingress\[0\]: needs ipRanges/],
    [tcp(22, { userIdGroupPairs: [{ description: 'x' }] }), /needs groupId/],
    [tcp(22, { ipRanges: [{ cidrIp: '10.0.0.0/8' }, { cidrIp: '10.0.0.0/8', description: 'x' }] }), /repeats the rule/],
  ])('%j is rejected', async (rule, message) => {
    await expect(new World().put(group('web', { ingress: [rule] }))).rejects.toThrow(message);
  });
});

describe('groups that refer to each other', () => {
  const pair = [group('a', { ingress: [from('b'), from('a')] }), group('b', { egress: [from('a')] })];

  test('converge, and can be deleted', async () => {
    const world = await networkWith(pair);
    const peers = async (name) => (await rulesOf(world, name)).map((rule) => rule.ReferencedGroupInfo.GroupId).sort();
    const [a, b] = [await world.id('SecurityGroup/a'), await world.id('SecurityGroup/b')];
    expect([await peers('a'), await peers('b')]).toEqual([[a, b].sort(), [a]]);
    await world.delete('SecurityGroup/a', 'SecurityGroup/b', 'VPC/main');
    expect([await world.keys(), world.live()]).toEqual([[], []]);
  });

  test("keep their rules while someone else's interface uses them", async () => {
    const world = await networkWith(pair, subnet('a', '10.0.1.0/24'));
    const input = { SubnetId: await world.id('Subnet/a'), Groups: [await world.id('SecurityGroup/a')] };
    const { NetworkInterfaceId } = (await ec2(world, 'CreateNetworkInterface', input)).NetworkInterface;
    await world.delete('SecurityGroup/a', 'SecurityGroup/b');
    expect((await world.status('SecurityGroup/a')).message).toContain(NetworkInterfaceId);
    expect(await portsOf(world, 'a')).toEqual([80, 80]);
    await ec2(world, 'DeleteNetworkInterface', { NetworkInterfaceId });
    await world.advance(20 * MINUTE);
    await world.sweep();
    expect(await world.keys()).toHaveLength(2);
  });
});
