import type { Caller, Service } from './context.ts';
import { type AwsError, awsError } from './errors.ts';

export interface Faults {
  /** A write stays unseen by reads for a seeded time up to this long. A new resource is NotFound to writes too. */
  lagMs?: number;
  /** The probability that a call is throttled. */
  throttle?: number;
  /** The probability that a call times out without reaching AWS. */
  loseRequest?: number;
  /** The probability that AWS carries out a call and its answer is lost. */
  loseReply?: number;
  /** Pages hold one item, and some hold none. */
  shortPages?: boolean;
  /** Enforce EC2's token buckets, for each account, region and action. */
  rateLimits?: boolean;
  /** How long `pending`, `stopping`, `deleting` and the like last. At 0 they are over by the next call. */
  transitionMs?: number;
}

export function isWrite(action: string): boolean {
  return !/^(Describe|Get|List|Search|AssumeRole)/.test(action);
}

export function throttlingError(service: Service): AwsError {
  if (service === 'ec2') return awsError('RequestLimitExceeded', 'Request limit exceeded.', 503);
  return awsError(service === 'secretsmanager' ? 'ThrottlingException' : 'Throttling', 'Rate exceeded');
}

function bucketOf(action: string): [burst: number, refillPerSecond: number] {
  if (!isWrite(action)) return [100, 20];
  if (/^(Run|Start)Instances$/.test(action)) return [5, 2];
  if (/^(Create|Delete)Tags$/.test(action)) return [100, 10];
  if (/^(Create|Delete)NatGateway$/.test(action)) return [10, 1];
  if (/^(Create|Modify|Delete)VpcEndpoints?$/.test(action)) return [4, 0.3];
  return [50, 5];
}

export class RateLimits {
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  admit({ account, region }: Caller, action: string, now: number): boolean {
    const [burst, refillPerSecond] = bucketOf(action);
    const key = `${account} ${region} ${action}`;
    const last = this.#buckets.get(key) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, last.tokens + ((now - last.at) / 1000) * refillPerSecond);
    this.#buckets.set(key, { tokens: tokens >= 1 ? tokens - 1 : tokens, at: now });
    return tokens >= 1;
  }
}
