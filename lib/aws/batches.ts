import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

const MOST_ENTRIES = 10;
/** Within the limit of both SQS and EventBridge, with room for what they count besides. */
const MOST_BYTES = 240_000;
const BATCHES_AT_ONCE = 10;
const MOST_ROUNDS = 4;

/** An entry that AWS did not take, by its place in the batch. */
export type Refusal = { at: number; reason: string };

function batchesOf<Entry>(entries: Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let bytes = 0;
  for (const entry of entries) {
    const size = Buffer.byteLength(JSON.stringify(entry));
    const last = batches.at(-1);
    const fits = last !== undefined && last.length < MOST_ENTRIES && bytes + size <= MOST_BYTES;
    if (fits) last.push(entry);
    else batches.push([entry]);
    bytes = fits ? bytes + size : size;
  }
  return batches;
}

/** SendMessageBatch and PutEvents report failed entries inside an HTTP 200, which the SDK does not retry. */
export async function sendInBatches<Entry>(
  entries: Entry[],
  send: (batch: Entry[]) => Promise<Refusal[]>,
): Promise<void> {
  const deliver = async (batch: Entry[], round: number): Promise<void> => {
    const refusals = await send(batch);
    if (refusals.length === 0) return;
    if (round === MOST_ROUNDS) throw new Error(`AWS keeps refusing part of a batch: ${refusals[0]?.reason}`);
    await sleep(25 * 2 ** round);
    const refused = batch.filter((_, index) => refusals.some(({ at }) => at === index));
    await deliver(refused, round + 1);
  };
  await pLimit(BATCHES_AT_ONCE).map(batchesOf(entries), (batch) => deliver(batch, 1));
}
