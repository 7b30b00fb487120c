import { Duration } from 'aws-cdk-lib';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { RECONCILE_TIMEOUT_MS } from '../lib/model/ports.ts';

export type Queues = Record<'fast' | 'slow' | 'deadLetters', Queue>;

export function createQueues(scope: Construct): Queues {
  const secure = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };
  const deadLetters = new Queue(scope, 'DeadLetters', { ...secure, retentionPeriod: Duration.days(14) });
  const lane = (id: string): Queue =>
    new Queue(scope, id, {
      ...secure,
      visibilityTimeout: Duration.millis(6 * RECONCILE_TIMEOUT_MS),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
    });
  return { fast: lane('FastQueue'), slow: lane('SlowQueue'), deadLetters };
}
