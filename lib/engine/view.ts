import type { JsonObject } from '../model/json.ts';
import { parseKey, typeOfKey } from '../model/key.ts';
import { EXTERNAL_NAME, PAUSED } from '../model/owner.ts';
import type { ResourceRecord } from '../model/record.ts';
import type { Status } from '../model/status.ts';
import { type Catalog, driverOf } from './driver.ts';

/** A record as reads show it: a manifest with a status. */
export type ResourceView = {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string | undefined;
    uid: string;
    resourceVersion: string;
    generation: number;
    creationTimestamp: string;
    deletionTimestamp?: string | undefined;
    labels: Record<string, string>;
    annotations: Record<string, string>;
    ownerReferences?:
      | { kind: string; group: string; name: string; namespace?: string | undefined; controller: true }[]
      | undefined;
  };
  spec: JsonObject;
  status: Omit<Status, 'details'> & JsonObject;
};

export function viewOf(record: ResourceRecord, catalog: Catalog): ResourceView {
  const { kind, name, namespace } = parseKey(record.key);
  const { details, ...status } = record.status;
  const driver = driverOf(catalog, typeOfKey(record.key));
  const shown = driver?.shownMetadata?.(record) ?? record;
  const annotations = { ...shown.annotations };
  if (status.externalName) annotations[EXTERNAL_NAME] = status.externalName;
  if (record.paused) annotations[PAUSED] = 'true';
  return {
    apiVersion: record.apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      uid: record.uid,
      resourceVersion: record.version,
      generation: record.generation,
      creationTimestamp: new Date(record.createdAt).toISOString(),
      deletionTimestamp: record.deletion && new Date(record.deletion.at).toISOString(),
      labels: shown.labels,
      annotations,
      ownerReferences: record.controller ? [{ ...parseKey(record.controller), controller: true }] : undefined,
    },
    spec: driver?.shownSpec?.(record) ?? record.spec,
    status: { ...details, ...status },
  };
}
