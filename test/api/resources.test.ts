import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, it } from 'vitest';
import { ROUTES } from '../../lib/api/routes.ts';
import { claim, composition, definition, names, served, user, vpc } from './served.ts';

describe('reading', () => {
  it('takes a kind in any case, singular or plural, with or without its group', async () => {
    const { call, world } = served();
    await world.put(vpc('main'), definition, claim('a', 'team'));
    for (const kind of ['VPC', 'vpcs', 'vpc.ec2', 'Vpcs.EC2.aws.crossplane.io']) {
      expect((await call('GET', `/v1/resources/${kind}/main`)).status, kind).toBe(200);
    }
    for (const kind of ['login', 'LOGINS', 'lg', 'Login.example.org']) {
      expect((await call('GET', `/v1/resources/${kind}/a?namespace=team`)).status, kind).toBe(200);
    }
    for (const kind of ['policies', 'addresses', 'natgateways', 'xlogins']) {
      expect(names(await call('GET', `/v1/resources?kind=${kind}`)), kind).toEqual([]);
    }
    expect(await call('GET', '/v1/resources/subnt/a')).toEqual({
      status: 404,
      body: { message: 'there is no kind "subnt"; did you mean "Subnet"?' },
    });
  });

  it('finds claims that wait for their definition, and will not guess between groups', async () => {
    const { call, world } = served();
    await world.put(claim('a', 'default'));
    expect((await call('GET', '/v1/resources/logins/a')).body.metadata.namespace).toBe('default');
    await world.put({ ...claim('a', 'default'), apiVersion: 'example.net/v1' });
    expect(await call('DELETE', '/v1/resources/login/a')).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining('give the group') },
    });
  });

  it('pages by items and by bytes, and shows each resource once', async () => {
    const { call, world } = served();
    const annotations = { note: 'x'.repeat(200_000) };
    await world.put(Array.from({ length: 30 }, (_, at) => user(`u${at}`, { annotations })));
    for (const [query, sizes] of [
      ['limit=10', [10, 10, 10]],
      ['kind=user', [12, 12, 6]],
    ]) {
      const pages: string[][] = [];
      let cursor = '';
      do {
        const page = await call('GET', `/v1/resources?${query}&cursor=${cursor}`);
        pages.push(names(page));
        cursor = page.body.cursor;
      } while (cursor);
      expect(pages.map((page) => page.length)).toEqual(sizes);
      expect(new Set(pages.flat()).size).toBe(30);
    }
  });

  it('filters on the records, whatever the index says', async () => {
    const { call, world } = served();
    await world.apply(
      user('a', { labels: { env: 'prod' } }),
      user('b', { labels: { env: 'prod' } }),
      user('c'),
      user('d'),
    );
    const stale = await world.table.index({ limit: 10 });
    await world.delete('User/d');
    await world.put(user('b', { labels: { env: 'test' } }));
    world.engine.store.table.index = async () => stale;
    expect(names(await call('GET', '/v1/resources?labelSelector=env%3Dprod'))).toEqual(['a']);
    expect(names(await call('GET', '/v1/resources?kind=&sync=clean'))).toEqual(['a', 'c']);
  });

  it.each([
    '?sync=dity',
    '?labelSelector=a%3D%3D%3Db',
    '?cursor=abc',
    '?limit=0',
    '/vpc/a%2Fb',
    '/vpc/a/history?cursor=x',
  ])('refuses /v1/resources%s', async (rest) =>
    expect((await served().call('GET', `/v1/resources${rest}`)).status).toBe(400),
  );
});

describe('POST /v1/status', () => {
  it('never calls a claim clean between a new revision and its rollout', async () => {
    const { call, world } = served();
    await world.apply(definition, composition, claim('a', 'team'));
    await world.apply(claim('manual', 'team', { path: '/', compositionUpdatePolicy: 'Manual' }));
    const keys = await Promise.all(
      ['Composition/logins', 'Login/team/a', 'Login/team/manual'].map((name) => world.keyOf(name)),
    );
    const allClean = async () =>
      (await call('POST', '/v1/status', { keys })).body.items.every((item) => item.sync === 'clean');
    const edited: any = structuredClone(composition);
    edited.spec.resources.push({ ...edited.spec.resources[0], name: 'second' });
    await world.put(edited);
    while (world.count('CreateUser') < 3) {
      expect(await allClean()).toBe(false);
      expect(await world.step()).toBe(true);
    }
    await world.settle();
    expect(await allClean()).toBe(true);
  });
});

