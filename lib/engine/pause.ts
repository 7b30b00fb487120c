import { shortKey } from '../model/key.ts';
import { PAUSED } from '../model/owner.ts';
import type { ResourceRecord } from '../model/record.ts';
import type { Verdict } from '../model/status.ts';
import type { Brake, Store } from '../store/store.ts';

const DEEPEST_NESTING = 16;

/** Why the record itself is paused, if it is. */
export function ownPause({ paused, annotations, spec }: ResourceRecord): string | undefined {
  if (paused) return `by ${paused.by}`;
  if (annotations[PAUSED] === 'true') return `by the annotation ${PAUSED}`;
  return Array.isArray(spec.managementPolicies) && spec.managementPolicies.length === 0
    ? 'by empty managementPolicies'
    : undefined;
}

/** Each pass looks up through whatever composed the record, so that pausing a claim stops its children at once. */
export async function pauseVerdict(store: Store, record: ResourceRecord): Promise<Verdict | undefined> {
  let current: ResourceRecord | undefined = record;
  for (let depth = 0; current && depth < DEEPEST_NESTING; depth++) {
    const how = ownPause(current);
    if (how)
      return {
        reason: 'ReconcilePaused',
        message: current === record ? `Paused ${how}.` : `${shortKey(current.key)} is paused ${how}.`,
      };
    current = current.controller ? await store.get(current.controller) : undefined;
  }
  return undefined;
}

export function describeBrake(brake: Brake): string {
  return brake.reason === 'restored'
    ? 'This table was restored from another, so the installation only observes.'
    : `The installation was paused by ${brake.by}, and only observes.`;
}
