import type { Failure } from '../../../model/record.ts';
import type { ActionOf, Attempt } from '../decision.ts';
import type { Act } from './act.ts';

export async function stop(act: Act, action: ActionOf<'stop'>): Promise<void> {
  await act.try(action, 'stop it', () => act.facts.kind.power?.stop(act.target()));
  const { restart } = act.state;
  const settlesAt = act.session.clock() + act.session.lagWindowMs;
  act.set({
    restart: act.mayHaveApplied ? restart && { ...restart, settlesAt } : action.earlier,
  });
}

export async function start(act: Act, action: Attempt): Promise<void> {
  const failure = await act.try(action, 'start it', () => act.facts.kind.power?.start(act.target()));
  const { restart } = act.state;
  if (!restart) return;
  if (!failure) act.set({ restart: { ...restart, phase: 'starting' } });
  else if (act.isLasting(action, failure) && Object.keys(restart.previous).length > 0 && !act.facts.record.deletion) {
    giveUpRestart(act, failure);
    act.set({ restart: { ...restart, phase: 'reverting' } });
  }
}

export function giveUpRestart(act: Act, { message }: Failure): void {
  const backoffs = Object.entries(act.state.backoffs ?? {}).filter(([label]) => label === 'create');
  act.set({
    refusedRestart: { generation: act.facts.record.generation, message },
    consent: undefined,
    backoffs: Object.fromEntries(backoffs),
  });
}
