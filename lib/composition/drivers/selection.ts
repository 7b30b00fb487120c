import type { PassContext } from '../../engine/driver.ts';
import { valueAt } from '../../manifest/value-at.ts';
import { digest } from '../../model/digest.ts';
import { isObject } from '../../model/json.ts';
import { parseKey, shortKey, typeName } from '../../model/key.ts';
import { topics } from '../../model/message.ts';
import type { ResourceRecord } from '../../model/record.ts';
import type { Checked } from './instance.ts';
import { type Notes, notesOf } from './notes.ts';
import { hashOf, logOf, revisionKey } from './revision.ts';
import type { Words } from './standing.ts';
import { COMPOSITION, REVISION, typeOf } from './types.ts';

type Labels = Record<string, string>;

const waiting = (what: string): Words => ({ reason: 'WaitingForComposition', message: `Waiting for ${what}.` });

function hasLabels({ labels }: { labels: Labels }, wanted: Labels): boolean {
  return Object.entries(wanted).every(([name, value]) => labels[name] === value);
}

function labelled(wanted: Labels): string {
  const pairs = Object.entries(wanted).map((pair) => pair.join('='));
  return pairs.length > 0 ? ` labelled ${pairs.join(', ')}` : '';
}

function composes({ spec: { compositeTypeRef } }: ResourceRecord, { definition }: Checked): boolean {
  return isObject(compositeTypeRef) && typeOf(compositeTypeRef) === typeName(definition);
}

async function firstMatch(
  checked: Checked,
  wanted: Labels,
  { store, subscribe, list }: PassContext,
): Promise<string | undefined> {
  await subscribe(topics.type(COMPOSITION));
  const keys = (await list(COMPOSITION)).filter((entry) => hasLabels(entry, wanted)).map(({ key }) => key);
  const match = (await store.getAll(keys.sort())).find(
    (each) => !each.deletion && hasLabels(each, wanted) && composes(each, checked),
  );
  return match && parseKey(match.key).name;
}

/** A choice stands until the composite itself asks for another, so no new label or default swaps its resources. */
export async function chooseComposition(
  record: ResourceRecord,
  checked: Checked,
  context: PassContext,
): Promise<{ composition: ResourceRecord; choice: Notes['choice'] } | Words> {
  const { definition, machinery } = checked;
  const wanted = machinery.compositionSelector?.matchLabels;
  const by = digest(wanted ?? null);
  const { choice } = notesOf(record);
  const name =
    (definition.enforcedCompositionRef ?? machinery.compositionRef)?.name ??
    (choice?.by === by ? choice.name : undefined) ??
    (wanted ? undefined : definition.defaultCompositionRef?.name) ??
    (await firstMatch(checked, wanted ?? {}, context));
  if (name === undefined) return waiting(`a Composition of ${definition.kind}${labelled(wanted ?? {})}`);
  const key = `${COMPOSITION}/${name}`;
  await context.subscribe(topics.record(key));
  const composition = await context.store.get(key);
  if (!composition) return waiting(`${shortKey(key)}, which has not been applied`);
  if (composition.deletion && choice?.name !== name) return waiting(`${shortKey(key)}, which is being deleted`);
  if (!composes(composition, checked))
    return {
      reason: 'InvalidSpec',
      message: `${shortKey(key)} does not compose ${definition.kind}; choose one that does.`,
    };
  return { composition, choice: { name, by } };
}

/** Crossplane writes a `compositionRevisionRef` into every Automatic composite, so there it is no pin. */
function pinOf({ machinery, meant }: Checked): string | undefined {
  const stated = meant.compositionUpdatePolicy ?? valueAt(meant, ['crossplane', 'compositionUpdatePolicy']);
  const follows = machinery.compositionUpdatePolicy === 'Automatic' && (stated || machinery.resourceRefs);
  return follows ? undefined : machinery.compositionRevisionRef?.name;
}

/** The revision to render, and the latest that the composite could have. */
export async function chooseRevision(
  record: ResourceRecord,
  checked: Checked,
  composition: ResourceRecord,
  { store }: PassContext,
): Promise<{ revision: ResourceRecord; latest: ResourceRecord } | Words> {
  const { compositionRevisionSelector, compositionUpdatePolicy } = checked.machinery;
  const wanted = compositionRevisionSelector?.matchLabels ?? {};
  const { revision: inForce, choice } = notesOf(record);
  const { hashes } = logOf(composition);
  // A first render with what an edit has just replaced would create the wrong children, and a Manual one would keep them.
  const edit = hashOf(composition);
  if (inForce === undefined && (hashes.at(-1) !== edit || !(await store.get(revisionKey(composition, edit)))))
    return waiting(`${shortKey(composition.key)} to record its latest revision`);
  let latest: ResourceRecord | undefined;
  for (const hash of [...hashes].reverse()) {
    const candidate = await store.get(revisionKey(composition, hash));
    latest = candidate && hasLabels(candidate, wanted) ? candidate : undefined;
    if (latest) break;
  }
  const stays = compositionUpdatePolicy === 'Manual' && choice?.name === parseKey(composition.key).name;
  const name = pinOf(checked) ?? (stays ? inForce : undefined);
  const revision = name === undefined ? latest : await store.get(`${REVISION}/${name}`);
  if (revision?.controller === composition.key) return { revision, latest: latest ?? revision };
  if (name === undefined) return waiting(`a revision of ${shortKey(composition.key)}${labelled(wanted)}`);
  const advice = latest ? `; the latest is ${parseKey(latest.key).name}, which compositionRevisionRef can name` : '';
  return waiting(`the revision ${name}, which ${shortKey(composition.key)} does not have${advice}`);
}
