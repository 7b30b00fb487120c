import type { HistoryEntry } from '../../model/history.ts';
import { historyLines, serialised } from '../format.ts';
import { outputOption } from '../options.ts';
import type { AddCommand } from '../session.ts';
import { parseTarget } from '../targets.ts';

export const addHistory: AddCommand = (program, session) => {
  program
    .command('history')
    .description('show who changed a resource, what was done and what failed, oldest first')
    .argument('<resource...>', 'KIND/NAME or KIND NAME')
    .addOption(outputOption('json', 'yaml'))
    .action(async (words: string[], { output }: { output?: 'json' | 'yaml' }) => {
      const target = parseTarget(words, session.namespace);
      const entries: HistoryEntry[] = [];
      for await (const page of session.client.pages<HistoryEntry>('history', { target })) entries.push(...page);
      entries.reverse();
      session.terminal.print(output ? await serialised(entries, output) : entries.flatMap(historyLines));
    });
};
