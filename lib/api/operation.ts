import type { Context as HttpContext } from 'hono';
import type { z } from 'zod';
import type { Context } from '../engine/driver.ts';
import type { Json } from '../model/json.ts';
import type { Queue } from '../model/ports.ts';
import { checked, type FailureStatus, RequestFailure } from './failure.ts';
import type { OperationName } from './routes.ts';

export interface ApiDependencies extends Context {
  queue: Queue;
  /** Who is calling, for history: the IAM ARN on Lambda. */
  principalOf(http: HttpContext): string;
  /** Asks `reconcile`, the only function that can reach EC2 and IAM, a question that writes nothing. */
  inspect(request: Json): Promise<Json>;
}

/** One request, with its path checked. */
export interface Call {
  context: ApiDependencies;
  principal: string;
  /** On a namespace's own routes, that namespace. The call may then reach nothing outside it. */
  confinedTo: string | undefined;
  path: { kind?: string | undefined; name?: string | undefined };
  /** The body as text. */
  text: string;
}

interface Description<Query extends z.ZodObject, Body, Answer> {
  name: OperationName;
  summary: string;
  query: Query;
  /** The schema of a JSON body. An operation that takes manifests says so, and reads `text`. */
  body?: z.ZodType<Body> | undefined;
  takesManifests?: boolean;
  answer: z.ZodType<Answer>;
  /** Refusals other than a malformed request. A 422 has the same shape as the answer. */
  refusals?: Partial<Record<FailureStatus | 422, string>>;
}

export interface Operation extends Description<z.ZodObject, unknown, unknown> {
  run(call: Call, query: Record<string, string>): Promise<{ status: 200 | 422; answer: unknown }>;
}

/** One declaration gives an operation's checks, its handler's types and its part of the OpenAPI document. */
export function operation<Query extends z.ZodObject, Body, Answer>(
  declared: Description<Query, Body, Answer> & {
    handle(call: Call, query: z.output<Query>, body: Body): Promise<NoInfer<Answer>>;
    isRejected?(answer: Answer): boolean;
  },
): Operation {
  return {
    ...declared,
    async run(call, rawQuery) {
      const query = checked(declared.query, rawQuery, 'query') as z.output<Query>;
      const body = declared.body && checked(declared.body, jsonIn(call.text), 'body');
      const answer = await declared.handle(call, query, body as Body);
      return { status: declared.isRejected?.(answer) ? 422 : 200, answer };
    },
  };
}

function jsonIn(text: string): Json {
  // These bodies are flat, and checking one recurses as deep as it is nested.
  if ((text.match(/[[{]/g)?.length ?? 0) > 1000) throw new RequestFailure(400, 'the body is nested too deep');
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    throw new RequestFailure(400, 'the body is not valid JSON');
  }
}
