import { printable } from '../manifest/wording.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { Json } from '../model/json.ts';
import type { Difference } from '../model/status.ts';

/** `widths` grows to fit, so that a later call with the same array lines up with this one. */
export function table(rows: string[][], widths: number[] = []): string[] {
  const cells = rows.map((row) => row.map(printable));
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}

export function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

export function age(since: string, now = Date.now()): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(since)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

function shown(value: Json | undefined): string {
  return value === null || value === undefined ? '(none)' : JSON.stringify(value);
}

export function differenceLine({ resource, path, observed, desired, change }: Difference): string {
  return `${resource ? `${resource} ` : ''}${path}: ${shown(observed)} -> ${shown(desired)} (${change})`;
}

export function historyLines({ time, type, message, principal, call, changes = [] }: HistoryEntry): string[] {
  const origin = [call, principal && `by ${principal}`].filter(Boolean).join(' ');
  return [
    `${time}  ${type.padEnd(7)}  ${message}${origin && ` (${origin})`}`,
    ...changes.map(({ path, before, after }) => `    ${path}: ${shown(before)} -> ${shown(after)}`),
  ];
}

/** What is unsafe for a terminal ends up inside double quotes, where escaping it keeps its meaning. */
export async function serialised(value: unknown, format: 'json' | 'yaml'): Promise<string[]> {
  if (format === 'json') return JSON.stringify(value, undefined, 2).split('\n');
  const { yamlText } = await import('./yaml-text.ts');
  return yamlText(value).replace(/\n$/, '').split('\n');
}

/** As `apply -f` reads them: YAML documents, or a JSON array. */
export async function manifestLines(manifests: unknown[], format: 'json' | 'yaml' = 'yaml'): Promise<string[]> {
  if (format === 'json') return serialised(manifests, format);
  const documents = await Promise.all(manifests.map((manifest) => serialised(manifest, format)));
  return documents.flatMap((lines, at) => (at === 0 ? lines : ['---', ...lines]));
}
