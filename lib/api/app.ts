import { Hono } from 'hono';
import { z } from 'zod';
import { quote } from '../manifest/wording.ts';
import { RequestFailure } from './failure.ts';
import { type ApiDependencies, type Operation, operation } from './operation.ts';
import { apply } from './operations/apply.ts';
import { discover } from './operations/discover.ts';
import { exportSpecs } from './operations/export.ts';
import { installationOperations } from './operations/installation.ts';
import { list } from './operations/list.ts';
import { plan } from './operations/plan.ts';
import { resourceOperations } from './operations/resource.ts';
import { status } from './operations/status.ts';
import { readCall, readQuery } from './request.ts';
import { ROUTES } from './routes.ts';
import { noQuery } from './schemas.ts';

export type { ApiDependencies } from './operation.ts';

const OPERATIONS: Operation[] = [
  apply,
  list,
  plan,
  discover,
  exportSpecs,
  status,
  ...resourceOperations,
  ...installationOperations,
  operation({
    name: 'openapi',
    summary: 'Read this document',
    query: noQuery,
    answer: z.record(z.string(), z.unknown()),
    // Loaded on demand, to keep the generator out of every cold start.
    handle: async () => (await import('./openapi.ts')).openApiDocument(OPERATIONS),
  }),
];

/** The `/v1` routes. Whoever serves them has already authorised the caller for the route. */
export function createApi(dependencies: ApiDependencies): Hono {
  const app = new Hono();
  for (const served of OPERATIONS) {
    for (const route of ROUTES.filter((each) => each.operation === served.name)) {
      app.on(route.method, route.path.replace(/\{(\w+)\}/g, ':$1'), async (http) => {
        const { status, answer } = await served.run(await readCall(http, route, dependencies), readQuery(http));
        return http.body(JSON.stringify(answer), status, { 'content-type': 'application/json' });
      });
    }
  }
  app.notFound((http) =>
    http.json({ message: `there is no route ${http.req.method} ${quote(http.req.path)}; see /v1/openapi.json` }, 404),
  );
  app.onError((error, http) => {
    if (error instanceof RequestFailure) return http.json({ message: error.message, code: error.code }, error.status);
    console.error(error);
    return http.json({ message: `the request failed, and is safe to repeat: ${error.message}` }, 500);
  });
  return app;
}
