import { addressOf, GLOBAL, type Place } from '../../model/cloud.ts';
import { formatKey, type Key, parseKey, shortKey, typeOfKey } from '../../model/key.ts';
import { type Kind, localAddress, type ReferenceSite } from '../../model/kind.ts';
import { topics } from '../../model/message.ts';
import { EXTERNAL_NAME } from '../../model/owner.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { objectName, type Selector } from '../../model/reference.ts';
import { valueAt } from '../../model/values.ts';
import { holderOf, type PassContext } from '../driver.ts';

/** What a reference points at: a record, or the key or words for one that is not there. */
export type Pointer = { record: ResourceRecord } | { missing: string; key?: Key };

export function outputOf(target: ResourceRecord, site: ReferenceSite): string | undefined {
  const value = site.output ? valueAt(target.status.atProvider ?? {}, site.output) : target.status.externalName;
  return target.state.external && typeof value === 'string' ? value : undefined;
}

export function addressIn(kind: Kind, place: Place, id: string): string {
  return addressOf({ account: place.account, region: kind.global ? GLOBAL : place.region }, localAddress(kind, id));
}

/** Finds the records that one resource's references mean. Each edge is written before its target is read. */
export class Targets {
  readonly #from: ResourceRecord;
  readonly #namespace: string | undefined;
  readonly #context: PassContext;

  constructor(from: ResourceRecord, context: PassContext) {
    this.#from = from;
    this.#namespace = parseKey(from.key).namespace;
    this.#context = context;
  }

  async at(key: Key): Promise<ResourceRecord | undefined> {
    await this.#context.subscribe(topics.record(key));
    return this.#context.store.get(key);
  }

  /** In the resource's own namespace, or else outside any. */
  async named(kind: Kind, name: string): Promise<Pointer> {
    const keys = [...new Set([this.#namespace, undefined])].map((namespace) => formatKey({ ...kind, namespace, name }));
    for (const key of keys) {
      const record = await this.at(key);
      if (record) return { record };
    }
    return { missing: `${kind.kind}/${name}, which has not been applied`, key: keys[0] };
  }

  /** The managed resource that a literal id or name means, if there is one. */
  async holding(kind: Kind, place: Place, literal: string): Promise<ResourceRecord | undefined> {
    const { store, subscribe } = this.#context;
    const address = addressIn(kind, place, literal);
    let holder = await holderOf(store, address);
    if (!holder) {
      await subscribe(topics.holder(address));
      holder = (await holderOf(store, address)) ?? (await this.#aboutToHold(kind, literal));
    }
    return holder && typeOfKey(holder.key) === kind.type ? this.at(holder.key) : undefined;
  }

  /** A choice stands while it still matches, so neither a newcomer nor a lagging index can move or drop it. */
  async selected(kind: Kind, selector: Selector, chosen: Key[], many: boolean): Promise<Pointer[]> {
    const labels = Object.entries(selector.matchLabels ?? {}).sort();
    const controller = selector.matchControllerRef ? this.#from.controller : undefined;
    const hasLabels = (candidate: Pick<ResourceRecord, 'key' | 'labels'>): boolean =>
      [this.#namespace, undefined].includes(parseKey(candidate.key).namespace) &&
      labels.every(([name, value]) => candidate.labels[name] === value);
    const matches = (record: ResourceRecord | undefined): record is ResourceRecord =>
      record !== undefined &&
      hasLabels(record) &&
      (!selector.matchControllerRef || (controller !== undefined && record.controller === controller));
    const { store, subscribe, list } = this.#context;

    const kept = (await store.getAll(chosen)).filter(matches);
    let keys = kept.map((record) => record.key);
    if (many || kept.length === 0) {
      const [first] = labels;
      await subscribe(
        controller
          ? topics.composed(kind.type, controller)
          : first
            ? topics.label(kind.type, ...first)
            : topics.type(kind.type),
      );
      const candidates = controller
        ? Object.values((await store.get(controller))?.state.children ?? {}).filter(
            (key) => typeOfKey(key) === kind.type,
          )
        : (await list(kind.type)).filter(hasLabels).map((entry) => entry.key);
      const found = (await store.getAll(candidates.sort().slice(0, many ? undefined : 200))).filter(matches);
      // One that is being deleted is let go, unless nothing else would be left.
      const staying = [...kept, ...found].filter((record) => !record.deletion).map((record) => record.key);
      if (staying.length > 0) keys = many ? [...new Set(staying)].sort() : staying.slice(0, 1);
    }
    const records = (await Promise.all(keys.map((key) => this.at(key)))).filter(matches);
    if (records.length > 0) return records.map((record) => ({ record }));
    const owner = controller ? `composed by ${shortKey(controller)}` : 'with the same controller, though it has none';
    const wanted = [
      labels.length > 0 && `labelled ${labels.map((pair) => pair.join('=')).join(', ')}`,
      selector.matchControllerRef && owner,
    ];
    return [{ missing: [`any ${kind.kind}`, ...wanted].filter(Boolean).join(' ') }];
  }

  /** A spec of that name whose first pass has not run yet. */
  async #aboutToHold(kind: Kind, name: string): Promise<ResourceRecord | undefined> {
    if (!kind.idOf || !objectName.safeParse(name).success) return undefined;
    const record = await this.#context.store.get(formatKey({ ...kind, namespace: this.#namespace, name }));
    const unborn = record && record.state.stamp === undefined && !record.deletion;
    return unborn && (record.annotations[EXTERNAL_NAME] ?? name) === name ? record : undefined;
  }
}
