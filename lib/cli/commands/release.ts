import type { Key } from '../../model/key.ts';
import { deleteAll } from '../deletion.ts';
import { counted, Failure } from '../failure.ts';
import { timeoutOption } from '../options.ts';
import { readNamed } from '../selection.ts';
import { type AddCommand, accepted, failOnRefusals, type Session } from '../session.ts';
import { keyOf } from '../targets.ts';
import { goalsOf, waitFor } from '../waiting.ts';

type Options = { all?: true; yes?: true; wait?: true; timeout: number };

/** What is composed goes with whatever composed it. */
async function everything({ client, terminal, namespace }: Session, yes: boolean | undefined): Promise<Key[]> {
  const keys = (await client.list({ namespace })).filter(({ metadata }) => !metadata.ownerReferences).map(keyOf);
  if (yes || keys.length === 0) return keys;
  if (!terminal.canAsk) throw new Failure('nothing was released, as there is no terminal to ask on; pass --yes');
  if (!(await terminal.confirm(`Stop managing ${counted(keys.length, 'resource')}? They stay in AWS.`)))
    throw new Failure('nothing was released');
  return keys;
}

export const addRelease: AddCommand = (program, session) => {
  program
    .command('release')
    .description('stop managing resources: remove their owner tags and records, and leave them in AWS')
    .argument('[resources...]', 'KIND/NAME ... or KIND NAME ...')
    .option('--all', 'release everything')
    .option('-y, --yes', 'release everything without asking')
    .option('--wait', 'wait until their records are gone')
    .addOption(timeoutOption())
    .action(async (words: string[], { all, yes, wait, timeout }: Options) => {
      if (all && words.length > 0) throw new Failure('give names or --all, not both');
      const named = all ? [] : await readNamed(words, session);
      const keys = all ? await everything(session, yes) : [...new Set(accepted(named).map(keyOf))];
      const deadline = Date.now() + timeout;
      const { marked, refusals } = await deleteAll(keys, session, deadline, { release: true });
      failOnRefusals([...named, ...refusals], session);
      if (wait) await waitFor(goalsOf(marked, 'released'), session, { deadline });
    });
};
