import type { Context as HttpContext } from 'hono';
import { MAX_REQUEST_BYTES } from '../manifest/limits.ts';
import { checked, RequestFailure } from './failure.ts';
import type { ApiDependencies, Call } from './operation.ts';
import type { Route } from './routes.ts';
import { pathSchema } from './schemas.ts';

const pathParameters = pathSchema.partial();
const FILTERS = new Set(['kind', 'namespace', 'labelSelector', 'sync', 'cursor']);

/**
 * IAM judged the path as API Gateway got it, and parsing it as a URL resolves `..` and cuts it at `?` or `#`. A request
 * is served only if that changed nothing, and it reached the route for which it was authorised.
 */
function checkGatewayAgrees(http: HttpContext, { method, path }: Route): void {
  const { rawPath, routeKey }: { rawPath?: string; routeKey?: string } = http.env?.event ?? {};
  const samePath = rawPath === undefined || rawPath === new URL(http.req.url).pathname;
  const sameRoute = routeKey === undefined || routeKey === '$default' || routeKey === `${method} ${path}`;
  if (!samePath || !sameRoute) throw new RequestFailure(400, 'the path is not in its plain form');
}

// Hono's bodyLimit rebuilds a request that has no length, which fails on the Node adapter's own requests.
export async function textOf(http: HttpContext): Promise<string> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of http.req.raw.body?.values({ preventCancel: true }) ?? []) {
    parts.push(part);
    size += part.length;
    if (size > MAX_REQUEST_BYTES) {
      throw new RequestFailure(413, `the request is larger than the limit of ${MAX_REQUEST_BYTES / 1e6} MB; split it`);
    }
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(parts));
  } catch {
    throw new RequestFailure(400, 'the body is not UTF-8; save it as UTF-8');
  }
}

export async function readCall(http: HttpContext, route: Route, context: ApiDependencies): Promise<Call> {
  checkGatewayAgrees(http, route);
  const { ns, ...path } = checked(pathParameters, http.req.param(), 'path');
  const text = route.method === 'POST' ? await textOf(http) : '';
  return { context, principal: context.principalOf(http), confinedTo: ns, path, text };
}

/** An empty filter is none, as in `?kind=&sync=dirty`. An empty `?release` or `?dryRun` must not pass for none. */
export function readQuery(http: HttpContext): Record<string, string> {
  return Object.fromEntries(Object.entries(http.req.query()).filter(([name, value]) => value || !FILTERS.has(name)));
}
