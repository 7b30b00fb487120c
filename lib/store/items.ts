import { isObject } from '../model/json.ts';
import { type Key, typeOfKey } from '../model/key.ts';
import type { ResourceRecord } from '../model/record.ts';
import type { Sync } from '../model/status.ts';
import type { Item, ItemKey } from './table.ts';

/** The format of every item. A change to it needs a migration in `bodyOf`. */
export const FORMAT = 1;

const RECORD = 'record';

export const itemKeys = {
  record: (key: Key): ItemKey => ({ pk: `record#${key}`, sk: RECORD }),
  binding: (address: string): ItemKey => ({ pk: `binding#${address}`, sk: 'binding' }),
  edge: (topic: string, key: Key): ItemKey => ({ pk: `edge#${topic}`, sk: key }),
  history: (key: Key, order: string): ItemKey => ({ pk: `history#${key}`, sk: order }),
  setting: (name: string): ItemKey => ({ pk: `setting#${name}`, sk: 'setting' }),
};

/** What the index knows of a record. It may lag. */
export interface IndexEntry {
  key: Key;
  sync: Sync;
  labels: Record<string, string>;
  /** `account/region`, once it has a resource there. */
  place?: string | undefined;
  /** The name of its ProviderConfig. */
  config?: string | undefined;
  set?: string | undefined;
}

/** The body is JSON text, since DynamoDB's own maps stop at 32 levels. */
export function itemOf(key: ItemKey, body: unknown, version?: string): Item {
  return { ...key, format: FORMAT, version, body: JSON.stringify(body) };
}

export function bodyOf<Body>(item: Item): Body {
  if (item.format !== FORMAT) {
    throw new Error(
      `The item ${item.pk} has format ${item.format}, and this release reads format ${FORMAT}. Upgrade trueup.`,
    );
  }
  return JSON.parse(String(item.body));
}

export function recordItem(record: ResourceRecord): Item {
  const { conditions, ...status } = record.status;
  const { providerConfigRef, forProvider } = record.spec;
  const place = record.state.external?.place;
  return {
    ...itemOf(itemKeys.record(record.key), { ...record, status, version: undefined }, record.version),
    // Attributes of their own, so that they can be queried.
    conditions,
    type: typeOfKey(record.key),
    key: record.key,
    sync: status.sync,
    labels: JSON.stringify(record.labels),
    place: place && `${place.account}/${place.region}`,
    config: isObject(providerConfigRef) ? providerConfigRef.name : forProvider && 'default',
    set: record.set,
  };
}

/** The record in an item, or undefined if the item is something else. */
export function recordIn(item: Item | undefined): ResourceRecord | undefined {
  if (item?.sk !== RECORD) return undefined;
  const record = bodyOf<ResourceRecord>(item);
  return {
    ...record,
    version: item.version,
    status: { ...record.status, conditions: item.conditions },
  } as ResourceRecord;
}

export function indexEntryIn({ key, sync, labels, place, config, set }: Item): IndexEntry {
  return { key, sync, labels: JSON.parse(String(labels)), place, config, set } as IndexEntry;
}
