import { shortKey } from '../../model/key.ts';
import { PLANNED_ACTIONS, type PlannedAction, type PlannedChange } from '../../model/plan.ts';
import type { Difference } from '../../model/status.ts';
import { counted, Failure } from '../failure.ts';
import { differenceLine, serialised } from '../format.ts';
import { filenameOption, notEmpty, outputOption } from '../options.ts';
import { checkPruning, droppedFrom } from '../pruning.ts';
import type { AddCommand } from '../session.ts';

type Options = { filename: string[]; set?: string; prune?: true; output?: 'json' | 'yaml' };

const FOUND_CHANGES = 2;

/** What stops or destroys something is in capitals, so that it stands out in a pipe too, and comes next to the summary. */
const HEADINGS: Record<PlannedAction, string> = {
  store: '  store',
  forget: '- forget',
  create: '+ create',
  adopt: '+ adopt',
  update: '~ update',
  wait: '? wait',
  stuck: '? STUCK',
  restart: '! RESTART',
  replace: '! REPLACE',
  delete: '- DELETE',
};
const ORDER = Object.keys(HEADINGS);

function linesOf({ key, controller, action, needsApproval, message, differences }: PlannedChange): string[] {
  const notes = [controller && `composed by ${shortKey(controller)}`, needsApproval && 'needs approval'].filter(
    Boolean,
  );
  const field = (difference: Difference): string =>
    action === 'create' ? `${difference.path}: ${JSON.stringify(difference.desired)}` : differenceLine(difference);
  const details = [...(message && !message.startsWith('Approve to') ? [message] : []), ...differences.map(field)];
  return [
    `${HEADINGS[action].padEnd(9)} ${shortKey(key)}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`,
    ...details.map((line) => `      ${line}`),
  ];
}

function summaryOf(changes: PlannedChange[]): string {
  const counts = PLANNED_ACTIONS.map(
    (action) => [action, changes.filter((change) => change.action === action).length] as const,
  );
  const parts = counts
    .filter(([, count]) => count > 0)
    .map(([action, count]) => (action === 'stuck' ? `${count} stuck` : `${count} to ${action}`));
  return parts.length > 0 ? `Plan: ${parts.join(', ')}.` : 'No changes.';
}

export const addPlan: AddCommand = (program, session) => {
  program
    .command('plan')
    .description('show what apply would do, and write nothing; exits with 2 if that is anything')
    .addOption(filenameOption().makeOptionMandatory())
    .option('--set <name>', 'as for apply', notEmpty)
    .option('--prune', 'show what apply --prune would delete too')
    .addOption(outputOption('json', 'yaml'))
    .action(async (options: Options) => {
      const { filename, set, prune, output } = options;
      checkPruning(options);
      const [{ readDocuments }, { screen }, { planOf }] = await Promise.all([
        import('../files.ts'),
        import('../submission.ts'),
        import('../planning.ts'),
      ]);
      const { terminal } = session;
      const screened = screen(await readDocuments(filename, session));
      const declared = screened.sendable.flatMap(({ key }) => key ?? []);
      const { doomed } = prune ? await droppedFrom(set, declared, session) : { doomed: [] };
      const { outcomes, changes } = await planOf(screened.sendable, { set, doomed }, session);
      changes.sort((left, right) => ORDER.indexOf(left.action) - ORDER.indexOf(right.action));
      const rejected = [...screened.rejected, ...outcomes.filter(({ outcome }) => outcome === 'rejected')];
      terminal.warn(rejected.flatMap(({ errors }) => errors));
      if (rejected.length > 0) throw new Failure(`${counted(rejected.length, 'document')} would be rejected`);
      terminal.print(
        output
          ? await serialised({ changes }, output)
          : [...changes.flatMap(linesOf), ...(changes.length > 0 ? [''] : []), summaryOf(changes)],
      );
      if (changes.length > 0) throw new Failure('', FOUND_CHANGES);
    });
};
