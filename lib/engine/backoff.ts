import type { Cause } from '../model/message.ts';
import type { Backoff, Failure, FailureClass } from '../model/record.ts';
import type { Verdict } from '../model/status.ts';

const MINUTE = 60_000;
const SOON = { first: 300, growth: 1.8, longest: 5 * MINUTE };
const LONG = { first: MINUTE, growth: 2, longest: 60 * MINUTE };
const POLL = { first: 200, growth: 1.6, longest: 20_000 };

/** About a quarter of an hour of polling, after which the sweep takes over. This bounds every chain of wake-ups. */
export const MOST_POLLS = 60;

/** Failures that a change to some other resource can end. */
const CIRCUMSTANTIAL: (FailureClass | undefined)[] = ['missing', 'blocked', 'exists'];

function delay({ first, growth, longest }: typeof SOON, attempt: number, jitter: number): number {
  return Math.round(Math.min(first * growth ** attempt, longest) * (0.75 + jitter / 2));
}

/** Without jitter, so that resources that were created together stay in one batch. */
export function pollDelay(attempt: number): number {
  return delay(POLL, attempt, 0.5);
}

/** Follows each try of an action. One that succeeded is held back too, in case a stale read asks for it again. */
export function nextBackoff(
  previous: Backoff | undefined,
  digest: string,
  failure: Failure | undefined,
  now: number,
  jitter: number,
): Backoff {
  const same = previous?.digest === digest ? previous : undefined;
  const attempts = same?.attempts ?? 0;
  const pace = failure?.class === 'refused' || failure?.class === 'exists' ? LONG : SOON;
  const until = failure?.retryAt ?? now + delay(pace, attempts, failure ? jitter : 0.5);
  return { digest, attempts: failure?.retryAt ? attempts : attempts + 1, since: same?.since ?? now, until, failure };
}

export function holdsBack(backoff: Backoff | undefined, digest: string, now: number, cause: Cause): backoff is Backoff {
  if (backoff?.digest !== digest || now >= backoff.until) return false;
  return cause === 'retry' || !CIRCUMSTANTIAL.includes(backoff.failure?.class);
}

/** Whether an action has failed for longer than lag, or other work under way, can explain. */
export function outlastsLag({ since }: Backoff, lagWindowMs: number, now: number): boolean {
  return now - since > Math.max(lagWindowMs, MINUTE);
}

/** What to say while a failed action waits. */
export function verdictOnFailure(
  backoff: Backoff,
  failure: Failure,
  lagWindowMs: number,
  now: number,
): Pick<Verdict, 'reason' | 'message'> {
  if (failure.class === 'exists') return { reason: 'Conflict', message: failure.message };
  const lasting = CIRCUMSTANTIAL.includes(failure.class) && outlastsLag(backoff, lagWindowMs, now);
  return { reason: failure.class === 'refused' || lasting ? 'ReconcileError' : 'Retrying', message: failure.message };
}
