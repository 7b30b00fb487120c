import { readdirSync } from 'node:fs';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { claim, composition, definition, user, vpc } from '../api/served.ts';
import * as apps from '../composition/platform.ts';
import { manifest, manifestsIn, World } from '../support/world.ts';
import { shell, yaml } from './shell.ts';

const everyKind = () => manifestsIn(...readdirSync('examples/kinds').map((file) => `examples/kinds/${file}`));
const documentsIn = (text: string) => parseAllDocuments(text).map((document) => document.toJS());
const instance = (instanceType: string) =>
  manifest('Instance', 'web', { imageId: 'ami-0abcdef1234567890', instanceType });
const subnet = (name: string, forProvider: object) =>
  manifest('Subnet', name, { cidrBlock: '10.0.1.0/24', ...forProvider });
const creates = (world: World) =>
  world.writes.map((call) => call.action).filter((action) => /^(Create(?!Tags)|Run|Allocate|Attach|Add)/.test(action));
const ids = (world: World) =>
  world
    .live()
    .map((item) => item.id)
    .sort();

describe('plan', () => {
  it('foresees a create of every kind through references, and writes nothing', async () => {
    const { world, run } = await shell();
    const { code, out } = await run('plan -f examples/kinds');
    expect(code).toBe(2);
    expect(out).toContain(`Plan: ${everyKind().length} to create.`);
    expect(out).toContain('vpcId: "(id of new VPC/main)"');
    expect([world.writes, world.tableWrites]).toEqual([[], []]);
  });

  it('makes restarts and replacements stand out, and exits with 0 when nothing would change', async () => {
    const { world, run, write } = await shell();
    await world.apply(instance('t2.medium'), vpc('main'), user('ann'));
    write('same.yaml', yaml(instance('t2.medium'), vpc('main'), user('ann')));
    expect(await run('plan -f ~/same.yaml')).toMatchObject({ code: 0, out: 'No changes.\n' });
    write(
      'next.yaml',
      yaml(instance('t2.small'), vpc('main', '10.9.0.0/16'), manifest('User', 'ann', { path: '/x/' })),
    );
    const { out } = await run('plan -f ~/next.yaml');
    expect(out).toContain(
      '! RESTART Instance/web (needs approval)\n      instanceType: "t2.medium" -> "t2.small" (restart)',
    );
    expect(out).toContain('! REPLACE VPC/main (needs approval)');
    expect(out).toContain('~ update  User/ann\n      path: "/" -> "/x/" (in-place)');
  });

  it("shows a Composition edit's effect on every claim", async () => {
    const { world, run, write } = await shell();
    await world.apply(definition, composition, claim('a', 'team'), claim('b', 'team'));
    world.forgetCalls();
    const group = { name: 'group', base: { ...manifest('Group', ''), metadata: undefined } };
    write('next.yaml', yaml({ ...composition, spec: { ...composition.spec, resources: [group] } }));
    const { out } = await run('plan -f ~/next.yaml');
    expect(out.match(/^- DELETE {2}User\/.* \(composed by XLogin/gm)).toHaveLength(2);
    expect(out.match(/^\+ create {2}Group\//gm)).toHaveLength(2);
    expect([world.writes, world.tableWrites]).toEqual([[], []]);
  });

  it.each([
    ['alone', 't2.medium', '1 to delete'],
    ['beside a restart', 't2.small', '1 to restart, 1 to delete'],
  ])('shows a dropped Instance as a deletion that needs approval, %s', async (_, size, counts) => {
    const { world, run } = await shell();
    await world.apply(apps.definition(), apps.compositionOf([apps.server(), apps.server('spare')]), apps.claim());
    const spare = await apps.childOf(world, 'spare');
    const { out } = await run('plan -f -', {
      input: yaml(apps.compositionOf([apps.server()]), apps.claim('a', { size })),
    });
    expect(out).toMatch(new RegExp(`- DELETE  ${spare} \\(composed by XApp/\\S+; needs approval\\)`));
    expect(out).toMatch(new RegExp(`Plan: ${counts}, \\d to store\\.`));
  });

  it('says when a claim would compose nothing, for a taken name or a missing input', async () => {
    const { world, run } = await shell();
    const naming = { fromFieldPath: 'spec.team', toFieldPath: 'metadata.name', policy: { fromFieldPath: 'Required' } };
    await world.apply(
      user('ann'),
      apps.definition(),
      apps.compositionOf([apps.resource('user', 'User', {}, [naming])]),
    );
    const planned = async (spec: object) => (await run('plan -f -', { input: yaml(apps.claim('a', spec)) })).out;
    expect(await planned({ team: 'ann' })).toContain('? STUCK   App/team/a\n      User/ann exists');
    expect(await planned({})).toContain('? wait    App/team/a\n      Resource "user" waits: spec.team is not set');
  });

  it('calls no claim stuck for an output that AWS has yet to give', async () => {
    const { world, run } = await shell();
    const transforms = [{ type: 'string', string: { type: 'Regexp', regexp: { match: '^vpc-.*' } } }];
    const network = { ...apps.vpc, patches: [{ ...apps.output('status.id'), transforms }] };
    const input = yaml(apps.definition(), apps.compositionOf([network]), apps.claim());
    const { out } = await run('plan -f -', { input });
    expect(out).toContain('? wait    App/team/a\n      Its new children have no outputs yet.');
    expect(out).not.toContain('STUCK');
    await world.apply(input);
    expect(await world.unclean()).toEqual([]);
  });

  it('keeps references whole across the requests of a large set, and hides user data', async () => {
    const { run, write } = await shell();
    const subnets = Array.from({ length: 260 }, (_, at) => subnet(`s${at}`, { vpcIdRef: { name: `v${at}` } }));
    const secretive = manifest('Instance', 'web', { imageId: 'ami-0abcdef1234567890', userData: 'c2VjcmV0' });
    write('all.yaml', yaml(...subnets, secretive, ...subnets.map((_, at) => vpc(`v${at}`))));
    const { out } = await run('plan -f ~/all.yaml');
    expect(out).toContain('Plan: 521 to create.');
    expect(out).not.toContain('c2VjcmV0');
  });

  it('says that a replacement is blocked by what uses the resource, and foresees nothing for that', async () => {
    const { world, run, write } = await shell();
    const used = subnet('a', { vpcIdRef: { name: 'main' } });
    await world.apply(vpc('main'), used);
    write('next.yaml', yaml(vpc('main', '10.0.0.0/17'), used));
    const { out } = await run('plan -f ~/next.yaml');
    expect(out).toContain(
      '? STUCK   VPC/main (needs approval)\n      It cannot be replaced while it is used by Subnet/a.',
    );
    expect(out).toContain('Plan: 1 stuck.');
  });

  it('foresees no removal of a route or rule that another spec adopts', async () => {
    const { world, run, write } = await shell();
    await world.apply(manifestsIn(...readdirSync('examples/network').map((file) => `examples/network/${file}`)));
    write('backup.yaml', (await run('export')).out);
    await run('release --all --yes --wait');
    const { out } = await run('plan -f ~/backup.yaml');
    expect(out).toMatch(/adopt {3}Route\/.*adopt {3}SecurityGroupRule\//s);
    expect(out.split('\n').filter((line) => !/^\+ adopt {3}\S+$|tags\.trueup\.io|^Plan|^$/.test(line))).toEqual([]);
  });

  it('says what changes where only the table does', async () => {
    const { world, run, write } = await shell();
    await world.apply(user('ann'));
    write('next.yaml', yaml(user('ann', { labels: { team: 'a' } })));
    expect((await run('plan -f ~/next.yaml')).out).toContain('store   User/ann\n      Changes labels.team.');
  });

  it('shows what a prune would delete, last, and writes nothing', async () => {
    const { world, run, write } = await shell();
    const orphan = manifest('User', 'bob', {}, { deletionPolicy: 'Orphan' });
    const network = [vpc('main'), subnet('a', { vpcIdRef: { name: 'main' } })];
    write('old.yaml', yaml(user('ann'), orphan, ...network, definition, composition, claim('a', 'team')));
    await run('apply -f ~/old.yaml --set prod --wait');
    await world.apply(user('outside'));
    world.forgetCalls();
    write('new.yaml', yaml(user('ann'), vpc('next')));
    const { out } = await run('plan -f ~/new.yaml --set prod --prune');
    expect(out).toMatch(/\+ create {2}VPC\/next\n {6}region: "us-east-1"\n.*\n(- DELETE .*\n){3}\nPlan/);
    expect(out).toContain('- forget  User/bob');
    expect(out).toContain('- forget  Composition/');
    expect([world.writes, world.tableWrites]).toEqual([[], []]);

    const { changes } = JSON.parse((await run('plan -f ~/new.yaml --set prod --prune -o json')).out);
    const before = await world.keys();
    await run('apply -f ~/new.yaml --set prod --prune --yes --wait');
    const after = await world.keys();
    const going = changes.filter(({ action }) => action !== 'create').map(({ key }) => key);
    expect(going.sort()).toEqual(before.filter((key) => !after.includes(key)).sort());
  });

  it('plans more deletions than one query holds, and names one that would be refused', async () => {
    const { world, run, write } = await shell();
    const many = Array.from({ length: 40 }, (_, at) => vpc(`${'v'.repeat(200)}${at}`));
    write('old.yaml', yaml(definition, composition, ...many));
    await run('apply -f ~/old.yaml --set prod --wait');
    await world.apply(claim('a', 'team'));
    write('new.yaml', yaml(definition));
    const { out } = await run('plan -f ~/new.yaml --set prod --prune');
    expect(out).toMatch(/STUCK {3}Composition\/.*\n {6}It cannot be deleted: /);
    expect(out).toContain('Plan: 40 to delete, 1 stuck.');
  });

  it('exits with 1 for a document that apply would reject', async () => {
    const { run, write } = await shell();
    write('bad.yaml', yaml(vpc('main', 'ten')));
    expect(await run('plan -f ~/bad.yaml')).toMatchObject({ code: 1, err: expect.stringContaining('bad.yaml:8') });
  });
});

describe('release and import', () => {
  it('lets go of everything, and imports it again as clean with no write', async () => {
    const { world, run, write } = await shell();
    await world.apply(everyKind());
    const before = ids(world);
    expect((await run('release --all')).err).toContain('pass --yes');
    world.forgetCalls();
    const released = await run('release --all --yes --wait');
    expect(released).toMatchObject({ code: 0, out: expect.stringContaining('VPC/main released') });
    expect(released.out).not.toMatch(/delet/i);
    expect(await world.keys()).toEqual([]);
    expect(world.writes.filter((call) => !/^(DeleteTags|Untag)/.test(call.action))).toEqual([]);
    expect(ids(world)).toEqual(before);
    expect(world.live().filter((item) => item.service !== 'secretsmanager' && item.tags?.['trueup.io/owner'])).toEqual(
      [],
    );

    const { out, code } = await run('import');
    expect(code).toBe(0);
    // Rules and routes come inside their group or table.
    const standalone = everyKind()
      .map((each) => each.kind)
      .filter((kind) => kind !== 'Route' && kind !== 'SecurityGroupRule');
    expect(new Set(documentsIn(out).map((each) => each.kind))).toEqual(new Set(standalone));
    write('found.yaml', out);
    world.forgetCalls();
    expect((await run('apply -f ~/found.yaml --wait')).code).toBe(0);
    expect((await run('delete -f ~/found.yaml --wait')).code).toBe(0);
    expect(world.writes).toEqual([]);

    write('managed.yaml', (await run('import --manage')).out);
    expect((await run('apply -f ~/managed.yaml --wait')).code).toBe(0);
    expect(world.writes.filter((call) => !/^(CreateTags|Tag)/.test(call.action))).toEqual([]);
    expect(await run('import')).toMatchObject({ code: 0, out: '' });
  });

  it('narrows by kind, VPC or tag, and refers to what is imported or managed', async () => {
    const { world, run } = await shell();
    const call: any = world.sandbox.call.bind(world.sandbox);
    const named = (ResourceType: string, Value: string) => ({
      TagSpecifications: [{ ResourceType, Tags: [{ Key: 'Name', Value }] }],
    });
    const { VpcId } = (await call('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16', ...named('vpc', 'Old Shop') })).Vpc;
    await call('ec2', 'CreateSubnet', { VpcId, CidrBlock: '10.0.1.0/24', ...named('subnet', 'front') });
    await world.apply(vpc('ours'));
    await call('ec2', 'CreateSubnet', {
      VpcId: await world.id('VPC/ours'),
      CidrBlock: '10.0.1.0/24',
      ...named('subnet', 'front'),
    });
    await call('iam', 'CreateUser', { UserName: 'Ann', Tags: [{ Key: 'team', Value: 'a' }] });
    await call('iam', 'AttachUserPolicy', { UserName: 'Ann', PolicyArn: 'arn:aws:iam::aws:policy/ReadOnlyAccess' });
    const found = async (words: string) =>
      documentsIn((await run(`import ${words}`)).out).map(({ kind, metadata, spec }) => [
        kind,
        metadata.name,
        spec.forProvider.vpcIdRef?.name,
      ]);
    expect(await found(`--vpc ${VpcId}`)).toEqual([
      ['Subnet', 'front', 'old-shop'],
      ['VPC', 'old-shop', undefined],
    ]);
    expect(await found('subnets')).toEqual([
      ['Subnet', 'front', undefined],
      ['Subnet', 'front-2', 'ours'],
    ]);
    expect((await found('--tag team=a')).map(([kind]) => kind)).toEqual(['User', 'UserPolicyAttachment']);
    expect((await run('import subnat')).err).toContain('did you mean "Subnet"');
    expect(await run('import --vpc vpc-123')).toMatchObject({
      code: 1,
      err: expect.stringContaining('there is no VPC vpc-123 in us-east-1'),
    });
  });

  it('gives a stray the name that it had, in a manifest that can build it again', async () => {
    const { world, run } = await shell();
    await world.apply({ ...instance('t2.medium'), spec: { ...instance('t2.medium').spec, deletionPolicy: 'Orphan' } });
    await world.delete('Instance/web');
    const [{ metadata, spec }] = documentsIn((await run('import instance --manage')).out);
    expect(metadata.name).toBe('web');
    const { subnetId: _, privateIpAddress: __, ...anywhere } = spec.forProvider;
    const fresh = new World({ seed: 2 });
    await fresh.apply(manifest('Instance', 'web', anywhere));
    expect(await fresh.unclean()).toEqual([]);
  });
});

describe('export', () => {
  it('restores everything in an empty installation with no create', async () => {
    const { world, run } = await shell();
    const group = { name: 'group', base: { ...manifest('Group', ''), metadata: undefined } };
    const withGroup = {
      ...composition,
      spec: { ...composition.spec, resources: [...composition.spec.resources, group] },
    };
    await world.apply(everyKind(), definition, withGroup, claim('a', 'team'));
    const backup = documentsIn((await run('export')).out);
    world.hearsEvents = false;
    const fresh = new World({ sandbox: world.sandbox, time: world.time, seed: 2 });
    for (const document of backup.reverse()) await fresh.apply(document);
    expect(await fresh.unclean()).toEqual([]);
    expect(creates(fresh)).toEqual([]);
    expect((await fresh.keys()).sort()).toEqual((await world.keys()).sort());
  });

  it('brings all that a chosen claim composed, and nothing else', async () => {
    const { world, run } = await shell();
    await world.apply(definition, composition, claim('a', 'team'), claim('b', 'other'), user('ann'));
    const backup = documentsIn((await run('export -n team')).out);
    expect(backup.map(({ kind }) => kind)).toEqual(['Login', 'User', 'XLogin']);
    world.hearsEvents = false;
    const fresh = new World({ sandbox: world.sandbox, time: world.time, seed: 2 });
    await fresh.apply(definition, composition, ...backup);
    expect([await fresh.unclean(), creates(fresh)]).toEqual([[], []]);
  });

  it.each([
    ['claim', apps.definition(), apps.claim('a', { compositionUpdatePolicy: 'Manual' })],
    [
      'namespaced composite',
      apps.namespacedDefinition(),
      { ...apps.claim('a', { crossplane: { compositionUpdatePolicy: 'Manual' } }), kind: 'XApp' },
    ],
  ])('never moves a Manual %s that was behind to the latest revision', async (_, defined, manual) => {
    const { world, run } = await shell();
    const name = `${manual.kind}/team/a`;
    const older = apps.compositionOf([apps.user]);
    await world.apply(defined, older, manual);
    await world.apply(apps.compositionOf([apps.vpc]));
    const { name: inForce, latest } = (await world.status(name)).compositionRevision;
    const backup = (await run('export')).out;
    world.hearsEvents = false;

    const fresh = new World({ sandbox: world.sandbox, time: world.time, seed: 2 });
    await fresh.apply(backup);
    expect((await fresh.status(name)).message).toContain(`Waiting for the revision ${inForce}`);
    await fresh.apply(older);
    await fresh.apply(backup);
    await fresh.apply(manual);
    expect([await fresh.unclean(), creates(fresh)]).toEqual([[], []]);
    expect((await fresh.status(name)).compositionRevision).toMatchObject({ name: inForce });

    await fresh.apply({ ...manual, spec: {} });
    await fresh.apply(manual);
    expect((await fresh.status(name)).compositionRevision).toMatchObject({ name: latest.name });
    expect([await fresh.unclean(), creates(fresh)]).toEqual([[], ['CreateVpc']]);
  });

  it('gives only what was authored', async () => {
    const { world, run } = await shell();
    await world.apply(user('ann'));
    expect((await world.get('User/ann')).spec.forProvider).toEqual({ path: '/' });
    const [exported] = documentsIn((await run('export')).out);
    expect(exported).toEqual(user('ann', { annotations: { 'crossplane.io/external-name': 'ann' } }));
  });

  it('rebuilds an empty account from the form without ids', async () => {
    const { world, run } = await shell();
    const { Vpc } = await world.sandbox.call('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16' });
    const naming = (name: string) => ({ metadata: { annotations: { 'crossplane.io/external-name': name } } });
    await world.apply(vpc('old', '10.0.0.0/16', naming(Vpc!.VpcId!)), manifest('User', 'ann', {}, naming('Ann.B')));
    await world.apply(subnet('a', { vpcId: Vpc!.VpcId }), definition, composition, claim('a', 'team'));
    const fresh = new World({ seed: 2 });
    await fresh.apply((await run('export --without-ids')).out);
    expect(await fresh.unclean()).toEqual([]);
    expect(
      fresh
        .live()
        .map((item) => item.type)
        .sort(),
    ).toEqual(['subnet', 'user', 'user', 'vpc']);
    expect(await fresh.id('User/ann')).toBe('Ann.B');
  });
});

it('prints a JSON Schema that takes every example and refuses a misspelt field', async () => {
  const { run } = await shell();
  const valid = new Ajv({ strict: false, validateFormats: false }).compile(JSON.parse((await run('schema')).out));
  expect(
    [...everyKind(), definition, composition, claim('a')].filter((each) => !valid(JSON.parse(JSON.stringify(each)))),
  ).toEqual([]);
  expect(valid(manifest('VPC', 'main', { cidrBlok: '10.0.0.0/16' }))).toBe(false);
});
