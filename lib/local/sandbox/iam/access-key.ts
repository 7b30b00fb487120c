import type { AccessKeyMetadata, IAM, StatusType } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import { Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { users } from './entities.ts';
import { checkOneOf, checkQuota, dateOf, noSuchEntity, page } from './rules.ts';

/** The secret is shown once and not kept. */
interface AccessKeyData {
  userId: string;
  status: StatusType;
  created: Date;
}

export const accessKeys = new Resource<AccessKeyData>({
  service: 'iam',
  type: 'access-key',
  global: true,
  keys: { user: (data) => data.userId },
  notFound: (id) => noSuchEntity(`The Access Key with id ${id} cannot be found.`),
});

function metadata({ id, data }: Row<AccessKeyData>, UserName: string): Required<AccessKeyMetadata> {
  return { UserName, AccessKeyId: id, Status: data.status, CreateDate: data.created };
}

function keyOfUser(context: Context, userName: string | undefined, keyId: string | undefined): string {
  const { uniqueId } = users.target(context, userName).data;
  const { id, data } = accessKeys.require(context, keyId);
  if (data.userId !== uniqueId) throw accessKeys.definition.notFound(id);
  return id;
}

export const accessKeyActions: Actions<IAM> = {
  CreateAccessKey(input, context) {
    const { uniqueId: userId, name } = users.target(context, input.UserName).data;
    checkQuota('AccessKeysPerUser', 2, accessKeys.find(context, 'user', userId).length + 1);
    const id = context.random.uniqueId('AKIA', 20);
    const row = accessKeys.create(context, id, { userId, status: 'Active', created: dateOf(context) });
    return { AccessKey: { ...metadata(row, name), SecretAccessKey: context.random.hex(40) } };
  },
  ListAccessKeys(input, context) {
    const { uniqueId, name } = users.shown(context, input.UserName).data;
    const { items, more } = page(context, input, () => accessKeys.readBy(context, 'user', uniqueId));
    return { AccessKeyMetadata: items.map((row) => metadata(row, name)), ...more };
  },
  GetAccessKeyLastUsed(input, context) {
    const { userId } = accessKeys.requireRead(context, input.AccessKeyId).data;
    const UserName = users.shownWithId(context, userId)?.data.name;
    return { UserName, AccessKeyLastUsed: { ServiceName: 'N/A', Region: 'N/A' } };
  },
  UpdateAccessKey({ UserName, AccessKeyId, Status = 'Active' }, context) {
    const status = checkOneOf('status', Status, ['Active', 'Inactive']);
    accessKeys.update(context, keyOfUser(context, UserName, AccessKeyId), { status });
    return {};
  },
  DeleteAccessKey(input, context) {
    accessKeys.remove(context, keyOfUser(context, input.UserName, input.AccessKeyId));
    return {};
  },
};
