import { setTimeout as sleep } from 'node:timers/promises';
import { Option } from 'commander';
import type { ResourceView } from '../../engine/view.ts';
import { type Key, shortKey } from '../../model/key.ts';
import { conditionOf, SYNC_STATES } from '../../model/status.ts';
import { Failure, type Refusal } from '../failure.ts';
import { age, serialised, table } from '../format.ts';
import { outputOption } from '../options.ts';
import { readNamed } from '../selection.ts';
import { type AddCommand, accepted, failOnRefusals, type Session } from '../session.ts';
import { keyOf } from '../targets.ts';

type Options = {
  output?: 'json' | 'yaml' | 'name' | 'wide';
  selector?: string;
  sync?: string;
  set?: string;
  watch?: true;
};
type Read = () => Promise<(ResourceView | Refusal)[]>;

const COLUMNS = ['NAME', 'READY', 'SYNC', 'REASON', 'EXTERNAL-NAME', 'AGE'];

export const addGet: AddCommand = (program, session) => {
  program
    .command('get')
    .description('list resources, or show some')
    .argument('[resources...]', 'KIND, KIND/NAME ..., KIND NAME ..., or nothing for all')
    .addOption(outputOption('json', 'yaml', 'name', 'wide'))
    .option('-l, --selector <labels>', 'only resources with these labels')
    .addOption(new Option('--sync <state>', 'only resources in this state').choices(SYNC_STATES))
    .option('--set <name>', 'only members of this set')
    .option('-w, --watch', 'keep printing resources as they change')
    .addOption(new Option('-A, --all-namespaces', 'the default, accepted as in kubectl').hideHelp())
    .action((words: string[], options: Options) => get(words, options, session));
};

async function get(words: string[], options: Options, session: Session): Promise<void> {
  const { client, terminal, namespace } = session;
  const { output, selector, sync, set } = options;
  const [kind] = words;
  const isList = words.length <= 1 && !kind?.includes('/');
  if (!isList && (selector || sync || set))
    throw new Failure('-l, --sync and --set filter a list; give no name with them');
  const query = { kind: kind === 'all' ? undefined : kind, namespace, labelSelector: selector, sync, set };
  const read: Read = async () => (isList ? (await client.list(query)).sort(byKey) : readNamed(words, session));
  if (options.watch) return watch(read, options, session);

  const outcomes = await read();
  const items = accepted(outcomes);
  if (output === 'json' || output === 'yaml') {
    const value = !isList && outcomes.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items };
    if (value) terminal.print(await serialised(value, output));
  } else if (output === 'name') terminal.print(items.map(keyOf));
  else if (items.length > 0) terminal.print(table([headerFor(options), ...items.map((item) => rowOf(item, options))]));
  else if (isList) terminal.warn('No resources found.');
  failOnRefusals(outcomes, session);
}

function byKey(left: ResourceView, right: ResourceView): number {
  return keyOf(left) < keyOf(right) ? -1 : 1;
}

function headerFor({ output }: Options): string[] {
  return output === 'wide' ? [...COLUMNS, 'MESSAGE'] : COLUMNS;
}

function rowOf(resource: ResourceView, { output }: Options): string[] {
  const { status, metadata } = resource;
  const synced = conditionOf(status, 'Synced');
  const cells = [
    shortKey(keyOf(resource)),
    conditionOf(status, 'Ready')?.status,
    status.sync,
    synced?.reason,
    status.externalName,
    age(metadata.creationTimestamp),
    ...(output === 'wide' ? [synced?.message] : []),
  ];
  return cells.map((cell) => cell || '-');
}

async function watch(read: Read, options: Options, session: Session): Promise<never> {
  const { client, terminal } = session;
  const { output } = options;
  const isTable = output === undefined || output === 'wide';
  const widths: number[] = [];
  const stateOf = ({ metadata, status }: ResourceView): string =>
    isTable ? JSON.stringify([metadata.generation, status.conditions, status.externalName]) : metadata.resourceVersion;
  let before: Map<Key, string> | undefined;
  for (;;) {
    const outcomes = await read();
    failOnRefusals(before ? outcomes.filter((each) => !('code' in each && each.status === 404)) : outcomes, session);
    const items = accepted(outcomes);
    const now = new Map(items.map((item) => [keyOf(item), stateOf(item)]));
    const changed = items.filter((item) => before?.get(keyOf(item)) !== stateOf(item));
    const left = [...(before?.keys() ?? [])].filter((key) => !now.has(key));
    if (isTable) {
      // What has left a filtered list may still exist.
      const remaining = await client.statuses(left);
      const rows = [
        ...(before ? [] : [headerFor(options)]),
        ...changed.map((item) => rowOf(item, options)),
        ...left.map((key) => [shortKey(key), '-', remaining.get(key)?.sync ?? 'deleted']),
      ];
      terminal.print(table(rows, widths));
    } else if (output === 'name') terminal.print(changed.map(keyOf));
    else
      for (const item of changed)
        terminal.print([...(output === 'yaml' ? ['---'] : []), ...(await serialised(item, output))]);
    before = now;
    await sleep(client.transport.isLocal ? 250 + items.length : 2000 + items.length * 5);
  }
}