describe('requests', () => {
  it('never moves on to a namesake in the default namespace when a DELETE is repeated', async () => {
    const { call, world } = served();
    await world.apply(claim('a'), claim('a', 'default'));
    expect((await call('DELETE', '/v1/resources/login/a')).status).toBe(200);
    await world.settle();
    expect((await call('DELETE', '/v1/resources/login/a')).status).toBe(404);
    expect(await world.keys()).toEqual(['Login.example.org/default/a']);
  });

  it('approves only the change whose digest is given', async () => {
    const { call, world } = served();
    const approve = (body?: any) => call('POST', '/v1/resources/vpc/main/approve', body);
    await world.apply(vpc('main'));
    const id = await world.id('VPC/main');
    await world.apply(vpc('main', '10.1.0.0/16'));
    const { digest } = (await world.status('VPC/main')).approval;
    await world.apply(vpc('main', '10.2.0.0/16'));
    expect(await approve()).toEqual({
      status: 400,
      body: { message: expect.stringContaining('status.approval.digest') },
    });
    expect((await approve({ digest })).status).toBe(409);
    await world.settle();
    expect(await world.id('VPC/main')).toBe(id);
    expect((await approve({ digest: (await world.status('VPC/main')).approval.digest })).status).toBe(200);
    await world.settle();
    expect(world.live().map((item) => item.id)).not.toContain(id);
    expect(await world.unclean()).toEqual([]);
  });

  it('deletes, or releases, and keeps the history', async () => {
    const { call, world } = served();
    await world.apply(vpc('a'), vpc('b'));
    const [a, b] = [await world.id('VPC/a'), await world.id('VPC/b')];
    await call('DELETE', '/v1/resources/vpc/a');
    expect((await call('DELETE', '/v1/resources/vpc/b?release')).status).toBe(400);
    await call('DELETE', '/v1/resources/vpc/b?release=true');
    await world.settle();
    expect([a, b].map((id) => world.live().some((item) => item.id === id))).toEqual([false, true]);
    expect(await call('GET', '/v1/resources/vpc/b')).toMatchObject({ status: 404, body: { code: 'NoSuchResource' } });
    expect((await call('GET', '/v1/resources/vpc/a/history')).body.items[0].message).toBe('Removed the record.');
    expect((await call('GET', '/v1/resources/vpc/never/history')).status).toBe(404);
  });

  it.each(['/v1/installation', '/v1/resources/user/a'])('%s/pause holds writes until resume', async (path) => {
    const { call, world } = served();
    const status = async () =>
      (await call('POST', '/v1/status', { keys: [await world.keyOf('User/a')] })).body.items[0];
    await world.put(user('a'));
    await call('POST', `${path}/pause`);
    await world.settle();
    expect(world.writes).toEqual([]);
    expect(await status()).toMatchObject({ stuck: true, ready: false });
    await call('POST', `${path}/resume`);
    expect(await status()).toMatchObject({ stuck: false });
    await world.settle();
    expect(world.count('CreateUser')).toBe(1);
    expect(await status()).toMatchObject({ sync: 'clean', ready: true });
  });
});

describe('the OpenAPI document', () => {
  it('has exactly the routes that are served', async () => {
    const { call, app } = served();
    const { paths } = (await call('GET', '/v1/openapi.json')).body;
    const documented = Object.entries(paths).flatMap(([path, methods]: any) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    );
    const mounted = app.routes.map(({ method, path }) => `${method} ${path.replace(/:(\w+)/g, '{$1}')}`);
    expect(new Set(documented)).toEqual(new Set(mounted));
    expect(ROUTES.map(({ method, path }) => `${method} ${path}`)).toEqual(expect.arrayContaining(documented));
  });

  it('describes real answers', async () => {
    const { call, world } = served();
    await world.apply(vpc('main'));
    await world.apply(vpc('main', '10.1.0.0/16'));
    const { paths, components } = (await call('GET', '/v1/openapi.json')).body;
    const one = '/v1/resources/{kind}/{name}';
    const requests: [string, string, any?][] = [
      ['POST', '/v1/apply', [user('a'), vpc('b', 'nonsense')]],
      ['POST', '/v1/status', { keys: await world.keys() }],
      ['GET', '/v1/resources'],
      ['GET', '/v1/installation'],
      ['GET', one],
      ['GET', `${one}/history`],
      ['POST', `${one}/approve`, { digest: 'old' }],
      ['DELETE', one],
    ];
    const ajv = new Ajv2020({ strict: false });
    for (const [method, path, body] of requests) {
      const answer = await call(method, path.replace('{kind}/{name}', 'vpc/main'), body);
      const { schema } = paths[path][method.toLowerCase()].responses[answer.status].content['application/json'];
      expect(ajv.validate({ ...schema, components }, answer.body), `${path}: ${ajv.errorsText()}`).toBe(true);
    }
  });
});
