import { type Key, shortKey } from '../../model/key.ts';
import type { Kind } from '../../model/kind.ts';
import type { PlannedAction, PlannedChange } from '../../model/plan.ts';
import type { ResourceRecord, State } from '../../model/record.ts';
import { type Change, type Difference, REASONS } from '../../model/status.ts';
import type { Assessment, Driver, PassContext } from '../driver.ts';
import type { Observer } from '../observer.ts';
import { canonical, differenceOf } from './compare.ts';
import { describeBlockedReplacement } from './decide-deletion.ts';
import type { Decision } from './decision.ts';
import { tagPath } from './desire.ts';
import { decideFor, managedDriver } from './driver.ts';
import { type Facts, readDependants } from './facts.ts';
import { isHeld } from './locate.ts';

type Foreseen = { facts: Facts; decision: Decision; adopts: boolean };

const UNBORN = '(id of new ';
const MOST_BOOKKEEPING_STEPS = 4;

/** What names a resource that does not exist yet is not in AWS, and AWS would refuse the question. */
function blindToUnborn(observer: Observer): Observer {
  const look: Observer['look'] = async (kind, place, by, value) =>
    value.includes(UNBORN) ? [] : observer.look(kind, place, by, value);
  return Object.assign(Object.create(observer), { look });
}

/** The engine's own decision, past the steps that change only the table. */
async function foresee(kind: Kind, given: ResourceRecord, context: PassContext): Promise<Foreseen> {
  let record = given;
  let adopts = false;
  for (let steps = 0; ; steps++) {
    const { facts, decision } = await decideFor(kind, record, context);
    const { action, state } = decision;
    if (steps === MOST_BOOKKEEPING_STEPS || (action?.type !== 'record' && action?.type !== 'bind'))
      return { facts, decision, adopts };
    if (action.type === 'bind') {
      adopts = true;
      await context.store.bind(action.address, record.key, (await context.store.binding(action.address))?.version);
    }
    record = {
      ...record,
      state:
        action.type === 'bind' ? { ...state, external: state.external && { ...state.external, bound: true } } : state,
    };
  }
}

function actionOf({ facts, decision, adopts }: Foreseen): PlannedAction | undefined {
  const { action, verdict, finished } = decision;
  const needs = (change: Change): boolean =>
    verdict.differences?.some((difference) => difference.change === change) ?? false;
  if (facts.record.deletion)
    return action?.type === 'delete' || verdict.reason === 'WaitingForDependants'
      ? 'delete'
      : finished || action
        ? 'forget'
        : 'wait';
  if (action?.type === 'create') return 'create';
  const proceeds = action !== undefined || (verdict.approval !== undefined && verdict.reason.startsWith('Requires'));
  if (!proceeds && verdict.reason !== 'ReconcileSuccess') return REASONS[verdict.reason] === 'dirty' ? 'stuck' : 'wait';
  if (needs('replace')) return 'replace';
  if (needs('restart')) return 'restart';
  return adopts ? 'adopt' : action || verdict.approval ? 'update' : undefined;
}

function declaredFields({ kind, desire }: Facts): Difference[] {
  const fields = Object.entries(kind.fields).flatMap(([path, field]) => {
    const sensitive = 'sensitive' in field && field.sensitive;
    const desired = canonical(field, desire.values[path]);
    return desired === null
      ? []
      : [differenceOf({ path, field: path, desired, observed: null, change: 'in-place', sensitive })];
  });
  const region = kind.global ? undefined : desire.place?.region;
  return [
    ...(region ? [{ path: 'region', desired: region, observed: null, change: 'in-place' } as const] : []),
    ...fields,
    ...Object.entries(desire.tags).map(
      ([key, desired]): Difference => ({ path: tagPath(key), desired, observed: null, change: 'in-place' }),
    ),
  ];
}

/** Whether a gap that the first action leaves will then wait for consent. */
function needsApproval({ facts, decision }: Foreseen): boolean {
  const { disruptionPolicy } = facts.desire;
  const { state, verdict } = decision;
  const asks = ({ path, change }: Difference): boolean =>
    !state.consent?.[path] &&
    (change === 'in-place'
      ? Boolean(state.external?.inherited?.includes(path))
      : change === 'restart'
        ? disruptionPolicy === 'Never'
        : disruptionPolicy !== 'Replace' && !facts.kind.parent);
  return (
    verdict.approval !== undefined ||
    (isHeld(state.external) && facts.desire.may.update && (verdict.differences ?? []).some(asks))
  );
}

/** The record as others would see it once the change is made, so that their plans follow from it. */
function pretend({ facts, decision }: Foreseen, action: PlannedAction | undefined, outputs: string[]): Assessment {
  const { record, desire } = facts;
  const { state, verdict } = decision;
  if (action === 'forget' || (decision.action?.type === 'delete' && record.deletion))
    return { state, verdict, finished: true };
  const clean = { reason: 'ReconcileSuccess', message: '', ready: { reason: 'Available' } } as const;
  if ((action !== 'create' && action !== 'replace') || !desire.place)
    return { state, verdict: decision.action ? { ...verdict, ...clean, differences: [] } : verdict, keepsEdges: true };
  const unborn = `${UNBORN}${shortKey(record.key)})`;
  const id = desire.id ?? unborn;
  const external: State['external'] = {
    id,
    place: desire.place,
    settlesAt: 0,
    recorded: {},
    origin: 'created',
    progress: 'usable',
    bound: true,
  };
  const atProvider = Object.fromEntries(
    outputs.map((name) => [name, /arn$/i.test(name) && id.startsWith('arn:') ? id : unborn]),
  );
  return {
    state: { ...state, external, intent: undefined },
    verdict: { ...clean, differences: [], externalName: id, atProvider },
    keepsEdges: true,
  };
}

/** Decides as the real driver does, but notes each change in `changes` instead of making it. For a scratch table only. */
export function planningDriver(kind: Kind, changes: Map<Key, PlannedChange>): Driver {
  const originals = new Map<Key, Pick<ResourceRecord, 'state' | 'status'>>();
  return {
    ...managedDriver(kind),
    async assess(pretended, context) {
      const { key, controller } = pretended;
      // A plan shows what is to be done, not how long it will be held back.
      const original = originals.get(key) ?? {
        status: pretended.status,
        state: { ...pretended.state, operation: undefined, backoffs: undefined, drift: undefined },
      };
      originals.set(key, original);
      const foreseen = await foresee(
        kind,
        { ...pretended, ...original },
        { ...context, observer: blindToUnborn(context.observer) },
      );
      const intended = actionOf(foreseen);
      // The engine looks for dependants only once a replacement is approved, but a plan must know before.
      const blockers = intended === 'replace' ? await readDependants(foreseen.facts, context) : [];
      const action = blockers.length > 0 ? 'stuck' : intended;
      const { verdict } = foreseen.decision;
      const differences = action === 'create' ? declaredFields(foreseen.facts) : (verdict.differences ?? []);
      const said = foreseen.decision.action ? '' : verdict.message;
      const message = blockers.length > 0 ? describeBlockedReplacement(blockers) : said;
      if (action)
        changes.set(key, { key, controller, action, needsApproval: needsApproval(foreseen), message, differences });
      else changes.delete(key);
      const sites = [...context.catalog.kinds.values()].flatMap((each) => each.references);
      return pretend(
        foreseen,
        action,
        sites.flatMap((site) => (site.kind === kind.kind && site.output) || []),
      );
    },
  };
}
