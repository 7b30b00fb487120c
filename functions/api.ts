import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { handle } from '@hono/aws-lambda';
import { createApi } from '../lib/api/app.ts';
import type { Json } from '../lib/model/json.ts';
import { clientWithTimeout } from './runtime/clients.ts';
import { context } from './runtime/context.ts';
import { queue } from './runtime/queue.ts';
import { setting } from './runtime/settings.ts';

// API Gateway waits 30 s, which leaves no time for a second try.
const lambda = clientWithTimeout(LambdaClient, 27_000, { maxAttempts: 1 });
const FunctionName = setting('TRUEUP_RECONCILE_FUNCTION');

async function inspect(request: Json): Promise<Json> {
  const reply = await lambda.send(new InvokeCommand({ FunctionName, Payload: JSON.stringify({ inspect: request }) }));
  const answer = JSON.parse(reply.Payload?.transformToString() ?? 'null');
  // A function's failure comes inside an HTTP 200.
  if (reply.FunctionError) throw new Error(answer?.errorMessage ?? reply.FunctionError);
  return answer;
}

export const handler = handle(
  createApi({
    ...context,
    queue,
    inspect,
    // Only a request that IAM authorised has one, so any other fails here.
    principalOf: (http) => http.env.event.requestContext.authorizer.iam.userArn,
  }),
);
