import { GLOBAL } from '../model/cloud.ts';
import { type Key, typeOfKey } from '../model/key.ts';
import { chunks, type Envelope, type Message, type SweepProgress } from '../model/message.ts';
import type { Installation, MetricName, Queue, Telemetry } from '../model/ports.ts';
import type { Sync } from '../model/status.ts';
import type { IndexEntry } from '../store/items.ts';
import type { Store } from '../store/store.ts';

export interface Sweeper {
  installation: Installation;
  store: Store;
  queue: Queue;
  telemetry: Telemetry;
}

/** As many as one Describe call can name. */
const KEYS_IN_AN_AUDIT = 200;
const ENTRIES_IN_AN_INVOCATION = 5000;

const GAUGES: Record<Sync, MetricName> = {
  clean: 'ResourcesClean',
  converging: 'ResourcesConverging',
  dirty: 'ResourcesDirty',
  unknown: 'ResourcesUnknown',
};

/** The account whose IAM listing serves an entry. One that has no resource yet goes with the home account's. */
export function iamAccountOf({ key, place }: IndexEntry, home: string): string | undefined {
  return typeOfKey(key).endsWith('.iam.aws.crossplane.io') ? (place?.split('/')[0] ?? home) : undefined;
}

/** Pages the table's index onto the slow lane: a job for each account, region and kind, and one for each account's IAM. */
export async function sweep(
  { installation, store, queue, telemetry }: Sweeper,
  { strays, progress }: Extract<Message, { type: 'sweep' }>,
): Promise<void> {
  const tally = { clean: 0, converging: 0, dirty: 0, unknown: 0, ...progress?.tally };
  const places = new Set(progress?.places);
  const groups = new Map<string, Key[]>();
  const messages: Message[] = strays && !progress ? [{ type: 'strays' }] : [];
  let next: SweepProgress | undefined;
  let count = 0;
  for await (const entry of store.entries({ after: progress?.after })) {
    tally[entry.sync]++;
    const account = iamAccountOf(entry, installation.account);
    const place = account ? `${account}/${GLOBAL}` : entry.place;
    if (place && !places.has(place)) {
      places.add(place);
      if (account) messages.push({ type: 'audit-iam', account });
      const atHome = [installation.region, GLOBAL].some((region) => place === `${installation.account}/${region}`);
      if (strays && !atHome) messages.push({ type: 'strays', beside: entry.key });
    }
    if (!account) {
      const group = `${typeOfKey(entry.key)} ${entry.place}`;
      const keys = groups.get(group) ?? [];
      groups.set(group, keys);
      keys.push(entry.key);
    }
    if (++count === ENTRIES_IN_AN_INVOCATION) {
      next = { after: entry.key, tally, places: [...places] };
      break;
    }
  }
  for (const keys of [...groups.values()].flatMap((all) => chunks(all, KEYS_IN_AN_AUDIT)))
    messages.push({ type: 'audit', keys });
  if (next) messages.push({ type: 'sweep', strays, progress: next });
  await queue.send(messages.map((message): Envelope => ({ message, lane: 'slow' })));
  if (!next) for (const [sync, name] of Object.entries(GAUGES)) telemetry.metric(name, tally[sync as Sync]);
}
