import type { ReferenceSite } from '../../../model/kind.ts';
import { lookAt } from '../../../model/message.ts';
import { OWNER_TAG } from '../../../model/owner.ts';
import type { State } from '../../../model/record.ts';
import type { Session } from '../../driver.ts';
import { deleteSecret, secretsPlace, writeSecret } from '../../secrets.ts';
import { describeGaps } from '../compare.ts';
import type { Action } from '../decision.ts';
import type { Facts } from '../facts.ts';
import { alteredTargets } from '../references.ts';
import { Act } from './act.ts';
import { adopt, create } from './create.ts';
import { remove } from './delete.ts';
import { start, stop } from './restart.ts';
import { update } from './update.ts';

export function summaryOf(action: Action, { kind }: Facts): string {
  switch (action.type) {
    case 'record':
      return action.summary;
    case 'bind':
      return 'take it on';
    case 'create':
      return `create the ${kind.kind}`;
    case 'update':
      return `change ${describeGaps(action.edits.flatMap((edit) => edit.gaps))}`;
    case 'untag':
      return 'remove the owner tag';
    case 'store-secret':
      return `write the secret ${action.name}`;
    case 'delete-secret':
      return `delete the secret ${action.name}`;
    default:
      return `${action.type} it`;
  }
}

/** Carries out one action under the lease, and gives the state that follows from AWS's answer. */
export async function perform(action: Action, facts: Facts, session: Session): Promise<State> {
  const act = new Act(facts, session);
  await carryOut(act, action);
  wakeAltered(act, action);
  return act.state;
}

async function carryOut(act: Act, action: Action): Promise<unknown> {
  const { kind, desire } = act.facts;
  const secrets = act.session.cloudAt(secretsPlace(act.session.installation));
  const summary = summaryOf(action, act.facts);
  switch (action.type) {
    case 'record':
      return;
    case 'bind':
      return adopt(act, action.address);
    case 'create':
      return create(act, action);
    case 'update':
      for (const edit of action.edits) await update(act, edit, action.values);
      return;
    case 'stop':
      return stop(act, action);
    case 'start':
      return start(act, action);
    case 'delete':
      return remove(act, action);
    case 'untag':
      return act.try(action, summary, () => kind.tagging?.remove(act.target(), [OWNER_TAG]));
    case 'store-secret':
      return act.try(action, summary, () => writeSecret(secrets, action.name, desire.owner, action.details));
    case 'delete-secret': {
      const failure = await act.try(action, summary, () => deleteSecret(secrets, action.name, desire.owner));
      return failure ?? act.set({ secret: undefined });
    }
    default:
      return action satisfies never;
  }
}

/** The targets, present and former, whose outputs this action changes. */
function wakeAltered(act: Act, action: Action): void {
  const { kind, record } = act.facts;
  const touches = ({ field }: ReferenceSite): boolean =>
    action.type === 'update'
      ? action.edits.some((edit) => edit.gaps.some((gap) => gap.field === field))
      : action.type === 'create' || action.type === 'delete';
  const keys = [record.state, act.state].flatMap(({ choices }) =>
    alteredTargets(kind.references.filter(touches), choices),
  );
  act.session.send(...lookAt([...new Set(keys)].map((key) => ({ key, cause: 'retry' }))));
}
