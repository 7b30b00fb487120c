import type { IAM, Policy, PolicyVersion } from '@aws-sdk/client-iam';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { type Identity, type PolicyData, type PolicyVersionData, policies } from './entities.ts';
import { checkPermissionsPolicy, malformed, sizeOf } from './policy-grammar.ts';
import { awsPoliciesInUse, existingPolicy, holdersOf, isAwsManaged, shownPolicy } from './policy-lookup.ts';
import { checkQuota, checkText, dateOf, deleteConflict, noSuchEntity, page, urlEncode } from './rules.ts';
import { listTags, tag, tagsIfAny, untag } from './tags.ts';

/** As a listing shows it: without description and tags. */
export function policySummary(context: Context, { data }: Row<PolicyData>): Policy {
  return {
    PolicyName: data.name,
    PolicyId: data.uniqueId,
    Arn: data.arn,
    Path: data.path,
    DefaultVersionId: data.defaultVersion,
    AttachmentCount: holdersOf(context, 'attached', data.arn).length,
    PermissionsBoundaryUsageCount: holdersOf(context, 'boundary', data.arn).length,
    IsAttachable: true,
    CreateDate: data.created,
    UpdateDate: data.versions[0]?.created,
  };
}

function versionSummary(policy: PolicyData, { id, created }: PolicyVersionData): PolicyVersion {
  return { VersionId: id, IsDefaultVersion: id === policy.defaultVersion, CreateDate: created };
}

export function fullVersion(policy: PolicyData, version: PolicyVersionData): PolicyVersion {
  return { ...versionSummary(policy, version), Document: urlEncode(version.document) };
}

function versionOf({ arn, versions }: PolicyData, id: string | undefined): PolicyVersionData {
  const version = versions.find((candidate) => candidate.id === id);
  if (!version) throw noSuchEntity(`Policy ${arn} version ${id} does not exist or is not attachable.`);
  return version;
}

function newVersion(context: Context, number: number, document = ''): PolicyVersionData {
  if (checkPermissionsPolicy(document).version !== '2012-10-17') {
    throw malformed('Policy document must be version 2012-10-17 or greater.');
  }
  checkQuota('PolicySize', 6144, sizeOf(document));
  return { id: `v${number}`, document, created: dateOf(context) };
}

function ownPolicy(context: Context, arn = ''): Row<PolicyData> {
  if (isAwsManaged(arn)) throw awsError('AccessDenied', 'Cannot modify policies outside your own account.', 403);
  return existingPolicy(context, arn);
}

const isA = (type: string, { data }: Row<Identity>): boolean => data.arn.split(/[:/]/)[5] === type.toLowerCase();

