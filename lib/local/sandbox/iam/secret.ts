import type { SecretsManager, Tag } from '@aws-sdk/client-secrets-manager';
import type { Actions, Context } from '../core/context.ts';
import { awsError, NotModelledError } from '../core/errors.ts';
import { Resource } from '../core/resource.ts';
import type { Row, Tags } from '../core/table.ts';
import { tagsIfAny } from './tags.ts';

const DAY_MS = 86_400_000;
const STAGES = ['AWSCURRENT', 'AWSPREVIOUS'];

interface SecretVersion {
  id: string;
  text: string | undefined;
  base64: string | undefined;
  created: Date;
}

interface SecretData {
  arn: string;
  description: string | undefined;
  kmsKeyId: string | undefined;
  /** Newest first, so in the order of `STAGES`. */
  versions: SecretVersion[];
  created: Date;
  deletion?: { asked: Date; due: Date; forced: boolean } | undefined;
}

interface ValueInput {
  SecretString?: string | undefined;
  SecretBinary?: Uint8Array | undefined;
  ClientRequestToken?: string | undefined;
}

const notFound = (what = 'secret'): Error =>
  awsError('ResourceNotFoundException', `Secrets Manager can't find the specified ${what}.`);
const invalidParameter = (message: string): Error => awsError('InvalidParameterException', message);
const markedForDeletion = (): Error =>
  awsError(
    'InvalidRequestException',
    "You can't perform this operation on the secret because it was marked for deletion.",
  );

/** By name. */
const secrets: Resource<SecretData> = new Resource<SecretData>({
  service: 'secretsmanager',
  type: 'secret',
  keys: { arn: (data) => data.arn },
  live: (data) => !data.deletion,
  notFound: () => notFound(),
  steps: {
    purge(context, { id, data }) {
      if (data.deletion && data.deletion.due.getTime() <= context.now) secrets.remove(context, id);
    },
  },
});

function lookUp(context: Context, secretId = ''): Row<SecretData> | undefined {
  return secrets.read(context, secretId) ?? secrets.readBy(context, 'arn', secretId)[0];
}

function shown(context: Context, secretId: string | undefined): Row<SecretData> {
  const row = lookUp(context, secretId);
  if (!row) throw notFound();
  return row;
}

function usable(row: Row<SecretData>): Row<SecretData> {
  if (row.data.deletion) throw markedForDeletion();
  return row;
}

const target = (context: Context, secretId: string | undefined): Row<SecretData> =>
  secrets.existing(context, shown(context, secretId).id);

const identify = ({ id, data }: Row<SecretData>): { ARN: string; Name: string } => ({ ARN: data.arn, Name: id });

function versionFrom(context: Context, input: ValueInput): SecretVersion | undefined {
  const { SecretString: text, SecretBinary: binary, ClientRequestToken: id = '' } = input;
  const value = text ?? binary;
  if (value === undefined) return undefined;
  if (text !== undefined && binary)
    throw invalidParameter("You can't specify both a binary and a string secret value.");
  if (value.length === 0 || Buffer.byteLength(value) > 65_536 || id.length < 32 || id.length > 64) {
    throw awsError('ValidationException', 'A secret value has 1 to 65536 bytes, and a token 32 to 64 characters.');
  }
  return { id, text, base64: binary && Buffer.from(binary).toString('base64'), created: new Date(context.now) };
}

/** A token that comes again with its value is a retry. With another value it is refused. */
function isRetry({ versions }: SecretData, version: SecretVersion): boolean {
  const earlier = versions.find(({ id }) => id === version.id);
  if (earlier && (earlier.text !== version.text || earlier.base64 !== version.base64)) {
    throw awsError('ResourceExistsException', `You can't modify the existing version ${version.id}.`);
  }
  return earlier !== undefined;
}

function stagesOf({ versions }: SecretData, versionId: string): string[] {
  return STAGES.filter((_stage, index) => versions[index]?.id === versionId);
}

function withTags(tags: Tags, added: Tag[] = []): Tags {
  const bad = added.find(({ Key = '', Value = '' }) => !/^(?!aws:).{1,128}$/i.test(Key) || Value.length > 256);
  const all = { ...tags, ...Object.fromEntries(added.map(({ Key, Value = '' }) => [Key, Value])) };
  if (bad || Object.keys(all).length > 50) throw invalidParameter('A tag is not valid, or there are more than 50.');
  return all;
}

