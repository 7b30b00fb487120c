import type { Values } from '../../model/record.ts';
import { describeGaps, type Gap, TAGS, wantedValues } from './compare.ts';
import { attemptAt, type Decision, type Edit } from './decision.ts';
import type { Facts } from './facts.ts';
import { undoable, withApplied } from './memory.ts';
import { withWrites } from './unconfirmed.ts';

/** Groups gaps by the function that closes them, in the kind's own order. Tags come first, as they carry ownership. */
export function editsOf(facts: Facts, gaps: Gap[]): Edit[] {
  const { updates } = facts.kind;
  const groups = [
    gaps.filter((gap) => gap.field === TAGS),
    ...[...new Set(Object.values(updates))].map((update) => gaps.filter((gap) => updates[gap.field] === update)),
  ];
  return groups.flatMap((group) => {
    const [first] = group;
    const subject = group.map(({ path, desired }) => [path, desired]);
    return first ? [{ ...attemptAt(facts, `update ${first.field}`, subject), gaps: group }] : [];
  });
}

/** Notes what is about to be applied, so that neither a crash nor a stale read can hide it. */
export function updating(facts: Facts, base: Decision, edits: Edit[], values?: Values): Decision {
  const gaps = edits.flatMap((edit) => edit.gaps);
  const paths = gaps.map((gap) => gap.path);
  const state = withApplied(
    { ...base.state, unconfirmed: withWrites(facts, base.state, gaps) },
    undoable(facts, paths),
  );
  return {
    ...base,
    state,
    verdict: {
      ...base.verdict,
      reason: state.restart ? 'Restarting' : 'Updating',
      message: `Changing ${describeGaps(gaps)}.`,
    },
    action: { type: 'update', edits, values: { ...wantedValues(facts.kind, facts.desire, base.state), ...values } },
  };
}
