import { InvalidArgumentError } from 'commander';
import { counted, Failure } from '../../cli/failure.ts';
import { indented, serialised } from '../../cli/format.ts';
import { filenameOption, outputOption } from '../../cli/options.ts';
import type { AddCommand } from '../../cli/session.ts';
import { shortKey } from '../../model/key.ts';

type Options = { filename: string[]; account?: string; output?: 'json' | 'yaml' };

function accountId(text: string): string {
  if (!/^\d{12}$/.test(text)) throw new InvalidArgumentError('Give the 12 digits of an account id.');
  return text;
}

const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...indented(lines), ''] : []);

export const addRehearse: AddCommand = (program, session) => {
  program
    .command('rehearse')
    .description(
      'build manifests in an empty sandbox and tear them down, offline; exits with 1 if anything would stick',
    )
    .addOption(filenameOption().makeOptionMandatory())
    .option('--account <id>', 'the account that they are meant for (default: the one whose ARNs name them)', accountId)
    .addOption(outputOption('json', 'yaml'))
    .action(async ({ filename, account, output }: Options) => {
      const [{ readDocuments }, { screen }, { rehearse }] = await Promise.all([
        import('../../cli/files.ts'),
        import('../../cli/submission.ts'),
        import('../rehearsal/rehearse.ts'),
      ]);
      const { terminal } = session;
      const screened = screen(await readDocuments(filename, session));
      const { built, stuck, heldBack, assumptions, ...rehearsal } = await rehearse(screened.sendable, account);
      const rejected = [...screened.rejected, ...rehearsal.rejected].flatMap(({ errors }) => errors);
      const places = new Map(screened.sendable.map(({ key, file, document }) => [key, `${file}:${document.line}: `]));
      const sticking = (phase: string): string[] =>
        stuck
          .filter((each) => each.phase === phase)
          .map(({ key, reason, message }) => `${places.get(key) ?? ''}${shortKey(key)}: ${reason}: ${message}`);
      terminal.print(
        output
          ? await serialised({ built, rejected, stuck, heldBack, assumptions }, output)
          : [
              ...section('Assumed:', assumptions),
              ...section('Rejected:', rejected),
              ...section('Would stick in a recovery:', sticking('build')),
              ...section('Held back by those:', heldBack.map(shortKey)),
              ...section('Would stick in a teardown:', sticking('teardown')),
              `Built ${counted(built, 'resource')} in an empty sandbox${sticking('teardown').length > 0 ? '' : ', and tore them down'}.`,
            ],
      );
      const problems = rejected.length + (stuck.length || heldBack.length);
      if (problems > 0) throw new Failure(`the rehearsal found ${counted(problems, 'problem')}`);
    });
};
