import {
  type AccessKeyMetadata,
  CreateAccessKeyCommand,
  DeleteAccessKeyCommand,
  UpdateAccessKeyCommand,
} from '@aws-sdk/client-iam';
import { present, unlessMissing } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query } from '../../model/kind.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { oneOf } from '../value-types.ts';
import { dateOf } from './entities.ts';
import { keysOfUser } from './holdings.ts';
import { listingWith } from './listing.ts';
import { askingFor, type Found, type Holder, lookingInside, namesOf, readEach } from './look-up.ts';
import { addressAs, iamName, partsOf, speltAs } from './names.ts';

/** IAM's clock is not ours, and it gives whole seconds. */
const CLOCK_SLACK_MS = 60_000;

type Key = AccessKeyMetadata & { name: string };

/** IAM finds a key only through its user, so the id is `user/key`. */
function named(id: string): { UserName: string; AccessKeyId: string } {
  const [UserName, AccessKeyId] = partsOf(id);
  return { UserName, AccessKeyId };
}

/** No listing has the keys of more than one user. */
async function keysByUser(cloud: Cloud, query: Query): Promise<Found<Holder<Key>>[]> {
  const users = query.by === 'all' ? askingFor(query, namesOf('users')(await listingWith(cloud, 'users'))) : query;
  return readEach(users, async (user) => ({
    held: (await keysOfUser(cloud, user)).map((key) => ({ ...key, name: present(key.AccessKeyId, 'key id') })),
  }));
}

const field = fieldsOf<Found<Key>>();

export const accessKey = defineKind({
  kind: 'AccessKey',
  service: 'iam',
  versions: ['v1beta1'],
  description: "A user's access key. Its id and secret go to the connection secret as `username` and `password`.",
  identity: 'tag-only',
  deletedBy: 'DeleteAccessKey',
  actions: [
    'iam:CreateAccessKey',
    'iam:ListAccessKeys',
    'iam:UpdateAccessKey',
    'iam:DeleteAccessKey',
    'iam:GetAccountAuthorizationDetails',
  ],
  fields: {
    userName: field.replace(iamName, ({ id }, { desired }) => speltAs(desired, named(id).UserName), { required: true }),
    // Not late-initialised: a leaked key that someone turns off stays off, unless the spec says that it is on.
    accessKeyStatus: field.inPlace(oneOf('Active', 'Inactive'), (key) => key.Status, {
      default: 'Active',
      derived: true,
    }),
  },
  references: { userName: 'User' },
  idFromExternalName: (keyId, spec) => `${spec.userName}/${keyId}`,
  address: addressAs('access-key'),
  secretKeys: ['username', 'password'],
  observe: lookingInside(keysByUser),
  summarize: ({ id, name, Status, CreateDate }: Found<Key>) => ({
    id,
    externalName: name,
    ...(Status !== 'Active' && { phase: 'unavailable', note: `The key is ${Status?.toLowerCase()}` }),
    outputs: { accessKeyId: name, createDate: dateOf(CreateDate) },
  }),
  async suspects(cloud, { userName }, since) {
    const keys = (await unlessMissing(keysOfUser(cloud, userName))) ?? [];
    return keys
      .filter((key) => Number(key.CreateDate ?? since) >= since - CLOCK_SLACK_MS)
      .map((key) => `${userName}/${key.AccessKeyId}`);
  },
  async create({ cloud, spec }) {
    const { AccessKey } = await cloud.iam.send(new CreateAccessKeyCommand({ UserName: spec.userName }));
    const username = present(AccessKey?.AccessKeyId, 'key id');
    const password = present(AccessKey?.SecretAccessKey, 'secret key');
    return { id: `${spec.userName}/${username}`, secret: { username, password } };
  },
  updates: {
    accessKeyStatus: ({ cloud, id, spec }) =>
      cloud.iam.send(new UpdateAccessKeyCommand({ ...named(id), Status: spec.accessKeyStatus })),
  },
  delete: ({ cloud, id }) => cloud.iam.send(new DeleteAccessKeyCommand(named(id))),
});
