import { classify } from '../../../aws/failures.ts';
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
  const settlesAt = act.session.clock() + act.session.lagWindowMs;
  act.setExternal({ removal: act.mayHaveApplied ? { accepted: !failure, settlesAt } : record.state.external?.removal });
}
