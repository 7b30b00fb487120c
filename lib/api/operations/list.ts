import { z } from 'zod';
import { viewOf } from '../../engine/view.ts';
import { type LabelRequirement, LabelSelectorError, matchesLabels, parseLabelSelector } from '../../manifest/labels.ts';
import { type Key, parseKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { namespaceName } from '../../model/reference.ts';
import { SYNC_STATES } from '../../model/status.ts';
import type { IndexEntry } from '../../store/items.ts';
import { RequestFailure } from '../failure.ts';
import { resolveType } from '../kinds.ts';
import { type Call, operation } from '../operation.ts';
import { cursorQuery, keySchema, kindName, resourceSchema, setName } from '../schemas.ts';
import { mayReach, namespaceOf } from '../scope.ts';

const MOST_ITEMS = 500;
/** Lambda's answer may have 6 MB, and holds the body as a JSON string, which can double it. */
const MOST_BYTES = 2_500_000;
const RECORDS_A_READ = 50;

export const listQuery = z.strictObject({
  kind: kindName.optional(),
  namespace: namespaceName.optional(),
  labelSelector: z.string().max(4000).optional().describe("In kubectl's syntax."),
  sync: z.enum(SYNC_STATES).optional(),
  set: setName,
  limit: z.coerce.number().int().min(1).max(MOST_ITEMS).optional(),
  cursor: cursorQuery,
});

export const list = operation({
  name: 'list',
  summary: 'List resources',
  query: listQuery,
  answer: z.object({ items: z.array(resourceSchema), cursor: z.string().optional() }),
  refusals: { 404: 'There is no such kind.' },

  handle: (call, query) => pageOf(call, query, (record) => viewOf(record, call.context.catalog)),
});

/** One page of the records that match, each as `show` gives it. */
export async function pageOf<Item>(
  call: Call,
  { kind, labelSelector = '', sync, set, limit = MOST_ITEMS, ...query }: z.output<typeof listQuery>,
  show: (record: ResourceRecord) => Item | undefined,
): Promise<{ items: Item[]; cursor?: string }> {
  const { store } = call.context;
  const namespace = namespaceOf(call, query.namespace);
  const requirements = requirementsIn(labelSelector);
  const type = kind && (await resolveType(call, kind));
  const prefix = type && (namespace ? `${type}/${namespace}/` : `${type}/`);
  const after = query.cursor && keyIn(query.cursor, prefix);
  const matches = (entry: IndexEntry): boolean =>
    mayReach(call, entry.key) &&
    (!namespace || parseKey(entry.key).namespace === namespace) &&
    (!sync || entry.sync === sync) &&
    (!set || entry.set === set) &&
    matchesLabels(requirements, entry.labels);

  const items: Item[] = [];
  let bytes = 0;
  // A cursor is always the key of an item that was shown, so it tells nothing of what the caller may not see.
  let last = '';
  for await (const keys of batches(store.entries({ type, prefix, after }), matches)) {
    for (const record of await store.getAll(keys)) {
      if (!matches({ ...record, sync: record.status.sync })) continue;
      const view = show(record);
      if (!view) continue;
      bytes += Buffer.byteLength(JSON.stringify(view));
      if (items.length === limit || (last && bytes > MOST_BYTES)) {
        return { items, cursor: Buffer.from(last).toString('base64url') };
      }
      items.push(view);
      last = record.key;
    }
  }
  return { items };
}

async function* batches(
  entries: AsyncIterable<IndexEntry>,
  matches: (entry: IndexEntry) => boolean,
): AsyncGenerator<Key[]> {
  const keys: Key[] = [];
  for await (const entry of entries)
    if (matches(entry) && keys.push(entry.key) === RECORDS_A_READ) yield keys.splice(0);
  yield keys;
}

function keyIn(cursor: string, prefix = ''): Key {
  const key = Buffer.from(cursor, 'base64url').toString();
  if (keySchema.safeParse(key).success && key.startsWith(prefix)) return key;
  throw new RequestFailure(400, 'the cursor is not from this list; pass it as given, with the same query');
}

function requirementsIn(selector: string): LabelRequirement[] {
  try {
    return parseLabelSelector(selector);
  } catch (error) {
    throw error instanceof LabelSelectorError ? new RequestFailure(400, error.message) : error;
  }
}
