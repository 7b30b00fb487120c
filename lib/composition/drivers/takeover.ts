import { type Admitted, admit, manifestDigest } from '../../engine/admission.ts';
import type { Context, PassContext } from '../../engine/driver.ts';
import { valueAt } from '../../manifest/value-at.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import { formatKey, groupOf, type Key, parseKey, shortKey, typeOfKey } from '../../model/key.ts';
import type { Kind } from '../../model/kind.ts';
import { topics } from '../../model/message.ts';
import { EXTERNAL_NAME } from '../../model/owner.ts';
import type { Problem } from '../../model/problem.ts';
import type { ResourceRecord, TakeOver } from '../../model/record.ts';
import { Budget } from '../render/budget.ts';
import { writePath } from '../render/field-path.ts';
import { COMPOSITE_LABEL, TEMPLATE_ANNOTATION } from '../render/metadata.ts';
import type { Machinery } from '../schema/machinery.ts';
import { spellingsOf } from './bases.ts';
import type { Family } from './family.ts';
import { notesOf } from './notes.ts';
import type { Words } from './standing.ts';

/** What Crossplane writes into a composite by itself. */
const COMPOSITE_FIELDS = ['resourceRefs', 'writeConnectionSecretToRef', 'compositionRef', 'compositionUpdatePolicy'];
const PIN = 'compositionRevisionRef';

/** The records that a composite's `resourceRefs` hand over to it, by template, or why it must wait. */
export async function exportedChildren(
  { record, children }: Family,
  references: NonNullable<Machinery['resourceRefs']>,
  rootName: string,
  { store, subscribe }: PassContext,
): Promise<Map<string, ResourceRecord> | Words> {
  const { namespace } = parseKey(record.key);
  // After the first render, one that is missing has been dropped since.
  const mustExist = notesOf(record).revision === undefined;
  const read = async (key: Key): Promise<ResourceRecord | undefined> => {
    if (!mustExist && !(await store.get(key))) return undefined;
    await subscribe(topics.record(key));
    return store.get(key);
  };
  const named = references.flatMap(({ apiVersion, kind, name, namespace: other }, index) => {
    const key = name && formatKey({ group: groupOf(apiVersion), kind, namespace: namespace ?? other, name });
    return key && !children.has(key) ? [{ key, index }] : [];
  });
  const found = await Promise.all(named.map(({ key }) => read(key)));
  const exported = new Map<string, ResourceRecord>();
  const missing: Key[] = [];
  for (const [at, { key, index }] of named.entries()) {
    const child = found[at];
    // Anyone in a namespace can write resourceRefs, so there the child must name the composite too.
    const offered =
      child && !child.controller && !child.deletion && (!namespace || child.labels[COMPOSITE_LABEL] === rootName);
    if (offered) exported.set(child.annotations[TEMPLATE_ANNOTATION] ?? `resource-${index}`, child);
    else missing.push(key);
  }
  if (!mustExist || missing.length === 0) return exported;
  const message = `Waiting for the export of ${missing.slice(0, 10).map(shortKey).join(', ')}, which resourceRefs names. Nothing is created meanwhile.`;
  return { reason: 'WaitingForReference', message };
}

/** What Crossplane or its provider filled in, and a render would not bring back. */
function filledPaths({ spec }: ResourceRecord, kind: Kind | undefined): string[][] {
  const fields = kind
    ? Object.keys(isObject(spec.forProvider) ? spec.forProvider : {}).map((field) => ['forProvider', field])
    : [...COMPOSITE_FIELDS, PIN].flatMap((field) => [[field], ['crossplane', field]]);
  return [['metadata', 'annotations', EXTERNAL_NAME], ...fields.map((path) => ['spec', ...path])];
}

/** The manifest with those fields of an export that no render has yet set. */
function withKeptFields(
  rendered: JsonObject,
  existing: ResourceRecord,
  { catalog }: Context,
): { manifest: JsonObject; takenOver: TakeOver | undefined } {
  if (existing.controller && !existing.takenOver) return { manifest: rendered, takenOver: undefined };
  const kind = [...catalog.kinds.values()].find(({ type }) => type === typeOfKey(existing.key));
  const before = { metadata: { annotations: existing.annotations }, spec: existing.spec };
  const { digest, kept: candidates } = existing.takenOver ?? {
    digest: manifestDigest(existing),
    kept: filledPaths(existing, kind),
  };
  const isRendered = (path: string[]): boolean => {
    const field = path.at(-1) ?? '';
    const spellings = field === 'compositionRef' ? [field, 'compositionSelector'] : spellingsOf(kind, field);
    return spellings.some((each) => valueAt(rendered, [...path.slice(0, -1), each]) !== undefined);
  };
  // An export's pin says only where to start. Kept for longer, it would undo a later move to another revision.
  const isSpent = (path: string[]): boolean => path.at(-1) === PIN && notesOf(existing).revision !== undefined;
  const kept = candidates.filter((path) => valueAt(before, path) !== undefined && !isRendered(path) && !isSpent(path));
  const manifest = structuredClone(rendered);
  const budget = new Budget();
  for (const path of kept) writePath(manifest, path, valueAt(before, path) ?? null, budget);
  return { manifest, takenOver: { digest, kept } };
}

/** Checks a rendered child like any manifest. `existing` is the record that it would replace. */
export async function admitChild(
  rendered: JsonObject,
  existing: ResourceRecord | undefined,
  context: Context,
): Promise<Admitted | { problems: Problem[] }> {
  const { manifest = rendered, takenOver } = existing ? withKeptFields(rendered, existing, context) : {};
  const admitted = await admit(manifest, undefined, context);
  if ('skipped' in admitted) return { problems: [{ path: ['kind'], message: admitted.skipped }] };
  return 'problems' in admitted ? admitted : { ...admitted, authored: { ...admitted.authored, takenOver } };
}
