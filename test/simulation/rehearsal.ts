import { sandboxCloud } from '../contract/clouds.ts';
import { watchedCatalog } from '../contract/stage.ts';
import { MINUTE, World } from '../support/world.ts';
import { ours, untaggedByType } from './referee.ts';
import type { Scenario, Wish } from './scenario.ts';
import { Simulation } from './simulation.ts';

/** An account in which another installation has the same kinds of resource, under other names unless it squats. */
export async function neighbourhood(settleIn: (neighbour: World) => Promise<void>): Promise<World> {
  const prepare = (client: any) =>
    void neighbour.sandbox.attach(client, { principal: 'arn:aws:iam::123456789012:user/neighbour' });
  const clients = { credentials: { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' }, prepare };
  const neighbour: World = new World({
    seed: 2,
    catalog: watchedCatalog,
    installation: { name: 'neighbour' },
    clients,
  });
  await settleIn(neighbour);
  neighbour.hearsEvents = false;
  neighbour.time.now += 10 * MINUTE;
  return sandboxCloud.open({ catalog: watchedCatalog }, neighbour);
}

/** Runs the forms in this order with no fault, and deletes the subject. False if AWS refuses any of it. */
export async function rehearse(scenario: Scenario, forms: Wish['at'][]): Promise<boolean> {
  const simulation = new Simulation(scenario.prepared, { seed: 0 });
  await simulation.recall();
  const before = ours(simulation).length;
  simulation.afterRequest = async ({ to, write }) => {
    for (const [type, found] of to === 'aws' && write ? Object.entries(untaggedByType(simulation)) : [])
      scenario.untagged[type] = Math.max(found, scenario.untagged[type] ?? 0);
  };
  for (const at of forms) {
    await simulation.apply(scenario.manifests({ at }));
    for (const key of await simulation.keys())
      if ((await simulation.status(key))?.approval) await simulation.approve(key);
    if ((await simulation.unclean()).length > 0) return false;
  }
  await simulation.delete(scenario.subject);
  return !(await simulation.get(scenario.subject)) && ours(simulation).length === before;
}
