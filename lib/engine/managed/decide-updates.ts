import { digest } from '../../model/digest.ts';
import { shortKey } from '../../model/key.ts';
import type { External, State } from '../../model/record.ts';
import { type PendingApproval, REASONS } from '../../model/status.ts';
import { compare, describeGaps, differenceOf, type Gap } from './compare.ts';
import { waitingOnReferences } from './decide-creation.ts';
import { removeFromAws } from './decide-deletion.ts';
import { decideRestart } from './decide-restart.ts';
import { decideSecret, lostSecretGaps, mintedDetails } from './decide-secret.ts';
import { asking, backoffOf, type Decision, saying, wordsOnBackoff } from './decision.ts';
import { firmWaits } from './desire.ts';
import { editsOf, updating } from './edits.ts';
import type { Facts } from './facts.ts';
import { isHeld, type Present } from './locate.ts';
import { attributeLate, fightEndsAt, nextDrift, outsideChanges, remember } from './memory.ts';

/** The gaps, by what may be done about each. */
interface Triage {
  allowed: Gap[];
  /** They wait for `approve`. */
  unapproved: Gap[];
  /** `managementPolicies` or `deletionPolicy` rules them out. */
  forbidden: Gap[];
}

/** For a resource that exists and is to stay: compare, then close what may be closed. */
export function decideUpdates(facts: Facts, given: Decision, present: Present, found: External): Decision {
  const { phase, id } = present.sighting;
  const { removal } = found;
  if (phase === 'deleting' || (removal?.accepted && facts.now < removal.settlesAt)) {
    return saying(given, 'Replacing', `AWS is deleting ${id}. It will be created again.`, { wake: 'poll' });
  }
  if (present.sighting.remains && isHeld(found) && facts.desire.may.delete)
    return removeFromAws({ ...facts, dependants: [] }, given, present, found);
  const slots = compare(facts.kind, facts.desire, given.state, found, present, facts.reading);
  const lost = lostSecretGaps(facts, present, found);
  if (lost.length > 0 && !found.secretPending && facts.now < found.settlesAt)
    return saying(given, 'Confirming', 'Its connection secret may not show in reads yet.', { wake: 'poll' });
  const gaps = [...slots.filter((slot): slot is Gap => slot.change !== undefined), ...lost];
  const compared = { ...given, verdict: { ...given.verdict, differences: gaps.map(differenceOf) } };
  if (phase === 'pending' && !given.state.restart) {
    return saying(
      compared,
      found.progress === 'usable' ? 'Updating' : 'Creating',
      `Waiting for AWS to finish with ${id}.`,
      { wake: 'poll' },
    );
  }

  // Made from these very values, it differs by a lagging read or by AWS's own choice, and so would its replacement.
  const bornDifferent =
    found.unproven === digest(facts.desire.values) &&
    slots.some((slot) => slot.change === 'replace' && slot.field in facts.kind.fields);
  if (bornDifferent && facts.now < found.settlesAt)
    return saying(given, 'Confirming', `Waiting for AWS to show all of ${id}.`, { wake: 'poll' });

  const undeclared = new Set(gaps.filter((gap) => gap.desired === null).map((gap) => gap.path));
  const incomplete = (path: string): boolean => facts.desire.waits.some((wait) => path.startsWith(`${wait.field}[`));
  const external: External = {
    ...found,
    unproven: bornDifferent ? found.unproven : undefined,
    removal: removal && facts.now < removal.settlesAt ? removal : undefined,
    inherited: found.inherited?.filter((path) => undeclared.has(path) || incomplete(path)),
    secretPending: found.secretPending && !mintedDetails(facts, present) ? true : undefined,
  };
  const remembered = { ...compared, state: remember(facts, { ...given.state, external }, slots) };
  const base = withDrift(facts, withConsent(facts, remembered, external, gaps), gaps);
  const triage = triageOf(facts, base.state, external, gaps);
  const needing = (change: Gap['change']): Gap[] => triage.allowed.filter((gap) => gap.change === change);

  // A change that is allowed but cannot be made now must not hold back the others, so each gets its turn.
  const options = [
    needing('replace').length > 0 && firmWaits(facts.desire).length === 0
      ? removeFromAws(facts, base, present, external)
      : undefined,
    base.state.restart && decideRestart(facts, base, present, needing('restart')),
    decideEdits(facts, base, needing('in-place')),
    base.state.restart ? undefined : decideRestart(facts, base, present, needing('restart')),
    present.standing === 'shared' ? undefined : decideSecret(facts, base, present),
  ].filter((option) => option !== undefined);
  return (
    options.find((option) => option.action || option.needsDependants) ?? conclude(facts, base, present, triage, options)
  );
}

