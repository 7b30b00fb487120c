import { type Admitted, authoredOf, storeSpec } from '../../engine/admission.ts';
import type { Assessment, PassContext } from '../../engine/driver.ts';
import { permissionsOf } from '../../engine/managed/spec.ts';
import { requestApproval } from '../../engine/requests.ts';
import { digest } from '../../model/digest.ts';
import { sameJson } from '../../model/json.ts';
import { type Key, parseKey, shortKey, typeOfKey } from '../../model/key.ts';
import { topics } from '../../model/message.ts';
import type { ResourceRecord } from '../../model/record.ts';
import type { Difference, PendingApproval, Verdict } from '../../model/status.ts';
import { type ChildWrite, describeWrites, dismissal, type Family, familyOf, halt, writing } from './family.ts';
import type { Notes } from './notes.ts';
import { type Publication, publish } from './secret.ts';
import { differencesOf, quoteChild, type Words, worstOf } from './standing.ts';

/** With the status's messages and differences, this stays well under the 400 KB of an item. */
const LARGEST_RECORD = 320 * 1024;
const LONGEST_SUMMARY = 2000;

/** A child that is declared: as it should be, or to be left as it is while an input is missing. */
export type Declared = { slot: string; existing: ResourceRecord | undefined } & (
  | { admitted: Admitted }
  | { waitingFor: string }
);

/** What a claim or composite should be. */
export interface Wanted {
  children: Declared[];
  notes: Notes;
  shown: Pick<Verdict, 'ready' | 'details'>;
  /** What to say once all is clean. */
  remark: string;
  publication: Publication | undefined;
  /** Messages name the child that they quote. A claim speaks for its composite, and does not. */
  namesChildren: boolean;
}

/** A change that waits for `approve`. */
type Ask = PendingApproval & { write: ChildWrite; drops?: ResourceRecord };

/** A name proves nothing: a record that this parent did not write is never replaced, unless an export handed it over. */
async function findConflict(
  record: ResourceRecord,
  declared: Declared[],
  context: PassContext,
): Promise<Words | undefined> {
  const keys = declared.flatMap((child) => ('admitted' in child && !child.existing ? [child.admitted.key] : []));
  const [taken] = await context.store.getAll(keys);
  if (!taken) return undefined;
  await context.subscribe(topics.record(taken.key));
  if (!(await context.store.get(taken.key))) return findConflict(record, declared, context);
  const message = `${shortKey(taken.key)} exists and was not composed by this ${parseKey(record.key).kind}, so nothing was changed. Delete it, or have the Composition use another name.`;
  return { reason: 'Conflict', message };
}

/** Whether deleting it would lose data or an address without the spec's consent. */
async function wouldLoseData(child: ResourceRecord, context: PassContext): Promise<boolean> {
  const kind = context.catalog.kinds.get(parseKey(child.key).kind);
  if (kind?.type === typeOfKey(child.key))
    return Boolean(kind.holdsData) && child.spec.disruptionPolicy !== 'Replace' && permissionsOf(child.spec).delete;
  const { children } = await familyOf(child, context);
  return (await Promise.all([...children.values()].map((each) => wouldLoseData(each, context)))).includes(true);
}

function specWrite(parent: Key, admitted: Admitted, existing: ResourceRecord | undefined): ChildWrite[] {
  const authored = { ...admitted.authored, controller: parent };
  if (existing && !existing.deletion && sameJson(authoredOf(existing), authoredOf(authored))) return [];
  const child = { ...admitted, authored, metadata: { ...admitted.metadata, resourceVersion: undefined } };
  return [
    { verb: existing ? 'update' : 'create', key: child.key, run: (session) => storeSpec(child, parent, session) },
  ];
}

function askOf(parent: ResourceRecord, { key, status: { approval } }: ResourceRecord, named: boolean): Ask[] {
  if (!approval) return [];
  const by = parent.approval?.by ?? parent.key;
  const run: ChildWrite['run'] = (session) => requestApproval(key, approval.digest, by, session);
  const summary = named ? `${shortKey(key)}: ${approval.summary}` : approval.summary;
  return [{ digest: approval.digest, summary, write: { verb: 'approve', key, run } }];
}

function approvalOf(asks: Ask[]): PendingApproval | undefined {
  if (asks.length === 0) return undefined;
  const summary = asks.map((ask) => ask.summary).join('; ');
  return {
    digest: digest(asks.map((ask) => [ask.write.key, ask.digest]).sort()),
    summary:
      summary.length > LONGEST_SUMMARY ? `${summary.slice(0, LONGEST_SUMMARY)}… (${asks.length} changes)` : summary,
  };
}

