import type { Context } from './context.ts';
import { awsError } from './errors.ts';
import { Resource } from './resource.ts';

export const HOME_ACCOUNT = '123456789012';

export interface Session {
  readonly account: string;
  /** The assumed-role ARN. */
  readonly principal: string;
}

const sessions = new Resource<Session>({
  service: 'sts',
  type: 'session',
  global: true,
  notFound: () => awsError('InvalidClientTokenId', 'The security token included in the request is invalid.', 403),
});

/** A key says nothing of its account, so all sessions are kept in one place. */
const everywhere = (context: Context): Context => ({ ...context, account: '', faults: {}, consistent: true });

/** Temporary keys. A client that presents them acts in that account, as that principal. */
export function issueCredentials(
  context: Context,
  session: Session,
): { AccessKeyId: string; SecretAccessKey: string; SessionToken: string } {
  const AccessKeyId = context.random.uniqueId('ASIA', 20);
  sessions.create(everywhere(context), AccessKeyId, session, { implicit: true });
  return { AccessKeyId, SecretAccessKey: context.random.hex(40), SessionToken: context.random.hex(64) };
}

export function sessionOf(context: Context, accessKeyId: string): Session | undefined {
  return sessions.get(everywhere(context), accessKeyId)?.data;
}
