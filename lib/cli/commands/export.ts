import type { PlainManifest } from '../../model/discovery.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { groupOf } from '../../model/key.ts';
import type { Query } from '../client.ts';
import { manifestLines } from '../format.ts';
import { notEmpty, outputOption } from '../options.ts';
import type { AddCommand, Session } from '../session.ts';

type Options = { withoutIds?: true; selector?: string; set?: string; output?: 'json' | 'yaml' };

function identityOf({ apiVersion, kind, metadata }: Omit<PlainManifest, 'spec'>): string {
  return `${kind} ${metadata.namespace ?? ''} ${metadata.name} ${groupOf(apiVersion)}`;
}

async function exported({ client }: Session, query: Query): Promise<PlainManifest[]> {
  const manifests: PlainManifest[] = [];
  for await (const page of client.pages<PlainManifest>('export', { query })) manifests.push(...page);
  return manifests;
}

/** The composite that a claim names, or the children that a composite does. */
function tiesOf({ spec }: PlainManifest): JsonObject[] {
  const { resourceRefs } = isObject(spec.crossplane) ? spec.crossplane : spec;
  return [spec.resourceRef, resourceRefs].flat().filter(isObject);
}

/** Restored without what it names, a claim or composite would wait for ever. */
async function withComposed(chosen: PlainManifest[], session: Session): Promise<PlainManifest[]> {
  if (chosen.every((manifest) => tiesOf(manifest).length === 0)) return chosen;
  const all = new Map((await exported(session, {})).map((each) => [identityOf(each), each]));
  const reached = new Map(chosen.map((each) => [identityOf(each), each]));
  for (const manifest of reached.values()) {
    for (const { apiVersion, kind, ...metadata } of tiesOf(manifest)) {
      const named = (namespace: Json | undefined): PlainManifest | undefined =>
        all.get(
          identityOf({ apiVersion: String(apiVersion), kind: String(kind), metadata: { namespace, ...metadata } }),
        );
      const composed = named(undefined) ?? named(manifest.metadata.namespace);
      if (composed) reached.set(identityOf(composed), composed);
    }
  }
  return [...reached.values()];
}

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
      const { terminal, namespace } = session;
      const filters = { kind, labelSelector: selector, set, namespace };
      const chosen = await exported(session, { ...filters, withoutIds });
      const manifests = Object.values(filters).some(Boolean) ? await withComposed(chosen, session) : chosen;
      // Sorted, so that two backups can be compared.
      manifests.sort((left, right) => (identityOf(left) < identityOf(right) ? -1 : 1));
      terminal.print(await manifestLines(manifests, output));
      if (manifests.length === 0) terminal.warn('No resources found.');
    });
};
