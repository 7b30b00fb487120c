import {
  type AwsCredentialIdentity,
  type FinalizeRequestMiddleware,
  type MiddlewareStack,
  SMITHY_CONTEXT_KEY,
} from '@smithy/types';
import { abortError } from './core/errors.ts';
import type { Members } from './core/wire.ts';

/** An `EC2Client`, `IAMClient`, `STSClient` or `SecretsManagerClient`. */
export interface SdkClient {
  readonly config: {
    readonly serviceId: string;
    readonly region: () => Promise<string>;
    readonly credentials: () => Promise<AwsCredentialIdentity>;
  };
  readonly middlewareStack: object;
}

export interface Attempt {
  readonly action: string;
  readonly region: string;
  readonly accessKeyId: string;
  readonly input: object;
  /** The same object for every attempt of one `send()`. */
  readonly send: object;
}

async function unlessAborted<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
  if (!signal) return work();
  if (signal.aborted) throw abortError(signal.reason);
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(abortError(signal.reason));
    signal.addEventListener('abort', abort, { once: true });
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Answers each attempt of a client from below its retry step, so that nothing is signed or sent. */
export function answerClient(client: SdkClient, answer: (attempt: Attempt) => Promise<Members>): void {
  const middleware: FinalizeRequestMiddleware<object, object> = (_next, context) => async (args) => {
    const { operation, abortSignal } = context[SMITHY_CONTEXT_KEY] as { operation: string; abortSignal?: AbortSignal };
    const region = await client.config.region();
    const { accessKeyId } = await client.config.credentials();
    const attempt = { action: operation, region, accessKeyId, input: args.input, send: args.request as object };
    const output = await unlessAborted(abortSignal, () => answer(attempt));
    return { output: { $metadata: {}, ...output }, response: { statusCode: 200, headers: {} } };
  };
  (client.middlewareStack as MiddlewareStack<object, object>).addRelativeTo(middleware, {
    name: 'sandboxMiddleware',
    relation: 'before',
    toMiddleware: 'httpSigningMiddleware',
    override: true,
  });
}
