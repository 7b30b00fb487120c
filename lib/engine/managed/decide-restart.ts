import { LEASE_MS } from '../../model/ports.ts';
import type { Restart } from '../../model/record.ts';
import { canonical, describeGaps, type Gap } from './compare.ts';
import { attemptAt, backoffOf, type Decision, saying, tryAction, wordsOnBackoff } from './decision.ts';
import { editsOf, updating } from './edits.ts';
import type { Facts } from './facts.ts';
import type { Present } from './locate.ts';

function modify(facts: Facts, base: Decision, gaps: Gap[], previous?: Restart['previous']): Decision {
  const edits = editsOf(facts, gaps);
  const held = edits.map((edit) => backoffOf(facts, base.state, edit)).find((backoff) => backoff !== undefined);
  if (!held) return updating(facts, base, edits, previous);
  return { ...base, verdict: { ...base.verdict, ...wordsOnBackoff(facts, held) }, wake: held.until };
}

/** The gaps between what a read shows and the values from before the restart. */
function gapsToRevert({ kind, reading }: Facts, previous: Restart['previous']): Gap[] {
  return Object.entries(previous).flatMap(([path, value]): Gap[] => {
    const field = kind.fields[path];
    if (field?.form !== 'value') return [];
    return [
      {
        path,
        field: path,
        desired: canonical(field, value),
        observed: canonical(field, reading.values[path]),
        change: 'restart',
        sensitive: field.sensitive,
      },
    ];
  });
}

/**
 * Stop, modify, start, one step at a time. `gaps` are those that may be closed by a restart. Whatever becomes of
 * them, what we stopped is started again. Undefined when there is nothing to do.
 */
export function decideRestart(facts: Facts, given: Decision, { sighting }: Present, gaps: Gap[]): Decision | undefined {
  const { kind, reading, now, lagWindowMs } = facts;
  const { restart } = given.state;
  const power = kind.power?.state(sighting.observed);
  if (!power || (!restart && gaps.length === 0)) return undefined;
  const base = saying(
    given,
    'Restarting',
    gaps.length > 0 ? `Restarting it to change ${describeGaps(gaps)}.` : 'Starting it again.',
  );
  const at = (next: Restart | undefined): Decision => ({ ...base, state: { ...base.state, restart: next } });
  if (power === 'changing') return { ...base, wake: 'poll' };

  if (power === 'running' && gaps.length > 0 && (!restart || restart.phase === 'stopping')) {
    const previous = Object.fromEntries(gaps.map(({ path }) => [path, reading.values[path] ?? null]));
    const action = { type: 'stop', earlier: restart, ...attemptAt(facts, 'stop', previous) } as const;
    return tryAction(facts, base, action, {
      restart: { phase: 'stopping', previous, settlesAt: now + LEASE_MS + lagWindowMs },
    });
  }
  // Someone else stopped it, so it stays stopped.
  if (!restart) return modify(facts, base, gaps);
  if (power === 'running' && restart.phase === 'stopping' && now < restart.settlesAt) return { ...base, wake: 'poll' };
  if (power === 'running' && (restart.phase === 'stopping' || restart.phase === 'starting')) {
    return { ...at(undefined), action: { type: 'record', summary: 'note that it runs again' } };
  }
  if (restart.phase === 'reverting')
    return modify(facts, base, gapsToRevert(facts, restart.previous), restart.previous);
  const stopped = at(restart.phase === 'stopping' ? { ...restart, phase: 'stopped' } : restart);
  if (power === 'stopped' && gaps.length > 0 && restart.phase !== 'starting') return modify(facts, stopped, gaps);
  return tryAction(facts, stopped, { type: 'start', ...attemptAt(facts, 'start', restart.previous) });
}
