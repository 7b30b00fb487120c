import { SQSClient } from '@aws-sdk/client-sqs';
import { sqsQueue } from '../../lib/aws/sqs-queue.ts';
import type { Queue } from '../../lib/model/ports.ts';
import { clientWithTimeout } from './clients.ts';
import { setting } from './settings.ts';

export const queue: Queue = sqsQueue(clientWithTimeout(SQSClient, 5000, { useQueueUrlAsEndpoint: false }), {
  fast: setting('TRUEUP_FAST_QUEUE'),
  slow: setting('TRUEUP_SLOW_QUEUE'),
});
