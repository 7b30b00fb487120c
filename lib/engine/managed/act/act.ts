import { classify, KnownFailure } from '../../../aws/failures.ts';
import type { Target } from '../../../model/kind.ts';
import { lookAt } from '../../../model/message.ts';
import type { External, Failure, State } from '../../../model/record.ts';
import { nextBackoff, outlastsLag } from '../../backoff.ts';
import type { Session } from '../../driver.ts';
import type { Attempt } from '../decision.ts';
import type { Facts } from '../facts.ts';

const PAST: Record<string, string> = {
  create: 'Created',
  change: 'Changed',
  stop: 'Stopped',
  start: 'Started',
  delete: 'Deleted',
  write: 'Wrote',
  remove: 'Removed',
};

/** An entry or a relation that exists already is no conflict: the read was stale, and a later one will show it. */
export function asLag(error: unknown): unknown {
  const failure = classify(error);
  return failure.class === 'exists' ? new KnownFailure('blocked', failure.message) : error;
}

/** What every action needs: its attempts with their backoff and history, and the state so far. */
export class Act {
  readonly facts: Facts;
  readonly session: Session;
  state: State;
  /** Whether the last attempt may have changed AWS. One of several calls can have, though a later one was refused. */
  mayHaveApplied = false;

  constructor(facts: Facts, session: Session) {
    this.facts = facts;
    this.session = session;
    this.state = session.record.state;
  }

  /** Runs one attempt, notes it in the history, and sets the backoff that keeps it from being repeated too soon. */
  async try(
    { label, digest }: Attempt,
    summary: string,
    call: () => unknown,
    changes?: Parameters<Session['note']>[0]['changes'],
  ): Promise<Failure | undefined> {
    const { clock, random, note, writesAccepted } = this.session;
    const writesBefore = writesAccepted();
    const previous = this.state.backoffs?.[label];
    let failure: Failure | undefined;
    try {
      await call();
      note({ type: 'action', message: `${summary.replace(/^\w+/, (verb) => PAST[verb] ?? verb)}.`, changes });
    } catch (error) {
      const classed = classify(error);
      failure = { ...classed, message: `Could not ${summary}: ${classed.message}`.slice(0, 1500) };
      if (failure.class !== 'throttled' && failure.message !== previous?.failure?.message)
        note({ type: 'failure', message: failure.message });
    }
    this.mayHaveApplied = !failure || failure.class === 'unknown' || writesAccepted() > writesBefore;
    this.set({
      backoffs: { ...this.state.backoffs, [label]: nextBackoff(previous, digest, failure, clock(), random()) },
    });
    return failure;
  }

  set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
  }

  setExternal(change: Partial<External>): void {
    const { external } = this.state;
    this.set({ external: external && { ...external, ...change } });
  }

  target(): Target<unknown> {
    const { presence } = this.facts;
    if (presence.is !== 'present') throw new Error('There is no resource to act on');
    return {
      cloud: this.session.cloudAt(presence.place),
      id: presence.sighting.id,
      observed: presence.sighting.observed,
    };
  }

  /** AWS does not know something that we referred to, so its own pass may have work to do. */
  wakeTargets(): void {
    this.session.send(...lookAt(Object.keys(this.state.holds ?? {}).map((key) => ({ key, cause: 'retry' }))));
  }

  isLasting({ label }: Attempt, failure: Failure | undefined): failure is Failure {
    const backoff = this.state.backoffs?.[label];
    const overdue = backoff !== undefined && outlastsLag(backoff, this.session.lagWindowMs, this.session.clock());
    return (
      failure !== undefined &&
      (failure.class === 'refused' || (overdue && failure.class !== 'throttled' && failure.class !== 'unknown'))
    );
  }
}
