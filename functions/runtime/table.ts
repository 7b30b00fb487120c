import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoTable } from '../../lib/store/dynamo-table.ts';
import { Store } from '../../lib/store/store.ts';
import type { Table } from '../../lib/store/table.ts';
import { clientWithTimeout } from './clients.ts';
import { setting } from './settings.ts';

export const table: Table = new DynamoTable(clientWithTimeout(DynamoDBClient, 5000), setting('TRUEUP_TABLE'));
export const store: Store = new Store(table, Date.now, Math.random);