function needsConsent({ kind, desire }: Facts, state: State, external: External, gap: Gap): boolean {
  if (gap.change === 'in-place') return external.inherited?.includes(gap.path) ?? false;
  if (gap.change === 'restart') return desire.disruptionPolicy === 'Never' || state.refusedRestart !== undefined;
  if (external.unproven) return true;
  // Nobody can be using a key whose secret was never stored.
  return desire.disruptionPolicy !== 'Replace' && !kind.parent && !external.secretPending;
}

function approvalOf(external: External, gaps: Gap[]): PendingApproval {
  const verb = gaps.some((gap) => gap.change === 'replace')
    ? 'replace it to change'
    : gaps.some((gap) => gap.change === 'restart')
      ? 'restart it to change'
      : 'change';
  return {
    digest: digest([
      external.id,
      external.uid,
      gaps.map(({ path, desired, observed, change }) => [path, desired, observed, change]),
    ]),
    summary: `${verb} ${describeGaps(gaps)}`,
  };
}

const consentTo = ({ desired, change }: Gap): string => digest([desired, change]);

function triageOf(facts: Facts, state: State, external: External, gaps: Gap[]): Triage {
  const { may } = facts.desire;
  const permitted = (gap: Gap): boolean =>
    isHeld(external) &&
    !facts.sharer &&
    (gap.change === 'replace'
      ? may.create && may.delete && (may.update || Boolean(external.secretPending))
      : may.update || (gap.change === 'in-place' && Boolean(external.finishing)));
  const approved = (gap: Gap): boolean =>
    !needsConsent(facts, state, external, gap) || state.consent?.[gap.path] === consentTo(gap);
  return {
    allowed: gaps.filter((gap) => permitted(gap) && approved(gap)),
    unapproved: gaps.filter((gap) => permitted(gap) && !approved(gap)),
    forbidden: gaps.filter((gap) => !permitted(gap)),
  };
}

/** Turns an approval of exactly the pending change into consent, which lasts while each gap does. */
function withConsent(facts: Facts, base: Decision, external: External, gaps: Gap[]): Decision {
  const { approval, generation } = facts.record;
  const refusedRestart = base.state.refusedRestart?.generation === generation ? base.state.refusedRestart : undefined;
  const { unapproved } = triageOf(facts, { ...base.state, refusedRestart }, external, gaps);
  const approved = unapproved.length > 0 && approval?.digest === approvalOf(external, unapproved).digest;
  const consented = gaps.filter(
    (gap) => base.state.consent?.[gap.path] === consentTo(gap) || (approved && unapproved.includes(gap)),
  );
  const consent =
    consented.length > 0 ? Object.fromEntries(consented.map((gap) => [gap.path, consentTo(gap)])) : undefined;
  return {
    ...base,
    state: { ...base.state, consent, refusedRestart: approved ? undefined : refusedRestart },
    spendsApproval: true,
  };
}

function withDrift(facts: Facts, base: Decision, gaps: Gap[]): Decision {
  const drifted = outsideChanges(facts, gaps);
  if (drifted.length === 0) {
    const drift = attributeLate(facts, base.state.drift);
    return drift ? { ...base, state: { ...base.state, drift }, attributes: drift.paths } : base;
  }
  const paths = drifted.map((gap) => gap.path);
  const changes = drifted
    .slice(0, 20)
    .map(differenceOf)
    .map(({ path, desired, observed }) => ({ path, before: desired, after: observed }));
  return {
    ...base,
    state: { ...base.state, drift: nextDrift(facts, paths) },
    drift: { message: `Changed outside trueup: ${paths.slice(0, 20).join(', ')}.`, changes },
  };
}

function mayAddTwice({ kind }: Facts, { unconfirmed }: State, gap: Gap): boolean {
  const field = kind.fields[gap.field];
  return field?.form === 'value' && Boolean(field.additive) && unconfirmed?.[gap.path] !== undefined;
}

