import { batchesOf, type Outcome, rejection, type Sendable } from '../../cli/submission.ts';
import { createCatalog } from '../../composition/catalog.ts';
import { admit, storeSpec } from '../../engine/admission.ts';
import { requestDeletion } from '../../engine/requests.ts';
import { kinds } from '../../kinds/registry.ts';
import { parseDocuments } from '../../manifest/parse.ts';
import { isObject } from '../../model/json.ts';
import { type Key, shortKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { conditionOf } from '../../model/status.ts';
import { HOME_ACCOUNT } from '../sandbox/index.ts';
import { VirtualRuntime } from '../virtual-runtime.ts';
import { accountsIn, createForeignPrincipals, givenIn, inferAccount, type Outsiders, withStandIns } from './outside.ts';

export type Sticking = { key: Key; phase: 'build' | 'teardown'; reason: string; message: string };

export interface Rehearsal {
  built: number;
  rejected: Outcome[];
  /** Those that stick for a cause of their own. */
  stuck: Sticking[];
  /** Those that only wait for one that sticks. */
  heldBack: Key[];
  assumptions: string[];
}

/** Long enough for lag to be ruled out and for a refusal to be tried again. */
const HORIZON_MS = 15 * 60_000;
const PRINCIPAL = 'rehearsal';

async function recordsOf({ engine: { store } }: VirtualRuntime): Promise<ResourceRecord[]> {
  const keys: Key[] = [];
  for await (const { key } of store.entries()) keys.push(key);
  return store.getAll(keys);
}

function stickingOf({ key, status }: ResourceRecord, phase: Sticking['phase']): Sticking {
  const { reason = '', message = '' } = conditionOf(status, 'Synced') ?? {};
  return { key, phase, reason, message };
}

/** What it waits for, or quotes, among those that are not clean. */
function causesOf({ key, state, status }: ResourceRecord, unclean: Map<Key, ResourceRecord>): Key[] {
  const reason = conditionOf(status, 'Synced')?.reason;
  const waited = reason === 'WaitingForReference' ? Object.keys(state.holds ?? {}) : [];
  const missing = state.waitingFor?.some((other) => !unclean.has(other));
  const quoted = reason === 'RenderFailed' ? [] : Object.values(state.children ?? {});
  return missing ? [] : [...waited, ...quoted].filter((other) => other !== key && unclean.has(other));
}

function sortOut(
  records: ResourceRecord[],
  outsiders: Outsiders,
): Pick<Rehearsal, 'stuck' | 'heldBack'> & { unrehearsed: Key[] } {
  const unclean = new Map(
    records.filter(({ status }) => status.sync !== 'clean').map((record) => [record.key, record]),
  );
  const ids = [...outsiders.values()].filter((id) => id !== undefined);
  const verdicts = new Map<Key, 'stuck' | 'heldBack' | 'outside'>();
  const judge = (key: Key): string | undefined => {
    const record = unclean.get(key);
    if (!record || verdicts.has(key)) return verdicts.get(key);
    // Met again while it is being judged, it is part of a cycle, and so sticks.
    verdicts.set(key, 'stuck');
    const causes = causesOf(record, unclean).map(judge);
    const { reason, message } = stickingOf(record, 'build');
    const needsOutsider =
      // A recovery never creates an outsider, so AWS's refusal of its stand-in says nothing.
      (outsiders.has(key) && (reason === 'ExternalNotFound' || reason === 'ReconcileError')) ||
      ids.some((id) => message.includes(id) && /NotFound|NoSuch/.test(message));
    if (needsOutsider || (causes.length > 0 && causes.every((cause) => cause === 'outside')))
      verdicts.set(key, 'outside');
    else if (
      causes.length > 0 &&
      !causesOf(record, unclean).every((other) => causesOf(unclean.get(other) ?? record, unclean).includes(key))
    )
      verdicts.set(key, 'heldBack');
    return verdicts.get(key);
  };
  const judged = (verdict: string): ResourceRecord[] =>
    [...unclean.values()].filter(({ key }) => judge(key) === verdict);
  return {
    stuck: judged('stuck').map((record) => stickingOf(record, 'build')),
    heldBack: judged('heldBack').map(({ key }) => key),
    unrehearsed: judged('outside')
      .map(({ key }) => key)
      .filter((key) => !outsiders.has(key)),
  };
}

/** What is in use is refused, so it is asked for again until nothing more goes. */
async function tearDown(runtime: VirtualRuntime): Promise<Sticking[]> {
  let left = await recordsOf(runtime);
  for (
    let before = Number.POSITIVE_INFINITY;
    left.length > 0 && left.length < before;
    left = await recordsOf(runtime)
  ) {
    before = left.length;
    for (const { key } of left.filter(({ controller }) => !controller))
      await requestDeletion(key, PRINCIPAL, runtime.engine);
    await runtime.settle(HORIZON_MS);
  }
  const stuck = left.filter(({ deletion }) => deletion).map((record) => stickingOf(record, 'teardown'));
  const culprits = stuck.filter(({ reason }) => reason !== 'WaitingForDependants');
  return culprits.length > 0 ? culprits : stuck;
}

async function store(runtime: VirtualRuntime, source: Sendable, text: string): Promise<Outcome[]> {
  const [document] = parseDocuments(text);
  const value = document?.value ?? null;
  const manifest =
    source.namespace && isObject(value) && isObject(value.metadata)
      ? { ...value, metadata: { ...value.metadata, namespace: source.namespace } }
      : value;
  const admission = await admit(manifest, document, runtime.engine);
  const stored = 'key' in admission ? await storeSpec(admission, PRINCIPAL, runtime.engine) : admission;
  return 'problems' in stored
    ? [
        rejection(
          source,
          stored.problems.map((problem) => ({ ...problem, line: source.document.lineOf(problem.path) })),
        ),
      ]
    : [];
}

/** Builds the documents in an empty sandbox on virtual time, and tears them down. `account` is the one that they are meant for. */
export async function rehearse(documents: Sendable[], account: string | undefined): Promise<Rehearsal> {
  const names = new Set(documents.map(({ name }) => name));
  const members = new Set(
    documents.filter(({ kind }) => kind === 'ProviderConfig').flatMap(({ text }) => accountsIn(text)),
  );
  const home =
    account ??
    inferAccount(
      documents.map(({ text }) => text),
      names,
      members,
    ) ??
    HOME_ACCOUNT;
  // The sandbox has one home account, so the two ids change places on the way in and out.
  const swapped = (text: string): string =>
    text.replace(/\b\d{12}\b/g, (id) => (id === home ? HOME_ACCOUNT : id === HOME_ACCOUNT ? home : id));

  const assumptions = new Set<string>();
  const outsiders: Outsiders = new Map();
  const runtime = new VirtualRuntime({ catalog: withStandIns(createCatalog(kinds), assumptions, outsiders) });
  runtime.hearsEvents = false;
  const texts = documents.map(({ text }) => swapped(text));
  const assumed = documents
    .filter(({ kind }) => kind === 'ProviderConfig')
    .map(({ text }) => text)
    .join();
  const isDeclared = (id: string, name: string): boolean =>
    members.has(id) && names.has(name) && !assumed.includes(`/${name}"`);
  for (const line of await createForeignPrincipals(runtime.sandbox, texts, isDeclared)) assumptions.add(swapped(line));

  const rejected: Outcome[] = [];
  for (const source of batchesOf(documents).flat())
    rejected.push(...(await store(runtime, source, swapped(source.text))));
  await runtime.settle(HORIZON_MS);
  const records = await recordsOf(runtime);
  const { stuck, heldBack, unrehearsed } = sortOut(records, outsiders);
  for (const { spec } of records)
    for (const line of givenIn(JSON.stringify(spec.forProvider ?? {}))) assumptions.add(swapped(line));
  for (const key of unrehearsed)
    assumptions.add(`${shortKey(key)} was not rehearsed, as it needs something that is only observed.`);

  const sticking = [...stuck, ...(await tearDown(runtime))].map((each) => ({
    ...each,
    message: swapped(each.message),
  }));
  const built = records.filter(({ state, status }) => state.external && status.sync === 'clean').length;
  return { built, rejected, stuck: sticking, heldBack, assumptions: [...assumptions].sort() };
}