export const policyActions: Actions<IAM> = {
  CreatePolicy({ PolicyName: name, Path: path, Tags: tags, Description, PolicyDocument }, context) {
    const description = checkText('description', Description, 1000, /^/) || undefined;
    const data = {
      description,
      versions: [newVersion(context, 1, PolicyDocument)],
      defaultVersion: 'v1',
      versionsMade: 1,
    };
    const row = policies.add(context, { name, path, tags }, data);
    return { Policy: { ...policySummary(context, row), Tags: tagsIfAny(row) } };
  },
  GetPolicy(input, context) {
    const row = shownPolicy(context, input.PolicyArn);
    return { Policy: { ...policySummary(context, row), Description: row.data.description, Tags: tagsIfAny(row) } };
  },
  ListPolicies({ Scope = 'All', PathPrefix = '/', OnlyAttached, PolicyUsageFilter, ...input }, context) {
    const use = PolicyUsageFilter === 'PermissionsBoundary' ? 'boundary' : 'attached';
    const { items, more } = page(context, input, () =>
      [...(Scope === 'AWS' ? [] : policies.listed(context)), ...(Scope === 'Local' ? [] : awsPoliciesInUse(context))]
        .filter(({ data }) => data.path.startsWith(PathPrefix))
        .filter(({ data }) => !(OnlyAttached || PolicyUsageFilter) || holdersOf(context, use, data.arn).length > 0),
    );
    return { Policies: items.map((row) => policySummary(context, row)), ...more };
  },
  DeletePolicy(input, context) {
    const { id, data } = ownPolicy(context, input.PolicyArn);
    const truth = { ...context, consistent: true };
    if (holdersOf(truth, 'attached', data.arn).length > 0) {
      throw deleteConflict('Cannot delete a policy attached to entities.');
    }
    if (holdersOf(truth, 'boundary', data.arn).length > 0) {
      throw deleteConflict('Cannot delete a policy used as a permissions boundary.');
    }
    if (data.versions.length > 1) {
      throw deleteConflict(
        "This policy has more than one version. Before you delete a policy, you must delete the policy's versions.",
      );
    }
    policies.remove(context, id);
    return {};
  },
  ListEntitiesForPolicy({ PolicyArn, EntityFilter, PathPrefix = '/', PolicyUsageFilter, ...input }, context) {
    const { arn } = shownPolicy(context, PolicyArn).data;
    const { items, more } = page(context, input, () => {
      const attached = PolicyUsageFilter === 'PermissionsBoundary' ? [] : holdersOf(context, 'attached', arn);
      const bounded = PolicyUsageFilter === 'PermissionsPolicy' ? [] : holdersOf(context, 'boundary', arn);
      return [...new Set([...attached, ...bounded])].filter(
        (row) => row.data.path.startsWith(PathPrefix) && (!EntityFilter || isA(EntityFilter, row)),
      );
    });
    const ofType = (type: string): Identity[] => items.filter((row) => isA(type, row)).map(({ data }) => data);
    return {
      PolicyUsers: ofType('user').map(({ name, uniqueId }) => ({ UserName: name, UserId: uniqueId })),
      PolicyGroups: ofType('group').map(({ name, uniqueId }) => ({ GroupName: name, GroupId: uniqueId })),
      PolicyRoles: ofType('role').map(({ name, uniqueId }) => ({ RoleName: name, RoleId: uniqueId })),
      ...more,
    };
  },

  CreatePolicyVersion(input, context) {
    const { id, data } = ownPolicy(context, input.PolicyArn);
    const versionsMade = data.versionsMade + 1;
    const version = newVersion(context, versionsMade, input.PolicyDocument);
    if (data.versions.length >= 5) {
      const advice = 'Before you create a new version, you must delete an existing version.';
      throw awsError('LimitExceeded', `A managed policy can have up to 5 versions. ${advice}`, 409);
    }
    const defaultVersion = input.SetAsDefault ? version.id : data.defaultVersion;
    const row = policies.update(context, id, { versions: [version, ...data.versions], versionsMade, defaultVersion });
    return { PolicyVersion: versionSummary(row.data, version) };
  },
  GetPolicyVersion(input, context) {
    const { data } = shownPolicy(context, input.PolicyArn);
    return { PolicyVersion: fullVersion(data, versionOf(data, input.VersionId)) };
  },
  ListPolicyVersions(input, context) {
    const { data } = shownPolicy(context, input.PolicyArn);
    const { items, more } = page(context, input, () => data.versions.map((version) => versionSummary(data, version)));
    return { Versions: items, ...more };
  },
  SetDefaultPolicyVersion(input, context) {
    const { id, data } = ownPolicy(context, input.PolicyArn);
    policies.update(context, id, { defaultVersion: versionOf(data, input.VersionId).id });
    return {};
  },
  DeletePolicyVersion(input, context) {
    const { id, data } = ownPolicy(context, input.PolicyArn);
    const version = versionOf(data, input.VersionId);
    if (version.id === data.defaultVersion) throw deleteConflict('Cannot delete the default version of a policy.');
    policies.update(context, id, { versions: data.versions.filter((other) => other !== version) });
    return {};
  },

  TagPolicy: (input, context) => tag(context, policies, ownPolicy(context, input.PolicyArn), input.Tags),
  UntagPolicy: (input, context) => untag(context, policies, ownPolicy(context, input.PolicyArn), input.TagKeys),
  ListPolicyTags: (input, context) => listTags(context, input, shownPolicy(context, input.PolicyArn)),
};
