import { describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { claim, composition, definition, user, vpc } from '../api/served.ts';
import { shell, yaml } from './shell.ts';

const CONFIG = {
  apiVersion: 'aws.crossplane.io/v1beta1',
  kind: 'ProviderConfig',
  metadata: { name: 'default' },
  spec: { credentials: { source: 'InjectedIdentity' } },
};

describe('reading', () => {
  it('gets tables, names and manifests that apply again', async () => {
    const { run, world } = await shell();
    await world.apply(vpc('main'), user('a', { labels: { env: 'prod' } }), user('b'));
    expect((await run('get vpcs')).out).toMatch(
      /^NAME +READY +SYNC +REASON +EXTERNAL-NAME +AGE\nVPC\/main +True +clean +ReconcileSuccess +vpc-\w+ +\w+\n$/,
    );
    expect((await run('get -l env=prod -o name')).out).toBe('User.iam.aws.crossplane.io/a\n');
    expect(await run('get --sync dirty')).toEqual({ code: 0, out: '', err: 'No resources found.\n' });
    expect(JSON.parse((await run('get user a -o json')).out).metadata.name).toBe('a');
    expect(await run('get user/a user/c -o name')).toEqual({
      code: 1,
      out: 'User.iam.aws.crossplane.io/a\n',
      err: 'error: User/c was not found\n',
    });
    world.forgetCalls();
    expect((await run('apply -f - --wait', { input: (await run('get -o yaml')).out })).code).toBe(0);
    expect(world.writes).toEqual([]);
  });

  it("keeps users' text from the terminal, and intact in JSON and YAML", async () => {
    const { run, world } = await shell();
    const annotations = {
      a: '\u001b[2J\u009b1A\u202e\u{e0067}\r\nforged',
      b: 'no',
      c: 'two\n\tlines\n\n',
      d: '日本語\n\n',
    };
    await world.apply(user('a', { annotations }));
    for (const command of ['describe user/a', 'get user/a -o json', 'get user/a -o yaml']) {
      const { out } = await run(command);
      expect(out.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      if (command.startsWith('get'))
        expect(parse(out, { version: '1.1' }).metadata.annotations).toMatchObject(annotations);
    }
  });

  it('watches resources come and go', async () => {
    const { run, world, gateway } = await shell();
    const seen = { out: '', err: '' };
    const watching = run('get users --watch', { seen });
    await world.apply(user('a'));
    await vi.waitFor(() => expect(seen.out).toMatch(/User\/a +True +clean/), 5000);
    await world.delete('User/a');
    await vi.waitFor(() => expect(seen.out).toMatch(/User\/a +- +deleted/), 5000);
    gateway.intercept = () => Response.json({ message: 'Forbidden' }, { status: 403 });
    expect((await watching).code).toBe(1);
  });
});

describe('acting', () => {
  it('stops waiting at a change that needs approval, shows it, and approves it', async () => {
    const { run, world } = await shell();
    await world.apply(vpc('main'));
    const waited = await run('apply -f - --wait', { input: yaml(vpc('main', '10.1.0.0/16')) });
    expect([waited.code, waited.err]).toEqual([
      1,
      expect.stringMatching(/VPC\/main dirty: RequiresReplacement: .*cidrBlock/),
    ]);
    const difference = 'cidrBlock: "10.0.0.0/16" -> "10.1.0.0/16" (replace)';
    expect((await run('describe vpc main')).out).toContain(difference);
    expect((await run('approve vpc/main --digest stale')).err).toContain('now another');
    expect((await run('approve vpc/main', { isTTY: true, input: 'n\n' })).code).toBe(1);
    await world.settle();
    expect(world.count('DeleteVpc')).toBe(0);
    expect(await run('approve vpc/main --wait')).toEqual({
      code: 0,
      out: expect.stringContaining(difference),
      err: '',
    });
    expect([world.count('DeleteVpc'), world.count('CreateVpc')]).toEqual([1, 2]);
    expect((await run('history vpc/main')).out).toMatch(
      /Applied for the first time.*Approved the change.*user\/caller/s,
    );
  });

  it('outlasts a request for approval that another resource is about to settle', async () => {
    const { run, world, gateway } = await shell();
    await world.apply(user('list'), user('entry'));
    const [list, entry] = ['list', 'entry'].map((name) => ({ key: `User.iam.aws.crossplane.io/${name}`, message: '' }));
    const items = [
      { ...list, sync: 'dirty', reason: 'RequiresApproval', stuck: true },
      { ...entry, sync: 'converging', reason: 'WaitingForReference' },
    ];
    const settled = Date.now() + 1500;
    gateway.intercept = (path) =>
      path.endsWith('/status') && Date.now() < settled ? Response.json({ items }) : undefined;
    expect(await run('wait --all')).toMatchObject({ code: 0, err: '' });
  });

  it('waits on many resources in few requests, and times out saying for what', async () => {
    const { run, world, gateway } = await shell();
    await world.put(Array.from({ length: 600 }, (_, at) => user(`u${at}`)));
    gateway.halted = true;
    const { code, err } = await run('wait users --timeout 0s');
    expect([code, err]).toEqual([1, expect.stringContaining('timed out waiting for 600 resources')]);
    expect(gateway.requests).toEqual(['/v1/resources', '/v1/resources', '/v1/status', '/v1/status']);
  });

  it('takes a resource that is gone for deleted, but not a mistyped kind', async () => {
    const { run } = await shell();
    expect((await run('wait user/a --for deleted')).code).toBe(0);
    expect((await run('wait usr/a --for deleted')).code).toBe(1);
    expect((await run('wait user/a')).err).toBe('error: User/a was not found\n');
  });

  it('deletes files whose ProviderConfig, definition and Composition come first', async () => {
    const { run, write, world } = await shell();
    write('all.yaml', yaml(CONFIG, definition, composition, claim('a', 'team'), user('b')));
    expect(await run('apply -f ~ --wait')).toMatchObject({ code: 0, err: '' });
    expect(await run('delete providerconfig/default')).toMatchObject({
      code: 1,
      err: expect.stringContaining('in use by'),
    });
    expect((await run('delete -f ~ --wait')).code).toBe(0);
    expect([await world.keys(), world.count('DeleteUser')]).toEqual([[], 2]);
    expect((await run('delete -f ~')).code).toBe(0);
  });

  it('deletes nothing from a file that it cannot read whole', async () => {
    const { run, world } = await shell();
    await world.apply(user('a'));
    expect((await run('delete -f -', { input: `${yaml(user('a'))}---\nkind: User\n` })).code).toBe(1);
    expect((await world.get('User/a')).metadata.deletionTimestamp).toBeUndefined();
  });

  it.each(['user/a', '--all'])('pauses and resumes %s', async (what) => {
    const { run, world } = await shell();
    await world.put(user('a'));
    expect((await run(`pause ${what}`)).out).toContain('paused');
    expect(await run('wait user/a')).toMatchObject({ code: 1, err: expect.stringMatching(/paused/i) });
    expect(world.writes).toEqual([]);
    await run(`resume ${what}`);
    expect((await run('wait user/a')).code).toBe(0);
  });

  it.each(['delete vpc', 'delete', 'get vpc/..', 'pause --all -n team', 'wait', 'wait vpc --timeout soon', 'aply'])(
    'refuses "%s" without a request',
    async (command) => {
      const { run, gateway } = await shell();
      expect(await run(command)).toEqual({ code: 1, out: '', err: expect.stringMatching(/^error: /) });
      expect(gateway.requests).toEqual([]);
    },
  );
});
