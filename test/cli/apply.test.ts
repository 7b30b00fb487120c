import { symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { claim, composition, definition, user, vpc } from '../api/served.ts';
import { shell, yaml } from './shell.ts';

const users = (count: number) => Array.from({ length: count }, (_, at) => user(`u${at}`));

describe('trueup apply', () => {
  it('applies nested folders and standard input, passes over other files, and waits in plain lines', async () => {
    const { run, write, world, folder } = await shell();
    write('net/vpc.yml', `\uFEFF${yaml(vpc('main')).replaceAll('\n', '\r\n')}`);
    write('a.json', JSON.stringify([user('a')], undefined, '\t'));
    write('README.md', 'kind: words');
    write('tsconfig.json', '{ // not even JSON');
    write('kustomization.yaml', 'kind: Kustomization');
    write('.github/ci.yaml', 'kind: other');
    symlinkSync(folder, `${folder}/net/loop`);
    const { code, out, err } = await run('apply -f ~ -f - --wait', { input: yaml(user('b')) });
    expect([code, err]).toEqual([0, 'tsconfig.json: skipped, as it holds no manifest\n']);
    expect(out.split('\n')).toEqual([
      ...['User/a', 'VPC/main', 'User/b'].map((name) => `${name} created`),
      ...['User/a', 'VPC/main', 'User/b'].map((name) => `${name} clean and ready`),
      '',
    ]);
    expect([world.count('CreateUser'), world.count('CreateVpc')]).toEqual([2, 1]);
  });

  it('redraws its progress on a terminal', async () => {
    const { run, write } = await shell();
    write('a.yaml', yaml(user('a')));
    expect((await run('apply -f ~ --wait', { isTTY: true })).out).toMatch(/✓ User\/a +clean and ready\n1 of 1 done/);
  });

  it('keeps unquoted text as it was typed', async () => {
    const { run, world } = await shell();
    const labels = 'labels: {version: 1.10, account: 0123, country: no, day: 2024-01-02}';
    const input = yaml(vpc('main', undefined, { metadata: { labels: 'L' } }))
      .replace('labels: L', labels)
      .concat('    enableDnsHostNames: yes\n');
    expect((await run('apply -f -', { input })).err).toBe('');
    const { metadata, spec } = await world.get('VPC/main');
    expect(metadata.labels).toEqual({ version: '1.10', account: '0123', country: 'no', day: '2024-01-02' });
    expect(spec.forProvider.enableDnsHostNames).toBe(true);
  });

  it('splits a large set, and still names file and line and finds duplicates', async () => {
    const { run, write, world, gateway } = await shell();
    write('a.yaml', yaml(user('twice'), ...users(600)));
    write('b.yaml', `# first\n${yaml(user('twice', { labels: { a: 'b' } }), user('u0'), vpc('bad', 'nonsense'))}`);
    const { code, err } = await run('apply -f ~');
    expect(code).toBe(1);
    expect(err.split('\n')).toEqual([
      expect.stringMatching(/^a.yaml:4: User\/twice: metadata.name: a different document at b.yaml:2 /),
      expect.stringMatching(/^b.yaml:5: User\/twice: metadata.name: a different document at a.yaml:1 /),
      expect.stringMatching(/^b.yaml:25: VPC\/bad: spec.forProvider.cidrBlock: /),
      'error: 3 documents rejected; the others were stored',
      '',
    ]);
    expect([(await world.keys()).length, gateway.requests.length]).toEqual([600, 2]);
  });

  it('splits by bytes too', async () => {
    const { run, write, world } = await shell();
    const annotations = { note: 'x'.repeat(200_000) };
    write('a.json', JSON.stringify(Array.from({ length: 26 }, (_, at) => user(`u${at}`, { annotations }))));
    expect((await run('apply -f ~')).code).toBe(0);
    expect(await world.keys()).toHaveLength(26);
  });

  it.each([
    ['in one request', [user('a'), vpc('bad', 'nonsense')]],
    ['before any is sent', [user('a'), 'text']],
    ['in a later request than its definition', [definition, ...users(500), claim('a', 'team', {})]],
  ])('stores nothing with --all-or-nothing when a document is rejected %s', async (_name, documents) => {
    const { run, world } = await shell();
    const { code, out, err } = await run('apply -f - --all-or-nothing', { input: yaml(...documents) });
    expect([code, out, world.tableWrites]).toEqual([1, '', []]);
    expect(err).toContain('1 document rejected; nothing was stored');
  });

  it.each([
    ['missing.yaml', undefined, 'error: cannot read missing.yaml: no such file or directory'],
    ['empty.yaml', '# nothing\n', 'error: no manifest in empty.yaml'],
    [
      'fenced.yaml',
      '```yaml\nkind: VPC\n```\n',
      'fenced.yaml:1: invalid YAML or JSON: this line is a Markdown code fence',
    ],
    ['noted.json', '// ours\n{"kind": "VPC"}\n', 'noted.json:1: invalid YAML or JSON: only "#" starts a comment'],
    [
      'pasted.yaml',
      'a: b\nkind:\u00a0VPC\nc: d\n',
      'pasted.yaml:2: invalid YAML or JSON: this line has a no-break space',
    ],
    ['wide.yaml', Buffer.from('\uFEFFkind: VPC', 'utf16le'), 'wide.yaml:1: the file is not UTF-8'],
  ])('explains %s', async (name, content, message) => {
    const { run, write } = await shell();
    if (content) write(name, content);
    expect(await run(`apply -f ~/${name}`)).toEqual({ code: 1, out: '', err: expect.stringContaining(message) });
  });

  it('works with only a namespace grant', async () => {
    const { run, world, gateway } = await shell();
    await world.apply(definition, composition);
    gateway.intercept = (path) =>
      path.startsWith('/v1/namespaces/team/') ? undefined : Response.json({ message: 'Forbidden' }, { status: 403 });
    expect(await run('apply -f - --wait', { input: yaml(claim('a', 'team')) })).toMatchObject({ code: 0, err: '' });
    expect((await run('get -n team -o name')).out).toBe('Login.example.org/team/a\n');
    expect((await run('get')).err).toContain('the read grant');
    expect(await run('delete login a -n team --wait')).toMatchObject({ code: 0, err: '' });
    expect(world.count('DeleteUser')).toBe(1);
  });
});

describe('trueup apply --prune', () => {
  async function withSet() {
    const cli = await shell();
    await cli.run('apply -f - --set prod', { input: yaml(user('kept'), user('dropped')) });
    await cli.run('apply -f - --set other --wait', { input: yaml(user('foreign')) });
    cli.write('kept.yaml', yaml(user('kept')));
    return cli;
  }

  it.each([
    ['--yes', {}],
    ['--timeout=1m', { isTTY: true, input: 'y\n' }],
  ])('deletes what only that set no longer declares (%s)', async (option, terminal) => {
    const { run, world } = await withSet();
    const { code, err } = await run(`apply -f ~ --set prod --prune --wait ${option}`, terminal);
    expect([code, err]).toEqual([0, expect.stringContaining('no longer declares:\n  User/dropped\n')]);
    expect(world.count('DeleteUser')).toBe(1);
    expect((await run('get -o name')).out.match(/\w+$/gm)).toEqual(['foreign', 'kept']);
  });

  it.each([
    ['with no set', '-f ~ --yes', {}],
    ['with nobody to ask', '-f ~ --set prod', {}],
    ['when the answer is no', '-f ~ --set prod', { isTTY: true, input: '\n' }],
    ['from empty input', '-f - --set prod --yes', { input: '---\n' }],
    ['after a rejection', '-f ~ -f - --set prod --yes', { input: yaml(vpc('bad', 'nonsense')) }],
  ])('prunes nothing %s', async (_name, options, terminal) => {
    const { run, world } = await withSet();
    expect((await run(`apply --prune ${options}`, terminal)).code).toBe(1);
    await world.settle();
    expect(world.count('DeleteUser')).toBe(0);
  });
});
