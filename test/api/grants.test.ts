import { describe, expect, it } from 'vitest';
import { arnSuffix, ROUTES } from '../../lib/api/routes.ts';
import { claim, composition, definition, names, outcomes, served, user } from './served.ts';

const TEAM = '/v1/namespaces/team';

async function estate() {
  const api = served();
  await api.world.apply(definition, composition, claim('a', 'team'), claim('b', 'team'), claim('secret', 'other'));
  await api.world.apply(user('admin', { namespace: 'team' }));
  api.world.forgetCalls();
  return api;
}

describe("a namespace's routes", () => {
  it('take its claims, and no other document', async () => {
    const { call, world } = await estate();
    const composite = { ...claim('x'), kind: 'XLogin' };
    const refused = [
      claim('c', 'other'),
      user('u'),
      user('v', { namespace: 'team' }),
      definition,
      composition,
      composite,
    ];
    expect(outcomes(await call('POST', `${TEAM}/apply`, refused))).toEqual(refused.map(() => 'rejected'));
    expect(world.tableWrites).toEqual([]);
    const { body } = await call('POST', `${TEAM}/apply`, [claim('c'), claim('d', 'team')]);
    expect(body.results.map((result) => result.key)).toEqual(['Login.example.org/team/c', 'Login.example.org/team/d']);
  });

  it('show its claims, and no other key even in a cursor', async () => {
    const { call } = await estate();
    expect(names(await call('GET', `${TEAM}/resources`))).toEqual(['a', 'b']);
    expect(names(await call('GET', `${TEAM}/resources?kind=xlogins`))).toEqual([]);
    const { cursor } = (await call('GET', `${TEAM}/resources?limit=1`)).body;
    expect(Buffer.from(cursor, 'base64url').toString()).toBe('Login.example.org/team/a');
    const { items } = (await call('POST', `${TEAM}/status`, { keys: ['Login.example.org/team/a'] })).body;
    expect(items).toMatchObject([{ sync: 'clean', ready: true }]);
  });

  it('reach nothing else, by any route', async () => {
    const { call, world } = await estate();
    const targets = [
      ['user', 'admin'],
      ['User.iam.aws.crossplane.io', 'admin'],
      ['composition', 'logins'],
      ['login', 'secret'],
      ['login', 'secret', '?namespace=other'],
      ['login', '..%2Fother%2Fsecret'],
      ['Login.example.org%2Fother', 'secret'],
    ];
    for (const { method, path } of ROUTES.filter((route) => route.namespaced && route.path.includes('{name}'))) {
      for (const [kind, name, query = ''] of targets) {
        const url = path.replace('{ns}', 'team').replace('{kind}', kind!).replace('{name}', name!) + query;
        const { status } = await call(method, url, method === 'POST' ? { digest: 'abc' } : undefined);
        expect([400, 403, 404], `${method} ${url}`).toContain(status);
      }
    }
    for (const key of (await world.keys()).filter((each) => !each.startsWith('Login.example.org/team/'))) {
      expect((await call('POST', `${TEAM}/status`, { keys: [key] })).status, key).toBe(403);
    }
    expect((await call('GET', `${TEAM}/resources?namespace=other`)).status).toBe(400);
    expect(world.tableWrites).toEqual([]);
  });
});

describe('execute-api ARNs', () => {
  const words = [...new Set([...ROUTES.flatMap(({ path }) => path.split('/')), 'team'])].filter((word) =>
    /^\w/.test(word),
  );
  const fill = (path: string): string[] =>
    path.includes('{') ? words.flatMap((word) => fill(path.replace(/\{\w+\}/, word))) : [path];
  const glob = (suffix: string) => new RegExp(`^${suffix.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);

  it('match no route of another grant or namespace, whatever its names', () => {
    const general = ROUTES.map((route) => ({ route, pattern: glob(arnSuffix(route)) }));
    const team = ROUTES.filter((route) => route.namespaced).map((route) => glob(arnSuffix(route, 'team')));
    const leaks = ROUTES.flatMap(({ method, path, grant }) =>
      fill(method + path).filter(
        (request) =>
          general.some(({ route, pattern }) => route.grant !== grant && pattern.test(request)) ||
          team.some((pattern) => pattern.test(request)) !== request.startsWith(`${method}${TEAM}/`),
      ),
    );
    expect(leaks).toEqual([]);
  });

  it.each([
    ['/v1/resources/user/a/approve?/pause', 'POST /v1/resources/{kind}/{name}/pause'],
    ['/v1/resources/user/a/approve#/pause', '$default'],
    ['/v1/namespaces/team/resources/../../../installation/pause', '$default'],
    ['/v1/namespaces/team/resources/%2e%2e/%2e%2e/%2e%2e/installation/pause', '$default'],
    ['/v1/installation/pause', 'POST /v1/status'],
  ])('cannot be got round with %s as %s', async (rawPath, routeKey) => {
    const answer = await served().call('POST', rawPath, {}, { event: { rawPath, routeKey } });
    expect(answer).toEqual({ status: 400, body: { message: 'the path is not in its plain form' } });
  });

  it('let through a request that came by its own route', async () => {
    const { call, world } = served();
    await world.put(user('a@b.org'));
    const event = { rawPath: '/v1/resources/user/a%40b.org', routeKey: 'GET /v1/resources/{kind}/{name}' };
    expect((await call('GET', event.rawPath, undefined, { event })).status).toBe(200);
  });
});
