import { addressOf, GLOBAL } from '../model/cloud.ts';
import { isObject } from '../model/json.ts';
import type { Key } from '../model/key.ts';
import { type Envelope, lookAt, topics, type Wakeup } from '../model/message.ts';
import { OWNER_TAG } from '../model/owner.ts';
import { SESSION_NAME } from '../model/ports.ts';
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

/** Tag events name no caller, but one in which every tag is new, the owner tag among them, is the echo of a create. */
function announcesOwnerTag(event: unknown): boolean {
  const detail = isObject(event) && event.source === 'aws.tag' && isObject(event.detail) ? event.detail : {};
  const changed = detail['changed-tag-keys'];
  const keys = isObject(detail.tags) ? Object.keys(detail.tags) : [];
  return Array.isArray(changed) && keys.includes(OWNER_TAG) && keys.every((key) => changed.includes(key));
}

/** Anyone can choose a session's name, so a call in another account is ours only if it came from the role that we use there. */
async function withoutOwnCalls(store: Store, keys: Key[], { sessionName, issuer }: EventHint): Promise<Key[]> {
  if (sessionName !== SESSION_NAME) return keys;
  const records = await store.getAll(keys);
  return records
    .filter(({ state }) => (state.external ?? state.intent)?.place.roles.at(-1)?.roleArn !== issuer)
    .map(({ key }) => key);
}

async function wakeupsFor(event: unknown, { store, self }: EventContext): Promise<Wakeup[]> {
  const hint = readEvent(event);
  if (!hint || (self !== undefined && [hint.issuer, hint.principal].includes(self)) || announcesOwnerTag(event))
    return [];
  const place = { account: hint.account, region: hint.service === 'iam' ? GLOBAL : hint.region };
  const woken = hint.names.map(async ({ type, id }): Promise<Wakeup[]> => {
    const local = type === 'ec2' ? id : `${type}/${id.toLowerCase()}`;
    const keys = await withoutOwnCalls(store, await keysAt(store, addressOf(place, local)), hint);
    return keys.map((key) => ({
      key,
      cause: 'event',
      actor: { principal: hint.principal, call: hint.call, time: hint.time, ids: [local] },
    }));
  });
  return (await Promise.all(woken)).flat();
}

/** Wake-ups for the specs that own or watch what the events name. It reads only the table. */
export async function reactToEvents(events: unknown[], context: EventContext): Promise<Envelope[]> {
  return lookAt((await Promise.all(events.map((event) => wakeupsFor(event, context)))).flat());
}
