import {
  AddClientIDToOpenIDConnectProviderCommand,
  CreateOpenIDConnectProviderCommand,
  DeleteOpenIDConnectProviderCommand,
  GetOpenIDConnectProviderCommand,
  type GetOpenIDConnectProviderResponse,
  ListOpenIDConnectProvidersCommand,
  RemoveClientIDFromOpenIDConnectProviderCommand,
  TagOpenIDConnectProviderCommand,
  UntagOpenIDConnectProviderCommand,
  UpdateOpenIDConnectProviderThumbprintCommand,
} from '@aws-sdk/client-iam';
import { z } from 'zod';
import { present } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { ValueType } from '../../model/field.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { fromAwsTags, toAwsTags } from '../tags.ts';
import { exactly } from '../value-types.ts';
import { dateOf } from './entities.ts';
import { askingFor, type Found, readEach } from './look-up.ts';
import { arnIn, ifArn, partsOf } from './names.ts';

type Provider = Found<GetOpenIDConnectProviderResponse>;

const SCHEME = 'https://';

const url = z
  .string()
  .max(255)
  .regex(/^https:\/\/[^\s/?#][^\s?#]*$/, 'must be an https:// URL without a query');

const thumbprints: ValueType<string[]> = {
  schema: z
    .array(z.string().regex(/^[0-9a-f]{40}$/i, 'must be 40 hexadecimal digits'))
    .min(1, 'needs a thumbprint. Leave the field out to have IAM fetch one')
    .max(5),
  canonical: (prints) => [...new Set(prints.map((print) => print.toLowerCase()))].sort(),
};

function arnOf(issuer: string, cloud: Pick<Cloud, 'place' | 'partition'>): string {
  return arnIn(cloud, `oidc-provider/${issuer.replace(SCHEME, '')}`);
}

/** No listing gives more than the ARNs. */
async function listArns(cloud: Cloud): Promise<string[]> {
  const { OpenIDConnectProviderList = [] } = await cloud.iam.send(new ListOpenIDConnectProvidersCommand({}));
  return OpenIDConnectProviderList.map((provider) => present(provider.Arn, 'ARN'));
}

const field = fieldsOf<Provider>();

export const openIdConnectProvider = defineKind({
  kind: 'OpenIDConnectProvider',
  service: 'iam',
  versions: ['v1beta1'],
  description: 'An OpenID Connect identity provider that roles can trust.',
  identity: 'unique',
  deletedBy: 'DeleteOpenIDConnectProvider',
  actions: [
    'iam:CreateOpenIDConnectProvider',
    'iam:GetOpenIDConnectProvider',
    'iam:ListOpenIDConnectProviders',
    'iam:AddClientIDToOpenIDConnectProvider',
    'iam:RemoveClientIDFromOpenIDConnectProvider',
    'iam:UpdateOpenIDConnectProviderThumbprint',
    'iam:TagOpenIDConnectProvider',
    'iam:UntagOpenIDConnectProvider',
    'iam:DeleteOpenIDConnectProvider',
  ],
  fields: {
    url: field.replace(exactly(url), ({ id }) => SCHEME + partsOf(id)[1], { required: true }),
    clientIDList: field.list(exactly(z.array(z.string().min(1).max(255)).max(100)), {
      entries: (ids) => [...new Set(ids)],
      read: (provider) => provider.ClientIDList ?? [],
      id: (clientId: string) => clientId,
    }),
    thumbprintList: field.inPlace(thumbprints, (provider) => provider.ThumbprintList, { derived: true }),
  },
  // To observe one, its ARN in the external-name annotation is enough.
  idOf: (spec, name, cloud) => (spec.url ? arnOf(spec.url, cloud) : name),
  idFromExternalName: ifArn,
  address: (arn) => `oidc-provider/${partsOf(arn)[1].toLowerCase()}`,
  tagging: {
    read: (provider) => fromAwsTags(provider.Tags),
    set: ({ cloud, id }, tags) =>
      cloud.iam.send(new TagOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: id, Tags: toAwsTags(tags) })),
    remove: ({ cloud, id }, TagKeys) =>
      cloud.iam.send(new UntagOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: id, TagKeys })),
  },
  observe: async (cloud, query): Promise<Provider[]> =>
    readEach(query.by === 'all' ? askingFor(query, await listArns(cloud)) : query, (OpenIDConnectProviderArn) =>
      cloud.iam.send(new GetOpenIDConnectProviderCommand({ OpenIDConnectProviderArn })),
    ),
  summarize: ({ id, CreateDate }: Provider) => ({ id, outputs: { arn: id, createDate: dateOf(CreateDate) } }),
  async create({ cloud, spec, tags }) {
    await cloud.iam.send(
      new CreateOpenIDConnectProviderCommand({
        Url: spec.url,
        ClientIDList: [...new Set(spec.clientIDList)],
        ThumbprintList: spec.thumbprintList,
        Tags: toAwsTags(tags),
      }),
    );
    return { id: arnOf(spec.url, cloud) };
  },
  updates: {
    async clientIDList({ cloud, id: OpenIDConnectProviderArn, lists: { clientIDList } }) {
      for (const ClientID of clientIDList.removed) {
        await cloud.iam.send(
          new RemoveClientIDFromOpenIDConnectProviderCommand({ OpenIDConnectProviderArn, ClientID }),
        );
      }
      for (const ClientID of clientIDList.added) {
        await cloud.iam.send(new AddClientIDToOpenIDConnectProviderCommand({ OpenIDConnectProviderArn, ClientID }));
      }
    },
    thumbprintList: ({ cloud, id: OpenIDConnectProviderArn, spec: { thumbprintList: ThumbprintList } }) =>
      cloud.iam.send(new UpdateOpenIDConnectProviderThumbprintCommand({ OpenIDConnectProviderArn, ThumbprintList })),
  },
  delete: ({ cloud, id }) => cloud.iam.send(new DeleteOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: id })),
});
