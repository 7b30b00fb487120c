import { z } from 'zod';
import { type Answer, requestApproval, requestDeletion, requestPause } from '../../engine/requests.ts';
import { type ResourceView, viewOf } from '../../engine/view.ts';
import { type Key, parseKey, shortKey, typeOfKey } from '../../model/key.ts';
import { RequestFailure } from '../failure.ts';
import { resolveKey } from '../kinds.ts';
import { type Call, type Operation, operation } from '../operation.ts';
import { cursorQuery, flag, historyEntrySchema, namespaceQuery, resourceSchema } from '../schemas.ts';

const NOT_FOUND = { 404: 'There is no such kind or resource.' };
/** Each holds the entries of one pass, which may quote many differences. */
const HISTORY_ITEMS = 50;

function notFound(key: Key, { context }: Call): RequestFailure {
  const mayNeedNamespace = !parseKey(key).namespace && !context.catalog.drivers.has(typeOfKey(key));
  return new RequestFailure(
    404,
    `${shortKey(key)} was not found${mayNeedNamespace ? '; a claim needs its namespace' : ''}`,
    'NoSuchResource',
  );
}

async function answerFor(
  call: Call,
  namespace: string | undefined,
  request: (key: Key) => Promise<Answer>,
): Promise<ResourceView> {
  const key = await resolveKey(call, namespace);
  const answer = await request(key);
  if (!answer) throw notFound(key, call);
  if ('record' in answer) return viewOf(answer.record, call.context.catalog);
  const subject = shortKey(key);
  throw new RequestFailure(409, answer.refusal.startsWith(subject) ? answer.refusal : `${subject}: ${answer.refusal}`);
}

const get = operation({
  name: 'get',
  summary: 'Read a resource',
  query: namespaceQuery,
  answer: resourceSchema,
  refusals: NOT_FOUND,
  handle: (call, { namespace }) =>
    answerFor(call, namespace, async (key) => {
      const record = await call.context.store.get(key);
      return record && { record };
    }),
});

const remove = operation({
  name: 'delete',
  summary: 'Mark a resource for deletion',
  query: namespaceQuery.extend({ release: flag.describe('Remove the owner tag and the record, and leave it in AWS.') }),
  answer: resourceSchema,
  refusals: { ...NOT_FOUND, 409: 'It is in use, or is composed by another resource.' },
  handle: (call, { namespace, release }) =>
    answerFor(call, namespace, (key) =>
      requestDeletion(key, call.principal, call.context, { release: release === 'true' }),
    ),
});

const WHERE_THE_DIGEST_IS =
  'give the digest of the change, which a GET of the resource shows as status.approval.digest';

const approve = operation({
  name: 'approve',
  summary: 'Consent to the change that the status shows',
  query: namespaceQuery,
  body: z.strictObject({ digest: z.string(WHERE_THE_DIGEST_IS).regex(/^[\w-]{1,128}$/, WHERE_THE_DIGEST_IS) }),
  answer: resourceSchema,
  refusals: { ...NOT_FOUND, 409: 'No change waits, or the change is now another.' },
  handle: (call, { namespace }, { digest }) =>
    answerFor(call, namespace, (key) => requestApproval(key, digest, call.principal, call.context)),
});

function pausing(name: 'pause' | 'resume', summary: string): Operation {
  return operation({
    name,
    summary,
    query: namespaceQuery,
    answer: resourceSchema,
    refusals: NOT_FOUND,
    handle: (call, { namespace }) =>
      answerFor(call, namespace, (key) => requestPause(key, name === 'pause', call.principal, call.context)),
  });
}

const history = operation({
  name: 'history',
  summary: "Read a resource's history, newest first",
  query: namespaceQuery.extend({ cursor: cursorQuery }),
  answer: z.object({ items: z.array(historyEntrySchema), cursor: z.string().optional() }),
  refusals: NOT_FOUND,
  async handle(call, { namespace, cursor }) {
    const { store } = call.context;
    const key = await resolveKey(call, namespace);
    const after = cursor && Buffer.from(cursor, 'base64url').toString();
    if (after !== undefined && !/^[\w:.#-]{20,100}$/.test(after)) {
      throw new RequestFailure(400, 'the cursor is not from this history; pass it as given');
    }
    const page = await store.history(key, after, HISTORY_ITEMS);
    if (page.items.length === 0 && !after && !(await store.get(key))) throw notFound(key, call);
    return { items: page.items, cursor: page.cursor && Buffer.from(page.cursor).toString('base64url') };
  },
});

export const resourceOperations: Operation[] = [
  get,
  remove,
  history,
  approve,
  pausing('pause', 'Stop reconciling a resource and whatever it composes'),
  pausing('resume', 'Reconcile a paused resource again'),
];
