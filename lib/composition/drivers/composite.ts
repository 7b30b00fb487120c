import type { Assessment, PassContext } from '../../engine/driver.ts';
import { secretName } from '../../engine/secrets.ts';
import { quote } from '../../manifest/wording.ts';
import type { JsonObject } from '../../model/json.ts';
import { parseKey, shortKey } from '../../model/key.ts';
import { topics } from '../../model/message.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { merge } from '../../model/values.ts';
import { connectionDetails } from '../render/connection.ts';
import { derivedUid } from '../render/identity.ts';
import { CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL, COMPOSITE_LABEL } from '../render/metadata.ts';
import { type RenderedChild, render } from '../render/render.ts';
import type { Composition } from '../schema/composition.ts';
import { assessChildren, type Wanted } from './children.ts';
import { claimNamedBy } from './claim.ts';
import { declare, mapValues, type Observed, objectOf, observe } from './declare.ts';
import { type Family, halt, holding, notReady } from './family.ts';
import { type Checked, showing } from './instance.ts';
import { notesOf } from './notes.ts';
import { missingFeeds, objectAt, withStandIns } from './outputs.ts';
import { compositionIn } from './revision.ts';
import { type Publication, secretOf } from './secret.ts';
import { chooseComposition, chooseRevision } from './selection.ts';
import { exportedChildren } from './takeover.ts';
import { DEFINITION, typeOf } from './types.ts';
import { ancestorsOf, DEEPEST_NESTING } from './usage.ts';

const LINEAGE_LABELS = [COMPOSITE_LABEL, CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL];

/** One that a team wrote in its own namespace can't pass its children off as another's. */
function labelsOf({ key, labels, controller }: ResourceRecord): Record<string, string> {
  if (controller || !parseKey(key).namespace) return labels;
  return Object.fromEntries(Object.entries(labels).filter(([name]) => !LINEAGE_LABELS.includes(name)));
}

/** Names are made from the uid, so in a namespace one that the manifest brings counts only for a proven export. */
function uidOf({ key, uid }: ResourceRecord, imported: boolean): string {
  return imported || !parseKey(key).namespace ? uid : derivedUid(key);
}

async function refuseNesting(
  record: ResourceRecord,
  name: string,
  { store }: PassContext,
): Promise<string | undefined> {
  const outer = (await ancestorsOf(store, record)).flatMap((ancestor) => notesOf(ancestor).choice?.name ?? []);
  if (outer.includes(name)) return `Composition/${name} composes itself, which would never end.`;
  return outer.length >= DEEPEST_NESTING ? `Composites may be nested at most ${DEEPEST_NESTING} deep.` : undefined;
}

/** A composite of a claim keeps its details even if no namespace is named for them, since the claim reads them there. */
function publicationOf(
  { machinery, definition }: Checked,
  composition: Composition,
  uid: string,
  observed: Observed,
  context: PassContext,
): Publication | undefined {
  const namespace = composition.writeConnectionSecretsToNamespace;
  const target =
    machinery.writeConnectionSecretToRef ?? ((namespace || machinery.claimRef) && { name: uid, namespace });
  if (!target || definition.scope !== 'LegacyCluster') return undefined;
  return {
    name: secretName(context.installation, target),
    async details() {
      const reads = composition.templates.map(async ({ name, connectionDetails: wanted }) => {
        const child = wanted.some(({ type }) => type === 'FromConnectionSecretKey') ? observed.get(name) : undefined;
        return [name, child ? await secretOf(child, context) : {}] as const;
      });
      return connectionDetails({
        composition,
        observed: mapValues(observed, (child) => objectOf(child, context)),
        secrets: new Map(await Promise.all(reads)),
        allowedKeys: definition.connectionSecretKeys,
      });
    },
  };
}

function readinessOf(record: ResourceRecord, children: RenderedChild[]): Wanted['shown']['ready'] {
  const late = children.find((child) => 'waitingFor' in child || !child.ready);
  if (!late) return { reason: 'Available' };
  const why = 'waitingFor' in late ? late.waitingFor : late.notReadyBecause;
  return notReady(record, `Resource ${quote(late.template)} is not ready: ${why}.`);
}

