import type { Json } from '../../../model/json.ts';
import type { EntryChanges } from '../../../model/kind.ts';
import type { Values } from '../../../model/record.ts';
import { describeGaps, differenceOf, type Gap, TAGS } from '../compare.ts';
import type { Edit } from '../decision.ts';
import { tagPath } from '../desire.ts';
import { placeOfTarget } from '../facts.ts';
import { type Act, asLag } from './act.ts';
import { giveUpRestart } from './restart.ts';

export async function update(act: Act, edit: Edit, values: Values): Promise<void> {
  const { gaps } = edit;
  const changes = gaps
    .slice(0, 20)
    .map(differenceOf)
    .map(({ path, desired, observed }) => ({ path, before: observed, after: desired }));
  const failure = await act.try(
    edit,
    `change ${describeGaps(gaps)}`,
    () => (gaps[0]?.field === TAGS ? retag(act, gaps) : editFields(act, gaps, values)),
    changes,
  );
  const until = act.session.clock() + act.session.lagWindowMs;
  const unconfirmed = { ...act.state.unconfirmed };
  for (const { path } of gaps) {
    const [sent, earlier] = [unconfirmed[path], act.facts.record.state.unconfirmed?.[path]];
    if (act.mayHaveApplied && sent) unconfirmed[path] = { ...sent, until };
    else if (earlier) unconfirmed[path] = earlier;
    else delete unconfirmed[path];
  }
  act.set({ unconfirmed });
  if (failure?.class === 'missing') act.wakeTargets();

  const { restart } = act.state;
  if (!restart || gaps[0]?.change !== 'restart') return;
  const refused = act.isLasting(edit, failure);
  if (restart.phase === 'reverting' && (!failure || refused))
    act.set({ restart: { ...restart, phase: 'stopped', previous: {} } });
  else if (refused) giveUpRestart(act, failure);
}

async function retag(act: Act, gaps: Gap[]): Promise<void> {
  const { tagging } = act.facts.kind;
  const keyOf = (gap: Gap): string => gap.path.slice(tagPath('').length);
  const [dropped, wanted] = [gaps.filter((gap) => gap.desired === null), gaps.filter((gap) => gap.desired !== null)];
  // Removing first makes room, and keeps IAM from taking a key that only changed its case.
  if (dropped.length > 0) await tagging?.remove(act.target(), dropped.map(keyOf));
  if (wanted.length > 0)
    await tagging?.set(act.target(), Object.fromEntries(wanted.map((gap) => [keyOf(gap), String(gap.desired)])));
}

async function editFields(act: Act, gaps: Gap[], values: Values): Promise<void> {
  const { kind, desire } = act.facts;
  const spec = Object.fromEntries(Object.entries(values).map(([path, value]) => [path, value ?? undefined]));
  const entryChanges = (field: string): EntryChanges<Json> => {
    const own = gaps.filter((gap) => gap.field === field);
    return {
      added: own.filter((gap) => gap.observed === null).map((gap) => gap.desired),
      changed: own.filter((gap) => gap.observed !== null && gap.desired !== null).map((gap) => gap.desired),
      removed: own.filter((gap) => gap.desired === null).map((gap) => gap.observed),
    };
  };
  const lists = Object.keys(kind.fields).filter((path) => kind.fields[path]?.form === 'list');
  const edited = gaps[0]?.field ?? '';
  try {
    await kind.updates[edited]?.({
      ...act.target(),
      spec,
      changed: Object.fromEntries(gaps.map(({ field }) => [field, spec[field]])),
      lists: Object.fromEntries(lists.map((field) => [field, entryChanges(field)])),
      placeOf: placeOfTarget(desire),
    });
  } catch (error) {
    throw lists.includes(edited) ? asLag(error) : error;
  }
}
