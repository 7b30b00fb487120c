import type { Place } from '../../model/cloud.ts';
import { digest } from '../../model/digest.ts';
import type { Backoff, CreateRequest, Intent, Restart, State, Values } from '../../model/record.ts';
import type { Verdict } from '../../model/status.ts';
import { holdsBack, verdictOnFailure } from '../backoff.ts';
import type { Assessment } from '../driver.ts';
import type { Details } from '../secrets.ts';
import type { Gap } from './compare.ts';
import type { Facts } from './facts.ts';

/** One thing that can be tried and can fail by itself. Its backoff is kept under `label`. */
export type Attempt = { label: string; digest: string };

/** The gaps that one update function closes. */
export type Edit = Attempt & { gaps: Gap[] };

export type Action =
  /** The state is all there is to it. */
  | { type: 'record'; summary: string }
  | { type: 'bind'; address: string }
  | ({
      type: 'create';
      place: Place;
      id: string | undefined;
      request: CreateRequest;
      earlier: Intent | undefined;
    } & Attempt)
  | { type: 'update'; edits: Edit[]; values: Values }
  | ({ type: 'stop'; earlier: Restart | undefined } & Attempt)
  | ({ type: 'start' } & Attempt)
  | ({ type: 'delete' } & Attempt)
  | ({ type: 'untag' } & Attempt)
  | ({ type: 'store-secret'; name: string; details: Details | undefined } & Attempt)
  | ({ type: 'delete-secret'; name: string } & Attempt);

/** What to remember, what to report and what to do next. */
export interface Decision extends Omit<Assessment, 'step'> {
  action?: Action | undefined;
  /** It would delete, and must be decided again once the dependants have been read. */
  needsDependants?: true;
}

export type Words = Pick<Verdict, 'reason' | 'message'>;

/** The generation is part of the digest, so that a spec edit ends any wait. */
export function attemptAt({ record }: Facts, label: string, subject: unknown): Attempt {
  return { label, digest: digest([record.generation, subject]) };
}

export function backoffOf({ now, cause }: Facts, state: State, { label, digest }: Attempt): Backoff | undefined {
  const backoff = state.backoffs?.[label];
  return holdsBack(backoff, digest, now, cause) ? backoff : undefined;
}

export function wordsOnBackoff({ lagWindowMs, now }: Facts, backoff: Backoff): Words | undefined {
  return backoff.failure && verdictOnFailure(backoff, backoff.failure, lagWindowMs, now);
}

/** Takes the action, with `ahead` written first, unless its backoff holds it back. */
export function tryAction(
  facts: Facts,
  base: Decision,
  action: Action & Attempt,
  ahead: Partial<State> = {},
): Decision {
  const backoff = backoffOf(facts, base.state, action);
  if (!backoff) return { ...base, state: { ...base.state, ...ahead }, action };
  return { ...base, verdict: { ...base.verdict, ...wordsOnBackoff(facts, backoff) }, wake: backoff.until };
}

export function saying(
  base: Decision,
  reason: Verdict['reason'],
  message: string,
  rest: Partial<Decision> = {},
): Decision {
  return { ...base, ...rest, verdict: { ...base.verdict, reason, message } };
}

export function asking(
  base: Decision,
  reason: Verdict['reason'],
  message: string,
  approval: NonNullable<Verdict['approval']>,
): Decision {
  return { ...base, verdict: { ...base.verdict, reason, message, approval } };
}

export type ActionOf<Type extends Action['type']> = Extract<Action, { type: Type }>;
