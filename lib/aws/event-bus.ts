import { type EventBridgeClient, PutEventsCommand, type PutEventsRequestEntry } from '@aws-sdk/client-eventbridge';
import { sendInBatches } from './batches.ts';

export function publishEvents(client: EventBridgeClient, entries: PutEventsRequestEntry[]): Promise<void> {
  return sendInBatches(entries, async (Entries) => {
    const { Entries: results = [] } = await client.send(new PutEventsCommand({ Entries }));
    return results.flatMap(({ ErrorCode, ErrorMessage }, at) =>
      ErrorCode ? [{ at, reason: `${ErrorCode}: ${ErrorMessage}` }] : [],
    );
  });
}
