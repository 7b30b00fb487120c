import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { CALLER, claim, definition, names, outcomes, served, user, vpc } from './served.ts';

describe('POST /v1/apply', () => {
  it('stores a manifest, which becomes a resource in the cloud', async () => {
    const { call, world } = served();
    expect(await call('POST', '/v1/apply', stringify(vpc('main')))).toEqual({
      status: 200,
      body: { results: [{ kind: 'VPC', name: 'main', key: 'VPC.ec2.aws.crossplane.io/main', outcome: 'created' }] },
    });
    await world.settle();
    const { status } = (await call('GET', '/v1/resources/vpc/main')).body;
    expect(status.sync).toBe('clean');
    expect(world.live().map((item) => item.id)).toContain(status.externalName);
    expect((await world.history('VPC/main')).at(-1)).toMatchObject({ type: 'spec', principal: CALLER });

    world.forgetCalls();
    expect(outcomes(await call('POST', '/v1/apply', vpc('main')))).toEqual(['unchanged']);
    expect(world.tableWrites).toEqual([]);
    expect(outcomes(await call('POST', '/v1/apply', [vpc('main', '10.1.0.0/16')]))).toEqual(['updated']);
  });

  it('stores the good documents and places each error by line and path', async () => {
    const { call, world } = served();
    const answer = await call(
      'POST',
      '/v1/apply',
      `${JSON.stringify(user('a'))}\n---\n${stringify(vpc('b')).replace('cidrBlock', 'cidrBlok')}---\na: [\n`,
    );
    expect([answer.status, outcomes(answer)]).toEqual([422, ['created', 'rejected', 'rejected']]);
    expect(answer.body.results[1].errors).toMatchObject([
      { line: 10, path: 'spec.forProvider.cidrBlok', message: expect.stringContaining('"cidrBlock"') },
    ]);
    expect(answer.body.results[2].errors[0].line).toBe(12);
    expect(await world.keys()).toHaveLength(1);
  });

  it('rejects different documents with one key, even if one is invalid, and takes identical ones', async () => {
    const { call, world } = served();
    const reordered = Object.fromEntries(Object.entries(user('same')).reverse());
    const body = [vpc('a'), vpc('a', '10.1.0.0/16'), vpc('b'), vpc('b', 'nonsense'), user('same'), reordered];
    expect(outcomes(await call('POST', '/v1/apply', body))).toEqual([
      ...Array(4).fill('rejected'),
      'created',
      'created',
    ]);
    expect(await world.keys()).toEqual(['User.iam.aws.crossplane.io/same']);
  });

  it('writes nothing on a dry run, or with allOrNothing and a rejection', async () => {
    const { call, world } = served();
    expect(outcomes(await call('POST', '/v1/apply?dryRun=true', [user('a')]))).toEqual(['created']);
    const answer = await call('POST', '/v1/apply?allOrNothing=true', [user('a'), vpc('b', 'nonsense')]);
    expect([answer.status, outcomes(answer)]).toEqual([422, ['unchanged', 'rejected']]);
    expect(world.tableWrites).toEqual([]);
    expect(outcomes(await call('POST', '/v1/apply?allOrNothing=true', [user('a')]))).toEqual(['created']);
    expect(await world.keys()).toHaveLength(1);
  });

  it.each(['', '?allOrNothing=true'])('checks a claim against a definition that follows it%s', async (query) => {
    const { call, world } = served();
    const answer = await call('POST', `/v1/apply${query}`, [claim('a', 'team', {}), definition]);
    expect(answer.body.results[0].errors).toMatchObject([{ path: 'spec.path' }]);
    expect(await world.keys()).toHaveLength(query ? 0 : 1);
  });

  it('reports a package file as unchanged, with a notice', async () => {
    const file = { apiVersion: 'meta.pkg.crossplane.io/v1', kind: 'Configuration', metadata: { name: 'p' }, spec: {} };
    const { body } = await served().call('POST', '/v1/apply', file);
    expect(body.results).toEqual([
      { kind: 'Configuration', name: 'p', outcome: 'unchanged', notice: expect.any(String) },
    ]);
  });

  it('keeps set membership, and stamps a new table', async () => {
    const { call, world } = served();
    await call('POST', '/v1/apply?set=prod', [user('a'), user('b')]);
    await call('POST', '/v1/apply', [user('a'), user('c')]);
    expect(names(await call('GET', '/v1/resources?set=prod'))).toEqual(['a', 'b']);
    expect(await world.engine.store.setting('control')).toBeDefined();
  });

  it.each([
    ['no document', '', '# nothing\n', 400, /no document/],
    ['too many documents', '', Array.from({ length: 501 }, (_, at) => user(`u${at}`)), 413, /500 documents/],
    ['too many bytes', '', '#'.repeat(5_000_001), 413, /5 MB/],
    ['Latin-1', '', Buffer.from('kind: caf\xe9', 'latin1'), 400, /UTF-8/],
    ['a misspelt parameter', '?dryrun=true', user('a'), 400, /dryRun/],
    ['a flag with no value', '?dryRun', user('a'), 400, /dryRun/],
  ])('refuses %s', async (_name, query, body, status, message) => {
    const { call, world } = served();
    expect(await call('POST', `/v1/apply${query}`, body)).toEqual({
      status,
      body: { message: expect.stringMatching(message) },
    });
    expect(world.tableWrites).toEqual([]);
  });

  it('rejects documents that are no manifests one by one', async () => {
    const answer = await served().call('POST', '/v1/apply', '3\n---\nhello\n---\n{kind: [], metadata: 4}\n---\n[[1]]');
    expect(outcomes(answer)).toEqual(Array(4).fill('rejected'));
  });
});
