import { digest } from '../../model/digest.ts';
import { EXTERNAL_NAME, OWNER_TAG } from '../../model/owner.ts';
import type { External, State } from '../../model/record.ts';
import type { Verdict } from '../../model/status.ts';
import { nextBackoff } from '../backoff.ts';
import { entryPath, managedLists, pairEntries, recordedDigests } from './compare.ts';
import {
  decideCreation,
  decideUncertain,
  decideUnseen,
  fingerprintOf,
  waitingOnReferences,
} from './decide-creation.ts';
import { decideDeletion } from './decide-deletion.ts';
import { decideUpdates } from './decide-updates.ts';
import { asking, type Decision, saying } from './decision.ts';
import { firmWaits } from './desire.ts';
import type { Facts } from './facts.ts';
import { isHeld, type Present } from './locate.ts';
import { nextDrift } from './memory.ts';
import { addressIn } from './targets.ts';

const MOST_RETIRED = 20;

const READINESS = {
  pending: 'Creating',
  ready: 'Available',
  unavailable: 'Unavailable',
  deleting: 'Deleting',
  gone: 'Unavailable',
} as const;

/** A pure function from what was read to what to do. */
export function decide(facts: Facts): Decision {
  const { presence, record } = facts;
  const base = starting(facts);
  switch (presence.is) {
    case 'present':
      return decidePresent(facts, base, presence);
    case 'vanished':
      return forget(facts, base, presence.note);
    case 'unseen':
      return decideUnseen(facts, base);
    case 'uncertain':
      return decideUncertain(facts, base, presence);
    case 'conflict':
      return record.deletion ? decideDeletion(facts, base) : saying(base, 'Conflict', presence.message);
    case 'unread':
      return record.deletion ? decideDeletion(facts, base) : waitingOnReferences(facts, base);
    case 'unknown-id':
    case 'absent':
      return record.deletion ? decideDeletion(facts, base) : decideCreation(facts, base);
  }
}

/** What holds whatever is decided. Until a read shows the resource, it is not ready. */
function starting(facts: Facts): Decision {
  const { record, desire, presence } = facts;
  const { external } = record.state;
  const state: State = {
    ...record.state,
    external: isHeld(external) || presence.is === 'present' ? external : undefined,
    choices: desire.choices,
    holds: desire.holds,
    waitingFor: firmWaits(desire).flatMap((wait) => wait.key ?? []),
  };
  const lost = record.state.retired !== undefined || external?.progress === 'usable' || presence.is === 'conflict';
  const verdict: Verdict = {
    reason: 'Creating',
    message: '',
    ready: { reason: record.deletion ? 'Deleting' : lost ? 'Unavailable' : 'Creating' },
  };
  if (!state.external) Object.assign(verdict, { externalName: undefined, atProvider: undefined });
  return {
    state,
    verdict,
    keepsEdges: record.deletion !== undefined,
    wake: desire.usesSelector && facts.cause === 'dependency' ? 'recheck' : undefined,
  };
}

function decidePresent(facts: Facts, given: Decision, present: Present): Decision {
  const { kind, record, desire } = facts;
  const { sighting, standing, place, tags } = present;
  const name = sighting.externalName ?? sighting.id;
  const takeover = {
    digest: digest(['take over', sighting.id, tags?.[OWNER_TAG]]),
    summary: `take ${name} over from ${tags?.[OWNER_TAG]}`,
  };
  if (standing === 'contested' && record.approval?.digest !== takeover.digest) {
    const message = `${name} is tagged as owned by ${tags?.[OWNER_TAG]}. Release it there, or approve to take it over.`;
    return asking({ ...given, spendsApproval: true }, 'Conflict', message, takeover);
  }

  const known = standing === 'held' && record.state.external ? record.state.external : takeOn(facts, present);
  const progress =
    sighting.phase === 'ready' || sighting.phase === 'unavailable'
      ? 'usable'
      : known.progress === 'sent'
        ? 'seen'
        : known.progress;
  // With no tag to know it by, holding on to a predecessor's id would make ours look like someone else's.
  const mayBePredecessor = known.resent && !kind.tagging && facts.now < known.settlesAt;
  const external: External = { ...known, place, uid: mayBePredecessor ? undefined : sighting.uid, progress };
  const bindings = isHeld(external) ? [addressIn(kind, place, sighting.id)] : undefined;
  // An annotation that was set later to what the resource is already called has nothing left to ask for.
  const honoured =
    isHeld(external) && (standing !== 'held' || desire.externalName === name) ? desire.externalName : undefined;
  const usable = external.removal?.accepted || record.deletion ? 'deleting' : sighting.phase;
  const base: Decision = {
    ...given,
    state: { ...given.state, external, bindings, intent: undefined, adopted: honoured ?? given.state.adopted },
    verdict: {
      ...given.verdict,
      ready: { reason: READINESS[usable], message: sighting.note },
      externalName: name,
      atProvider: sighting.outputs,
    },
  };
  const [address] = bindings ?? [];
  if (address && !external.bound) {
    // It is ready for others only once it is ours.
    const verdict = { ...base.verdict, ready: given.verdict.ready ?? base.verdict.ready };
    return saying({ ...base, verdict }, 'Creating', `Taking on ${name}.`, { action: { type: 'bind', address } });
  }
  if (record.deletion) return decideDeletion(facts, base);
  const { externalName } = desire;
  if (
    standing === 'held' &&
    !kind.idOf &&
    externalName &&
    externalName !== base.state.adopted &&
    !record.state.retired?.includes(externalName)
  ) {
    return saying(
      base,
      'Conflict',
      `The annotation ${EXTERNAL_NAME} names ${externalName}, but this resource is ${name}. Release it first to adopt another.`,
    );
  }
  return decideUpdates(facts, base, present, external);
}

