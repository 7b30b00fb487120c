import { classify } from '../../../aws/failures.ts';
import { LEASE_MS } from '../../../model/ports.ts';
import type { Attempt } from '../decision.ts';
import type { Act } from './act.ts';

export async function remove(act: Act, action: Attempt): Promise<void> {
  const { kind, record } = act.facts;
  const target = act.target();
  const failure = await act.try(action, `delete ${target.id}`, async () => {
    try {
      await kind.delete(target, act.facts.desire.may.update ? act.facts.desire.values : {});
    } catch (error) {
      const blockers = classify(error).class === 'blocked' ? await kind.blockers?.(target).catch(() => []) : undefined;
      if (error instanceof Error && blockers?.length)
        error.message += ` In its way: ${blockers.slice(0, 10).join(', ')}.`;
      throw error;
    }
  });
  // AWS may still be working on a deletion whose outcome is unknown, and lag counts from its end.
  const finishedBy = act.session.clock() + (failure?.class === 'unknown' ? LEASE_MS : 0);
  const settlesAt = finishedBy + act.session.lagWindowMs;
  act.setExternal({ removal: act.mayHaveApplied ? { accepted: !failure, settlesAt } : record.state.external?.removal });
}
