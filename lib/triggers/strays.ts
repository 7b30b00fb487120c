import { holderOf } from '../engine/driver.ts';
import { addressIn } from '../engine/managed/targets.ts';
import { sightingOf } from '../engine/observer.ts';
import { type Engine, openInvocation } from '../engine/reconciler.ts';
import { GLOBAL } from '../model/cloud.ts';
import type { Envelope, Message } from '../model/message.ts';
import { installationOf, OWNER_TAG } from '../model/owner.ts';

/** Reports what carries our owner tag and has no record: orphaned, or left by a table that was lost. It changes nothing. */
export async function reportStrays(engine: Engine, message: Extract<Message, { type: 'strays' }>): Promise<void> {
  const { store, installation, catalog, telemetry } = engine;
  const beside = message.beside === undefined ? undefined : (await store.get(message.beside))?.state.external?.place;
  if (message.beside && !beside) return;
  const kind = catalog.kinds.get(message.kind ?? '');
  if (!kind) {
    const there = [...catalog.kinds.values()].filter(
      (each) =>
        each.tagging &&
        (installation.allowedKinds?.includes(each.kind) ?? true) &&
        (!beside || each.global === (beside.region === GLOBAL)),
    );
    return engine.queue.send(
      there.map((each): Envelope => ({ message: { ...message, kind: each.kind }, lane: 'slow' })),
    );
  }

  const place = beside ?? {
    account: installation.account,
    region: kind.global ? GLOBAL : installation.region,
    roles: [],
  };
  const cloud = (await openInvocation(engine, [], true)).observer.cloudAt(place);
  let strays = 0;
  for (const observed of await kind.observe(cloud, { by: 'all' })) {
    const { id, phase } = sightingOf(kind, observed);
    if (phase === 'gone' || phase === 'deleting' || (await holderOf(store, addressIn(kind, place, id)))) continue;
    const owner = (await kind.tagging?.read(observed, cloud))?.[OWNER_TAG];
    if (!owner || installationOf(owner) !== installation.name) continue;
    const record = await store.get(owner.slice(installation.name.length + 1));
    if (record && !record.state.external?.bound) continue;
    strays++;
    telemetry.log('warn', 'A resource has our owner tag and no record', {
      kind: kind.kind,
      id,
      owner,
      account: place.account,
      region: place.region,
    });
  }
  telemetry.metric('StrayResources', strays);
}
