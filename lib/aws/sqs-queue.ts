import { SendMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { type Envelope, LONGEST_DELAY_MS } from '../model/message.ts';
import type { Queue } from '../model/ports.ts';
import { sendInBatches } from './batches.ts';

/** One SQS queue for each lane, by its URL. */
export function sqsQueue(client: SQSClient, urls: Record<Envelope['lane'], string>): Queue {
  const sendTo = (QueueUrl: string, envelopes: Envelope[]): Promise<void> => {
    const entries = envelopes.map(({ message, delayMs = 0 }) => ({
      MessageBody: JSON.stringify(message),
      // Rounded up: a wake-up that came early would find that its time has not come.
      DelaySeconds: Math.ceil(Math.min(delayMs, LONGEST_DELAY_MS) / 1000),
    }));
    return sendInBatches(entries, async (batch) => {
      const Entries = batch.map((entry, at) => ({ ...entry, Id: String(at) }));
      const { Failed = [] } = await client.send(new SendMessageBatchCommand({ QueueUrl, Entries }));
      return Failed.map(({ Id, Code, Message }) => ({ at: Number(Id), reason: `${Code}: ${Message}` }));
    });
  };
  return {
    async send(envelopes) {
      const inLane = (lane: string): Envelope[] => envelopes.filter((envelope) => envelope.lane === lane);
      await Promise.all(Object.entries(urls).map(([lane, url]) => sendTo(url, inLane(lane))));
    },
  };
}
