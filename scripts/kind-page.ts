import { z } from 'zod';
import { lateInitializable } from '../lib/engine/managed/memory.ts';
import type { Field } from '../lib/model/field.ts';
import type { Kind } from '../lib/model/kind.ts';
import { EXTERNAL_NAME } from '../lib/model/owner.ts';
import { outline, typeOf } from './schema-words.ts';

/** A longer type is a structure, and is spelt out under the table. */
const LONGEST_TYPE_IN_A_CELL = 110;

export const code = (text: string): string => `\`${text}\``;

/** `VPCCIDRBlock` is `vpc-cidr-block`. */
export function slugOf({ kind }: Pick<Kind, 'kind'>): string {
  return (kind.match(/VPC|[A-Z]+(?![a-z])|[A-Z][a-z]+/g) ?? []).join('-').toLowerCase();
}

export function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [heads, heads.map(() => '---'), ...rows].map(line).join('\n');
}

export const linkTo = (kind: string): string => `[${kind}](${slugOf({ kind })}.md)`;

/** How the same manifest finds its resource when the table has been lost. Undefined if it cannot. */
export function foundAgainBy(kind: Kind): string | undefined {
  if (kind.tagging) return 'its owner tag';
  if (kind.secretKeys) return 'its connection secret, which has the owner tag';
  const parent = kind.references.find((site) => site.path === kind.parent);
  return parent && `its ${parent.kind}, if trueup manages that`;
}

function changeOf(field: Field): string {
  if (field.form === 'setting') return 'setting';
  if (field.form === 'list') return 'in place, by entry';
  return typeof field.change === 'function' ? 'depends on the values' : field.change.replace('-', ' ');
}

function defaultOf(field: Field): string {
  if ('required' in field && field.required) return 'required';
  if (field.form === 'list') return field.ignoredBy ? `empty, unless ${code(field.ignoredBy)}` : 'empty';
  if (field.form !== 'value' || field.default === undefined) return '';
  return field.default === null
    ? 'none'
    : code(field.default && typeof field.default === 'string' ? field.default : JSON.stringify(field.default));
}

function notesOn(kind: Kind, path: string, field: Field, type: string): string {
  const notes = [
    lateInitializable(kind, path) &&
      !('required' in field) &&
      /^(string|integer|number|boolean|`)/.test(type) &&
      'late',
    field.form === 'recorded' && 'recorded',
    field.form === 'value' && field.unread && 'partly recorded',
    'costly' in field && 'read while set',
    'sensitive' in field && 'hidden',
  ];
  return notes.filter(Boolean).join(', ');
}

function fieldsSection(kind: Kind): string[] {
  const structures: string[] = [];
  const rows = Object.entries(kind.fields).map(([path, field]) => {
    const schema = z.toJSONSchema(field.type.schema, { io: 'input', unrepresentable: 'any' });
    const type = typeOf(schema);
    const long = type.length > LONGEST_TYPE_IN_A_CELL && type.includes('{');
    if (long) structures.push(outline(path, schema));
    return [code(path), long ? 'see below' : type, changeOf(field), defaultOf(field), notesOn(kind, path, field, type)];
  });
  if (kind.tagging) rows.push([code('tags'), 'list of {key, value}, or map', 'in place, by key', '', '']);
  if (!kind.global) rows.unshift([code('region'), 'string', 'replace', 'required', '']);
  return [
    '## Fields',
    table(['field', 'type', 'a change takes', 'default', 'notes'], rows),
    ...(structures.length > 0 ? [`\`\`\`yaml\n${structures.join('')}\`\`\``] : []),
  ];
}

function referencesSection({ references }: Kind): string[] {
  if (references.length === 0) return [];
  const rows = references.map((site) => [
    code(site.path),
    linkTo(site.kind),
    site.literalOnly ? 'a literal only' : `${code(site.ref)}, ${code(site.selector)}`,
  ]);
  return ['## References', table(['field', 'names a', 'given by'], rows)];
}

function rejectedSection({ rejected = {} }: Kind): string[] {
  const pathsFor = (reason: string): string[] => Object.keys(rejected).filter((path) => rejected[path] === reason);
  const rows = [...new Set(Object.values(rejected))].map((reason) => [pathsFor(reason).map(code).join(', '), reason]);
  return rows.length > 0 ? ['## Rejected fields', table(['field', 'reason'], rows)] : [];
}

const AFTER_NO_ANSWER: Record<Kind['identity'], string> = {
  unique: 'is sent again, since AWS cannot make a second one',
  token: 'is sent again with the same client token',
  'tag-only': 'is not sent again: the status is `CreateUncertain` until the resource shows up or you approve',
};

function identitySection(kind: Kind): string[] {
  const foundBy = foundAgainBy(kind);
  const facts = [
    `A create that gets no answer and leaves no trace ${AFTER_NO_ANSWER[kind.identity]}.`,
    foundBy
      ? `An empty table takes it back by ${foundBy}.`
      : `An empty table cannot take it back, since nothing in AWS shows that it is ours. Adopt it with ${code(EXTERNAL_NAME)}.`,
    kind.parent && `It is a relation inside what ${code(kind.parent)} names, and is replaced without approval.`,
    kind.holdsData && 'A Composition that drops it deletes it only with consent.',
    kind.secretKeys &&
      `It needs ${code('writeConnectionSecretToRef')}, for ${kind.secretKeys.map(code).join(' and ')}.`,
  ];
  return ['## Identity', facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n')];
}

export function kindPage(kind: Kind, example: string): string {
  const blocks = [
    `# ${kind.kind}`,
    `${kind.description} ${kind.versions.map((version) => code(`${kind.group}/${version}`)).join(' or ')}.`,
    `\`\`\`yaml\n${example.trimEnd()}\n\`\`\``,
    ...fieldsSection(kind),
    ...referencesSection(kind),
    ...rejectedSection(kind),
    ...identitySection(kind),
    '## IAM actions',
    [...new Set(kind.actions)].sort().map(code).join(', '),
    '[All kinds, and how to read this page](README.md). Generated by `npm run docs`.',
  ];
  return `${blocks.join('\n\n')}\n`;
}
