import pLimit from 'p-limit';
import { holderOf } from '../engine/driver.ts';
import { addressIn } from '../engine/managed/targets.ts';
import { type Sighting, sightingOf } from '../engine/observer.ts';
import { type Engine, openInvocation } from '../engine/reconciler.ts';
import { type Cloud, GLOBAL, type Place } from '../model/cloud.ts';
import type { Kind } from '../model/kind.ts';
import { chunks, type Envelope, type Message } from '../model/message.ts';
import { installationOf, OWNER_TAG } from '../model/owner.ts';

type Job = Extract<Message, { type: 'strays' }>;

const TABLE_READS_AT_ONCE = 25;
/** Where each resource's tags cost a call, a job reads this many, and jobs are spaced out to spare the rate limit. */
const TAG_READS_IN_A_JOB = 50;
const JOB_SPACING_MS = 10_000;

/** Reports what carries our owner tag and has no record: orphaned, or left by a table that was lost. It changes nothing. */
export async function reportStrays(engine: Engine, job: Job): Promise<void> {
  const { store, installation, catalog, queue, telemetry } = engine;
  const beside = job.beside === undefined ? undefined : (await store.get(job.beside))?.state.external?.place;
  if (job.beside && !beside) return;
  const kind = catalog.kinds.get(job.kind ?? '');
  if (!kind) return queue.send(jobsByKind(engine, job, beside));

  const place = beside ?? {
    account: installation.account,
    region: kind.global ? GLOBAL : installation.region,
    roles: [],
  };
  const cloud = (await openInvocation(engine, [])).observer.cloudAt(place);
  const suspects = await suspectsAmong(job.ids, kind, cloud, engine);
  if (kind.tagging?.costly && suspects.length > TAG_READS_IN_A_JOB) return queue.send(smallerJobs(job, suspects));

  let strays = 0;
  for (const suspect of suspects) {
    const owner = await ourOwnerTag(suspect, kind, cloud, engine);
    if (!owner) continue;
    const record = await store.get(owner.slice(installation.name.length + 1));
    if (record && !record.state.external?.bound) continue;
    strays++;
    telemetry.log('warn', 'A resource has our owner tag and no record', {
      kind: kind.kind,
      id: suspect.id,
      owner,
      account: place.account,
      region: place.region,
    });
  }
  telemetry.metric('StrayResources', strays);
}

function jobsByKind({ catalog, installation }: Engine, job: Job, beside: Place | undefined): Envelope[] {
  return [...catalog.kinds.values()]
    .filter(
      (kind) =>
        kind.tagging &&
        (installation.allowedKinds?.includes(kind.kind) ?? true) &&
        (!beside || kind.global === (beside.region === GLOBAL)),
    )
    .map(({ kind }) => ({ message: { ...job, kind }, lane: 'slow' }));
}

function smallerJobs(job: Job, suspects: Sighting[]): Envelope[] {
  return chunks(suspects, TAG_READS_IN_A_JOB).map((some, at) => ({
    message: { ...job, ids: some.map(({ id }) => id) },
    lane: 'slow',
    delayMs: at * JOB_SPACING_MS,
  }));
}

/** What lives, no record holds, and may have our tag as far as that shows without a further call. */
async function suspectsAmong(ids: Job['ids'], kind: Kind, cloud: Cloud, engine: Engine): Promise<Sighting[]> {
  const found = await kind.observe(cloud, ids ? { by: 'id', values: ids } : { by: 'all' });
  const suspects = await pLimit(TABLE_READS_AT_ONCE).map(found, async (observed) => {
    const sighting = sightingOf(kind, observed);
    if (sighting.phase === 'gone' || sighting.phase === 'deleting') return [];
    if (!kind.tagging?.costly && !(await ourOwnerTag(sighting, kind, cloud, engine))) return [];
    return (await holderOf(engine.store, addressIn(kind, cloud.place, sighting.id))) ? [] : [sighting];
  });
  return suspects.flat();
}

async function ourOwnerTag(
  { observed }: Sighting,
  kind: Kind,
  cloud: Cloud,
  { installation }: Engine,
): Promise<string | undefined> {
  const owner = (await kind.tagging?.read(observed, cloud))?.[OWNER_TAG];
  return owner && installationOf(owner) === installation.name ? owner : undefined;
}
