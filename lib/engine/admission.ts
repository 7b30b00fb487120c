import { envelopeSchema, type Manifest } from '../manifest/envelope.ts';
import { MAX_DOCUMENT_BYTES, TOO_LARGE } from '../manifest/limits.ts';
import { validate } from '../manifest/validate.ts';
import { nearestName, quote } from '../manifest/wording.ts';
import { digest } from '../model/digest.ts';
import { isObject, type Json, sameJson } from '../model/json.ts';
import { formatKey, groupOf, type Key, parseKey, shortKey, typeName } from '../model/key.ts';
import { randomId } from '../model/ports.ts';
import type { Problem } from '../model/problem.ts';
import type { Authored, ResourceRecord } from '../model/record.ts';
import { nextStatus } from '../model/status.ts';
import type { Catalog, Context, Driver, Source } from './driver.ts';

/** A manifest that has passed its checks, as it is to be stored. */
export interface Admitted {
  key: Key;
  authored: Authored;
  metadata: Manifest['metadata'];
}

export type Admission = Admitted | { problems: Problem[] } | { skipped: string };
export type Stored = { outcome: 'created' | 'updated' | 'unchanged'; record: ResourceRecord } | { problems: Problem[] };

/** Notes that kubectl and Crossplane keep for themselves. */
const FOREIGN_NOTES = /^(kubectl\.kubernetes\.io\/last-applied-configuration|crossplane\.io\/external-create-)/;
const OTHER_PROVIDERS = /(^|\.)(upbound\.io|crossplane\.io|k8s\.io)$|^[^.]*$/;
/** Crossplane's and Upbound's own guides define composites in these. */
const GUIDE_GROUPS = /(^|\.)(example\.crossplane|platform(ref)?\.upbound)\.io$/;
const OUR_VERSION = /^[0-9a-f]{8}-[0-9a-f-]{27}$/;

export function driverFor(
  { drivers, custom }: Catalog,
  { apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>,
): Driver | Problem {
  const group = groupOf(apiVersion);
  const driver = drivers.get(typeName({ kind, group }));
  if (driver) {
    if (driver.versions?.includes(apiVersion.slice(group.length + 1)) ?? true) return driver;
    return {
      path: ['apiVersion'],
      message: `${kind} has the version ${driver.versions?.map((each) => `${group}/${each}`).join(' or ')}`,
    };
  }
  const known = [...drivers.keys()].map((type) => parseKey(`${type}/`));
  const ofGroup = known.filter((each) => each.group === group).map((each) => each.kind);
  const home = known.find((each) => each.kind === kind)?.group;
  if (ofGroup.length > 0) {
    const nearest = nearestName(kind, ofGroup);
    const advice = home ? `; it is in ${home}` : nearest ? `; did you mean ${quote(nearest)}?` : '';
    return { path: ['kind'], message: `${group} has no kind ${quote(kind)}${advice}` };
  }
  const misspelt = home !== undefined && nearestName(group, [home]) !== undefined;
  if (custom && !misspelt && (GUIDE_GROUPS.test(group) || !OTHER_PROVIDERS.test(group))) return custom;
  const advice = home ? `; did you mean ${quote(home)}?` : ": trueup manages provider-aws's EC2 and IAM kinds";
  return { path: ['apiVersion'], message: `the group ${quote(group)} is not supported${advice}` };
}

/** Checks one document, from a user or a Composition. It writes nothing. */
export async function admit(document: Json, source: Source, context: Context): Promise<Admission> {
  const envelope = validate(envelopeSchema, document, source);
  if ('problems' in envelope) return envelope;
  const manifest = envelope.value;
  const driver = driverFor(context.catalog, manifest);
  if ('message' in driver) return { problems: [driver] };
  const checked = await driver.admit(manifest, source, context);
  if (!('spec' in checked)) return checked;
  const { apiVersion, kind, metadata } = manifest;
  const annotations = Object.fromEntries(
    Object.entries(metadata.annotations ?? {}).filter(([name]) => !FOREIGN_NOTES.test(name)),
  );
  const authored = { apiVersion, labels: metadata.labels ?? {}, annotations, spec: checked.spec };
  if (Buffer.byteLength(JSON.stringify(authored)) > MAX_DOCUMENT_BYTES)
    return { problems: [{ path: [], message: TOO_LARGE }] };
  return {
    key: formatKey({ group: groupOf(apiVersion), kind, namespace: metadata.namespace, name: metadata.name }),
    authored,
    metadata: { ...metadata, uid: metadata.uid ?? checked.uid },
  };
}

/** Only paths, since values may be secret. */
export function changedPaths(before: Json | undefined, after: Json | undefined, path: string): string[] {
  if (sameJson(before, after)) return [];
  if (!isObject(before) || !isObject(after)) return [path];
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...names].flatMap((name) => changedPaths(before[name], after[name], path ? `${path}.${name}` : name));
}

