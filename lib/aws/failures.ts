import type { Failure, FailureClass } from '../model/record.ts';

/** A failure that trueup itself finds, such as an error inside a successful reply. Unless it is `unknown`, nothing was changed. */
export class KnownFailure extends Error {
  readonly failure: Failure;

  constructor(failureClass: FailureClass, message: string, retryAt?: number) {
    super(message);
    this.failure = { class: failureClass, message, retryAt };
  }
}

/** The first match wins. Each is tried on `Code: message`. */
const CLASSES: [RegExp, FailureClass][] = [
  // This limit lasts for hours.
  [/^VolumeModificationRateExceeded:/, 'refused'],
  [/^(RequestLimitExceeded|Throttling|TooManyRequests|RequestThrottled|\w*RateExceeded)/, 'throttled'],
  [/^IdempotentInstanceTerminated:/, 'spent'],
  // Despite its name, this is a fault in the request.
  [/^DuplicateSubnetsInSameZone:/, 'refused'],
  [/^ExistingVpcEndpointConnections:/, 'blocked'],
  [
    /^(EntityAlreadyExists|ResourceExists|IdempotentParameterMismatch)|^[\w.]*(Duplicate|AlreadyExists)\w*:|^InvalidSubnet\.Conflict:/,
    'exists',
  ],
  [/^(InvalidAMIID|InvalidKeyPair|InvalidSnapshot)\./, 'refused'],
  [/^NoSuchEntity|^[\w.]*NotFound\w*:/, 'missing'],
  // AWS says the same of a principal or profile that is new as of one that is misspelt.
  [
    /^InvalidParameterValue:.*(iamInstanceProfile|Instance Profile)|^MalformedPolicyDocument\w*: Invalid principal/i,
    'missing',
  ],
  [
    /^(DependencyViolation|DeleteConflict|ConcurrentModification|EntityTemporarilyUnmodifiable|Incorrect\w*State|InvalidState)|^[\w.]*InUse:/,
    'blocked',
  ],
  [/^InvalidInput:.*has been taken/, 'exists'],
  // The kinds make room first, so these mean that IAM has not caught up yet.
  [/^LimitExceeded:.*(up to 5 versions|InstanceSessionsPerInstanceProfile)/, 'blocked'],
  // Another spec may be about to add the range, attach the gateway, or let go of the subnet or the VPC.
  [/^(InvalidSubnet\.Range|Gateway\.NotAttached):|^InvalidParameterValue:.*belong to different networks/, 'missing'],
  [/^Resource\.AlreadyAssociated:|^InvalidParameterValue:.*already has an internet gateway/, 'blocked'],
  // These come as 5xx, yet are a clear no.
  [/^(Server\.)?Insufficient\w*Capacity:/, 'refused'],
];

type SdkError = Error & { $metadata?: { httpStatusCode?: number } };

/** Classes an error once. Only an answer from AWS that says no shows that a call had no effect. */
export function classify(error: unknown): Failure {
  if (error instanceof KnownFailure) return error.failure;
  if (!(error instanceof Error)) return { class: 'unknown', message: String(error) };
  const message = `${error.name.replace(/Exception$/, '')}: ${error.message}`;
  const status = (error as SdkError).$metadata?.httpStatusCode ?? 0;
  if (status < 400) return { class: error.name === 'CredentialsProviderError' ? 'refused' : 'unknown', message };
  const match = CLASSES.find(([pattern]) => pattern.test(message));
  if (match) return { class: match[1], message };
  if (status === 429) return { class: 'throttled', message };
  return { class: status >= 500 || status === 408 ? 'unknown' : 'refused', message };
}

/** For a read of one resource by name: AWS's "no such thing" is absence, and any other failure is not. */
export async function unlessMissing<Value>(read: Promise<Value>): Promise<Value | undefined> {
  try {
    return await read;
  } catch (error) {
    if (classify(error).class === 'missing') return undefined;
    throw error;
  }
}

/** The SDK types every member of a reply as optional, including those that AWS always sends. */
export function present<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`AWS's reply has no ${what}`);
  return value;
}
