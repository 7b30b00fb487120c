import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AttributeValue,
  BatchGetItemCommand,
  BatchWriteItemCommand,
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DescribeTableCommand,
  type DynamoDBClient,
  PutItemCommand,
  QueryCommand,
  ScanCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import DataLoader from 'dataloader';
import { typeOfKey } from '../model/key.ts';
import { itemKeys } from './items.ts';
import { type IndexQuery, type Item, type ItemKey, type Page, type RangeQuery, TABLE, type Table } from './table.ts';

type Attributes = Record<string, AttributeValue>;

const MOST_ROUNDS = 8;

const idOf = ({ pk, sk }: ItemKey): string => `${pk}\n${sk}`;

const attributesOf = (values: object): Attributes => marshall(values, { removeUndefinedValues: true });
const keyOf = ({ pk, sk }: ItemKey): Attributes => ({ pk: { S: pk }, sk: { S: sk } });
const itemIn = (attributes: Attributes): Item => unmarshall(attributes) as Item;

/** Waits for the event loop's turn to end, so that passes whose replies came together stay together. */
const batching = { cache: false, batchScheduleFn: (send: () => void): void => void setImmediate(send) };

/** DynamoDB may do only part of a batch, and hands back the rest. */
async function untilDone<Request>(
  requests: Request[],
  send: (some: Request[]) => Promise<Request[] | undefined>,
): Promise<void> {
  let left = await send(requests);
  for (let round = 0; left?.length; round++) {
    if (round === MOST_ROUNDS) throw new Error('DynamoDB keeps throttling a batch');
    await sleep(10 * 2 ** round);
    left = await send(left);
  }
}

async function succeeds(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (error instanceof ConditionalCheckFailedException) return false;
    throw error;
  }
}

export class DynamoTable implements Table {
  readonly #client: DynamoDBClient;
  readonly #name: string;
  readonly #reads = this.#reader(true);
  readonly #laggingReads = this.#reader(false);
  readonly #writes = new DataLoader((writes: readonly [ItemKey, WriteRequest][]) => this.#writeBatch(writes), {
    ...batching,
    maxBatchSize: 25,
  });
  #id: string | undefined;

  constructor(client: DynamoDBClient, name: string) {
    this.#client = client;
    this.#name = name;
  }

  async id(): Promise<string> {
    this.#id ??= (await this.#client.send(new DescribeTableCommand({ TableName: this.#name }))).Table?.TableId;
    return this.#id ?? this.#name;
  }

  get(key: ItemKey, mayLag = false): Promise<Item | undefined> {
    return (mayLag ? this.#laggingReads : this.#reads).load(key);
  }

  // Accepting the version being written means that the SDK's retry cannot fail against its own success.
  put(item: Item, expected: string | undefined): Promise<boolean> {
    const command = new PutItemCommand({
      TableName: this.#name,
      Item: attributesOf(item),
      ConditionExpression: `${expected ? 'version = :read' : 'attribute_not_exists(pk)'} OR version = :written`,
      ExpressionAttributeValues: attributesOf({ ':read': expected, ':written': item.version }),
    });
    return succeeds(this.#client.send(command));
  }

  delete(key: ItemKey, expected: string): Promise<boolean> {
    const command = new DeleteItemCommand({
      TableName: this.#name,
      Key: keyOf(key),
      ConditionExpression: 'version = :read OR attribute_not_exists(pk)',
      ExpressionAttributeValues: attributesOf({ ':read': expected }),
    });
    return succeeds(this.#client.send(command));
  }

  add(item: Item): Promise<void> {
    return this.#writes.load([item, { PutRequest: { Item: attributesOf(item) } }]);
  }

  drop(key: ItemKey): Promise<void> {
    return this.#writes.load([key, { DeleteRequest: { Key: keyOf(key) } }]);
  }

  async range(pk: string, { limit, after, descending }: RangeQuery): Promise<Page<Item>> {
    const { Items = [], LastEvaluatedKey } = await this.#client.send(
      new QueryCommand({
        TableName: this.#name,
        ConsistentRead: true,
        KeyConditionExpression: 'pk = :pk',
        ExpressionAttributeValues: attributesOf({ ':pk': pk }),
        ExclusiveStartKey: after ? keyOf({ pk, sk: after }) : undefined,
        ScanIndexForward: !descending,
        Limit: limit,
      }),
    );
    return { items: Items.map(itemIn), cursor: LastEvaluatedKey?.sk?.S };
  }

  async index({ type, prefix, limit, after }: IndexQuery): Promise<Page<Item>> {
    const page = {
      TableName: this.#name,
      IndexName: TABLE.index.name,
      ExclusiveStartKey: after
        ? attributesOf({ ...itemKeys.record(after), type: typeOfKey(after), key: after })
        : undefined,
      Limit: limit,
    };
    const ofType = {
      KeyConditionExpression: '#type = :type AND begins_with(#key, :prefix)',
      ExpressionAttributeNames: { '#type': 'type', '#key': 'key' },
      ExpressionAttributeValues: attributesOf({ ':type': type, ':prefix': prefix ?? type }),
    };
    const { Items = [], LastEvaluatedKey } = await (type
      ? this.#client.send(new QueryCommand({ ...page, ...ofType }))
      : this.#client.send(new ScanCommand(page)));
    return { items: Items.map(itemIn), cursor: LastEvaluatedKey?.key?.S };
  }

  #reader(consistent: boolean): DataLoader<ItemKey, Item | undefined> {
    return new DataLoader((keys) => this.#readBatch(keys, consistent), { ...batching, maxBatchSize: 100 });
  }

  async #readBatch(keys: readonly ItemKey[], ConsistentRead: boolean): Promise<(Item | undefined)[]> {
    const found = new Map<string, Item>();
    await untilDone([...new Map(keys.map((key) => [idOf(key), keyOf(key)])).values()], async (Keys) => {
      const reply = await this.#client.send(
        new BatchGetItemCommand({ RequestItems: { [this.#name]: { Keys, ConsistentRead } } }),
      );
      for (const item of (reply.Responses?.[this.#name] ?? []).map(itemIn)) found.set(idOf(item), item);
      return reply.UnprocessedKeys?.[this.#name]?.Keys;
    });
    return keys.map((key) => found.get(idOf(key)));
  }

  async #writeBatch(writes: readonly [ItemKey, WriteRequest][]): Promise<undefined[]> {
    await untilDone([...new Map(writes.map(([key, write]) => [idOf(key), write])).values()], async (some) => {
      const reply = await this.#client.send(new BatchWriteItemCommand({ RequestItems: { [this.#name]: some } }));
      return reply.UnprocessedItems?.[this.#name];
    });
    return writes.map(() => undefined);
  }
}
