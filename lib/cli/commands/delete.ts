import { type Key, shortKey } from '../../model/key.ts';
import { deleteAll } from '../deletion.ts';
import { filenameOption, timeoutOption } from '../options.ts';
import { findDeclared, readNamed } from '../selection.ts';
import { type AddCommand, accepted, failOnRefusals } from '../session.ts';
import { keyOf } from '../targets.ts';
import { goalsOf, waitFor } from '../waiting.ts';

type Options = { filename?: string[]; wait?: true; timeout: number };

export const addDelete: AddCommand = (program, session) => {
  program
    .command('delete')
    .description('delete resources, and what they made in AWS')
    .argument('[resources...]', 'KIND/NAME ... or KIND NAME ...')
    .addOption(filenameOption())
    .option('--wait', 'wait until they are gone')
    .addOption(timeoutOption())
    .action(async (words: string[], { filename, wait, timeout }: Options) => {
      const deadline = Date.now() + timeout;
      const named = filename ? [] : await readNamed(words, session);
      let keys: Key[] = [...new Set(accepted(named).map(keyOf))];
      if (filename) {
        const { present, absent } = await findDeclared(filename, words, session);
        session.terminal.print(absent.map((key) => `${shortKey(key)} is not there`));
        keys = present;
      }
      const { marked, refusals } = await deleteAll(keys, session, deadline);
      failOnRefusals([...named, ...refusals], session);
      if (wait) await waitFor(goalsOf(marked, 'deleted'), session, { deadline });
    });
};
