import { shortKey } from '../../lib/model/key.ts';
import { manifest, World } from '../support/world.ts';

const EXTENSIONS = 'apiextensions.crossplane.io';
export const API = 'example.org/v1';
const text = { type: 'string' };

export const definition = (more: any = {}, properties: any = {}, kind = 'XApp') => ({
  apiVersion: `${EXTENSIONS}/v1`,
  kind: 'CompositeResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.example.org` },
  spec: {
    group: 'example.org',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    claimNames: { kind: kind.slice(1), plural: `${kind.slice(1).toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        referenceable: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              spec: {
                type: 'object',
                properties: {
                  size: { ...text, default: 't2.medium' },
                  path: { ...text, default: '/' },
                  team: text,
                  ...properties,
                },
              },
            },
          },
        },
      },
    ],
    ...more,
  },
});

export const namespacedDefinition = () => ({
  ...definition({ claimNames: undefined }),
  apiVersion: `${EXTENSIONS}/v2`,
});

export const compositionOf = (resources: any[], { name = 'app', kind = 'XApp', labels = {}, ...more }: any = {}) => ({
  apiVersion: `${EXTENSIONS}/v1`,
  kind: 'Composition',
  metadata: { name, labels },
  spec: { compositeTypeRef: { apiVersion: API, kind }, resources, ...more },
});

export const resource = (name: string, kind: string, forProvider: any = {}, patches: any[] = [], spec: any = {}) => ({
  name,
  base: { ...manifest(kind, name, forProvider, spec), metadata: undefined },
  patches,
});

export const into = (field: string, from: string) => ({
  fromFieldPath: from,
  toFieldPath: `spec.forProvider.${field}`,
});
export const output = (toFieldPath: string, fromFieldPath = 'metadata.annotations[crossplane.io/external-name]') => ({
  type: 'ToCompositeFieldPath',
  fromFieldPath,
  toFieldPath,
});

export const sibling = { matchControllerRef: true };
export const user = resource('user', 'User', {}, [into('path', 'spec.path')]);
export const group = resource('group', 'Group');
export const vpc = resource('vpc', 'VPC', { cidrBlock: '10.0.0.0/16' });
export const subnet = resource('subnet', 'Subnet', { cidrBlock: '10.0.1.0/24', vpcIdSelector: sibling });
export const server = (name = 'server', spec: any = {}) =>
  resource(name, 'Instance', { imageId: 'ami-0dc2d3e4c0f9ebd18' }, [into('instanceType', 'spec.size')], spec);

export const nested = (name: string, kind: string, spec: any = {}) => ({ name, base: { apiVersion: API, kind, spec } });

export const claim = (name = 'a', spec: any = {}, metadata: any = {}) => ({
  apiVersion: API,
  kind: 'App',
  metadata: { name, namespace: 'team', ...metadata },
  spec,
});

export const CLAIM = 'App/team/a';

export async function platform(resources: any[], ...more: any[]): Promise<World> {
  const world = new World();
  await world.apply(definition(), compositionOf(resources), ...more);
  return world;
}

/** The name of what a template made, anywhere under a claim or composite. */
export async function childOf(world: World, template: string, root = CLAIM): Promise<any> {
  for (const key of (await world.status(root)).children ?? []) {
    const child = await world.get(key);
    const found =
      child?.metadata.annotations['crossplane.io/composition-resource-name'] === template
        ? shortKey(key)
        : child && (await childOf(world, template, key));
    if (found) return found;
  }
}

export const instances = async (world: World, region = 'us-east-1'): Promise<any[]> =>
  (await world.sandbox.call('ec2', 'DescribeInstances', {}, { region }))
    .Reservations!.flatMap((reservation) => reservation.Instances!)
    .filter((instance) => instance.State!.Name !== 'terminated');

export const users = async (world: World): Promise<any[]> => (await world.sandbox.call('iam', 'ListUsers', {})).Users!;

export const creates = (world: World): string[] =>
  world.writes.map(({ action }) => action).filter((action) => /^(Create(?!Tags)|Run|Allocate)/.test(action));

export const inventory = (world: World): string[] =>
  world
    .live()
    .map(({ type, id }) => `${type} ${id}`)
    .sort();

export const orders = <Item>(items: Item[]): Item[][] =>
  items.length < 2
    ? [items]
    : items.flatMap((item, at) => orders(items.filter((_, other) => other !== at)).map((rest) => [item, ...rest]));
