import { type Key, shortKey } from '../../model/key.ts';
import { deleteAll } from '../deletion.ts';
import { counted, Failure } from '../failure.ts';
import { indented } from '../format.ts';
import { filenameOption, notEmpty, timeoutOption } from '../options.ts';
import { checkPruning, droppedFrom } from '../pruning.ts';
import { type AddCommand, failOnRefusals, type Session } from '../session.ts';
import type { Outcome } from '../submission.ts';
import { goalsOf, waitFor } from '../waiting.ts';

interface Options {
  filename: string[];
  wait?: true;
  timeout: number;
  allOrNothing?: true;
  set?: string;
  prune?: true;
  yes?: true;
}

export const addApply: AddCommand = (program, session) => {
  program
    .command('apply')
    .description('store manifests, for trueup to make true')
    .addOption(filenameOption().makeOptionMandatory())
    .option('--wait', 'wait until every resource is clean and ready')
    .addOption(timeoutOption())
    .option('--all-or-nothing', 'store nothing if any document is rejected')
    .option('--set <name>', 'make the resources members of a set', notEmpty)
    .option('--prune', 'delete what the set holds and these files no longer declare')
    .option('-y, --yes', 'prune without asking')
    .action((options: Options) => apply(options, session));
};

async function apply(options: Options, session: Session): Promise<void> {
  const { prune, timeout } = options;
  checkPruning(options);
  const outcomes = await store(options, session);
  const rejected = outcomes.filter(({ outcome }) => outcome === 'rejected');
  if (rejected.length > 0) {
    const stored = outcomes.some(({ outcome }) => outcome === 'created' || outcome === 'updated');
    const consequences = `${stored ? 'the others were' : 'nothing was'} stored${prune ? ', and nothing was pruned' : ''}`;
    throw new Failure(`${counted(rejected.length, 'document')} rejected; ${consequences}`);
  }
  const keys = outcomes.flatMap(({ key }) => key ?? []);
  const pruned = prune ? await pruneSet(keys, options, session) : [];
  if (!options.wait) return;
  const unchanged = outcomes.flatMap(({ key, outcome }) => (key && outcome === 'unchanged' ? [key] : []));
  const bystanders = unchanged.length < keys.length + pruned.length ? new Set(unchanged) : undefined;
  const goals = new Map([...goalsOf(keys, 'ready'), ...goalsOf(pruned, 'deleted')]);
  await waitFor(goals, session, { deadline: Date.now() + timeout, bystanders });
}

async function store({ filename, set, allOrNothing }: Options, session: Session): Promise<Outcome[]> {
  const [{ readDocuments }, { batchesOf, labelOf, screen, sendBatch }] = await Promise.all([
    import('../files.ts'),
    import('../submission.ts'),
  ]);
  const { terminal } = session;
  const { sendable, rejected } = screen(await readDocuments(filename, session));
  const batches = batchesOf(sendable);

  // One request can promise all or nothing by itself. Several are all tried out before the first is stored.
  if (allOrNothing && (batches.length > 1 || rejected.length > 0)) {
    for (const batch of batchesOf(sendable, true)) {
      for (const each of await sendBatch(batch, { set, dryRun: true }, session)) {
        if (each.outcome === 'rejected') rejected.push(each);
      }
    }
  }
  const outcomes = [...new Map(rejected.map((each) => [each.source, each])).values()];
  terminal.warn(outcomes.flatMap(({ errors }) => errors));
  let mustStop = allOrNothing && outcomes.length > 0;
  for (const batch of batches) {
    if (mustStop) break;
    const answered = await sendBatch(batch, { set, allOrNothing }, session);
    outcomes.push(...answered);
    mustStop = allOrNothing && answered.some(({ outcome }) => outcome === 'rejected');
    const shown = mustStop ? [] : answered.filter(({ outcome }) => outcome !== 'rejected');
    terminal.print(
      shown.map(({ source, key, outcome, notice }) =>
        key ? `${shortKey(key)} ${outcome}` : `${labelOf(source)} skipped: ${notice}`,
      ),
    );
    terminal.warn(answered.flatMap(({ errors }) => errors));
  }
  return outcomes;
}

async function pruneSet(declared: Key[], { set, yes, timeout }: Options, session: Session): Promise<Key[]> {
  const { terminal } = session;
  if (declared.length === 0) throw new Failure('the files declare no resource, so nothing was pruned');
  const { doomed, leaving } = await droppedFrom(set, declared, session);
  if (doomed.length === 0) return leaving;

  terminal.warn([`The set ${set} no longer declares:`, ...indented(doomed.map(shortKey))]);
  if (!yes && !terminal.canAsk) throw new Failure('nothing was pruned, as there is no terminal to ask on; pass --yes');
  if (!yes && !(await terminal.confirm(`Delete ${counted(doomed.length, 'resource')}?`))) {
    throw new Failure('nothing was pruned');
  }
  const { marked, refusals } = await deleteAll(doomed, session, Date.now() + timeout);
  failOnRefusals(refusals, session);
  return [...leaving, ...marked];
}
