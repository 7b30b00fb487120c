import { type Key, shortKey } from '../../model/key.ts';
import { OWNER_TAG } from '../../model/owner.ts';
import { LEASE_MS } from '../../model/ports.ts';
import type { External } from '../../model/record.ts';
import { listKeys } from '../dependants.ts';
import { decideRestart } from './decide-restart.ts';
import { attemptAt, type Decision, saying, tryAction } from './decision.ts';
import type { Facts } from './facts.ts';
import { isHeld, type Present } from './locate.ts';

export function describeBlockedReplacement(dependants: Key[]): string {
  return `It cannot be replaced while it is used by ${listKeys(dependants)}. Delete what uses it first, and apply that again afterwards.`;
}

/** Deletes the resource in AWS, for good or to replace it, once its dependants allow. */
export function removeFromAws(facts: Facts, base: Decision, { sighting }: Present, external: External): Decision {
  const { dependants, record, now, lagWindowMs } = facts;
  const reason = record.deletion ? 'Deleting' : 'Replacing';
  const underWay = sighting.phase === 'deleting' || (external.removal?.accepted && now < external.removal.settlesAt);
  if (underWay) return saying(base, reason, `AWS is deleting ${sighting.id}.`, { wake: 'poll' });
  if (!dependants) return { ...base, needsDependants: true };
  if (dependants.length > 0) {
    return record.deletion
      ? saying(base, 'WaitingForDependants', `It is still used by ${listKeys(dependants)}.`)
      : saying(base, 'RequiresReplacement', describeBlockedReplacement(dependants));
  }
  const removal = { accepted: false, settlesAt: now + LEASE_MS + lagWindowMs };
  const action = { type: 'delete', ...attemptAt(facts, 'delete', sighting.id) } as const;
  return tryAction(facts, saying(base, reason, `Deleting ${sighting.id}.`), action, {
    external: { ...external, removal },
  });
}

/** The record goes only once the resource is gone, or is to stay. */
export function decideDeletion(facts: Facts, base: Decision): Decision {
  const { record, desire, presence, sharer } = facts;
  const { external, secret } = base.state;
  const release = record.deletion?.release ?? false;
  const keeps = release || !desire.may.delete;
  const deleting = saying(base, 'Deleting', '');

  if (presence.is !== 'present') {
    if (!secret || keeps || presence.is === 'conflict') return { ...deleting, finished: true };
    return tryAction(facts, deleting, { type: 'delete-secret', name: secret, ...attemptAt(facts, 'secret', secret) });
  }
  // The holder may have seen this spec still standing, and be about to leave the relation to it.
  if (presence.holder?.deletion)
    return saying(base, 'Deleting', `Waiting for ${shortKey(presence.holder.key)}, which declares the same.`);
  if (!isHeld(external) || sharer) return { ...deleting, finished: true };
  if (!keeps) return removeFromAws(facts, base, presence, external);

  const restarting = decideRestart(facts, base, presence, []);
  if (restarting) return restarting;
  if (!release || presence.tags?.[OWNER_TAG] !== desire.owner) return { ...deleting, finished: true };
  return tryAction(facts, saying(base, 'Deleting', 'Removing the owner tag.'), {
    type: 'untag',
    ...attemptAt(facts, 'untag', external.id),
  });
}
