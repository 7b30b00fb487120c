import type { z } from 'zod';
import { formatPath, validate } from '../manifest/validate.ts';
import type { Json } from '../model/json.ts';

export type FailureStatus = 400 | 403 | 404 | 409 | 413;

/** A request that is refused, with what to tell the caller. */
export class RequestFailure extends Error {
  override readonly name = 'RequestFailure';
  readonly status: FailureStatus;
  /** Tells a resource that is gone from a mistyped kind or route. */
  readonly code: 'NoSuchResource' | undefined;

  constructor(status: FailureStatus, message: string, code?: 'NoSuchResource') {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** `part` names the part of the request, such as "query". */
export function checked<Value>(schema: z.ZodType<Value>, value: Json, part: string): Value {
  const result = validate(schema, value);
  if ('value' in result) return result.value;
  const problems = result.problems.map(({ path, message }) => [formatPath(path), message].filter(Boolean).join(': '));
  throw new RequestFailure(400, `invalid ${part}: ${problems.slice(0, 5).join('; ')}`);
}
