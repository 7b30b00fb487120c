import { createHash } from 'node:crypto';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { badParameter } from './checks.ts';

const tokens = new Resource<{ digest: string; ids: string[] }>({
  service: 'ec2',
  type: 'client-token',
  notFound: (token) => badParameter('ClientToken', token),
});

interface Tokened {
  ClientToken?: string | undefined;
}

/** Runs `create` once for each token, and answers a repeat with the same ids. Tokens are apart in each `zone`. */
export function idsOnce(context: Context, input: Tokened, create: () => string[], zone = ''): string[] {
  const token = input.ClientToken;
  if (!token) return create();
  if (!/^\p{ASCII}{1,64}$/u.test(token))
    throw badParameter('ClientToken', token, 'It takes up to 64 ASCII characters.');
  const key = `${context.action} ${zone} ${token}`;
  const digest = createHash('sha256').update(JSON.stringify(input)).digest('base64');
  const first = tokens.get(context, key) ?? tokens.create(context, key, { digest, ids: create() }, { implicit: true });
  if (first.data.digest === digest) return first.data.ids;
  throw awsError(
    'IdempotentParameterMismatch',
    'Arguments on this idempotent request are inconsistent with arguments used in previous request(s).',
  );
}

/** `idsOnce` for a call that makes one resource. A token whose resource is gone makes no other. */
export function once<Data>(context: Context, input: Tokened, type: Resource<Data>, create: () => Row<Data>): Row<Data> {
  const [id] = idsOnce(context, input, () => [create().id]);
  const row = type.get(context, id);
  if (row) return row;
  throw awsError('IdempotentParameterMismatch', `The client token was used for ${id}, which has been deleted.`);
}
