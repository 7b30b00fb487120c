import { expect } from 'vitest';
import { manifest, World } from '../support/world.ts';

export const ref = (name: string) => ({ name });
export const inVpc = { vpcIdRef: ref('main') };
export const vpc = manifest('VPC', 'main', { cidrBlock: '10.0.0.0/16' });
export const gateway = manifest('InternetGateway', 'main', inVpc);
export const subnet = (name: string, cidrBlock: string, more = {}) =>
  manifest('Subnet', name, { ...inVpc, cidrBlock, ...more });

export const ec2 = (world: World, action: string, input = {}): Promise<any> => world.sandbox.call('ec2', action, input);
export const written = (world: World) => world.writes.map((call) => call.action);

export async function converge(world: World, ...manifests): Promise<void> {
  await world.apply(...manifests);
  expect(await world.unclean()).toEqual([]);
}

/** A world in which the VPC `main` and these are clean. */
export async function networkWith(...manifests): Promise<World> {
  const world = new World();
  await converge(world, vpc, ...manifests);
  world.forgetCalls();
  return world;
}

export function failOnce(world: World, action: string, error: Error): void {
  const remove = world.sandbox.intercept(async (call, next) => {
    if (call.action !== action) return next();
    remove();
    throw error;
  });
}
