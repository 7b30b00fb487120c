import type { Catalog } from '../engine/driver.ts';
import { withReferences } from '../engine/managed/literals.ts';
import { type ManagedSpec, onlyObserves, permissionsOf } from '../engine/managed/spec.ts';
import { viewOf } from '../engine/view.ts';
import { valueAt } from '../manifest/value-at.ts';
import type { PlainManifest } from '../model/discovery.ts';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { parseKey, typeOfKey } from '../model/key.ts';
import type { Kind } from '../model/kind.ts';
import { EXTERNAL_NAME, PAUSED } from '../model/owner.ts';
import type { ResourceRecord } from '../model/record.ts';
import { REVISION } from './drivers/types.ts';

/** The spec of a claim or composite, naming its children or not. Definitions of v2 keep such fields under `crossplane`. */
function withTies(record: ResourceRecord, catalog: Catalog, tied: boolean): JsonObject {
  const { spec, state, status, apiVersion } = record;
  const shown = viewOf(record, catalog).spec;
  const references = Object.values(state.children ?? {}).map((key) => {
    const { group, ...names } = parseKey(key);
    const version = catalog.drivers.get(typeOfKey(key))?.versions?.at(-1) ?? apiVersion.split('/')[1];
    return { apiVersion: `${group}/${version}`, ...names };
  });
  if (shown.resourceRef) return { ...spec, resourceRef: tied ? shown.resourceRef : undefined };
  // An export holds no old revision, and without this pin a restore would move it to the latest unasked.
  const revision = (field: string): Json | undefined => valueAt(status.details, ['compositionRevision', field]);
  const ties = {
    resourceRefs: tied && references.length > 0 ? references : undefined,
    ...(tied && revision('latest') && { compositionRevisionRef: { name: revision('name') } }),
  };
  if (!isObject(shown.crossplane) || shown.compositionUpdatePolicy) return { ...spec, ...ties };
  return { ...spec, crossplane: { ...(isObject(spec.crossplane) && spec.crossplane), ...ties } };
}

/** A literal that names a managed resource becomes a reference, since that resource will have another id. */
function withoutIds(kind: Kind, { spec, state }: ResourceRecord): JsonObject {
  const choices = Object.values(state.choices ?? {}).flat();
  const nameOf = (_: unknown, literal: string): string | undefined => {
    const key = choices.find(({ value }) => value === literal)?.key;
    return key && parseKey(key).name;
  };
  return { ...spec, forProvider: withReferences(kind, (spec as ManagedSpec).forProvider ?? {}, nameOf) };
}

/**
 * A record as a manifest to keep. With ids, it adopts what exists, and composed resources are tied to their composites
 * as in an export from Crossplane. Without, it is only what was authored, for an empty account.
 */
export function exportOf(record: ResourceRecord, catalog: Catalog, withIds: boolean): PlainManifest | undefined {
  const type = typeOfKey(record.key);
  if (record.deletion || type === REVISION || (record.controller && !withIds)) return undefined;
  const { kind: kindName, name, namespace } = parseKey(record.key);
  const kind = [...catalog.kinds.values()].find((each) => each.type === type);
  const custom = !catalog.drivers.has(type);
  const annotations: Record<string, string | undefined> = {
    ...record.annotations,
    ...(record.paused && { [PAUSED]: 'true' }),
  };
  let { spec } = record;
  if (custom) spec = withTies(record, catalog, withIds);
  else if (kind && withIds) annotations[EXTERNAL_NAME] = record.status.externalName ?? annotations[EXTERNAL_NAME];
  else if (kind && !onlyObserves(permissionsOf(spec))) {
    const namesWhatToCreate = kind.global && kind.idOf && !kind.idFromExternalName;
    if (!namesWhatToCreate) annotations[EXTERNAL_NAME] = undefined;
    spec = withoutIds(kind, record);
  }
  const unlessEmpty = (map: JsonObject): JsonObject | undefined =>
    Object.values(map).some((value) => value !== undefined) ? map : undefined;
  const metadata = {
    name,
    namespace,
    uid: custom && withIds ? record.uid : undefined,
    labels: unlessEmpty(record.labels),
    annotations: unlessEmpty(annotations),
  };
  return { apiVersion: record.apiVersion, kind: kindName, metadata, spec };
}
