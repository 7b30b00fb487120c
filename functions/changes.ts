import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import type { DynamoDBStreamEvent, StreamRecord } from 'aws-lambda';
import { publishEvents } from '../lib/aws/event-bus.ts';
import type { ResourceRecord } from '../lib/model/record.ts';
import { recordIn } from '../lib/store/items.ts';
import type { Item } from '../lib/store/table.ts';
import { EVENT_SOURCE, EVENT_TYPE, reactTo } from '../lib/triggers/changes.ts';
import { clientWithTimeout } from './runtime/clients.ts';
import { queue } from './runtime/queue.ts';
import { setting } from './runtime/settings.ts';

const eventBridge = clientWithTimeout(EventBridgeClient, 5000);
const heading = { EventBusName: setting('TRUEUP_BUS'), Source: EVENT_SOURCE, DetailType: EVENT_TYPE };

function recordOf(image: StreamRecord['NewImage']): ResourceRecord | undefined {
  return recordIn(image && (unmarshall(image as Record<string, AttributeValue>) as Item));
}

export async function handler({ Records }: DynamoDBStreamEvent): Promise<void> {
  const { envelopes, events } = reactTo(
    Records.map(({ dynamodb }) => ({ before: recordOf(dynamodb?.OldImage), after: recordOf(dynamodb?.NewImage) })),
  );
  // Wake-ups go first: if the batch must come again, repeating them does no harm.
  await queue.send(envelopes);
  await publishEvents(
    eventBridge,
    events.map((event) => ({ ...heading, Detail: JSON.stringify(event) })),
  );
}
