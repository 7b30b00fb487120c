import { digest } from '../../model/digest.ts';
import { sameJson } from '../../model/json.ts';
import { shortKey } from '../../model/key.ts';
import type { Kind } from '../../model/kind.ts';
import { EXTERNAL_NAME, OWNER_TAG } from '../../model/owner.ts';
import { LEASE_MS } from '../../model/ports.ts';
import type { CreateRequest, Intent, Values } from '../../model/record.ts';
import { describeForeignSecret } from '../secrets.ts';
import { canonical } from './compare.ts';
import { decideDeletion } from './decide-deletion.ts';
import { asking, attemptAt, type Decision, saying, tryAction } from './decision.ts';
import { firmWaits, tagPath } from './desire.ts';
import type { Facts } from './facts.ts';
import type { Presence } from './locate.ts';
import { undoable, withApplied } from './memory.ts';
import { addressIn } from './targets.ts';

/** How long reads get to catch up with a create before anyone is told, or a unique one is sent again. */
const GRACE_MS = 5000;

/** Two creates with one fingerprint would be the same unique resource. */
export function fingerprintOf(kind: Kind, values: Values, id: string | undefined): string {
  const fixed = Object.entries(kind.fields).filter(
    ([, field]) => field.form !== 'setting' && field.change === 'replace',
  );
  return digest(id ?? fixed.map(([path, field]) => canonical(field, values[path])));
}

export function waitingOnReferences({ desire }: Facts, base: Decision): Decision {
  if (desire.cycle)
    return saying(base, 'ReferenceCycle', `These wait for each other: ${desire.cycle.map(shortKey).join(' → ')}.`);
  const waits = [...new Set(desire.waits.filter((wait) => wait.strength !== 'optional').map((wait) => wait.what))];
  return saying(base, 'WaitingForReference', `Waiting for ${waits.join('; ')}.`);
}

/** The token is the record's version, which is random and which only one intent is ever written over. */
function requestOf({ kind, desire, record }: Facts): CreateRequest {
  const waiting = desire.waits.filter((wait) => kind.fields[wait.field]?.form !== 'list').map((wait) => wait.field);
  const values = Object.fromEntries(Object.entries(desire.values).filter(([path]) => !waiting.includes(path)));
  return { name: desire.name, values, tags: { ...desire.tags, [OWNER_TAG]: desire.owner }, token: record.version };
}

/** Step 2 of the creation guard: the intent is written ahead, and counts as sent until we know better. */
function send(
  facts: Facts,
  base: Decision,
  { place, id, request }: Pick<Intent, 'place' | 'id' | 'request'>,
  earlier?: Intent,
): Decision {
  const { kind, now, lagWindowMs } = facts;
  const intent = { place, id, request, sentAt: earlier?.sentAt ?? now, settlesAt: now + LEASE_MS + lagWindowMs };
  const { applied } = withApplied(
    base.state,
    undoable(facts, [...Object.keys(request.values), ...Object.keys(request.tags).map(tagPath)]),
  );
  const bindings = id === undefined ? undefined : [addressIn(kind, place, id)];
  const action = {
    type: 'create',
    place,
    id,
    request,
    earlier,
    ...attemptAt(facts, 'create', request.values),
  } as const;
  return tryAction(facts, saying(base, 'Creating', 'Creating it.'), action, {
    intent,
    applied,
    bindings,
    external: undefined,
  });
}

/** Nothing was found, and no create of ours can be under way. */
export function decideCreation(facts: Facts, given: Decision): Decision {
  const { kind, desire, presence, secrets } = facts;
  const { place, id, externalName, secretName } = desire;
  const base = {
    ...given,
    state: { ...given.state, intent: undefined, bindings: undefined, applied: undefined },
    spendsApproval: true,
  };
  if (!place || firmWaits(desire).length > 0) return waitingOnReferences(facts, base);
  if (presence.is === 'unknown-id') {
    const where = kind.global ? `account ${place.account}` : `${place.region} of account ${place.account}`;
    return saying(
      base,
      'ExternalNotFound',
      `There is no ${kind.kind} ${externalName} in ${where}. Correct the annotation ${EXTERNAL_NAME}, or remove it to create one.`,
    );
  }
  if (!desire.may.create) {
    return saying(
      base,
      'ExternalNotFound',
      `It was not found, and managementPolicies does not allow Create. The annotation ${EXTERNAL_NAME} names a resource to observe.`,
    );
  }
  if (presence.is === 'absent' && presence.holder)
    return saying(base, 'Creating', `${shortKey(presence.holder.key)} declares the same, and is creating it.`, {
      wake: 'poll',
    });
  if (secretName && secrets[secretName]?.standing === 'foreign')
    return saying(base, 'Conflict', describeForeignSecret(secretName));
  if (kind.secretKeys && !secretName)
    return saying(
      base,
      'InvalidSpec',
      'Set writeConnectionSecretToRef: AWS shows the secret only once, and it would be lost.',
    );
  return send(facts, base, { place, id, request: requestOf(facts) });
}

