import type { Driver } from '../../engine/driver.ts';
import { formatKey, groupOf, type KeyParts, parseKey, shortKey, typeName, typeOfKey } from '../../model/key.ts';
import type { Problem } from '../../model/problem.ts';
import type { Store } from '../../store/store.ts';
import { derivedUid } from '../render/identity.ts';
import { assessClaim, DEFAULT_NAMESPACE } from './claim.ts';
import { assessComposite } from './composite.ts';
import { findDefinition, watchDefinition } from './definition.ts';
import { assessDeletion, familyOf, halt, holding } from './family.ts';
import { checkAgainst, describeProblems } from './instance.ts';
import { withTypedText } from './typed-text.ts';

/** To Kubernetes, no namespace and `default` are the same. Here they are two keys, which would compose everything twice. */
async function refuseTwin(parts: KeyParts, store: Store): Promise<Problem | undefined> {
  const { namespace } = parts;
  if (namespace && namespace !== DEFAULT_NAMESPACE) return undefined;
  const twin = await store.get(formatKey({ ...parts, namespace: namespace ? undefined : DEFAULT_NAMESPACE }));
  if (!twin || twin.deletion || (await store.get(formatKey(parts)))) return undefined;
  const advice = namespace
    ? 'leave the namespace out'
    : `set it to ${DEFAULT_NAMESPACE}, or pass -n ${DEFAULT_NAMESPACE}`;
  return {
    path: ['metadata', 'namespace'],
    message: `${shortKey(twin.key)} exists, and this would be a second one; ${advice}`,
  };
}

/** Claims and composites. Defaults are filled on each pass, so what is stored is the same whatever came first. */
export const customDriver: Driver = {
  async admit({ apiVersion, kind, metadata: { name, namespace }, spec = {} }, source, { store }) {
    const parts = { group: groupOf(apiVersion), kind, namespace, name };
    const uid = derivedUid(formatKey(parts));
    const definition = await findDefinition(typeName(parts), store);
    if (!definition) return { spec: withTypedText(spec, source), uid };
    const checked = checkAgainst(definition, parts, { apiVersion, spec }, source);
    if ('problems' in checked) return checked;
    const twin =
      checked.role === 'claim' || definition.scope === 'Namespaced' ? await refuseTwin(parts, store) : undefined;
    return twin ? { problems: [twin] } : { spec: checked.meant, uid };
  },

  async assess(record, context) {
    const stored = await familyOf(record, context);
    if (record.deletion) return assessDeletion(stored, context);
    const parts = parseKey(record.key);
    const found = await watchDefinition(typeOfKey(record.key), context);
    if (!found) {
      const message = `Waiting for a CompositeResourceDefinition that defines ${parts.kind} in ${parts.group}.`;
      return halt(stored, { reason: 'WaitingForDefinition', message });
    }
    const family = holding(stored, found.key);
    const checked = checkAgainst(found.definition, parts, record);
    if ('problems' in checked)
      return halt(family, { reason: 'InvalidSpec', message: `${describeProblems(checked.problems)}.` });
    return checked.role === 'claim' ? assessClaim(family, checked, context) : assessComposite(family, checked, context);
  },
};
