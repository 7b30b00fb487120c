import type { Discovered } from '../../model/discovery.ts';
import type { Tags } from '../../model/record.ts';
import { counted, Failure } from '../failure.ts';
import { manifestLines } from '../format.ts';
import { notEmpty, outputOption } from '../options.ts';
import type { AddCommand } from '../session.ts';

type Options = {
  region?: string;
  providerConfig?: string;
  tag?: Tags;
  vpc?: string;
  manage?: true;
  output?: 'json' | 'yaml';
};

function addTag(text: string, earlier: Tags = {}): Tags {
  const [key = '', ...value] = notEmpty(text).split('=');
  return { ...earlier, [key]: value.join('=') };
}

export const addImport: AddCommand = (program, session) => {
  program
    .command('import')
    .description('print manifests for resources that exist and are not managed yet')
    .argument('[kinds...]', 'only these kinds')
    .option('--tag <key[=value]>', 'only resources with this tag, and their relations; may be repeated', addTag)
    .option('--vpc <id>', 'only this VPC and what is in it', notEmpty)
    .option('--region <region>', "the region (default: the installation's own)", notEmpty)
    .option('--provider-config <name>', 'look in the account of this ProviderConfig', notEmpty)
    .option('--manage', 'let trueup change and delete them, and not only observe')
    .addOption(outputOption('yaml', 'json'))
    .action(async (words: string[], { tag: tags, vpc: vpcId, output, ...rest }: Options) => {
      const { client, terminal } = session;
      const kinds = words.length > 0 ? words.flatMap((word) => word.split(',')) : undefined;
      const { items, skipped } = await client.call<Discovered>('discover', { body: { kinds, tags, vpcId, ...rest } });
      terminal.print(await manifestLines(items, output));
      terminal.warn(skipped.map((line) => `skipped: ${line}`));
      if (skipped.length > 0)
        throw new Failure(
          items.length > 0
            ? `${counted(items.length, 'manifest')} printed, but not everything could be`
            : 'nothing could be imported',
        );
      if (items.length === 0) terminal.warn('Nothing matches that is not managed already.');
    });
};
