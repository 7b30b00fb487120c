import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { Clouds } from '../lib/aws/clouds.ts';
import type { Engine } from '../lib/engine/reconciler.ts';
import type { Json } from '../lib/model/json.ts';
import type { Message } from '../lib/model/message.ts';
import { inspect } from '../lib/triggers/inspect.ts';
import { runJobs } from '../lib/triggers/jobs.ts';
import { context } from './runtime/context.ts';
import { queue } from './runtime/queue.ts';
import { telemetry, withTelemetry } from './runtime/telemetry.ts';

const engine: Engine = { ...context, clouds: new Clouds(context.installation), queue, telemetry };

/** What is no message of ours fails alone, and so ends among the dead letters. */
function messageIn({ body, messageId }: SQSRecord): Message | undefined {
  try {
    return JSON.parse(body) ?? undefined;
  } catch (error) {
    telemetry.log('error', 'A message cannot be read', { messageId, error: String(error) });
    return undefined;
  }
}

async function runBatch({ Records }: SQSEvent): Promise<SQSBatchResponse> {
  const messages = Records.map(messageIn);
  const readable = messages.filter((message) => message !== undefined);
  const failed = new Set([undefined, ...(await runJobs(engine, readable))]);
  const again = Records.filter((_, at) => failed.has(messages[at]));
  return { batchItemFailures: again.map(({ messageId }) => ({ itemIdentifier: messageId })) };
}

/** The queues send jobs. `api` sends questions that take reads of AWS. */
export const handler = withTelemetry<SQSEvent | { inspect: Json }, SQSBatchResponse | Json>((event) =>
  'inspect' in event ? inspect(engine, event.inspect) : runBatch(event),
);
