import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Clouds } from '../aws/clouds.ts';
import { createCatalog } from '../composition/catalog.ts';
import type { Engine } from '../engine/reconciler.ts';
import { kinds } from '../kinds/registry.ts';
import { lookAt, type Wakeup } from '../model/message.ts';
import { INSTALLATION_NAME } from '../model/owner.ts';
import type { Telemetry } from '../model/ports.ts';
import type { RecordChange } from '../model/record.ts';
import { withChangeFeed } from '../store/change-feed.ts';
import { Store } from '../store/store.ts';
import { reactTo } from '../triggers/changes.ts';
import { reactToEvents } from '../triggers/cloud-events.ts';
import { runJobs } from '../triggers/jobs.ts';
import { clientsGivingWay, tableGivingWay } from './giving-way.ts';
import { Lanes } from './lanes.ts';
import { type LocalCloud, openRemote, openSandbox } from './local-cloud.ts';
import { type LocalTable, openLocalTable } from './local-table.ts';
import type { Faults } from './sandbox/index.ts';

export interface RuntimeOptions {
  /** `sandbox`, `aws` or the URL of a stand-in. */
  cloud?: string | undefined;
  data?: string | undefined;
  installation?: string | undefined;
  seed?: number | undefined;
  faults?: Faults | undefined;
  telemetry?: Telemetry | undefined;
}

export interface Runtime {
  engine: Engine;
  cloud: LocalCloud;
  table: LocalTable;
  /** Resolves once the events have been turned into wake-ups. */
  deliver(events: unknown[]): Promise<void>;
  /** Resolves once everything has been compared, and what differed has had a pass. */
  sweep(): Promise<void>;
  close(): Promise<void>;
}

const SWEEP_INTERVAL_MS = 300_000;
const SWEEPS_IN_A_DAY = 288;
/** Changes and events that come this close together share their messages, as they would in a stream's batch. */
const BATCHING_WINDOW_MS = 10;

type Pairing = { cloud: string; installation: string };

function check({ cloud = 'sandbox', data, installation, faults }: RuntimeOptions): void {
  if (!/^(sandbox|aws|https?:\/\/.+)$/.test(cloud))
    throw new Error(`--cloud takes sandbox, aws or a URL, not ${JSON.stringify(cloud)}.`);
  if (cloud === 'aws' && !(data && installation))
    throw new Error('--cloud aws needs --data and --installation, so that what it creates is never forgotten.');
  if (installation !== undefined && !INSTALLATION_NAME.test(installation))
    throw new Error('--installation takes up to 160 letters, digits and any of _.=@+-');
  if (faults && cloud !== 'sandbox') throw new Error('--faults works only on the sandbox.');
}

async function openTable(data: string | undefined): Promise<LocalTable> {
  if (!data) return openLocalTable();
  mkdirSync(data, { recursive: true, mode: 0o700 });
  return openLocalTable(join(data, 'table')).catch((error: Error) => {
    throw new Error(`Could not open ${data}. Is another trueup serve using it? (${error.message})`);
  });
}

/** Specs that were tried on a stand-in must never be carried out on AWS by a change of one flag. */
async function pairWith(store: Store, wanted: Pairing, named: boolean): Promise<Pairing> {
  const known = (await store.setting<Pairing>('pairing'))?.value;
  if (!known) await store.putSetting('pairing', wanted, undefined);
  else if (known.cloud !== wanted.cloud)
    throw new Error(`This --data folder belongs to ${known.cloud}, not ${wanted.cloud}. Use another folder.`);
  else if (named && known.installation !== wanted.installation)
    throw new Error(`This --data folder belongs to the installation ${known.installation}.`);
  return known ?? wanted;
}

function batching<Item>(flush: (items: Item[]) => Promise<void>): (item: Item) => void {
  const items: Item[] = [];
  return (item) => {
    if (items.push(item) === 1) setTimeout(() => void flush(items.splice(0)), BATCHING_WINDOW_MS);
  };
}

/** The same handlers as in Lambda, with only the transport swapped. */
export async function startRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  check(options);
  const table = await openTable(options.data);
  return wire(table, options).catch(async (error: unknown) => {
    await table.close();
    throw error;
  });
}

async function wire(table: LocalTable, options: RuntimeOptions): Promise<Runtime> {
  const {
    cloud: target = 'sandbox',
    data,
    seed,
    faults,
    telemetry = { metric: () => undefined, log: () => undefined },
  } = options;
  const cloud =
    target === 'sandbox'
      ? openSandbox({ file: data && join(data, 'sandbox.json'), seed, faults })
      : await openRemote(target === 'aws' ? undefined : target);
  const queue: Lanes = new Lanes((messages, lane) => runJobs(lane === 'slow' ? sweeper : engine, messages));
  const onChange = batching<RecordChange>((changes) => queue.send(reactTo(changes).envelopes));
  const fedTable = withChangeFeed(table.table, onChange);
  const store = new Store(fedTable, Date.now, Math.random);
  const cloudName =
    target === 'sandbox' ? 'the sandbox' : `${target === 'aws' ? 'AWS' : 'a stand-in for'} account ${cloud.account}`;
  const paired = await pairWith(
    store,
    { cloud: cloudName, installation: options.installation ?? 'local' },
    options.installation !== undefined,
  );
  const installation = {
    name: paired.installation,
    account: cloud.account,
    region: cloud.region,
    partition: cloud.partition,
  };
  const engine: Engine = {
    ...{ installation, store, queue, telemetry, clock: Date.now, random: Math.random },
    catalog: createCatalog(kinds),
    clouds: new Clouds(installation, cloud.clients),
    lagWindowMs: cloud.lagWindowMs,
    voidLeasesBefore: Date.now(),
  };
  const sweeper: Engine = {
    ...engine,
    store: new Store(tableGivingWay(fedTable, queue), Date.now, Math.random),
    clouds: new Clouds(installation, clientsGivingWay(cloud.clients, queue)),
  };

  const deliver = async (events: unknown[]): Promise<void> =>
    queue.send(await reactToEvents(events, { store, self: cloud.principal }));
  let closing = false;
  const lose = (error: unknown): void => {
    if (!closing) telemetry.log('error', 'Events were lost', { error: String(error) });
  };
  const deaf = cloud.sandbox?.onEvent(batching((events) => deliver(events).catch(lose)));
  let sweeps = 0;
  const startSweep = (strays = false): Promise<void> =>
    queue.send([{ message: { type: 'sweep', strays }, lane: 'slow' }]);
  const timers = [
    setInterval(() => void startSweep(++sweeps % SWEEPS_IN_A_DAY === 0), SWEEP_INTERVAL_MS),
    setInterval(() => cloud.sandbox?.tick(), 100),
  ];

  // An earlier process took its queue with it.
  const unfinished: Wakeup[] = [];
  for await (const { key, sync } of store.entries()) if (sync !== 'clean') unfinished.push({ key, cause: 'retry' });
  await queue.send(lookAt(unfinished));
  await startSweep();

  return {
    engine,
    cloud,
    table,
    deliver,
    async sweep() {
      await startSweep();
      await queue.drained('slow');
    },
    async close() {
      closing = true;
      deaf?.();
      for (const timer of timers) clearInterval(timer);
      await queue.close();
      await cloud.persist();
      await table.close();
    },
  };
}
