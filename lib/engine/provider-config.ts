import { z } from 'zod';
import { validate } from '../manifest/validate.ts';
import type { RoleStep } from '../model/cloud.ts';
import { formatKey, type Key, parseKey, typeName } from '../model/key.ts';
import { topics } from '../model/message.ts';
import type { ResourceRecord } from '../model/record.ts';
import type { Store } from '../store/store.ts';
import { listKeys } from './dependants.ts';
import type { Driver, PassContext } from './driver.ts';

const IDENTITY = { kind: 'ProviderConfig', group: 'aws.crossplane.io' };
export const PROVIDER_CONFIG = typeName(IDENTITY);

const roleArn = z
  .string()
  .regex(
    /^arn:[\w-]+:iam::\d{12}:role\/\S+$/,
    'must be the ARN of a role, such as arn:aws:iam::123456789012:role/trueup',
  );
const roleSchema = z.strictObject({
  roleARN: roleArn,
  externalID: z.string().min(2).max(1224).optional(),
  tags: z
    .array(z.strictObject({ key: z.string(), value: z.string() }))
    .max(50)
    .optional(),
  transitiveTagKeys: z.array(z.string()).max(50).optional(),
});

export const providerConfigSchema = z
  .strictObject({
    credentials: z.strictObject({
      source: z.literal(
        'InjectedIdentity',
        'only InjectedIdentity is supported: trueup uses its own role, and assumeRole for other accounts',
      ),
    }),
    assumeRole: roleSchema.optional(),
    assumeRoleChain: z.array(roleSchema).max(5).optional(),
  })
  .refine((spec) => !(spec.assumeRole && spec.assumeRoleChain), {
    path: ['assumeRoleChain'],
    message: 'give assumeRole or assumeRoleChain, not both',
  });

export type Access = { account: string; roles: RoleStep[] };

export function providerConfigKey(name: string): Key {
  return formatKey({ ...IDENTITY, name });
}

export function accessOf(config: ResourceRecord | undefined, homeAccount: string): Access {
  const spec = config?.spec as z.output<typeof providerConfigSchema> | undefined;
  const chain = spec?.assumeRoleChain ?? (spec?.assumeRole ? [spec.assumeRole] : []);
  const roles = chain.map(({ roleARN, externalID, ...rest }) => ({
    roleArn: roleARN,
    externalId: externalID,
    ...rest,
  }));
  return { account: roles.at(-1)?.roleArn.split(':')[4] ?? homeAccount, roles };
}

/** Undefined while the ProviderConfig is missing. Only then is there an edge, since nearly every resource shares one. */
export async function resolveAccess(
  name: string,
  { store, installation, subscribe }: PassContext,
): Promise<Access | undefined> {
  const key = providerConfigKey(name);
  let config = await store.get(key);
  if (!config && name !== 'default') {
    await subscribe(topics.record(key));
    config = await store.get(key);
    if (!config) return undefined;
  }
  return accessOf(config, installation.account);
}

async function usersOf(
  store: Store,
  config: ResourceRecord,
  test: (record: ResourceRecord) => boolean,
): Promise<Key[]> {
  const { name } = parseKey(config.key);
  const users: Key[] = [];
  for await (const entry of store.entries()) {
    const record = entry.config === name ? await store.get(entry.key) : undefined;
    if (record && test(record) && users.push(record.key) >= 10) break;
  }
  return users;
}

export const providerConfigDriver: Driver = {
  versions: ['v1beta1'],

  async admit({ spec = {}, metadata }, source) {
    if (metadata.namespace)
      return { problems: [{ path: ['metadata', 'namespace'], message: 'a ProviderConfig has no namespace' }] };
    const checked = validate(providerConfigSchema, spec, source, ['spec']);
    return 'problems' in checked ? checked : { spec: checked.value };
  },

  async refuseDeletion(record, { store }) {
    const users = await usersOf(store, record, (user) => !user.deletion);
    return users.length > 0 ? `it is in use by ${listKeys(users)}; delete those first` : undefined;
  },

  async assess(record, { store, installation }) {
    const { state } = record;
    if (record.deletion) {
      const users = await usersOf(store, record, () => true);
      const verdict = {
        reason: 'WaitingForDependants',
        message: `It is in use by ${listKeys(users)}.`,
        ready: { reason: 'Deleting' },
      } as const;
      return { state, verdict, finished: users.length === 0, wake: users.length > 0 ? 'poll' : undefined };
    }
    const atProvider = { account: accessOf(record, installation.account).account };
    const verdict = { reason: 'ReconcileSuccess', message: '', ready: { reason: 'Available' }, atProvider } as const;
    const mayHaveUsers = record.generation > 1 || record.key === providerConfigKey('default');
    if (!mayHaveUsers || state.notes?.announced === record.generation) return { state, verdict };
    return {
      state,
      verdict,
      step: {
        name: 'announce',
        summary: 'check the resources that use it',
        bookkeeping: true,
        async perform(session) {
          session.send({ message: { type: 'sweep' }, lane: 'slow' });
          return { ...session.record.state, notes: { announced: record.generation } };
        },
      },
    };
  },
};