export const secretsManagerActions: Actions<SecretsManager> = {
  CreateSecret({ Name = '', Description: description, KmsKeyId: kmsKeyId, ...input }, context) {
    if (!/^[\w/+=.@!-]{1,512}$/.test(Name)) {
      throw awsError('ValidationException', 'Invalid name. Must contain only alphanumeric characters and -/_+=.@!');
    }
    const version = versionFrom(context, input);
    const existing = secrets.get(context, Name);
    if (existing?.data.deletion) {
      const reason = 'a secret with this name is already scheduled for deletion';
      throw awsError('InvalidRequestException', `You can't create this secret because ${reason}.`);
    }
    if (existing) {
      if (version && isRetry(existing.data, version)) return { ...identify(existing), VersionId: version.id };
      throw awsError('ResourceExistsException', `The operation failed because the secret ${Name} already exists.`);
    }
    const arn = `arn:aws:secretsmanager:${context.region}:${context.account}:secret:${Name}-${context.random.hex(6)}`;
    const data = { arn, description, kmsKeyId, versions: version ? [version] : [], created: new Date(context.now) };
    const row = secrets.create(context, Name, data, { tags: withTags({}, input.Tags) });
    return { ...identify(row), VersionId: version?.id };
  },
  PutSecretValue(input, context) {
    if (input.VersionStages?.some((stage) => stage !== 'AWSCURRENT')) throw new NotModelledError('staging labels');
    const { id, data } = usable(target(context, input.SecretId));
    const version = versionFrom(context, input);
    if (!version) throw awsError('InvalidRequestException', 'You must provide either SecretString or SecretBinary.');
    const row = secrets.update(context, id, isRetry(data, version) ? {} : { versions: [version, ...data.versions] });
    return { ...identify(row), VersionId: version.id, VersionStages: stagesOf(row.data, version.id) };
  },
  GetSecretValue({ SecretId, VersionId, VersionStage = 'AWSCURRENT' }, context) {
    const row = usable(shown(context, SecretId));
    const { versions } = row.data;
    const version = VersionId ? versions.find(({ id }) => id === VersionId) : versions[STAGES.indexOf(VersionStage)];
    if (!version)
      throw notFound(`secret value for ${VersionId ? `VersionId: ${VersionId}` : `staging label: ${VersionStage}`}`);
    return {
      ...identify(row),
      VersionId: version.id,
      VersionStages: stagesOf(row.data, version.id),
      SecretString: version.text,
      SecretBinary: version.base64 === undefined ? undefined : Buffer.from(version.base64, 'base64'),
      CreatedDate: version.created,
    };
  },
  DescribeSecret(input, context) {
    const row = shown(context, input.SecretId);
    const { description, kmsKeyId, versions, created, deletion } = row.data;
    const staged = versions.slice(0, STAGES.length).map(({ id }) => [id, stagesOf(row.data, id)]);
    return {
      ...identify(row),
      Description: description,
      KmsKeyId: kmsKeyId,
      CreatedDate: created,
      LastChangedDate: versions[0]?.created ?? created,
      DeletedDate: deletion?.asked,
      Tags: tagsIfAny(row),
      VersionIdsToStages: staged.length > 0 ? Object.fromEntries(staged) : undefined,
    };
  },

  DeleteSecret({ SecretId, ForceDeleteWithoutRecovery: forced = false, RecoveryWindowInDays }, context) {
    if (forced && RecoveryWindowInDays !== undefined) {
      throw invalidParameter("You can't use ForceDeleteWithoutRecovery in conjunction with RecoveryWindowInDays.");
    }
    const days = RecoveryWindowInDays ?? 30;
    if (days < 7 || days > 30) throw invalidParameter('The RecoveryWindowInDays value must be between 7 and 30 days.');
    const row = forced ? lookUp({ ...context, consistent: true }, SecretId) : target(context, SecretId);
    const asked = new Date(context.now);
    if (!row) return { Name: SecretId, DeletionDate: asked };
    if (row.data.deletion && !forced) return { ...identify(row), DeletionDate: row.data.deletion.due };
    // Even a forced deletion is asynchronous, and holds the name meanwhile.
    const delay = forced ? context.transitionMs : days * DAY_MS;
    const due = new Date(context.now + delay);
    secrets.update(context, row.id, { deletion: { asked, due, forced } });
    secrets.later(context, row.id, 'purge', delay);
    return { ...identify(row), DeletionDate: due };
  },
  RestoreSecret(input, context) {
    const { id, data } = target(context, input.SecretId);
    if (data.deletion?.forced) throw markedForDeletion();
    return identify(secrets.update(context, id, { deletion: undefined }));
  },

  TagResource(input, context) {
    const { id, tags } = usable(target(context, input.SecretId));
    secrets.setTags(context, id, withTags(tags, input.Tags));
    return {};
  },
  UntagResource({ SecretId, TagKeys = [] }, context) {
    const { id, tags } = usable(target(context, SecretId));
    secrets.setTags(context, id, Object.fromEntries(Object.entries(tags).filter(([key]) => !TagKeys.includes(key))));
    return {};
  },
};