export function authoredOf({ apiVersion, labels, annotations, spec, controller, takenOver, set }: Authored): Json {
  return { apiVersion, labels, annotations, spec, controller, takenOver, set };
}

export function manifestDigest({ apiVersion, labels, annotations, spec }: Authored): string {
  return digest([apiVersion, labels, annotations, spec]);
}

/** Whether this is the very manifest that a record had before its controller took it over. It asks for nothing new. */
export function repeatsExport({ authored }: Admitted, current: ResourceRecord | undefined): boolean {
  return (
    !authored.controller && current?.takenOver !== undefined && current.takenOver.digest === manifestDigest(authored)
  );
}

/** Starts a new generation, of which nothing has been observed yet. */
export function nextGeneration(record: ResourceRecord, now: number): ResourceRecord {
  const generation = record.generation + 1;
  const status = nextStatus(record.status, { reason: 'NotObserved', message: '' }, generation, now);
  return { ...record, generation, changedAt: now, status };
}

export function refuseComposed(current: ResourceRecord | undefined, controller: Key | undefined): string | undefined {
  if (!current?.controller || current.controller === controller) return undefined;
  return `${shortKey(current.key)} is composed by ${shortKey(current.controller)}; change that instead`;
}

/** Why this manifest may not replace the record. */
export function refuseWrite(admitted: Admitted, current: ResourceRecord | undefined): Problem | undefined {
  if (repeatsExport(admitted, current)) return undefined;
  const { authored, metadata } = admitted;
  const composed = refuseComposed(current, authored.controller);
  if (composed) return { path: ['metadata', 'name'], message: composed };
  if (current && !current.controller && authored.controller && authored.takenOver?.digest !== manifestDigest(current))
    return { path: ['metadata', 'name'], message: `${shortKey(current.key)} exists already` };
  const { resourceVersion = '' } = metadata;
  if (!OUR_VERSION.test(resourceVersion) || resourceVersion === current?.version) return undefined;
  const message = `the resource has ${current ? 'changed' : 'been deleted'} since this version; get it again, or remove resourceVersion`;
  return { path: ['metadata', 'resourceVersion'], message };
}

/** Stores an admitted manifest. Applying one that is being deleted calls the deletion off. */
export async function storeSpec(
  admitted: Admitted,
  principal: string,
  { store, clock, random }: Context,
): Promise<Stored> {
  const { key, metadata } = admitted;
  let refusal: Problem | undefined;
  const { before, after } = await store.update(key, (current) => {
    refusal = refuseWrite(admitted, current);
    const authored = {
      ...admitted.authored,
      set: admitted.authored.controller ? undefined : (admitted.authored.set ?? current?.set),
    };
    if (repeatsExport(admitted, current)) return undefined;
    if (refusal || (current && !current.deletion && sameJson(authoredOf(current), authoredOf(authored))))
      return undefined;
    const now = clock();
    const blank = {
      key,
      version: '',
      uid: metadata.uid ?? randomId(random),
      generation: 0,
      createdAt: now,
      changedAt: now,
      state: {},
    };
    const record = current ?? { ...blank, status: { sync: 'unknown', conditions: [], differences: [] } };
    return nextGeneration({ ...record, ...authored, deletion: undefined }, now);
  });
  if (refusal) return { problems: [refusal] };
  if (!after) return before ? { outcome: 'unchanged', record: before } : { problems: [] };
  const paths = before ? changedPaths(authoredOf(before), authoredOf(after), '').slice(0, 20) : [];
  const what = [
    before?.deletion && 'called off the deletion',
    paths.length > 0 && `changed ${paths.join(', ')}`,
  ].filter(Boolean);
  const message = before ? `Generation ${after.generation} ${what.join(' and ')}.` : 'Applied for the first time.';
  await store.addHistory(key, [{ time: new Date(after.changedAt).toISOString(), type: 'spec', message, principal }]);
  return { outcome: before ? 'updated' : 'created', record: after };
}
