import { isCustomGroup } from '../api/documents.ts';
import type { ApplyResult } from '../api/schemas.ts';
import { MAX_REQUEST_DOCUMENTS } from '../manifest/limits.ts';
import { valueAt } from '../manifest/value-at.ts';
import { isObject, type Json } from '../model/json.ts';
import { type Key, parseKey } from '../model/key.ts';
import type { PlannedChange } from '../model/plan.ts';
import { Failure } from './failure.ts';
import type { Session } from './session.ts';
import { BATCH_BYTES, bodyOf, labelOf, type Outcome, outcomeOf, type Sendable } from './submission.ts';

type Batch = { own: Set<Sendable>; all: Set<Sendable>; bytes: number };

/** API Gateway takes 10,240 bytes for the request line and headers together. */
const QUERY_CHARACTERS = 6000;

const groupIn = ({ key }: Sendable): string => (key ? parseKey(key).group : '');
const isRecipe = (document: Sendable): boolean => groupIn(document) === 'apiextensions.crossplane.io';

/** Every text in a value, and each label of a map as `name=value`: all that could name another document. */
function mentionsIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(mentionsIn);
  if (!isObject(value)) return [String(value), String(value).slice(String(value).lastIndexOf('/') + 1)];
  return [...labelsIn(value.matchLabels).slice(0, 1), ...Object.values(value).flatMap(mentionsIn)];
}

function labelsIn(labels: Json | undefined): string[] {
  return Object.entries(isObject(labels) ? labels : {}).map((pair) => pair.join('='));
}

/** Gives a document with all that it may refer to, directly or not. */
function closures(documents: Sendable[]): (document: Sendable) => Set<Sendable> {
  const byMention = new Map<string, Sendable[]>();
  for (const document of documents) {
    const names = [document.name, ...labelsIn(valueAt(document.document.value, ['metadata', 'labels']))];
    for (const name of names) if (!byMention.get(name)?.push(document)) byMention.set(name, [document]);
  }
  const recipes = documents.filter(isRecipe);
  return (document) => {
    const reached = new Set([document]);
    for (const each of reached) {
      const mentioned = ['default', ...mentionsIn(valueAt(each.document.value, ['spec']))].flatMap(
        (name) => byMention.get(name) ?? [],
      );
      for (const other of [...mentioned, ...(isCustomGroup(groupIn(each)) || isRecipe(each) ? recipes : [])])
        reached.add(other);
    }
    return reached;
  };
}

/** A plan stores nothing, so each request of a large set must carry what its documents refer to. */
function selfContainedBatches(documents: Sendable[]): Batch[] {
  const bytesOf = (some: Sendable[]): number => Buffer.byteLength(bodyOf(some));
  const fits = (count: number, bytes: number): boolean => count <= MAX_REQUEST_DOCUMENTS && bytes <= BATCH_BYTES;
  if (fits(documents.length, bytesOf(documents)))
    return [{ own: new Set(documents), all: new Set(documents), bytes: 0 }];
  const closureOf = closures(documents);
  const batches: Batch[] = [];
  for (const document of [...documents.filter(isRecipe), ...documents.filter((each) => !isRecipe(each))]) {
    const needed = [...closureOf(document)];
    const last = batches.at(-1);
    const added = needed.filter((each) => !last?.all.has(each));
    if (last && fits(last.all.size + added.length, last.bytes + bytesOf(added))) {
      for (const each of added) last.all.add(each);
      last.own.add(document);
      last.bytes += bytesOf(added);
    } else if (fits(needed.length, bytesOf(needed)))
      batches.push({ own: new Set([document]), all: new Set(needed), bytes: bytesOf(needed) });
    else
      throw new Failure(
        `${labelOf(document)} refers to more than one request can hold; apply some of what it refers to first`,
      );
  }
  return batches;
}

/** As many as fit one query each. */
function inQueries(keys: Key[]): string[] {
  const queries: string[] = [];
  for (const key of keys) {
    const last = queries.at(-1);
    if (last && encodeURIComponent(last + key).length < QUERY_CHARACTERS)
      queries[queries.length - 1] = `${last},${key}`;
    else queries.push(key);
  }
  return queries;
}

export async function planOf(
  documents: Sendable[],
  { set, doomed }: { set: string | undefined; doomed: Key[] },
  { client, namespace }: Session,
): Promise<{ outcomes: Outcome[]; changes: PlannedChange[] }> {
  const declared = new Set(documents.map(({ key }) => key));
  const outcomes = new Map<Sendable, Outcome>();
  const changes = new Map<Key, PlannedChange>();
  const batches = documents.length > 0 ? selfContainedBatches(documents) : [];
  const deletions = inQueries(doomed);
  // Deletions ride with the batches, and the last batch is sent again for those that are left over.
  const requests = [...batches, ...deletions.slice(batches.length).flatMap(() => batches.slice(-1))];
  for (const [turn, { own, all }] of requests.entries()) {
    const sent = [...all];
    const answer = await client.call<{ results: ApplyResult[]; changes: PlannedChange[] }>('plan', {
      query: { set, namespace, delete: deletions[turn] },
      body: bodyOf(sent),
    });
    for (const [at, result] of answer.results.entries()) {
      const source = sent[at];
      if (source && own.has(source)) outcomes.set(source, outcomeOf(source, result));
    }
    const ownKeys = new Set([...own].map(({ key }) => key));
    for (const change of answer.changes)
      if (ownKeys.has(change.key) || !declared.has(change.key)) changes.set(change.key, change);
  }
  return { outcomes: [...outcomes.values()], changes: [...changes.values()] };
}
