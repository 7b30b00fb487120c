import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import type { Operation } from './operation.ts';
import { ROUTES, type Route } from './routes.ts';
import { errorSchema, pathSchema } from './schemas.ts';

const json = (schema: z.ZodType): { 'application/json': { schema: z.ZodType } } => ({ 'application/json': { schema } });

const manifest = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string() }),
});
const MANIFESTS = {
  'application/yaml': { schema: z.string().describe('One document, several, an array or a List.') },
  ...json(z.union([manifest, z.array(manifest)])),
};

function configOf(route: Route, { summary, query, body, takesManifests, answer, refusals }: Operation): RouteConfig {
  const parameters = Object.entries(pathSchema.shape).filter(([name]) => route.path.includes(`{${name}}`));
  const content = takesManifests ? MANIFESTS : body && json(body);
  const failures = {
    400: 'The request is malformed.',
    403: 'The caller may not do this.',
    ...refusals,
    500: 'It failed.',
  };
  return {
    method: route.method.toLowerCase() as RouteConfig['method'],
    path: route.path,
    operationId: route.operation + (route.namespaced ? 'InNamespace' : ''),
    summary,
    description: `Needs the ${route.grant} grant.`,
    request: { params: z.object(Object.fromEntries(parameters)), query, body: content && { required: true, content } },
    responses: {
      200: { description: 'Done.', content: json(answer) },
      ...Object.fromEntries(
        Object.entries(failures).map(([status, description]) => [
          status,
          { description, content: json(status === '422' ? answer : errorSchema) },
        ]),
      ),
    },
  };
}

export function openApiDocument(operations: Operation[]): Record<string, unknown> {
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent('securitySchemes', 'sigv4', {
    type: 'apiKey',
    in: 'header',
    name: 'Authorization',
    description: 'AWS Signature Version 4, for the service execute-api. The local server needs none.',
    'x-amazon-apigateway-authtype': 'awsSigv4',
  });
  for (const operation of operations) {
    for (const route of ROUTES) {
      if (route.operation === operation.name) app.openAPIRegistry.registerPath(configOf(route, operation));
    }
  }
  return {
    ...app.getOpenAPI31Document({
      openapi: '3.1.0',
      info: { title: 'trueup', version: 'v1' },
      security: [{ sigv4: [] }],
    }),
  };
}
