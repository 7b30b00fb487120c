import { Readable, Writable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { createProgram, runProgram } from '../../lib/cli/program.ts';
import { addRender } from '../../lib/local/commands/render.ts';
import { shell, yaml } from '../cli/shell.ts';
import { childOf, claim, compositionOf, definition, into, output, resource, server, user, vpc } from './platform.ts';

async function render(path: string, ...documents: any[]) {
  const seen = { out: '', err: '' };
  const sink = (name) =>
    new Writable({
      write(chunk, _, done) {
        seen[name] += chunk;
        done();
      },
    });
  const stdin = Readable.from([Buffer.from(yaml(...documents))]);
  const surroundings = { stdin, stdout: sink('out'), stderr: sink('err'), env: {} };
  const code = await runProgram(createProgram(surroundings, [addRender]), ['render', '-f', path], surroundings);
  return { code, err: seen.err, manifests: parseAllDocuments(seen.out).map((document) => document.toJS()) };
}

describe('trueup render', () => {
  it('prints the children with no server', async () => {
    const { code, err, manifests } = await render('examples/composition');
    expect([code, err, manifests.length]).toEqual([0, '', 12]);
    expect(manifests.find(({ kind }) => kind === 'VPC').spec.forProvider).toMatchObject({
      cidrBlock: '10.42.0.0/16',
      tags: { team: 'payments' },
    });
  });

  it('names a child that needs an output of AWS, and fails on what is missing or wrong', async () => {
    const wired = resource('subnet', 'Subnet', { cidrBlock: '10.0.1.0/24' }, [into('vpcId', 'status.vpcId')]);
    const composition = compositionOf([wired, { ...vpc, patches: [output('status.vpcId')] }]);
    expect(await render('-', claim(), composition, definition())).toMatchObject({
      code: 0,
      err: expect.stringContaining('"subnet" waits: status.vpcId'),
      manifests: [{ kind: 'VPC' }],
    });
    const fails = (text) => ({ code: 1, err: expect.stringContaining(text), manifests: [] });
    expect(await render('-', claim(), definition())).toEqual(fails('Waiting for a Composition of XApp'));
    expect(await render('-', claim('a', { sise: 'x' }), definition())).toEqual(fails('spec.sise'));
    expect(await render('-', definition())).toEqual(fails('no claim or composite'));
  });
});

it('trueup tree shows why a child is not clean, as far as the caller may read', async () => {
  const { run, world, gateway } = await shell();
  await world.apply(definition(), compositionOf([server(), user]), claim());
  await world.apply(claim('a', { size: 't2.small' }));
  const instance = await childOf(world, 'server');
  expect((await run('tree app/team/a')).out.split('\n')).toEqual([
    expect.stringMatching(/^NAME +READY +SYNC +EXTERNAL-NAME +STATUS$/),
    expect.stringMatching(/^App\/team\/a +True +dirty +- +RequiresRestart$/),
    expect.stringMatching(/^└─ XApp\/team-a-\w+ +True +dirty +- +RequiresRestart \(revision 1 of app\)$/),
    expect.stringMatching(new RegExp(`^   ├─ ${instance} +True +dirty +i-\\w+ +RequiresRestart: .*t2.small`)),
    expect.stringMatching(/^ {3}└─ User\/\S+ +True +clean +\S+$/),
    '',
  ]);
  gateway.intercept = (path) =>
    path.startsWith('/v1/namespaces/') ? undefined : Response.json({ message: 'Forbidden' }, { status: 403 });
  expect((await run('tree app/a -n team')).out).toMatch(/t2.small.*\n└─ XApp\/\S+ .* outside your grant\n$/);
});
