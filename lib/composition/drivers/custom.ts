import type { Driver } from '../../engine/driver.ts';
import { formatKey, groupOf, parseKey, typeName, typeOfKey } from '../../model/key.ts';
import { derivedUid } from '../render/identity.ts';
import { assessClaim } from './claim.ts';
import { assessComposite } from './composite.ts';
import { findDefinition, watchDefinition } from './definition.ts';
import { assessDeletion, familyOf, halt, holding } from './family.ts';
import { checkAgainst, describeProblems } from './instance.ts';
import { withTypedText } from './typed-text.ts';

/** Claims and composites. Defaults are filled on each pass, so what is stored is the same whatever came first. */
export const customDriver: Driver = {
  async admit({ apiVersion, kind, metadata: { name, namespace }, spec = {} }, source, { store }) {
    const parts = { group: groupOf(apiVersion), kind, namespace, name };
    const uid = derivedUid(formatKey(parts));
    const definition = await findDefinition(typeName(parts), store);
    if (!definition) return { spec: withTypedText(spec, source), uid };
    const checked = checkAgainst(definition, parts, { apiVersion, spec }, source);
    return 'problems' in checked ? checked : { spec: checked.meant, uid };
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
