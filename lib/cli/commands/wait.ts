import { Option } from 'commander';
import { type Key, parseKey, shortKey } from '../../model/key.ts';
import { Failure, Refusal } from '../failure.ts';
import { filenameOption, notEmpty, timeoutOption } from '../options.ts';
import { findDeclared, readNamed } from '../selection.ts';
import { type AddCommand, accepted, failOnRefusals, type Session } from '../session.ts';
import { keyOf } from '../targets.ts';
import { goalsOf, waitFor } from '../waiting.ts';

type Options = {
  filename?: string[];
  selector?: string;
  all?: true;
  for: 'ready' | 'deleted' | 'delete';
  timeout: number;
};

/** Package files, which `apply` skips. */
const PACKAGE_GROUP = 'meta.pkg.crossplane.io';

export const addWait: AddCommand = (program, session) => {
  program
    .command('wait')
    .description('wait until resources are clean and ready, or deleted')
    .argument('[resources...]', 'KIND, KIND/NAME ... or KIND NAME ...')
    .addOption(filenameOption().conflicts(['selector', 'all']))
    .option('-l, --selector <labels>', 'only resources with these labels', notEmpty)
    .option('--all', 'every resource')
    .addOption(new Option('--for <goal>', 'what to wait for').choices(['ready', 'deleted', 'delete']).default('ready'))
    .addOption(timeoutOption())
    .action(async (words: string[], options: Options) => {
      const deadline = Date.now() + options.timeout;
      const goal = options.for === 'ready' ? 'ready' : 'deleted';
      const keys = await select(words, options, session);
      if (keys.length === 0 && goal === 'ready') throw new Failure('no resource matches');
      await waitFor(goalsOf(keys, goal), session, { deadline });
    });
};

async function select(words: string[], options: Options, session: Session): Promise<Key[]> {
  const { filename, selector, all } = options;
  const mustExist = options.for === 'ready';
  if (filename) {
    const { present, absent } = await findDeclared(filename, words, session);
    const missing = mustExist ? absent.filter((key) => parseKey(key).group !== PACKAGE_GROUP) : [];
    failOnRefusals(
      missing.map((key) => new Refusal(404, `${shortKey(key)} was not found`)),
      session,
    );
    return present;
  }
  const [kind, name] = words;
  if (kind === undefined ? all || selector : !kind.includes('/') && name === undefined) {
    return (await session.client.list({ kind, namespace: session.namespace, labelSelector: selector })).map(keyOf);
  }
  if (selector) throw new Failure('give names or -l, not both');
  const named = await readNamed(words, session);
  const isGone = (outcome: unknown): boolean => outcome instanceof Refusal && outcome.code === 'NoSuchResource';
  failOnRefusals(mustExist ? named : named.filter((outcome) => !isGone(outcome)), session);
  return accepted(named).map(keyOf);
}
