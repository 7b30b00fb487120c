import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { Agent } from 'node:http';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { CreateTableCommand, DynamoDBClient, ListTablesCommand, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { DynamoTable } from '../store/dynamo-table.ts';
import { TABLE } from '../store/table.ts';

const TableName = 'trueup';

// On a thread of its own, as DynamoDB takes none of a Lambda's time either.
const SERVER = `
const { parentPort, workerData } = require('node:worker_threads');
const server = require(workerData.module)({ path: workerData.path, createTableMs: 0 });
server.keepAliveTimeout = 0;
server.listen(workerData.socketPath, () => parentPort.postMessage('listening'));
parentPort.once('message', () => server.close(() => parentPort.close()));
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

/**
 * Starts dynalite, in memory or on a folder that it then holds exclusively. It checks no credentials and answers any
 * web page, so it listens on a private socket and not on a port.
 */
export async function openLocalTable(path?: string): Promise<LocalTable> {
  const folder = mkdtempSync(join(tmpdir(), 'trueup-'));
  const socketPath = process.platform === 'win32' ? `\\\\.\\pipe\\trueup-${randomUUID()}` : join(folder, 'table');
  const module = createRequire(import.meta.url).resolve('dynalite');
  const worker = new Worker(SERVER, { eval: true, workerData: { module, path, socketPath }, execArgv: [] });
  const client = new DynamoDBClient({
    region: 'us-east-1',
    endpoint: 'http://127.0.0.1',
    credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
    requestHandler: { httpAgent: new Agent({ keepAlive: true, maxSockets: 32, socketPath } as object) },
  });
  const release = (): void => {
    client.destroy();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await Promise.race([once(worker, 'message').then(() => ensureTable(client)), once(worker, 'exit')]);
    await client.send(new ListTablesCommand());
  } catch (error) {
    release();
    await worker.terminate();
    throw error;
  }
  return {
    table: new DynamoTable(client, TableName),
    client,
    async close() {
      release();
      worker.postMessage('close');
      await once(worker, 'exit');
    },
  };
}
