import { audit, type Engine, reconcile } from '../engine/reconciler.ts';
import type { Key } from '../model/key.ts';
import { type Envelope, lookAt, type Message, MOST_KEYS_IN_A_MESSAGE, type Wakeup } from '../model/message.ts';
import { reportStrays } from './strays.ts';
import { iamAccountOf, sweep } from './sweep.ts';

const EDGES_IN_A_JOB = 10 * MOST_KEYS_IN_A_MESSAGE;

/** Whatever has an edge on the topics. A crowd goes back on the queue, so that no one invocation grows with it. */
async function subscribersOf(
  { store, queue }: Engine,
  { topics, after }: Extract<Message, { type: 'notify' }>,
): Promise<Wakeup[]> {
  const pages = await Promise.all(topics.map((topic) => store.edges(topic, EDGES_IN_A_JOB, after)));
  const wakeups = [...new Set(pages.flatMap((page) => page.items))].map(
    (key): Wakeup => ({ key, cause: 'dependency' }),
  );
  const rest = pages.flatMap(({ cursor }, at): Envelope[] =>
    cursor ? [{ message: { type: 'notify', topics: topics.slice(at, at + 1), after: cursor }, lane: 'fast' }] : [],
  );
  await queue.send([...lookAt(wakeups.slice(MOST_KEYS_IN_A_MESSAGE)), ...rest]);
  return wakeups.slice(0, MOST_KEYS_IN_A_MESSAGE);
}

async function iamKeys({ store, catalog, installation }: Engine, account: string): Promise<Key[]> {
  const keys: Key[] = [];
  for (const { type } of [...catalog.kinds.values()].filter((kind) => kind.global)) {
    for await (const entry of store.entries({ type }))
      if (iamAccountOf(entry, installation.account) === account) keys.push(entry.key);
  }
  return keys;
}

/** Does what a message asks, short of passes: for those it gives the wake-ups. */
async function expand(engine: Engine, message: Message): Promise<Wakeup[]> {
  switch (message.type) {
    case 'look':
      return message.wakeups;
    case 'notify':
      return subscribersOf(engine, message);
    case 'audit':
    case 'audit-iam':
      await audit(engine, message.type === 'audit' ? message.keys : await iamKeys(engine, message.account));
      return [];
    case 'sweep':
      await sweep(engine, message);
      return [];
    case 'strays':
      await reportStrays(engine, message);
      return [];
    default:
      // Another release may have queued it. It must fail alone, and not with the rest of its batch.
      throw new Error(`This release knows no message ${JSON.stringify(message satisfies never).slice(0, 200)}`);
  }
}

/** One invocation of `reconcile`. Its passes share their reads. Gives the messages that must be delivered again. */
export async function runJobs(idle: Engine, messages: Message[]): Promise<Message[]> {
  const engine = { ...idle, startedAt: idle.clock() };
  const failed = new Set<Message>();
  const fail = (some: Message[], error: unknown): Wakeup[] => {
    engine.telemetry.log('error', 'A job failed', { types: some.map((message) => message.type), error: String(error) });
    for (const message of some) failed.add(message);
    return [];
  };
  const wakeups = await Promise.all(
    messages.map((message) => expand(engine, message).catch((error) => fail([message], error))),
  );
  await reconcile(engine, wakeups.flat()).catch((error) =>
    fail(
      messages.filter((_, at) => wakeups[at]?.length),
      error,
    ),
  );
  return [...failed];
}
