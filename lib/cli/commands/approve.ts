import type { ResourceView } from '../../engine/view.ts';
import { shortKey } from '../../model/key.ts';
import { Failure } from '../failure.ts';
import { differenceLine, indented } from '../format.ts';
import { notEmpty, timeoutOption } from '../options.ts';
import type { AddCommand, Session } from '../session.ts';
import { keyOf, parseTarget, type Target } from '../targets.ts';
import { goalsOf, waitFor } from '../waiting.ts';

type Options = { digest?: string; yes?: true; wait?: true; timeout: number };

export const addApprove: AddCommand = (program, session) => {
  program
    .command('approve')
    .description('consent, once, to the restart, replacement or deletion that a resource waits for')
    .argument('<resource...>', 'KIND/NAME or KIND NAME')
    .option('--digest <digest>', 'approve only the change with this digest, without asking', notEmpty)
    .option('-y, --yes', 'do not ask on a terminal')
    .option('--wait', 'wait until the change is made')
    .addOption(timeoutOption())
    .action(async (words: string[], options: Options) => {
      const target = parseTarget(words, session.namespace);
      const digest = options.digest ?? (await review(target, options, session));
      const resource = await session.client.call<ResourceView>('approve', { target, body: { digest } });
      session.terminal.print(`${shortKey(keyOf(resource))} approved`);
      if (!options.wait) return;
      const goals = goalsOf([keyOf(resource)], resource.metadata.deletionTimestamp ? 'deleted' : 'ready');
      await waitFor(goals, session, { deadline: Date.now() + options.timeout });
    });
};

/** Shows the change that waits, and gives its digest. */
async function review(target: Target, { yes }: Options, { client, terminal }: Session): Promise<string> {
  const resource = await client.call<ResourceView>('get', { target });
  const { approval, differences, sync } = resource.status;
  const name = shortKey(keyOf(resource));
  if (!approval) throw new Failure(`${name} is ${sync}, and has no change that waits for approval`);
  terminal.print([`${name} waits for approval: ${approval.summary}`, ...indented(differences.map(differenceLine))]);
  if (!yes && terminal.canAsk && !(await terminal.confirm('Approve?'))) throw new Failure('nothing was approved');
  return approval.digest;
}
