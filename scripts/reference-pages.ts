import { readFileSync } from 'node:fs';
import type { Kind } from '../lib/model/kind.ts';
import { EXTERNAL_NAME } from '../lib/model/owner.ts';
import { code, foundAgainBy, kindPage, linkTo, slugOf, table } from './kind-page.ts';

export const PAGES_FOLDER = new URL('../docs/kinds/', import.meta.url);

const LEGEND = [
  ['in place', 'trueup changes it at once. "By entry" marks an owned list: entries that no spec declares are removed.'],
  ['restart', 'It needs `approve`, or `disruptionPolicy: Restart` or `Replace`.'],
  ['replace', 'AWS cannot modify it. It needs `approve`, or `disruptionPolicy: Replace`. Relations need neither.'],
  ['depends on the values', 'One of those three, as `plan` and `status.differences` show for the change at hand.'],
  ['setting', 'It steers trueup or the create call, and is not compared with AWS as a field of its own.'],
  [
    'default',
    'What the field returns to when a spec drops it. With "none" it is removed, and with a blank it keeps its value.',
  ],
  ['late', 'If the spec leaves it out, it is filled once from AWS and enforced from then on.'],
  ['recorded', 'No read returns it, so it is compared with the value recorded at creation.'],
  ['read while set', 'Reading it costs further calls, so it is compared only while the spec sets it.'],
  ['hidden', 'Its value never shows in differences, history, events or logs.'],
];

function indexPage(kinds: Kind[]): string {
  const listing = (service: Kind['service']): string =>
    table(
      ['kind', 'what it is'],
      kinds.filter((kind) => kind.service === service).map((kind) => [linkTo(kind.kind), kind.description]),
    );
  const links = (chosen: Kind[]): string => chosen.map((kind) => linkTo(kind.kind)).join(', ');
  const untagged = kinds.filter((kind) => !foundAgainBy(kind));
  const blocks = [
    '# Kinds',
    `trueup manages ${kinds.length} kinds, with provider-aws's names for their fields. \`npm run docs\` generates these pages from the kinds' declarations. To write another, see [Adding a kind](../adding-a-kind.md).`,
    ...['## EC2', listing('ec2'), '## IAM', listing('iam')],
    '## Reading a page',
    'Fields are those of `spec.forProvider` and `spec.initProvider`. A rejected or unknown field fails the apply by name. A member of a `{structure}` that names no type is a string.',
    table(['word', 'meaning'], LEGEND),
    '## What an empty table cannot take back',
    `If the table is lost, applying the same manifests takes resources back by their owner tag. These need the annotation ${code(EXTERNAL_NAME)}:`,
    [
      `- Always, and are a \`Conflict\` without it: ${links(untagged.filter((kind) => kind.idOf))}.`,
      `- Always, or another is created beside the first: ${links(untagged.filter((kind) => !kind.idOf))}.`,
      `- When trueup does not manage what they are part of, and are a \`Conflict\` without it: ${links(kinds.filter((kind) => kind.parent && !kind.tagging && !kind.secretKeys))}.`,
    ].join('\n'),
  ];
  return `${blocks.join('\n\n')}\n`;
}

/** Every file of docs/kinds, by name. */
export function referencePages(kinds: Kind[]): Map<string, string> {
  const pages = kinds.map((kind): [string, string] => {
    const example = readFileSync(new URL(`../examples/kinds/${slugOf(kind)}.yaml`, import.meta.url), 'utf8');
    return [`${slugOf(kind)}.md`, kindPage(kind, example)];
  });
  return new Map([['README.md', indexPage(kinds)], ...pages]);
}
