import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import {
  ConditionalCheckFailedException,
  CreateTableCommand,
  DynamoDBClient,
  ListTablesCommand,
  waitUntilTableExists,
} from '@aws-sdk/client-dynamodb';
import { DynamoTable } from '../store/dynamo-table.ts';
import { TABLE } from '../store/table.ts';

const TableName = 'trueup';

// dynalite checks no credentials and answers any web page, so it gets its requests as messages and listens nowhere.
const SERVER = `
const { EventEmitter } = require('node:events');
const { parentPort, workerData } = require('node:worker_threads');
const server = require(workerData.module)({ path: workerData.path, createTableMs: 0 });
const signed = { authorization: 'AWS4-HMAC-SHA256 Credential=local,SignedHeaders=none,Signature=none', date: 'none' };
parentPort.on('message', ({ id, action, body }) => {
  const headers = { ...signed, 'content-type': 'application/json', 'x-amz-target': 'DynamoDB_20120810.' + action };
  const request = Object.assign(new EventEmitter(), { method: 'POST', url: '/', headers });
  server.emit('request', request, { setHeader() {}, end: (answer) => parentPort.postMessage({ id, answer }) });
  request.emit('data', body);
  request.emit('end');
});
`;

export interface LocalTable {
  table: DynamoTable;
  client: DynamoDBClient;
  close(): Promise<void>;
}

async function ensureTable(client: DynamoDBClient): Promise<void> {
  if ((await client.send(new ListTablesCommand())).TableNames?.includes(TableName)) return;
  const { index } = TABLE;
  const keySchema = ({ partitionKey, sortKey }: { partitionKey: string; sortKey: string }) => [
    { AttributeName: partitionKey, KeyType: 'HASH' as const },
    { AttributeName: sortKey, KeyType: 'RANGE' as const },
  ];
  await client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      KeySchema: keySchema(TABLE),
      AttributeDefinitions: [...keySchema(TABLE), ...keySchema(index)].map(({ AttributeName }) => ({
        AttributeName,
        AttributeType: 'S',
      })),
      GlobalSecondaryIndexes: [
        {
          IndexName: index.name,
          KeySchema: keySchema(index),
          Projection: { ProjectionType: 'INCLUDE', NonKeyAttributes: [...index.attributes] },
        },
      ],
    }),
  );
  await waitUntilTableExists({ client, maxWaitTime: 10, minDelay: 0.01, maxDelay: 0.1 }, { TableName });
}

/** The SDK's shapes are DynamoDB's JSON already, so a call needs neither serialising, signing nor a socket. */
function clientOf(worker: Worker): DynamoDBClient {
  const pending = new Map<number, (answer: string) => void>();
  let calls = 0;
  let ended: string | undefined;
  const end = (message: string): void => {
    ended ??= JSON.stringify({ __type: 'TableClosed', message });
    for (const answer of pending.values()) answer(ended);
  };
  worker.on('message', ({ id, answer }: { id: number; answer: string }) => pending.get(id)?.(answer));
  worker.on('error', (error) => end(error.message)).on('exit', () => end('the table has been closed'));

  const client = new DynamoDBClient({
    region: 'us-east-1',
    credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
    cacheMiddleware: true,
  });
  client.middlewareStack.add(
    (_next, { commandName = '' }) =>
      async ({ input }) => {
        const id = calls++;
        worker.postMessage({ id, action: commandName.replace(/Command$/, ''), body: JSON.stringify(input) });
        const { __type: fault, ...output } = JSON.parse(
          ended ?? (await new Promise<string>((answer) => pending.set(id, answer))),
        );
        pending.delete(id);
        if (!fault) return { output: { ...output, $metadata: {} }, response: {} };
        const details = { message: output.message, $metadata: {} };
        throw fault.endsWith('#ConditionalCheckFailedException')
          ? new ConditionalCheckFailedException(details)
          : new Error(`${fault}: ${output.message}`);
      },
    { step: 'initialize', priority: 'low' },
  );
  return client;
}

/** Starts dynalite on a thread of its own, in memory or on a folder that it then holds exclusively. */
export async function openLocalTable(path?: string): Promise<LocalTable> {
  const module = createRequire(import.meta.url).resolve('dynalite');
  const worker = new Worker(SERVER, { eval: true, workerData: { module, path }, execArgv: [] });
  const client = clientOf(worker);
  const close = async (): Promise<void> => void (await worker.terminate());
  await ensureTable(client).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { table: new DynamoTable(client, TableName), client, close };
}
