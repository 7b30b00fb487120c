import { createApi } from '../../lib/api/app.ts';
import { inspect } from '../../lib/triggers/inspect.ts';
import { manifest, World } from '../support/world.ts';

export const CALLER = 'arn:aws:iam::123456789012:user/caller';

export const vpc = (name: string, cidrBlock = '10.0.0.0/16', more: any = {}) =>
  manifest('VPC', name, { cidrBlock }, more);
export const user = (name: string, metadata: any = {}) => manifest('User', name, {}, { metadata });

export const claim = (name: string, namespace?: string, spec: any = { path: '/' }) => ({
  apiVersion: 'example.org/v1',
  kind: 'Login',
  metadata: { name, namespace },
  spec,
});

export const definition = {
  apiVersion: 'apiextensions.crossplane.io/v1',
  kind: 'CompositeResourceDefinition',
  metadata: { name: 'xlogins.example.org' },
  spec: {
    group: 'example.org',
    names: { kind: 'XLogin', plural: 'xlogins' },
    claimNames: { kind: 'Login', plural: 'logins', shortNames: ['lg'] },
    versions: [
      {
        name: 'v1',
        served: true,
        referenceable: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { spec: { type: 'object', required: ['path'], properties: { path: { type: 'string' } } } },
          },
        },
      },
    ],
  },
};

export const composition = {
  apiVersion: 'apiextensions.crossplane.io/v1',
  kind: 'Composition',
  metadata: { name: 'logins' },
  spec: {
    compositeTypeRef: { apiVersion: 'example.org/v1', kind: 'XLogin' },
    resources: [
      {
        name: 'user',
        base: { ...user('unnamed'), metadata: undefined },
        patches: [{ fromFieldPath: 'spec.path', toFieldPath: 'spec.forProvider.path' }],
      },
    ],
  },
};

/** The API over the real engine and the sandbox. The engine runs only when the world is told to settle. */
export function served(world = new World()) {
  const app = createApi({
    ...world.engine,
    principalOf: () => CALLER,
    inspect: (request) => inspect(world.engine, JSON.parse(JSON.stringify(request))),
  });
  async function call(method: string, path: string, body?: any, env?: any): Promise<{ status: number; body: any }> {
    const raw = typeof body === 'string' || body instanceof Uint8Array;
    const response = await app.request(path, { method, body: raw ? body : JSON.stringify(body) }, env);
    return { status: response.status, body: await response.json() };
  }
  return { world, app, call };
}

export const outcomes = ({ body }: any) => body.results.map((result) => result.outcome);
export const names = ({ body }: any) => body.items.map((item) => item.metadata.name);
