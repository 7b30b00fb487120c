import { reactToEvents } from '../lib/triggers/cloud-events.ts';
import { queue } from './runtime/queue.ts';
import { setting } from './runtime/settings.ts';
import { store } from './runtime/table.ts';

const self = setting('TRUEUP_RECONCILE_ROLE');

export async function handler(event: unknown): Promise<void> {
  await queue.send(await reactToEvents([event], { store, self }));
}
