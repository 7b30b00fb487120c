import { createHash } from 'node:crypto';
import type { IAM } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import { Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { arnOf } from './named.ts';
import { alreadyExists, checkQuota, checkText, dateOf, invalidInput, noSuchEntity } from './rules.ts';
import { listTags, tag, tagList, tagsIfAny, untag, withTags } from './tags.ts';

interface ProviderData {
  /** Without the scheme, which is how IAM gives it back. */
  url: string;
  clientIds: string[];
  thumbprints: string[];
  created: Date;
}

/** By ARN. */
const providers = new Resource<ProviderData>({
  service: 'iam',
  type: 'oidc-provider',
  global: true,
  inventoryId: (data) => data.url,
  notFound: (arn) => noSuchEntity(`OpenIDConnect Provider not found for arn ${arn}`),
});

function checkClientIds(clientIds: string[]): string[] {
  const distinct = [...new Set(clientIds.map((id) => checkText('clientID', id, 255, /./)))];
  checkQuota('ClientIdsPerOpenIdConnectProvider', 100, distinct.length);
  return distinct;
}

function checkThumbprints(thumbprints: string[]): string[] {
  if (thumbprints.length === 0 || thumbprints.length > 5)
    throw invalidInput('Thumbprint list must contain 1 to 5 entries.');
  return thumbprints.map((thumbprint) => checkText('thumbprintList', thumbprint, 40, /^.{40}$/));
}

interface ProviderInput {
  OpenIDConnectProviderArn: string | undefined;
}

const target = (context: Context, input: ProviderInput): Row<ProviderData> =>
  providers.require(context, input.OpenIDConnectProviderArn);

function change(context: Context, input: ProviderInput, patch: (data: ProviderData) => Partial<ProviderData>): object {
  const { id, data } = target(context, input);
  providers.update(context, id, patch(data));
  return {};
}

export const oidcProviderActions: Actions<IAM> = {
  CreateOpenIDConnectProvider({ Url, ClientIDList = [], ThumbprintList = [], Tags }, context) {
    const url = /^https:\/\/([^\s/?#][^\s?#]*)$/.exec(checkText('url', Url, 255, /./))?.[1];
    if (!url)
      throw invalidInput('Invalid Open ID Connect Provider URL. It must begin with https:// and have no query.');
    const arn = arnOf(context, 'oidc-provider', '/', url);
    if (providers.get(context, arn)) throw alreadyExists(`Provider with url ${Url} already exists.`);
    // Given none, IAM fetches a thumbprint from the provider. The sandbox reaches no network, and derives one.
    const given = ThumbprintList.length > 0 ? ThumbprintList : [createHash('sha1').update(url).digest('hex')];
    const data = {
      url,
      clientIds: checkClientIds(ClientIDList),
      thumbprints: checkThumbprints(given),
      created: dateOf(context),
    };
    const row = providers.create(context, arn, data, { tags: withTags('oidc-provider', {}, Tags) });
    return { OpenIDConnectProviderArn: arn, Tags: tagsIfAny(row) };
  },
  GetOpenIDConnectProvider(input, context) {
    const row = providers.requireRead(context, input.OpenIDConnectProviderArn);
    const { url, clientIds, thumbprints, created } = row.data;
    return {
      Url: url,
      ClientIDList: clientIds.toReversed(),
      ThumbprintList: thumbprints,
      CreateDate: created,
      Tags: tagList(row),
    };
  },
  ListOpenIDConnectProviders: (_input, context) => ({
    OpenIDConnectProviderList: providers.readAll(context).map(({ id }) => ({ Arn: id })),
  }),
  DeleteOpenIDConnectProvider(input, context) {
    providers.remove(context, target(context, input).id);
    return {};
  },

  AddClientIDToOpenIDConnectProvider: ({ ClientID = '', ...input }, context) =>
    change(context, input, ({ clientIds }) => ({ clientIds: checkClientIds([...clientIds, ClientID]) })),
  RemoveClientIDFromOpenIDConnectProvider: (input, context) =>
    change(context, input, ({ clientIds }) => ({ clientIds: clientIds.filter((id) => id !== input.ClientID) })),
  UpdateOpenIDConnectProviderThumbprint: (input, context) =>
    change(context, input, () => ({ thumbprints: checkThumbprints(input.ThumbprintList ?? []) })),

  TagOpenIDConnectProvider: (input, context) => tag(context, providers, target(context, input), input.Tags),
  UntagOpenIDConnectProvider: (input, context) => untag(context, providers, target(context, input), input.TagKeys),
  ListOpenIDConnectProviderTags: (input, context) =>
    listTags(context, input, providers.requireRead(context, input.OpenIDConnectProviderArn)),
};
