import { IAM } from '@aws-sdk/client-iam';
import { createSandbox, type Faults, HOME_ACCOUNT } from '../../lib/local/sandbox/index.ts';

export const ARN = `arn:aws:iam::${HOME_ACCOUNT}`;
export const READ_ONLY = 'arn:aws:iam::aws:policy/ReadOnlyAccess';

export const grant = (members: object = {}) =>
  JSON.stringify({
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Action: 's3:*', Resource: '*', ...members }],
  });

export const trust = (Principal: unknown = { Service: 'ec2.amazonaws.com' }, members: object = {}) =>
  grant({ Action: 'sts:AssumeRole', Resource: undefined, Principal, ...members });

/** The name of the error that a call ends with. */
export const outcome = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    (error) => error.name,
  );

export function emptyAccount(faults: Faults = {}) {
  const clock = { now: Date.UTC(2025, 0, 1) };
  const sandbox = createSandbox({ faults, seed: 1, clock: () => clock.now });
  return { sandbox, clock, iam: sandbox.attach(new IAM({ maxAttempts: 1 })) };
}
