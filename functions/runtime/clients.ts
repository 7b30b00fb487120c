import type { MiddlewareStack } from '@smithy/types';
import pLimit from 'p-limit';

/** As many as the SDK keeps sockets. Its timeouts run while a request waits for one, so the rest must wait here. */
const REQUESTS_AT_ONCE = 50;

/** The SDK waits for ever by default. Its retries stay on: every call to trueup's own resources may be repeated. */
export function clientWithTimeout<Input extends object, Output extends object, Client>(
  type: new (config: object) => Client & { middlewareStack: MiddlewareStack<Input, Output> },
  requestTimeout: number,
  config: object = {},
): Client {
  const client = new type({
    ...config,
    requestHandler: { connectionTimeout: 2000, requestTimeout, throwOnRequestTimeout: true },
  });
  const inTurn = pLimit(REQUESTS_AT_ONCE);
  client.middlewareStack.add((next) => (request) => inTurn(next, request), { step: 'initialize' });
  return client;
}