function decideEdits(facts: Facts, base: Decision, gaps: Gap[]): Decision | undefined {
  const { drift } = base.state;
  const truce = fightEndsAt(drift, facts.record.changedAt);
  const contested = drift && facts.now < truce ? gaps.filter((gap) => drift.paths.includes(gap.path)) : [];
  const edits = editsOf(
    facts,
    gaps.filter((gap) => !contested.includes(gap) && !mayAddTwice(facts, base.state, gap)),
  );
  const due = edits.filter((edit) => !backoffOf(facts, base.state, edit));
  if (due.length > 0) return updating(facts, base, due);

  const backoffs = edits.flatMap((edit) => backoffOf(facts, base.state, edit) ?? []);
  if (backoffs.length + contested.length === 0) return undefined;
  const wake = Math.min(...backoffs.map((backoff) => backoff.until), ...(contested.length > 0 ? [truce] : []));
  const failures = backoffs.flatMap((backoff) => wordsOnBackoff(facts, backoff) ?? []);
  const worst = failures.find(({ reason }) => REASONS[reason] === 'dirty') ?? failures[0];
  if (worst) return saying(base, worst.reason, failures.map(({ message }) => message).join(' '), { wake });
  if (!drift || contested.length === 0)
    return saying(base, 'Confirming', `Waiting for AWS to show the change of ${describeGaps(gaps)}.`, { wake });
  const who = drift.principals.join(' and ') || 'Someone';
  const message = `${who} changed ${contested.map((gap) => gap.path).join(', ')} back ${drift.rounds} times. The next repair is at ${new Date(truce).toISOString()}.`;
  return saying(base, 'Fight', message, { wake });
}

/** Nothing can be done now. Says the most pressing reason, and `clean` only if there is none at all. */
function conclude(
  facts: Facts,
  given: Decision,
  present: Present,
  { allowed, unapproved, forbidden }: Triage,
  stalled: Decision[],
): Decision {
  const { desire } = facts;
  const state = stalled.find((option) => option.state.restart)?.state ?? given.state;
  const waiting = desire.waits.some((wait) => wait.strength !== 'optional');
  const external = state.external && {
    ...state.external,
    finishing: state.external.finishing && (waiting || allowed.length > 0) ? true : undefined,
  };
  const wakes = stalled.map((option) => option.wake).filter((wake) => wake !== undefined);
  const times = wakes.filter((wake) => typeof wake === 'number');
  const base: Decision = {
    ...given,
    state: { ...state, external, backoffs: stalled.length > 0 ? state.backoffs : undefined },
    wake: wakes.includes('poll') ? 'poll' : times.length > 0 ? Math.min(...times) : given.wake,
  };
  const failed = stalled.find((option) => REASONS[option.verdict.reason] === 'dirty');
  const also = failed ? ` ${failed.verdict.message}` : '';

  if (unapproved.length > 0 && external && !state.restart) {
    const approval = approvalOf(external, unapproved);
    const needs = (change: Gap['change']): boolean => unapproved.some((gap) => gap.change === change);
    if (state.refusedRestart && !needs('replace')) {
      return asking(
        base,
        'ReconcileError',
        `${state.refusedRestart.message} It runs as before. Approve to try again to ${approval.summary}.`,
        approval,
      );
    }
    const reason = needs('replace') ? 'RequiresReplacement' : needs('restart') ? 'RequiresRestart' : 'RequiresApproval';
    return asking(base, reason, `Approve to ${approval.summary}.${also}`, approval);
  }
  if (forbidden.length > 0 && !state.restart) {
    const rival = present.holder?.key ?? facts.sharer;
    // A parent that drops its entry changes nothing in AWS, so nothing else would wake this.
    if (rival)
      return saying(
        base,
        'Conflict',
        `${shortKey(rival)} declares the same with other values: ${describeGaps(forbidden)}.`,
        facts.sharer ? { wake: 'poll' } : {},
      );
    return saying(
      base,
      'UpdateNotAllowed',
      `Its managementPolicies or deletionPolicy do not allow changing ${describeGaps(forbidden)}.${also}`,
    );
  }
  const pressing = failed ?? stalled[0];
  if (pressing) return saying(base, pressing.verdict.reason, pressing.verdict.message);
  if (waiting) return waitingOnReferences(facts, base);
  if (state.unconfirmed || external?.removal)
    return saying(base, 'Confirming', 'An earlier write may not show in reads yet.', { wake: 'poll' });
  const drift = state.drift && { ...state.drift, repaired: true };
  return saying({ ...base, state: { ...base.state, drift, refusedRestart: undefined } }, 'ReconcileSuccess', '');
}
