import {
  CreatePolicyCommand,
  CreatePolicyVersionCommand,
  DeletePolicyCommand,
  DeletePolicyVersionCommand,
  GetPolicyCommand,
  GetPolicyVersionCommand,
  paginateListEntitiesForPolicy,
  paginateListPolicyVersions,
  TagPolicyCommand,
  UntagPolicyCommand,
} from '@aws-sdk/client-iam';
import { KnownFailure, present, unlessMissing } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query } from '../../model/kind.ts';
import { OWN_PATH } from '../../model/owner.ts';
import type { Tags } from '../../model/record.ts';
import { defineKind, type SpecOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { fromAwsTags, toAwsTags } from '../tags.ts';
import { descriptionAs, type Policy, policyOf } from './entities.ts';
import { LISTING_ACTIONS, paging } from './listing.ts';
import { askingFor, type Found, lookingUp, once, readEach } from './look-up.ts';
import { addressAs, arnIn, description, iamName, iamPath, ifArn, nameIn, sameName } from './names.ts';
import { decodePolicy, policyText } from './policy-document.ts';

const MOST_VERSIONS = 5;

/** A listing gives the document and no tags, and a read by name the other way round. */
type Read = Policy & { document?: string | undefined; tags?: Tags };
type Observed = Found<Read> & { byName(): Promise<Read> };

async function getPolicy(cloud: Cloud, PolicyArn: string): Promise<Read> {
  const policy = present((await cloud.iam.send(new GetPolicyCommand({ PolicyArn }))).Policy, 'policy');
  return { ...policyOf(policy), tags: fromAwsTags(policy.Tags) };
}

async function getDocument(cloud: Cloud, { arn: PolicyArn, defaultVersionId: VersionId }: Policy): Promise<string> {
  const reply = await unlessMissing(cloud.iam.send(new GetPolicyVersionCommand({ PolicyArn, VersionId })));
  if (!reply) throw new KnownFailure('blocked', `IAM does not show version ${VersionId} of the policy yet`);
  return decodePolicy(present(reply.PolicyVersion?.Document, 'policy document'));
}

const lookUp = lookingUp<Read>({
  part: 'policies',
  ids: ({ policies }) => [...policies.values()].map((policy) => policy.arn),
  listed: ({ policies }, arn) => policies.get(arn),
  read: getPolicy,
});

const isAwsManaged = (arn: string): boolean => arn.split(':')[4] === 'aws';

/** AWS's own policies can be observed too, but are not listed: there are more than a thousand. */
async function observe(cloud: Cloud, query: Query): Promise<Observed[]> {
  const arns = query.by === 'all' ? [] : query.values;
  const found = await Promise.all([
    lookUp(
      cloud,
      query.by === 'all'
        ? query
        : askingFor(
            query,
            arns.filter((arn) => !isAwsManaged(arn)),
          ),
    ),
    readEach(askingFor(query, arns.filter(isAwsManaged)), (arn) => getPolicy(cloud, arn)),
  ]);
  return found.flat().map((policy) => ({
    ...policy,
    byName: once(async () => (policy.tags ? policy : getPolicy(cloud, policy.arn))),
  }));
}

const field = fieldsOf<Observed>();
const fields = {
  name: field.replace(iamName, (policy) => policy.name, { required: true }),
  document: field.inPlace(policyText, (policy, { cloud }) => policy.document ?? getDocument(cloud, policy), {
    required: true,
  }),
  // The listing may leave it out.
  description: field.replace(
    description,
    async (policy, { desired }) => descriptionAs(desired, policy.description ?? (await policy.byName()).description),
    { costly: true },
  ),
  path: field.replace(iamPath, (policy) => policy.path, { default: '/' }),
};

/** An ARN in the external-name annotation supplies what the spec leaves out of it. */
function arnOf(spec: Partial<SpecOf<typeof fields>>, given: string, cloud: Pick<Cloud, 'place' | 'partition'>): string {
  const { name = nameIn(given), path } = spec;
  const fits = given.startsWith('arn:') && sameName(nameIn(given), name) && path === undefined;
  return fits ? given : arnIn(cloud, `policy${path ?? '/'}${name}`);
}

/** Deletes the oldest versions that are not in force, until `keep` of those are left. */
async function dropVersions(cloud: Cloud, PolicyArn: string, keep: number): Promise<void> {
  const versions = await collect(paginateListPolicyVersions(paging(cloud), { PolicyArn }), (page) => page.Versions);
  const newestFirst = versions
    .filter((version) => !version.IsDefaultVersion)
    .map((version) => present(version.VersionId, 'version id'))
    .sort((left, right) => right.localeCompare(left, 'en', { numeric: true }));
  for (const VersionId of newestFirst.slice(keep)) {
    await unlessMissing(cloud.iam.send(new DeletePolicyVersionCommand({ PolicyArn, VersionId })));
  }
}

export const policy = defineKind({
  kind: 'Policy',
  service: 'iam',
  versions: ['v1beta1'],
  description: 'A customer managed policy. Each edit of its document is a new version, and the oldest makes room.',
  identity: 'unique',
  deletedBy: 'DeletePolicy',
  actions: [
    'iam:CreatePolicy',
    'iam:GetPolicy',
    'iam:GetPolicyVersion',
    'iam:ListPolicyVersions',
    'iam:CreatePolicyVersion',
    'iam:DeletePolicyVersion',
    'iam:TagPolicy',
    'iam:UntagPolicy',
    'iam:DeletePolicy',
    'iam:ListEntitiesForPolicy',
    ...LISTING_ACTIONS,
  ],
  fields,
  idOf: arnOf,
  idFromExternalName: ifArn,
  address: (arn) => addressAs(isAwsManaged(arn) ? 'aws-policy' : 'policy')(arn),
  tagging: {
    costly: true,
    read: async (policy) => (await policy.byName()).tags ?? {},
    set: ({ cloud, id }, tags) => cloud.iam.send(new TagPolicyCommand({ PolicyArn: id, Tags: toAwsTags(tags) })),
    remove: ({ cloud, id }, TagKeys) => cloud.iam.send(new UntagPolicyCommand({ PolicyArn: id, TagKeys })),
  },
  observe,
  summarize: ({ uid, arn, defaultVersionId, isAttachable }: Observed) => ({
    id: arn,
    uid,
    builtIn: arn.includes(`:policy${OWN_PATH}`),
    outputs: { arn, policyId: uid, defaultVersionId, isAttachable },
  }),
  async create({ cloud, spec, name, tags }) {
    const id = arnOf(spec, name, cloud);
    if (!id.startsWith(arnIn(cloud, 'policy/'))) {
      throw new KnownFailure('refused', `${id} does not exist, and can't be created in ${cloud.place.account}`);
    }
    await cloud.iam.send(
      new CreatePolicyCommand({
        PolicyName: spec.name,
        Path: id.slice(id.indexOf('/'), id.lastIndexOf('/') + 1),
        PolicyDocument: spec.document,
        Description: spec.description,
        Tags: toAwsTags(tags),
      }),
    );
    return { id };
  },
  updates: {
    async document({ cloud, id, spec }) {
      // The version in force and the new one take two of the places.
      await dropVersions(cloud, id, MOST_VERSIONS - 2);
      await cloud.iam.send(
        new CreatePolicyVersionCommand({ PolicyArn: id, PolicyDocument: spec.document, SetAsDefault: true }),
      );
    },
  },
  async delete({ cloud, id, observed }) {
    // A policy that is in use can't go, so it keeps its history.
    if (!observed.inUse) await dropVersions(cloud, id, 0);
    await cloud.iam.send(new DeletePolicyCommand({ PolicyArn: id }));
  },
  blockers: ({ cloud, id }) =>
    collect(paginateListEntitiesForPolicy(paging(cloud), { PolicyArn: id }), (page) => [
      ...(page.PolicyRoles ?? []).map(({ RoleName }) => `role ${RoleName}`),
      ...(page.PolicyUsers ?? []).map(({ UserName }) => `user ${UserName}`),
      ...(page.PolicyGroups ?? []).map(({ GroupName }) => `group ${GroupName}`),
    ]),
});
