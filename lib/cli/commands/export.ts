import type { PlainManifest } from '../../model/discovery.ts';
import { manifestLines } from '../format.ts';
import { notEmpty, outputOption } from '../options.ts';
import type { AddCommand } from '../session.ts';

type Options = { withoutIds?: true; selector?: string; set?: string; output?: 'json' | 'yaml' };

const nameOf = ({ kind, metadata }: PlainManifest): string => `${kind} ${metadata.namespace ?? ''} ${metadata.name}`;

export const addExport: AddCommand = (program, session) => {
  program
    .command('export')
    .description('print the authored specs with their external names, as a backup')
    .argument('[kind]', 'only this kind')
    .option('--without-ids', 'print the form that rebuilds an empty account')
    .option('-l, --selector <labels>', 'only resources with these labels')
    .option('--set <name>', 'only members of this set', notEmpty)
    .addOption(outputOption('yaml', 'json'))
    .action(async (kind: string | undefined, { withoutIds, selector, set, output }: Options) => {
      const { client, terminal, namespace } = session;
      const manifests: PlainManifest[] = [];
      for await (const page of client.pages<PlainManifest>('export', {
        query: { kind, withoutIds, labelSelector: selector, set, namespace },
      })) {
        manifests.push(...page);
      }
      // Sorted, so that two backups can be compared.
      manifests.sort((left, right) => (nameOf(left) < nameOf(right) ? -1 : 1));
      terminal.print(await manifestLines(manifests, output));
      if (manifests.length === 0) terminal.warn('No resources found.');
    });
};
