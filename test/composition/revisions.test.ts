import { describe, expect, it } from 'vitest';
import { ScratchTable } from '../../lib/store/scratch-table.ts';
import { World } from '../support/world.ts';
import {
  CLAIM,
  childOf,
  claim,
  compositionOf,
  definition,
  group,
  instances,
  into,
  platform,
  resource,
  server,
  subnet,
  user,
  users,
  vpc,
} from './platform.ts';

const XRD = 'CompositeResourceDefinition/xapps.example.org';
const tagged = resource('user', 'User', {}, [into('tags.team', 'spec.team')]);
const claims = (count) => Array.from({ length: count }, (_, at) => claim(`c${at}`));

describe('editing a Composition', () => {
  it('undoes and redoes the automatic claims, leaves the manual one, and rolls back', async () => {
    const first = [tagged, group];
    const manual = (more = {}) => claim('m', { team: 'm', compositionUpdatePolicy: 'Manual', ...more });
    const world = await platform(first, claim('a', { team: 'a' }), claim('b', { team: 'b' }), manual());
    const cloud = () =>
      world
        .live()
        .map(({ id, tags }) => `${id.replace(/(?<=^vpc).*|-[0-9a-f]{10}|^team-/g, '')} ${tags.team ?? ''}`.trim())
        .sort();
    const before = ['a-group', 'a-user a', 'b-group', 'b-user b', 'm-group', 'm-user m'];
    expect(cloud()).toEqual(before);
    const { name: original } = (await world.status(CLAIM)).compositionRevision;

    await world.apply(compositionOf([resource('user', 'User'), vpc]));
    expect(cloud()).toEqual(['a-user', 'b-user', 'm-group', 'm-user m', 'vpc', 'vpc']);
    expect(await world.unclean()).toEqual([]);
    const { name: second } = (await world.status(CLAIM)).compositionRevision;
    expect(await world.status('App/team/m')).toMatchObject({
      message: expect.stringContaining('It is behind'),
      compositionRevision: { name: original, number: 1, latest: { name: second, number: 2 } },
    });

    await world.apply(compositionOf(first));
    expect(cloud()).toEqual(before);
    expect(await world.status('App/team/m')).toMatchObject({
      message: '',
      compositionRevision: { name: original, number: 3 },
    });

    await world.apply(manual({ compositionRevisionRef: { name: second } }));
    expect(cloud()).toEqual([...before.slice(0, 4), 'm-user', 'vpc']);
    await world.apply(manual({ compositionRevisionRef: { name: 'app-0' } }));
    expect(await world.status('App/team/m')).toMatchObject({
      reason: 'WaitingForComposition',
      compositionRevision: { name: second },
    });

    const revision = await world.get(`CompositionRevision/${second}`);
    await expect(world.put({ ...revision, metadata: { name: second } })).rejects.toThrow(
      'apply the Composition instead',
    );
    await expect(world.delete(`CompositionRevision/${second}`)).rejects.toThrow('composed by Composition/app');
  });

  it('gives a new composite the edit that came with it, whichever is looked at first', async () => {
    const world = await platform([vpc]);
    const composite = { ...claim('a', { compositionUpdatePolicy: 'Manual' }, { namespace: undefined }), kind: 'XApp' };
    await world.put(compositionOf([user]), composite);
    await world.pass('XApp/a');
    await world.settle();
    expect([await world.unclean(), world.live().map(({ type }) => type)]).toEqual([[], ['user']]);
  });

  it.each([
    ['render', { ...into('path', 'spec.size'), transforms: [{ type: 'map', map: { other: '/' } }] }],
    ['be admitted', into('pathh', 'spec.path')],
  ])('changes nothing when a child fails to %s', async (_, patch) => {
    const world = await platform([user, vpc], claim());
    world.forgetCalls();
    await world.apply(compositionOf([group, resource('user', 'User', {}, [patch])]));
    expect(await world.status(CLAIM)).toMatchObject({ reason: 'RenderFailed', compositionRevision: { number: 1 } });
    expect([world.writes, world.tableWrites.filter((item) => /^record#.*aws/.test(item))]).toEqual([[], []]);
    await world.apply(compositionOf([user, vpc]));
    expect(await world.unclean()).toEqual([]);
  });

  it('asks before it drops an Instance, unless the Instance allows replacement', async () => {
    const all = [user, server(), server('spare', { disruptionPolicy: 'Replace' })];
    const world = await platform(all, claim());
    const kept = await childOf(world, 'server');
    await world.apply(compositionOf([user]));
    expect(await world.status(CLAIM)).toMatchObject({ reason: 'RequiresApproval', differences: [{ resource: kept }] });
    expect(await instances(world)).toMatchObject([{ InstanceId: await world.id(kept) }]);
    await world.apply(compositionOf([user, server()]));
    expect([await world.unclean(), world.count('RunInstances')]).toEqual([[], 2]);
    await world.apply(compositionOf([user]));
    await world.approve(CLAIM);
    expect([await instances(world), await world.unclean()]).toEqual([[], []]);
  });

  it('deletes a subnet before the VPC that leaves with it', async () => {
    const world = await platform([vpc, subnet, user], claim());
    world.forgetCalls();
    await world.apply(compositionOf([user]));
    expect(world.writes.map(({ action }) => action)).toEqual(['DeleteSubnet', 'DeleteVpc']);
    expect(await world.unclean()).toEqual([]);
  });

  it('leaks and duplicates nothing, whichever write is the last before a crash', async () => {
    for (let last = 0, crashed = true; crashed; last++) {
      const table: any = new ScratchTable();
      let left = Number.POSITIVE_INFINITY;
      for (const method of ['put', 'delete', 'add', 'drop']) {
        const write = table[method].bind(table);
        table[method] = (...given) => {
          // Only the composite's and its children's records count towards the crash.
          if (/^record#(XApp|User|Group)/.test(given[0].pk)) left--;
          return left >= 0 ? write(...given) : Promise.reject(new Error('crashed'));
        };
      }
      const world = new World({ table });
      await world.apply(definition(), compositionOf([user]), claim());
      await world.put(compositionOf([group]));
      left = last;
      await world.settle(100);
      crashed = left < 0;
      left = Number.POSITIVE_INFINITY;
      // The Composition moves on before the recovery, so a child that was written and not listed would be lost.
      await world.apply(compositionOf([user]));
      await world.sweep();
      expect([await world.unclean(), world.live().length]).toEqual([[], 1]);
      expect((await world.keys()).filter((key) => key.includes('.aws.'))).toHaveLength(1);
    }
  });

  it('costs the table in proportion to the claims', async () => {
    const cost = async (count) => {
      const world = await platform([user], claims(count));
      const table: any = world.engine.store.table;
      let reads = 0;
      for (const method of ['get', 'range', 'index']) {
        const read = table[method];
        table[method] = async (...given) => {
          const result = await read(...given);
          reads += result?.items?.length || 1;
          return result;
        };
      }
      await world.apply(compositionOf([resource('user', 'User', { path: '/moved/' })]));
      const spent = reads;
      expect(await world.unclean()).toEqual([]);
      return spent / count;
    };
    expect(await cost(30)).toBeLessThanOrEqual((await cost(5)) * 1.1);
  });

  it('keeps the record of 200 children small', async () => {
    const many = Array.from({ length: 200 }, (_, at) => resource(`${'g'.repeat(200)}${at}`, 'Group'));
    const world = await platform(many, claim());
    expect([await world.unclean(), world.live().length]).toEqual([[], 200]);
    const composite = await world.engine.store.get((await world.status(CLAIM)).children[0]);
    expect(JSON.stringify(composite).length).toBeLessThan(100_000);
  });
});

describe('choosing', () => {
  it('goes by the enforced reference, the reference, the selector and the default, and then stays', async () => {
    const named = (name, labels = {}) =>
      compositionOf([resource('user', 'User', { path: `/${name}/` })], { name, labels });
    const selector = { compositionSelector: { matchLabels: { tier: 'gold' } } };
    const world = new World();
    await world.apply(
      definition({ defaultCompositionRef: { name: 'plain' } }),
      [named('plain'), named('gold', { tier: 'gold' }), named('named')],
      [claim('a'), claim('b', selector), claim('c', { ...selector, compositionRef: { name: 'named' } })],
    );
    const paths = async () => (await users(world)).map(({ Path }) => Path);
    await world.apply(definition({ defaultCompositionRef: { name: 'named' } }), named('aaa', { tier: 'gold' }));
    expect(await paths()).toEqual(['/plain/', '/gold/', '/named/']);
    await world.apply(definition({ enforcedCompositionRef: { name: 'aaa' } }));
    expect(await paths()).toEqual(['/aaa/', '/aaa/', '/aaa/']);
  });

  it('follows the latest revision that has the labels', async () => {
    const on = (channel, path) => compositionOf([resource('user', 'User', { path })], { labels: { channel } });
    const world = new World();
    await world.apply(
      definition(),
      on('stable', '/1/'),
      claim('a', { compositionRevisionSelector: { matchLabels: { channel: 'stable' } } }),
    );
    await world.apply(on('trial', '/2/'));
    expect(await users(world)).toMatchObject([{ Path: '/1/' }]);
    await world.apply(on('stable', '/2/'));
    expect(await users(world)).toMatchObject([{ Path: '/2/' }]);
  });
});

describe('definitions and Compositions', () => {
  it('cannot be deleted while in use, and outlast users that are being deleted', async () => {
    const world = await platform([user], claims(3));
    for (const name of [XRD, 'Composition/app'])
      await expect(world.delete(name)).rejects.toThrow(/in use by .*XApp\/team-c0-.*c1-.*c2-/);
    expect(world.live()).toHaveLength(3);
    await world.delete('App/team/c0', 'App/team/c1', 'App/team/c2', XRD, 'Composition/app');
    expect([await world.keys(), world.live()]).toEqual([[], []]);
  });

  it.each([
    [{ ...definition(), metadata: { name: 'apps' } }, 'must be the plural and the group'],
    [definition({ group: 'iam.aws.crossplane.io' }), 'is built in'],
    [definition({ claimNames: { kind: 'Other', plural: 'others' } }), 'is App and cannot be changed'],
    [compositionOf([resource('u', 'User', { pth: '/' })]), /resources\[0\].base.spec.forProvider.pth: .*"path"/],
    [
      compositionOf([resource('s', 'Subnet', { cidrBlock: '10.0.0.0/24' })]),
      'forProvider.vpcId: this field is required',
    ],
    [compositionOf([{ name: 'u', base: { ...user.base, kind: 'Usr' } }]), 'did you mean "User"'],
    [compositionOf([{ name: 'c', base: compositionOf([user]) }]), 'cannot compose a Composition'],
    [
      compositionOf([{ ...user, patches: [{ type: 'ToCompositeFieldPath', fromFieldPath: 'status.sync' }] }]),
      'trueup itself writes',
    ],
  ])('are checked when applied (%#)', async (document, message) => {
    const world = new World();
    await world.put(definition());
    await expect(world.put(document)).rejects.toThrow(message);
  });

  it('allow for what patches fill, and keep the text of a base as typed', async () => {
    const base = resource('vpc', 'VPC', { cidrBlock: 'patched', tags: { code: 'CODE' }, enableDnsHostNames: 'YES' }, [
      into('cidrBlock', 'spec.team'),
    ]);
    const yaml = `# YAML\n${JSON.stringify(compositionOf([base]))}`.replace('"CODE"', ' 007').replace('"YES"', ' yes');
    const world = new World();
    await world.apply(definition(), yaml, claim('a', { team: '10.0.0.0/16' }));
    expect([await world.unclean(), world.live()[0].tags.code]).toEqual([[], '007']);
  });

  it('give a kind one definition', async () => {
    const rival = definition({ names: { kind: 'XApp', plural: 'others' } });
    const world = await platform([user]);
    await world.apply({ ...rival, metadata: { name: 'others.example.org' } });
    expect(await world.unclean()).toEqual([expect.stringMatching(/others.example.org: Conflict/)]);
    await world.delete(XRD);
    await world.apply(claim());
    expect(await world.unclean()).toEqual([]);
  });
});
