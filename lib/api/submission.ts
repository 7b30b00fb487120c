import pLimit from 'p-limit';
import { admit, storeSpec } from '../engine/admission.ts';
import type { Context } from '../engine/driver.ts';
import { MAX_REQUEST_DOCUMENTS } from '../manifest/limits.ts';
import { parseDocuments, type SourceDocument } from '../manifest/parse.ts';
import { formatPath } from '../manifest/wording.ts';
import { isObject, type Json } from '../model/json.ts';
import { type Key, parseKey, typeOfKey } from '../model/key.ts';
import type { Problem } from '../model/problem.ts';
import { ScratchTable } from '../store/scratch-table.ts';
import { Store } from '../store/store.ts';
import { DEFINITION_TYPE, declaredTwice, type Identity, identify, rivalsAmong } from './documents.ts';
import { RequestFailure } from './failure.ts';
import type { Call } from './operation.ts';
import type { ApplyResult } from './schemas.ts';
import { mayReach, onlyClaims } from './scope.ts';

const CONCURRENT_DOCUMENTS = 50;
/** Keeps the answer to a full request of bad documents under Lambda's limit. */
const MOST_ERRORS = 20;

export interface Submitted extends Identity {
  document: SourceDocument;
  /** What is wrong with it before its kind has a say. */
  problems: Problem[];
}

/** The documents of a request's body, with those marked that the caller may not apply or that contradict another. */
export function readSubmission(call: Call, defaultNamespace: string | undefined): Submitted[] {
  const documents = parseDocuments(call.text, MAX_REQUEST_DOCUMENTS + 1);
  if (documents.length === 0) throw new RequestFailure(400, 'the body holds no document; send YAML or JSON manifests');
  if (documents.length > MAX_REQUEST_DOCUMENTS) {
    throw new RequestFailure(
      413,
      `the request has more than the limit of ${MAX_REQUEST_DOCUMENTS} documents; split it`,
    );
  }
  const entries = documents.map(
    (document): Submitted => ({ ...identify(document, defaultNamespace), document, problems: [...document.problems] }),
  );
  for (const [entry, rival] of rivalsAmong(entries)) {
    entry.problems.push({ path: ['metadata', 'name'], message: declaredTwice(`line ${rival.document.line}`) });
  }
  for (const { key, problems } of entries) if (key) problems.push(...outOfReach(call, key));
  return entries;
}

function outOfReach(call: Call, key: Key): Problem[] {
  if (mayReach(call, key)) return [];
  const { namespace = call.confinedTo } = parseKey(key);
  const path = namespace === call.confinedTo ? ['kind'] : ['metadata', 'namespace'];
  return [{ path, message: onlyClaims(call.confinedTo ?? '') }];
}

export const isRejected = ({ outcome }: ApplyResult): boolean => outcome === 'rejected';

/** The same context, but that its writes go nowhere. */
export function onScratch(context: Context): Context {
  return { ...context, store: new Store(new ScratchTable(context.store.table), context.clock, context.random) };
}

export function rejected({ kind, name, namespace, document }: Submitted, problems: Problem[]): ApplyResult {
  const errors = problems.slice(0, MOST_ERRORS).map((problem) => ({
    line: document.problems.find((each) => each === problem)?.line ?? document.lineOf(problem.path),
    path: formatPath(problem.path),
    segments: [...problem.path],
    message: problem.message,
  }));
  return { kind, name, namespace, outcome: 'rejected', errors };
}

function manifestOf({ document: { value = null }, namespace }: Submitted): Json {
  if (!namespace || !isObject(value) || !isObject(value.metadata) || value.metadata.namespace) return value;
  return { ...value, metadata: { ...value.metadata, namespace } };
}

async function storeOne(entry: Submitted, set: string | undefined, call: Call, context: Context): Promise<ApplyResult> {
  if (entry.problems.length > 0) return rejected(entry, entry.problems);
  const { kind, name } = entry;
  const admission = await admit(manifestOf(entry), entry.document, context);
  if ('problems' in admission) return rejected(entry, admission.problems);
  if ('skipped' in admission) return { kind, name, outcome: 'unchanged', notice: admission.skipped };
  const { key, authored } = admission;
  const trespass = outOfReach(call, key);
  if (trespass.length > 0) return rejected(entry, trespass);
  const stored = await storeSpec({ ...admission, authored: { ...authored, set } }, call.principal, context);
  if ('problems' in stored) return rejected(entry, stored.problems);
  return { kind, name, namespace: parseKey(key).namespace, key, outcome: stored.outcome };
}

/** Admits and stores each document in `context`, definitions first so that their claims are checked at once. */
export async function storeSubmission(
  entries: Submitted[],
  set: string | undefined,
  call: Call,
  context: Context,
): Promise<ApplyResult[]> {
  const limit = pLimit(CONCURRENT_DOCUMENTS);
  const started = new Map<Key | Submitted, Promise<ApplyResult>>();
  function start(entry: Submitted): Promise<ApplyResult> {
    // Identical twins share one write, and so one outcome.
    const identity = entry.problems.length === 0 && entry.key ? entry.key : entry;
    const result = started.get(identity) ?? limit(() => storeOne(entry, set, call, context));
    started.set(identity, result);
    return result;
  }
  // One at a time, so that each is checked against those before it.
  for (const entry of entries) if (entry.key && typeOfKey(entry.key) === DEFINITION_TYPE) await start(entry);
  const results = entries.map(start);
  // Even after a failure, no write may be left running once the answer has gone.
  await Promise.allSettled(results);
  return Promise.all(results);
}
