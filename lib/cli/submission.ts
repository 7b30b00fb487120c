import { DEFINITION_TYPE, declaredTwice, oneLine, rivalsAmong } from '../api/documents.ts';
import type { ApplyResult } from '../api/schemas.ts';
import { MAX_REQUEST_BYTES, MAX_REQUEST_DOCUMENTS } from '../manifest/limits.ts';
import type { SourceProblem } from '../manifest/source.ts';
import { valueAt } from '../manifest/value-at.ts';
import { formatPath } from '../manifest/wording.ts';
import { groupOf, type Key, parseKey, shortKey, typeOfKey } from '../model/key.ts';
import type { Query } from './client.ts';
import type { FileDocument } from './files.ts';
import type { Session } from './session.ts';
import { commonNamespace } from './targets.ts';

/** Lambda gets the body inside a JSON event, escaped or in base64, and that must fit its own limit of 6 MB. */
export const BATCH_BYTES = MAX_REQUEST_BYTES / 2;
const SEPARATOR = '\n---\n';

export interface Sendable extends FileDocument {
  text: string;
}

/** What became of a document. `errors` are whole lines, with the file and line. */
export interface Outcome extends Pick<ApplyResult, 'outcome' | 'notice' | 'key'> {
  source: FileDocument;
  errors: string[];
}

export function labelOf({ key, kind, name }: FileDocument): string {
  return key ? shortKey(key) : [kind, name].filter(Boolean).join('/');
}

function errorLines(source: FileDocument, problems: SourceProblem[]): string[] {
  return problems.map(({ line, path, message }) =>
    [`${source.file}:${line}`, labelOf(source), formatPath(path), message].filter(Boolean).join(': '),
  );
}

export function rejection(source: FileDocument, problems: SourceProblem[]): Outcome {
  return { source, outcome: 'rejected', errors: errorLines(source, problems) };
}

/** Rejects what can't be read or contradicts another document, wherever that is, and drops exact repeats. */
export function screen(documents: FileDocument[]): { sendable: Sendable[]; rejected: Outcome[] } {
  const rivals = rivalsAmong(documents);
  const sendable = new Map<Key | FileDocument, Sendable>();
  const rejected: Outcome[] = [];
  for (const source of documents) {
    const { document } = source;
    const rival = rivals.get(source);
    if (rival) {
      const [path, message] = [['metadata', 'name'], declaredTwice(`${rival.file}:${rival.document.line}`)];
      rejected.push(rejection(source, [{ path, message, line: document.lineOf(path) }]));
    } else if (document.problems.length > 0) rejected.push(rejection(source, document.problems));
    else if (!sendable.has(source.key ?? source))
      sendable.set(source.key ?? source, { ...source, text: oneLine(document) });
  }
  return { sendable: [...sendable.values()], rejected };
}

const isDefinition = ({ key }: Sendable): boolean => key !== undefined && typeOfKey(key) === DEFINITION_TYPE;

/** The group whose definitions a document is checked against: its own, or the one that it defines or composes. */
function subjectGroup({ key, document: { value } }: Sendable): string {
  const named = valueAt(value, ['spec', 'compositeTypeRef', 'apiVersion']);
  if (typeof named === 'string') return groupOf(named);
  if (!key) return '';
  return typeOfKey(key) === DEFINITION_TYPE ? String(valueAt(value, ['spec', 'group'])) : parseKey(key).group;
}

/**
 * Splits documents into requests, definitions first. With `standalone`, for requests that store nothing, each also
 * repeats the earlier definitions that its documents need.
 */
export function batchesOf(documents: Sendable[], standalone = false): Sendable[][] {
  const definitions = documents.filter(isDefinition);
  const groups = new Map(definitions.map((definition) => [definition, subjectGroup(definition)]));
  const sizeOf = (some: Sendable[]): number =>
    some.reduce((sum, { text }) => sum + Buffer.byteLength(text) + SEPARATOR.length, 0);
  const batches: Set<Sendable>[] = [];
  let bytes = 0;
  for (const document of [...definitions, ...documents.filter((each) => !isDefinition(each))]) {
    const group = standalone && !groups.has(document) ? subjectGroup(document) : undefined;
    const needed = [...definitions.filter((definition) => groups.get(definition) === group), document];
    const batch = batches.at(-1);
    const added = needed.filter((each) => !batch?.has(each));
    if (batch && batch.size + added.length <= MAX_REQUEST_DOCUMENTS && bytes + sizeOf(added) <= BATCH_BYTES) {
      for (const each of added) batch.add(each);
      bytes += sizeOf(added);
    } else {
      batches.push(new Set(needed));
      bytes = sizeOf(needed);
    }
  }
  return batches.map((batch) => [...batch]);
}

export function bodyOf(batch: Sendable[]): string {
  return batch.map(({ text }) => text).join(SEPARATOR);
}

/** The server's lines are those of the request, so each error is placed again by its path. */
export function outcomeOf(source: FileDocument, { outcome, notice, key, errors = [] }: ApplyResult): Outcome {
  const problems = errors.map(({ segments, message }) => ({
    path: segments,
    message,
    line: source.document.lineOf(segments),
  }));
  return { source, outcome, notice, key, errors: errorLines(source, problems) };
}

export async function sendBatch(batch: Sendable[], query: Query, { client, namespace }: Session): Promise<Outcome[]> {
  const { results } = await client.call<{ results: ApplyResult[] }>('apply', {
    query: { ...query, namespace },
    body: bodyOf(batch),
    within: namespace ?? commonNamespace(batch),
  });
  return batch.map((source, index) => {
    const result = results[index];
    if (!result) throw new Error(`the server gave ${results.length} results for ${batch.length} documents`);
    return outcomeOf(source, result);
  });
}
