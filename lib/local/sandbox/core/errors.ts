/** A refusal by AWS. It reaches the caller as the SDK's own exception class for that service and code. */
export class AwsError extends Error {
  readonly $fault: 'client' | 'server';
  readonly $metadata: { httpStatusCode: number };

  constructor(code: string, message: string, httpStatusCode: number) {
    super(message);
    this.name = code;
    this.$fault = httpStatusCode >= 500 ? 'server' : 'client';
    this.$metadata = { httpStatusCode };
  }
}

/** `code` is the one on the wire: `InvalidVpcID.NotFound`, `NoSuchEntity`, `ResourceNotFoundException`. */
export function awsError(code: string, message: string, httpStatusCode = 400): AwsError {
  return new AwsError(code, message, httpStatusCode);
}

/** What the SDK's HTTP handler throws when no answer comes. */
export function timeoutError(): Error {
  return Object.assign(new Error('The request has exceeded its timeout.'), { name: 'TimeoutError', code: 'ETIMEDOUT' });
}

/** The SDK's HTTP handler renames a reset connection to `TimeoutError` too. */
export function connectionResetError(): Error {
  return Object.assign(new Error('socket hang up'), { name: 'TimeoutError', code: 'ECONNRESET' });
}

export function abortError(cause: unknown): Error {
  return Object.assign(new Error('Request aborted', { cause }), { name: 'AbortError' });
}

/** Deliberately not shaped like an AWS error, so that nothing takes a gap in the sandbox for AWS's answer. */
export class NotModelledError extends Error {
  constructor(what: string) {
    super(`The sandbox does not model ${what}. Add it under lib/local/sandbox.`);
    this.name = 'NotModelledError';
  }
}
