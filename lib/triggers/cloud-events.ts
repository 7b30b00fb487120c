import { tagPath } from '../engine/managed/desire.ts';
import { isHeld } from '../engine/managed/locate.ts';
import { declaredTags, type ManagedSpec } from '../engine/managed/spec.ts';
import { addressOf, GLOBAL } from '../model/cloud.ts';
import { isObject } from '../model/json.ts';
import type { Key } from '../model/key.ts';
import { type Envelope, lookAt, topics, type Wakeup } from '../model/message.ts';
import { OWNER_TAG } from '../model/owner.ts';
import { SESSION_NAME } from '../model/ports.ts';
import type { ResourceRecord } from '../model/record.ts';
import type { Store } from '../store/store.ts';
import { type EventHint, readEvent } from './event-hints.ts';

export interface EventContext {
  store: Store;
  /** The ARN of `reconcile`'s role, or of the principal that the local runtime calls as. */
  self: string | undefined;
}

async function keysAt(store: Store, address: string): Promise<Key[]> {
  const keys = [(await store.binding(address))?.value];
  let after: Key | undefined;
  do {
    const page = await store.edges(topics.events(address), undefined, after);
    keys.push(...page.items);
    after = page.cursor;
  } while (after);
  return keys.filter((key) => key !== undefined);
}

/** State and tag events name no caller, so the echo of our own call is known by saying what the record already does. */
function isOldNews(event: unknown, id: string, { key, spec, state, status }: ResourceRecord): boolean {
  const {
    state: instanceState,
    tags,
    'changed-tag-keys': changed,
  } = isObject(event) && isObject(event.detail) ? event.detail : {};
  if (state.external?.id !== id || status.sync === 'dirty') return false;
  if (!isObject(tags) || !Array.isArray(changed))
    return instanceState !== undefined && instanceState === status.atProvider?.state;
  const declared = declaredTags((spec as ManagedSpec).forProvider);
  const agrees = (name: string): boolean => {
    if (name === OWNER_TAG) return String(tags[name]).endsWith(`/${key}`);
    return Object.hasOwn(declared, name)
      ? tags[name] === declared[name]
      : isHeld(state.external) && !state.applied?.includes(tagPath(name));
  };
  return changed.map(String).every(agrees);
}

/** Anyone can choose a session's name, so a call in another account is ours only if it came from the role that we use there. */
function isOurCall({ sessionName, issuer }: EventHint, { state }: ResourceRecord): boolean {
  return (
    sessionName === SESSION_NAME &&
    issuer !== undefined &&
    (state.external ?? state.intent)?.place.roles.at(-1)?.roleArn === issuer
  );
}

async function wakeupsFor(event: unknown, { store, self }: EventContext): Promise<Wakeup[]> {
  const hint = readEvent(event);
  if (!hint || (self !== undefined && [hint.issuer, hint.principal].includes(self))) return [];
  const place = { account: hint.account, region: hint.service === 'iam' ? GLOBAL : hint.region };
  const woken = hint.names.map(async ({ type, id }): Promise<Wakeup[]> => {
    const local = type === 'ec2' ? id : `${type}/${id.toLowerCase()}`;
    const records = await store.getAll(await keysAt(store, addressOf(place, local)));
    const actor = { principal: hint.principal, call: hint.call, time: hint.time, ids: [local] };
    return records
      .filter((record) => !isOurCall(hint, record) && !isOldNews(event, id, record))
      .map(({ key }) => ({ key, cause: 'event', actor }));
  });
  return (await Promise.all(woken)).flat();
}

/** Wake-ups for the specs that own or watch what the events name. It reads only the table. */
export async function reactToEvents(events: unknown[], context: EventContext): Promise<Envelope[]> {
  return lookAt((await Promise.all(events.map((event) => wakeupsFor(event, context)))).flat());
}
