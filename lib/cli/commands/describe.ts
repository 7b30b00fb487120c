import type { ResourceView } from '../../engine/view.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { formatKey, shortKey } from '../../model/key.ts';
import { age, differenceLine, historyLines, indented, serialised, table } from '../format.ts';
import { readNamed } from '../selection.ts';
import { type AddCommand, accepted, failOnRefusals } from '../session.ts';
import { keyOf, targetOf } from '../targets.ts';

const RECENT_ENTRIES = 10;

export const addDescribe: AddCommand = (program, session) => {
  program
    .command('describe')
    .description('explain resources: state, differences, spec and recent history')
    .argument('<resources...>', 'KIND/NAME ... or KIND NAME ...')
    .action(async (words: string[]) => {
      const outcomes = await readNamed(words, session);
      for (const [index, resource] of accepted(outcomes).entries()) {
        const { items } = await session.client.call<{ items: HistoryEntry[] }>('history', {
          target: targetOf(keyOf(resource)),
        });
        session.terminal.print([...(index > 0 ? [''] : []), ...(await description(resource, items))]);
      }
      failOnRefusals(outcomes, session);
    });
};

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', `${title}:`, ...indented(lines)] : [];
}

async function yamlSection(title: string, value: object | undefined): Promise<string[]> {
  return section(title, value && Object.keys(value).length > 0 ? await serialised(value, 'yaml') : []);
}

async function description(resource: ResourceView, history: HistoryEntry[]): Promise<string[]> {
  const { metadata, spec, apiVersion } = resource;
  const { sync, conditions, differences, approval, externalName, ...outputs } = resource.status;
  const name = shortKey(keyOf(resource));
  const [owner] = metadata.ownerReferences ?? [];
  const facts = {
    Name: name,
    'API version': apiVersion,
    Sync: sync,
    'External name': externalName,
    'Composed by': owner && shortKey(formatKey(owner)),
    Generation: String(metadata.generation),
    Created: metadata.creationTimestamp,
    'Deleting since': metadata.deletionTimestamp,
  };
  const conditionRows = conditions.map((each) => [
    each.type,
    each.status,
    each.reason,
    age(each.lastTransitionTime),
    each.message,
  ]);
  return [
    ...table(Object.entries(facts).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : []))),
    ...section('Conditions', table(conditionRows)),
    ...section('Differences (in AWS -> declared)', differences.map(differenceLine)),
    ...section(
      'Waits for approval',
      approval ? [approval.summary, `trueup approve ${name} --digest ${approval.digest}`] : [],
    ),
    ...(await yamlSection('Labels', metadata.labels)),
    ...(await yamlSection('Annotations', metadata.annotations)),
    ...(await yamlSection('Spec', spec)),
    ...(await yamlSection('Status', outputs)),
    ...section('Recent history', history.slice(0, RECENT_ENTRIES).reverse().flatMap(historyLines)),
  ];
}