const identify = ({ key, spec }: ResourceRecord): { name: string; number: number } => ({
  name: parseKey(key).name,
  number: Number(spec.revision),
});

/** Choose the revision, render it against the children as they are, and check the result. Any failure changes nothing. */
export async function assessComposite(given: Family, checked: Checked, context: PassContext): Promise<Assessment> {
  const { record } = given;
  const { kind, name, namespace } = parseKey(record.key);
  // By this edge, a claim that comes without a resourceRef finds the composite that was exported for it.
  const claim = record.controller ? undefined : claimNamedBy(record);
  if (claim) await context.subscribe(topics.record(claim));

  const chosen = await chooseComposition(record, checked, context);
  // The index of labels may lag behind the wake-up.
  if ('reason' in chosen) return { ...halt(given, chosen), wake: 'recheck' };
  const family = holding(given, chosen.composition.key);
  const revisions = await chooseRevision(record, checked, chosen.composition, context);
  if ('reason' in revisions) return halt(family, revisions);
  const [revision, latest] = [identify(revisions.revision), identify(revisions.latest)];
  const composition = compositionIn(revisions.revision);
  const failed = (why: string): Assessment => {
    const message = `Revision ${revision.number} of ${shortKey(chosen.composition.key)} changed nothing: ${why}`;
    return halt(family, { reason: 'RenderFailed', message });
  };
  const tooDeep = await refuseNesting(record, parseKey(chosen.composition.key).name, context);
  if (tooDeep) return failed(tooDeep);

  const labels = labelsOf(record);
  const exported = await exportedChildren(
    family,
    checked.machinery.resourceRefs ?? [],
    labels[COMPOSITE_LABEL] ?? name,
    context,
  );
  if ('reason' in exported) return halt(family, exported);
  const observed = observe(family, exported, composition);
  const imported = notesOf(record).imported || exported.size > 0;
  const uid = uidOf(record, imported);
  const completed = (object: JsonObject): JsonObject => withStandIns(object, record, composition.templates, observed);
  const metadata = { name, namespace, uid, labels, annotations: record.annotations };
  const composite = completed({ apiVersion: record.apiVersion, kind, metadata, spec: checked.whole });
  const rendered = render({
    composite,
    composition,
    observed: mapValues(observed, (child) => objectOf(child, context)),
    names: mapValues(observed, (child) => parseKey(child.key).name),
  });
  if ('failure' in rendered) return failed(rendered.failure);

  if (composition.templates.some(({ base }) => !context.catalog.drivers.has(typeOf(base))))
    await context.subscribe(topics.type(DEFINITION));
  const outputs = completed(rendered.compositePatch);
  const feeds = missingFeeds(composition.templates, merge(composite, outputs));
  const outcomes = await Promise.all(
    rendered.children.map((child) => declare(child, family, observed, feeds, context)),
  );
  const invalid = outcomes.find((outcome) => 'failure' in outcome);
  if (invalid) return failed(invalid.failure);

  const behind = latest.name !== revision.name;
  const compositionRevision = { composition: chosen.choice?.name, ...revision, latest: behind ? latest : undefined };
  const wanted: Wanted = {
    children: outcomes.filter((outcome) => 'slot' in outcome),
    notes: {
      choice: chosen.choice,
      revision: revision.name,
      imported,
      patched: { metadata: outputs.metadata, spec: outputs.spec },
      shown: showing(record, merge(checked.whole, objectAt(outputs, 'spec'))),
    },
    shown: {
      ready: readinessOf(record, rendered.children),
      details: { ...objectAt(outputs, 'status'), compositionRevision },
    },
    remark: behind
      ? `It is behind: revision ${revision.number} is in force, and the latest is ${latest.number}, ${latest.name}.`
      : '',
    publication: publicationOf(checked, composition, uid, observed, context),
    namesChildren: true,
  };
  return assessChildren(family, wanted, context);
}
