import { sameJson } from '../../model/json.ts';
import type { External } from '../../model/record.ts';
import { type Details, describeForeignSecret } from '../secrets.ts';
import type { Gap } from './compare.ts';
import { attemptAt, type Decision, saying, tryAction } from './decision.ts';
import type { Facts } from './facts.ts';
import type { Present } from './locate.ts';

const PATH = 'writeConnectionSecretToRef';

/** What only the create gave, if a secret of ours still holds it. */
export function mintedDetails({ kind, secrets }: Facts, { sighting }: Present): Details | undefined {
  const keys = kind.secretKeys ?? [];
  const name = sighting.externalName ?? sighting.id;
  const stored = Object.values(secrets).flatMap((secret) => (secret.standing === 'ours' ? [secret.details] : []));
  return stored.find((details) => details[keys[0] ?? ''] === name && keys.every((key) => details[key]));
}

/** A secret that AWS shows only once can be had again only with a new resource. */
export function lostSecretGaps(facts: Facts, present: Present, external: External): Gap[] {
  const { kind, desire, secrets, record } = facts;
  const once = external.origin === 'created' || record.state.secret !== undefined;
  const restorable = Object.values(secrets).some((secret) => secret.standing === 'hidden');
  if (!kind.secretKeys || !desire.secretName || !once || restorable || mintedDetails(facts, present)) return [];
  return [{ path: PATH, field: PATH, desired: desire.secretName, observed: null, change: 'replace' }];
}

/** Undefined when the connection secret is as it should be, or there is nothing to write. */
export function decideSecret(facts: Facts, base: Decision, present: Present): Decision | undefined {
  const { kind, desire, secrets } = facts;
  const { secretName: name } = desire;
  const writing = saying(base, 'Updating', 'Writing its connection secret.');
  const hidden = Object.keys(secrets).find((each) => secrets[each]?.standing === 'hidden');
  if (hidden && name)
    return tryAction(facts, writing, {
      type: 'store-secret',
      name: hidden,
      details: undefined,
      ...attemptAt(facts, 'secret', hidden),
    });

  const details = { ...mintedDetails(facts, present), ...kind.connection?.(present.sighting.observed) };
  const stored = name === undefined ? undefined : secrets[name];
  if (name && stored && Object.keys(details).length > 0) {
    if (stored.standing === 'foreign') return saying(base, 'Conflict', describeForeignSecret(name));
    if (stored.standing !== 'ours' || !sameJson(stored.details, details)) {
      return tryAction(
        facts,
        writing,
        { type: 'store-secret', name, details, ...attemptAt(facts, 'secret', name) },
        { secret: base.state.secret ?? name },
      );
    }
  }
  const { secret: former } = base.state;
  if (former && former !== name)
    return tryAction(facts, writing, { type: 'delete-secret', name: former, ...attemptAt(facts, 'secret', former) });
  if (former || stored?.standing !== 'ours') return undefined;
  return {
    ...writing,
    state: { ...base.state, secret: name },
    action: { type: 'record', summary: 'note its connection secret' },
  };
}