/** The recorded resource was not in the read. Only a unique kind can be sent again before the lag window has passed. */
export function decideUnseen(facts: Facts, base: Decision): Decision {
  const { kind, record, desire, now, lagWindowMs } = facts;
  const { external } = record.state;
  const { place, id } = desire;
  if (!external) return base;
  const request = requestOf(facts);
  // Some creates overwrite, so other values could hide behind a read that shows the first.
  const overdue = now >= external.settlesAt - lagWindowMs + GRACE_MS && external.unproven === digest(request.values);
  const repeatable =
    kind.identity === 'unique' &&
    !record.deletion &&
    desire.may.create &&
    sameJson(place, external.place) &&
    firmWaits(desire).length === 0 &&
    external.fingerprint === fingerprintOf(kind, desire.values, id) &&
    (external.progress !== 'sent' || overdue);
  if (!repeatable || !place) {
    const message = `AWS does not show ${external.id}. That may be lag until ${new Date(external.settlesAt).toISOString()}.`;
    return saying(
      base,
      record.deletion ? 'Deleting' : external.progress === 'sent' ? 'Creating' : 'Confirming',
      message,
      { wake: 'poll' },
    );
  }
  return send(facts, base, { place, id, request }, { place, id, request, sentAt: now, settlesAt: external.settlesAt });
}

/** A create may have been sent, and a look-up found nothing. */
export function decideUncertain(
  facts: Facts,
  base: Decision,
  { intent, suspects }: Extract<Presence, { is: 'uncertain' }>,
): Decision {
  const { kind, record, desire, now } = facts;
  const settled = now >= intent.settlesAt;
  const approval = {
    digest: digest(['create', intent.request.token, suspects]),
    summary: record.deletion
      ? 'drop the record'
      : desire.may.create
        ? `send the create of the ${kind.kind} again`
        : 'forget that create',
  };
  const approved = record.approval?.digest === approval.digest;
  const until = new Date(intent.settlesAt).toISOString();
  const candidates =
    suspects.length > 0
      ? ` It may have made ${suspects.join(' or ')}, which is left alone: check, and delete it if it is unused.`
      : '';
  const unsure = (): Decision => {
    const message = `A create was sent at ${new Date(intent.sentAt).toISOString()}, and no answer or trace of it has come.${candidates} Approve to ${approval.summary}.`;
    return asking(
      { ...base, wake: settled ? undefined : 'poll', spendsApproval: true },
      'CreateUncertain',
      message,
      approval,
    );
  };

  if (record.deletion) {
    if (suspects.length > 0 && !approved && !record.deletion.release) return unsure();
    return settled
      ? decideDeletion(facts, base)
      : saying(base, 'Deleting', `A create may still show up. Looking for it until ${until}.`, { wake: 'poll' });
  }
  if (kind.identity === 'tag-only') {
    if (approved)
      return settled
        ? decideCreation(facts, base)
        : saying(base, 'Approved', `The first create may still show up, so the next waits until ${until}.`, {
            wake: 'poll',
          });
    return settled || now >= intent.sentAt + GRACE_MS
      ? unsure()
      : saying(base, 'Creating', 'Looking for the outcome of a create.', { wake: 'poll' });
  }
  const { request } = intent;
  const outdated = !sameJson(
    [request.name, request.values, intent.place],
    [desire.name, requestOf(facts).values, desire.place],
  );
  // With no tag to look for, only its token can tell whether a suspect is ours, so even an outdated request is resent.
  if (settled && outdated && suspects.length === 0) return decideCreation(facts, base);
  if (!desire.may.create) {
    if (settled) return suspects.length > 0 && !approved ? unsure() : decideCreation(facts, base);
    return saying(base, 'Confirming', `A create may still show up. Looking for it until ${until}.`, { wake: 'poll' });
  }
  const decision = send(facts, base, intent, settled ? undefined : intent);
  // While the earlier send may have taken effect, a refusal of this one proves nothing, so keep looking.
  if (decision.action || settled) return decision;
  const duplicate = decision.verdict.reason === 'Conflict';
  return duplicate
    ? saying(decision, 'Confirming', 'AWS says that it exists, but does not show it yet.', { wake: 'poll' })
    : { ...decision, wake: 'poll' };
}