/** What follows for the children that are no longer declared. */
async function dropping(
  parent: ResourceRecord,
  dropped: ResourceRecord[],
  context: PassContext,
): Promise<{ writes: ChildWrite[]; asks: Ask[]; troubles: Words[] }> {
  const outcomes = await Promise.all(
    dropped.map(async (child) => {
      const write = await dismissal(parent, child, context);
      if (!write || !('run' in write)) return { trouble: write };
      if (!(await wouldLoseData(child, context))) return { write };
      const summary = `delete ${shortKey(child.key)}, which is no longer composed and holds data or an address`;
      return {
        ask: { digest: digest(['delete', child.uid, child.state.external?.id]), summary, write, drops: child },
        trouble: { reason: 'RequiresApproval', message: `Approve to ${summary}.` } as const,
      };
    }),
  );
  return {
    writes: outcomes.flatMap((outcome) => outcome.write ?? []),
    asks: outcomes.flatMap((outcome) => outcome.ask ?? []),
    troubles: outcomes.flatMap((outcome) => outcome.trouble ?? []),
  };
}

function dropDifference({ key, status }: ResourceRecord): Difference {
  const resource = shortKey(key);
  return { resource, path: '', desired: null, observed: status.externalName ?? resource, change: 'replace' };
}

/** Compares the children with what is wanted, as an owned list. Claims and composites both decide here. */
export async function assessChildren(family: Family, wanted: Wanted, context: PassContext): Promise<Assessment> {
  const { record } = family;
  const conflict = await findConflict(record, wanted.children, context);
  if (conflict) return halt(family, conflict);

  const slots = wanted.children.flatMap((child): [string, Key][] => {
    const key = 'admitted' in child ? child.admitted.key : child.existing?.key;
    return key ? [[child.slot, key]] : [];
  });
  const declared = new Set(slots.map(([, key]) => key));
  const dropped = [...family.children.values()].filter(({ key }) => !declared.has(key));
  // No template's name holds a control character.
  const children = Object.fromEntries([...slots, ...dropped.map(({ key }, at) => [`\t${at}`, key])]);
  const details = { ...wanted.shown.details, children: [...declared, ...dropped.map(({ key }) => key)] };
  const state = { ...record.state, children, holds: family.holds, notes: wanted.notes };
  if (Buffer.byteLength(JSON.stringify([record.spec, record.annotations, state, details])) > LARGEST_RECORD) {
    const message = `Its spec, outputs and list of children come to more than ${LARGEST_RECORD / 1024} KiB. Patch less into its status, or nest composites.`;
    return halt(family, { reason: 'RenderFailed', message });
  }

  const leaving = await dropping(record, dropped, context);
  const edits = wanted.children.flatMap((child) =>
    'admitted' in child ? specWrite(record.key, child.admitted, child.existing) : [],
  );
  const edited = new Set(edits.map(({ key }) => key));
  const current = [...family.children.values()].filter(({ key }) => !edited.has(key));
  const staying = current.filter(({ key }) => declared.has(key));
  const asks = [...staying.flatMap((child) => askOf(record, child, wanted.namesChildren)), ...leaving.asks];
  const approval = approvalOf(asks);
  // Consent is written ahead as well, so that a crash does not lose the part that was not yet passed on.
  const approved = approval !== undefined && record.approval?.digest === approval.digest;
  const consented = asks.filter((ask) => approved || record.state.consent?.[digest(ask.write.key)] === ask.digest);
  const consent =
    consented.length > 0 ? Object.fromEntries(consented.map((ask) => [digest(ask.write.key), ask.digest])) : undefined;
  const assessed = (verdict: Words & Partial<Verdict>): Assessment => ({
    state: { ...state, consent },
    verdict: { ...wanted.shown, details, ...verdict },
    spendsApproval: true,
  });

  const writes = [...edits, ...leaving.writes, ...consented.map((ask) => ask.write)];
  if (writes.length > 0) {
    const reason = family.children.size === 0 ? 'Creating' : 'Updating';
    return { ...assessed({ reason, message: `About to ${describeWrites(writes)}.` }), step: writing(writes) };
  }
  const troubles = [
    ...leaving.troubles,
    ...current.flatMap((child) => quoteChild(child, wanted.namesChildren) ?? []),
    ...wanted.children.flatMap((child): Words[] =>
      'waitingFor' in child ? [{ reason: 'WaitingForReference', message: child.waitingFor }] : [],
    ),
  ];
  const worst = worstOf(troubles);
  const others = troubles.length > 1 ? ` (${troubles.length - 1} more not clean.)` : '';
  const drops = leaving.asks.flatMap((ask) => ask.drops ?? []).map(dropDifference);
  const settled = assessed({
    reason: worst?.reason ?? 'ReconcileSuccess',
    message: worst ? worst.message + others : wanted.remark,
    differences: [...drops, ...differencesOf(current)],
    approval,
  });
  return (await publish(record, settled, wanted.publication, context)) ?? settled;
}
