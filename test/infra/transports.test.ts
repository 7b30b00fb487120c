import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test } from 'vitest';
import { clientWithTimeout } from '../../functions/runtime/clients.ts';
import { publishEvents } from '../../lib/aws/event-bus.ts';
import { sqsQueue } from '../../lib/aws/sqs-queue.ts';
import type { Envelope } from '../../lib/model/message.ts';
import { serve } from '../stack/serve.ts';

/** A client that records each request, and answers as told. */
function clientThat(answer: (input: any, count: number) => object): any {
  const sent: any[] = [];
  return { sent, send: async ({ input }) => answer(input, sent.push(input)) };
}

const URLS = { fast: 'fast-url', slow: 'slow-url' };
const audit = (key: string, more = {}): Envelope => ({
  message: { type: 'audit', keys: [key] },
  lane: 'fast',
  ...more,
});

test('messages go to their lanes in batches that SQS takes, and are never early', async () => {
  const client = clientThat(() => ({}));
  const small = Array.from({ length: 11 }, (_, at) => audit(`${at}`, { delayMs: at === 0 ? 1100 : 1e7 }));
  const large = Array.from({ length: 3 }, () => audit('x'.repeat(100_000), { lane: 'slow' }));
  await sqsQueue(client, URLS).send([...small, ...large]);
  expect(client.sent.map(({ QueueUrl, Entries }) => `${QueueUrl} ${Entries.length}`).sort()).toEqual([
    'fast-url 1',
    'fast-url 10',
    'slow-url 1',
    'slow-url 2',
  ]);
  expect(client.sent[0].Entries.slice(0, 2).map((entry) => entry.DelaySeconds)).toEqual([2, 900]);
});

test('an entry that fails inside an HTTP 200 is sent again, alone', async () => {
  const sqs = clientThat((_, count) => ({ Failed: count === 1 ? [{ Id: '1', Code: 'InternalError' }] : [] }));
  await sqsQueue(sqs, URLS).send([audit('a'), audit('b'), audit('c')]);
  expect(sqs.sent[1].Entries.map((entry) => JSON.parse(entry.MessageBody).keys)).toEqual([['b']]);

  const bus = clientThat((_, count) => ({ Entries: count === 1 ? [{}, { ErrorCode: 'InternalFailure' }] : [{}] }));
  await publishEvents(bus, [{ Detail: 'a' }, { Detail: 'b' }]);
  expect(bus.sent.slice(1)).toEqual([{ Entries: [{ Detail: 'b' }] }]);
});

test('an entry that keeps failing fails the whole send', async () => {
  const bus = clientThat(() => ({ Entries: [{ ErrorCode: 'ThrottlingException', ErrorMessage: 'Slow down' }] }));
  await expect(publishEvents(bus, [{ Detail: 'a' }])).rejects.toThrow('ThrottlingException: Slow down');
});

async function tableThatAnswersIn(delayMs: number, requestTimeout: number): Promise<() => Promise<unknown>> {
  const { url, close } = await serve(
    () => sleep(delayMs, { status: 200, text: '{"Count":1}' }),
    () => {},
  );
  onTestFinished(close);
  const client = clientWithTimeout(DynamoDBClient, requestTimeout, { endpoint: url, maxAttempts: 1 });
  return async () => (await client.send(new QueryCommand({ TableName: 'table' }))).Count;
}

test('a request is not timed out for waiting behind the others of a wide batch', async () => {
  const query = await tableThatAnswersIn(250, 5000);
  expect(await Promise.all(Array.from({ length: 600 }, query))).toEqual(Array(600).fill(1));
});

test('a request that gets no answer is timed out', async () => {
  const query = await tableThatAnswersIn(2000, 100);
  await expect(query()).rejects.toMatchObject({ name: 'TimeoutError' });
});
