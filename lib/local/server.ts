import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono, type Context as HttpContext, type MiddlewareHandler } from 'hono';
import { z } from 'zod';
import { createApi } from '../api/app.ts';
import { RequestFailure } from '../api/failure.ts';
import { textOf } from '../api/request.ts';
import { createPages } from './pages.ts';
import { type Runtime, type RuntimeOptions, startRuntime } from './runtime.ts';

export interface LocalServer {
  url: string;
  runtime: Runtime;
  close(): Promise<void>;
}

const OWN_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

const outsiderCall = z.strictObject({
  service: z.string(),
  action: z.string(),
  input: z.record(z.string(), z.unknown()),
  region: z.string().optional(),
  account: z.string().optional(),
  principal: z.string().optional(),
});

/** Nothing here asks for credentials, so no web page may reach it, by a form or by a name that resolves to loopback. */
const sameMachineOnly: MiddlewareHandler = async (http, next) => {
  const host = http.req.header('host') ?? '';
  const origin = http.req.header('origin');
  if (OWN_HOST.test(host) && (origin === undefined || origin === `http://${host}`)) return next();
  return http.json({ message: 'the local server refuses a foreign Host or Origin' }, 403);
};

async function jsonOf(http: HttpContext): Promise<unknown> {
  const text = await textOf(http);
  try {
    return JSON.parse(text);
  } catch {
    throw new RequestFailure(400, 'the body must be JSON');
  }
}

function localRoutes({ cloud, deliver, sweep }: Runtime): Hono {
  return new Hono()
    .onError((error, http) =>
      http.json({ message: error.message }, error instanceof RequestFailure ? error.status : 500),
    )
    .post('/events', async (http) => {
      await deliver([await jsonOf(http)]);
      return http.json({ delivered: true });
    })
    .post('/sweep', async (http) => {
      await sweep();
      return http.json({ swept: true });
    })
    .post('/sandbox', async (http) => {
      if (!cloud.sandbox) return http.json({ message: 'this server does not run on the sandbox' }, 409);
      const body = await jsonOf(http);
      try {
        const { service, action, input, ...caller } = outsiderCall.parse(body);
        const output = await cloud.sandbox.call(service, action, input, caller);
        await cloud.persist();
        return http.json(output as object);
      } catch (error) {
        return http.json({ message: error instanceof z.ZodError ? z.prettifyError(error) : String(error) }, 400);
      }
    });
}

function appOf(runtime: Runtime): Hono {
  const { engine } = runtime;
  const api = createApi({
    ...engine,
    principalOf: () => 'local',
    inspect: async (request) => (await import('../triggers/inspect.ts')).inspect(engine, request),
  });
  return new Hono()
    .use(sameMachineOnly)
    .get('/healthz', (http) => http.json({ ok: true }))
    .route('/local', localRoutes(runtime))
    .route('/', createPages(engine))
    .all('*', (http) => api.fetch(http.req.raw));
}

/** The local runtime behind its HTTP server, on loopback. Port 0 takes a free one. */
export async function startServer({ port, ...options }: RuntimeOptions & { port: number }): Promise<LocalServer> {
  const runtime = await startRuntime(options);
  const server = createServer(getRequestListener(appOf(runtime).fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    await runtime.close();
    throw new Error(
      `Could not listen on port ${port}. Choose another with --port. (${error instanceof Error ? error.message : error})`,
    );
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    runtime,
    async close() {
      server.close();
      server.closeAllConnections();
      await runtime.close();
    },
  };
}
