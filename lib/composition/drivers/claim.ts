import { subscribers } from '../../engine/dependants.ts';
import type { Assessment, PassContext } from '../../engine/driver.ts';
import { secretName } from '../../engine/secrets.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import { formatKey, groupOf, type Key, parseKey, shortKey, typeName, typeOfKey } from '../../model/key.ts';
import { topics } from '../../model/message.ts';
import { PAUSED } from '../../model/owner.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { conditionOf, isReady } from '../../model/status.ts';
import { derivedName } from '../render/identity.ts';
import { CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL, COMPOSITE_LABEL } from '../render/metadata.ts';
import { assessChildren } from './children.ts';
import { type Family, halt, notReady } from './family.ts';
import { type Checked, describeProblems, showing } from './instance.ts';
import { secretOf } from './secret.ts';
import type { Words } from './standing.ts';
import { admitChild } from './takeover.ts';

/** As with kubectl. */
export const DEFAULT_NAMESPACE = 'default';
const CLAIM_FIELDS = ['resourceRef', 'compositeDeletePolicy', 'writeConnectionSecretToRef'];

/** The claim that a composite's `claimRef` names. */
export function claimNamedBy({ spec: { claimRef } }: ResourceRecord): Key | undefined {
  if (!isObject(claimRef)) return undefined;
  const { apiVersion, kind, namespace, name } = claimRef;
  return formatKey({
    group: groupOf(String(apiVersion)),
    kind: String(kind),
    namespace: String(namespace),
    name: String(name),
  });
}

/**
 * The claim's composite, if it has one, and its name. A claim never chooses that name, since the name leads to the
 * owner tags: it binds only to a composite that names the claim in turn, which no one in a namespace can write.
 */
async function bindingOf(
  { record, children }: Family,
  { definition, machinery: { resourceRef } }: Checked,
  { store, subscribe }: PassContext,
): Promise<{ name: string; existing?: ResourceRecord | undefined } | Words> {
  const claim = parseKey(record.key);
  const { namespace = DEFAULT_NAMESPACE } = claim;
  const derived = derivedName([namespace, claim.name], [record.key]);
  const boundTo = (existing: ResourceRecord): { name: string; existing: ResourceRecord } => ({
    name: parseKey(existing.key).name,
    existing,
  });
  const [own] = children.values();
  if (resourceRef && resourceRef.kind !== definition.kind)
    return { reason: 'InvalidSpec', message: `spec.resourceRef.kind: must be ${definition.kind}.` };
  if (own && resourceRef && resourceRef.name !== boundTo(own).name)
    return {
      reason: 'InvalidSpec',
      message: `spec.resourceRef: it is bound to ${shortKey(own.key)}; name that, or none.`,
    };
  if (own) return boundTo(own);

  const isOffered = (other: ResourceRecord): boolean =>
    typeOfKey(other.key) === typeName(definition) &&
    !parseKey(other.key).namespace &&
    !other.controller &&
    !other.deletion &&
    claimNamedBy(other) === formatKey({ ...claim, namespace });
  if (!resourceRef) {
    const [offered] = await subscribers(store, topics.record(formatKey({ ...claim, namespace })), isOffered);
    return offered ? boundTo(offered) : { name: derived };
  }
  const key = formatKey({ ...definition, name: resourceRef.name });
  await subscribe(topics.record(key));
  const named = await store.get(key);
  if (named && isOffered(named)) return boundTo(named);
  const message = `Waiting for the export of ${shortKey(key)}, with a claimRef that names this claim. Nothing is created meanwhile; remove resourceRef to start afresh.`;
  return { reason: 'WaitingForReference', message };
}

function compositeOf(record: ResourceRecord, checked: Checked, name: string): JsonObject {
  const claim = parseKey(record.key);
  const { namespace = DEFAULT_NAMESPACE } = claim;
  const { apiVersion } = record;
  const spec = Object.fromEntries(Object.entries(checked.meant).filter(([field]) => !CLAIM_FIELDS.includes(field)));
  // A pause reaches the composite by itself, and must end with the claim's.
  const { [PAUSED]: _, ...annotations } = record.annotations;
  const labels = {
    ...record.labels,
    [COMPOSITE_LABEL]: name,
    [CLAIM_NAME_LABEL]: claim.name,
    [CLAIM_NAMESPACE_LABEL]: namespace,
  };
  return {
    apiVersion,
    kind: checked.definition.kind,
    metadata: { name, labels, annotations },
    spec: { ...spec, claimRef: { apiVersion, kind: claim.kind, namespace, name: claim.name } },
  };
}

/** A claim has one child, its composite, and says what that says. */
export async function assessClaim(family: Family, checked: Checked, context: PassContext): Promise<Assessment> {
  const { record } = family;
  const binding = await bindingOf(family, checked, context);
  if ('reason' in binding) return halt(family, binding);
  const { name, existing } = binding;
  const admitted = await admitChild(compositeOf(record, checked, name), existing, context);
  if ('problems' in admitted)
    return halt(family, {
      reason: 'InvalidSpec',
      message: `As a ${checked.definition.kind}: ${describeProblems(admitted.problems)}.`,
    });

  const status = existing?.status;
  const secret = checked.machinery.writeConnectionSecretToRef;
  const { namespace = DEFAULT_NAMESPACE } = parseKey(record.key);
  const resourceRef = { apiVersion: record.apiVersion, kind: checked.definition.kind, name };
  return assessChildren(
    family,
    {
      children: [{ slot: 'composite', existing, admitted }],
      notes: { shown: showing(record, { ...checked.whole, resourceRef }) },
      shown: {
        ready:
          status && isReady(status)
            ? { reason: 'Available' }
            : notReady(record, conditionOf(status, 'Ready')?.message ?? ''),
        details: status?.details,
      },
      remark: conditionOf(status, 'Synced')?.message ?? '',
      publication: secret && {
        name: secretName(context.installation, { name: secret.name, namespace }),
        details: async () => (existing ? secretOf(existing, context) : {}),
      },
      namesChildren: false,
    },
    context,
  );
}