/** The record of a resource that has just been found. What no read returns is taken to be as the spec says. */
function takeOn(facts: Facts, { sighting, place, standing, tags }: Present): External {
  const { kind, record, desire, now, lagWindowMs } = facts;
  const { intent } = record.state;
  const values = intent?.request.values ?? desire.values;
  const common = { id: sighting.id, place, recorded: recordedDigests(kind, values), progress: 'seen' } as const;
  if (standing === 'observed' || standing === 'shared') return { ...common, origin: standing, settlesAt: 0 };
  const fingerprint = fingerprintOf(kind, values, intent ? intent.id : desire.id);
  if (standing === 'created' && intent)
    return {
      ...common,
      origin: 'created',
      settlesAt: intent.settlesAt,
      fingerprint,
      unproven: digest(values),
      resent: true,
      finishing: true,
    };
  const inherited = managedLists(kind, desire).flatMap(([path, field]) =>
    pairEntries(field, undefined, sighting.observed).map(([id]) => entryPath(path, id)),
  );
  const formerOwner = standing === 'contested' ? tags?.[OWNER_TAG] : undefined;
  // What has our tag, or is part of something that has, may have been created a moment ago.
  const settlesAt = standing === 'reclaimed' || kind.parent ? now + lagWindowMs : 0;
  return {
    ...common,
    origin: 'adopted',
    settlesAt,
    fingerprint,
    inherited,
    formerOwners: formerOwner ? [formerOwner] : undefined,
  };
}

/** Retires a resource that is shown to be gone. The next assessment starts from the look-up. */
function forget(facts: Facts, base: Decision, note: string | undefined): Decision {
  const { record, now } = facts;
  const { external, backoffs, lateInitialized } = record.state;
  const name = record.status.externalName ?? external?.id;
  const ours = external?.removal !== undefined || record.deletion !== undefined;
  const stillborn = !ours && external?.progress !== 'usable' && backoffs?.create;
  const failure = {
    class: 'refused',
    message: `${name} ended before it was ready${note ? `: ${note}` : '.'}`,
  } as const;
  const create =
    stillborn && note
      ? nextBackoff(stillborn, stillborn.digest, failure, now, 0.5)
      : external?.secretPending || stillborn
        ? backoffs?.create
        : undefined;
  const retired = [...new Set([...(record.state.retired ?? []), external?.id, external?.uid, name])].filter(
    (id) => id !== undefined,
  );
  const state: State = {
    ...base.state,
    ...{
      external: undefined,
      bindings: undefined,
      unconfirmed: undefined,
      consent: undefined,
      restart: undefined,
      refusedRestart: undefined,
      applied: undefined,
    },
    // The first stays, since a literal beside a reference may still name it.
    retired: retired.length > MOST_RETIRED ? [...retired.slice(0, 1), ...retired.slice(1 - MOST_RETIRED)] : retired,
    lateInitialized: ours ? undefined : lateInitialized,
    backoffs: create && { create },
    drift: ours || stillborn ? base.state.drift : nextDrift(facts, ['']),
  };
  return {
    ...base,
    state,
    verdict: {
      ...base.verdict,
      reason: record.deletion ? 'Deleting' : 'Creating',
      message: `${name} is gone.`,
      externalName: undefined,
      atProvider: undefined,
    },
    action: { type: 'record', summary: `note that ${name} is gone` },
    spendsApproval: true,
    drift: ours || stillborn ? undefined : { message: `${name} was deleted outside trueup.` },
  };
}
