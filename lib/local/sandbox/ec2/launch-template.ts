import type {
  EC2,
  LaunchTemplate,
  LaunchTemplateVersion,
  RequestLaunchTemplateData,
  RunInstancesRequest,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import type { Row, Tags } from '../core/table.ts';
import { checkRange, invalidCombination, invalidValue, onlyOne, required } from './checks.ts';
import { filterItems } from './filters.ts';
import { checkUserData } from './instance-options.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { tagList } from './tag-rules.ts';
import { idsOnce, once } from './tokens.ts';

interface Version {
  readonly number: number;
  readonly description: string | undefined;
  readonly data: RequestLaunchTemplateData;
  readonly createdAt: Date;
  readonly createdBy: string;
}

interface Template extends LaunchTemplate {
  readonly versions: Version[];
  /** The number of a deleted version isn't given out again. */
  readonly versionsMade: number;
}

const templates = new Ec2Resource<Template>({
  type: 'launch-template',
  prefix: 'lt',
  missing: ['InvalidLaunchTemplateId.NotFound', 'launch template'],
  maxResults: [1, 200],
  filters: { 'launch-template-name': (template) => template.LaunchTemplateName },
});

interface Naming {
  LaunchTemplateId?: string | undefined;
  LaunchTemplateName?: string | undefined;
}

function idOf(context: Context, naming: Naming): string {
  const given = naming[onlyOne(naming, ['LaunchTemplateId', 'LaunchTemplateName'])] ?? '';
  const id = naming.LaunchTemplateId ?? templates.readBy(context, 'launch-template-name', given).at(-1)?.id;
  if (id !== undefined) return id;
  throw awsError(
    'InvalidLaunchTemplateName.NotFoundException',
    `The specified launch template, with template name ${given}, does not exist.`,
  );
}

function findVersion(template: Template, name: string): Version | undefined {
  const aliases: Record<string, number | undefined> = {
    $Latest: template.LatestVersionNumber,
    $Default: template.DefaultVersionNumber,
  };
  return template.versions.find(({ number }) => number === (aliases[name] ?? Number(name)));
}

function versionOf(template: Template, name = '$Default'): Version {
  const version = findVersion(template, name);
  if (version) return version;
  throw awsError(
    'InvalidLaunchTemplateId.VersionNotFound',
    `Could not find launch template version ${name} for template ${template.LaunchTemplateId}.`,
  );
}

function newVersion(
  context: Context,
  number: number,
  description: string | undefined,
  data: RequestLaunchTemplateData,
): Version {
  checkUserData(data.UserData);
  checkRange('VersionDescription length', description?.length, 0, 255);
  if (data.InstanceType && data.InstanceRequirements)
    throw invalidCombination('InstanceType and InstanceRequirements cannot both be specified.');
  return { number, description, data, createdAt: new Date(context.now), createdBy: context.principal };
}

/** A launch request with its template's settings filled in, and the tags with which AWS marks such an instance. */
export function withTemplate(
  context: Context,
  input: RunInstancesRequest,
): { request: RunInstancesRequest; templateTags: Tags } {
  if (!input.LaunchTemplate) return { request: input, templateTags: {} };
  const template = templates.require(context, idOf(context, input.LaunchTemplate));
  const version = versionOf(template.data, input.LaunchTemplate.Version);
  const {
    RamDiskId,
    ElasticGpuSpecifications,
    InstanceRequirements: _,
    TagSpecifications = [],
    ...data
  } = version.data;
  // Tags from both apply, and the request's value wins.
  const specifications = [...TagSpecifications, ...(input.TagSpecifications ?? [])];
  const merged = [...new Set(specifications.map(({ ResourceType }) => ResourceType))].map((ResourceType) => {
    const tags = specifications.filter((each) => each.ResourceType === ResourceType).flatMap(({ Tags = [] }) => Tags);
    return { ResourceType, Tags: tagList(Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]))) };
  });
  return {
    request: {
      ...data,
      RamdiskId: RamDiskId,
      ElasticGpuSpecification: ElasticGpuSpecifications,
      ...input,
      TagSpecifications: merged,
    } as RunInstancesRequest,
    templateTags: { 'aws:ec2launchtemplate:id': template.id, 'aws:ec2launchtemplate:version': String(version.number) },
  };
}

function templateView(row: Row<Template>): LaunchTemplate {
  const { versions: _versions, versionsMade: _made, ...template } = tagged(row);
  return template;
}

function versionView(
  { LaunchTemplateId, LaunchTemplateName, DefaultVersionNumber }: Template,
  version: Version,
): LaunchTemplateVersion {
  return {
    LaunchTemplateId,
    LaunchTemplateName,
    VersionNumber: version.number,
    VersionDescription: version.description,
    CreateTime: version.createdAt,
    CreatedBy: version.createdBy,
    DefaultVersion: version.number === DefaultVersionNumber,
    LaunchTemplateData: version.data,
  };
}

export const launchTemplateActions: Actions<EC2> = {
  CreateLaunchTemplate(input, context) {
    const { LaunchTemplateName = '', LaunchTemplateData = {} } = input;
    const row = once(context, input, templates, () => {
      if (!/^[\w().\-/]{3,128}$/.test(LaunchTemplateName)) {
        throw awsError(
          'InvalidLaunchTemplateName.MalformedException',
          'A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.',
        );
      }
      if (templates.has(context, 'launch-template-name', LaunchTemplateName)) {
        throw awsError('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
      }
      return templates.add(context, input, (LaunchTemplateId) => ({
        LaunchTemplateId,
        LaunchTemplateName,
        CreateTime: new Date(context.now),
        CreatedBy: context.principal,
        DefaultVersionNumber: 1,
        LatestVersionNumber: 1,
        versionsMade: 1,
        versions: [newVersion(context, 1, input.VersionDescription, LaunchTemplateData)],
      }));
    });
    return { LaunchTemplate: templateView(row) };
  },

  DescribeLaunchTemplates(input, context) {
    const ids =
      input.LaunchTemplateIds ??
      input.LaunchTemplateNames?.map((LaunchTemplateName) => idOf(context, { LaunchTemplateName }));
    return templates.describe(context, input, ids, 'LaunchTemplates', templateView);
  },

  ModifyLaunchTemplate(input, context) {
    const { id, data } = templates.require(context, idOf(context, input));
    return {
      LaunchTemplate: templateView(
        templates.update(context, id, { DefaultVersionNumber: versionOf(data, input.DefaultVersion).number }),
      ),
    };
  },

  DeleteLaunchTemplate(input, context) {
    const row = templates.require(context, idOf(context, input));
    templates.remove(context, row.id);
    return { LaunchTemplate: templateView(row) };
  },

  CreateLaunchTemplateVersion(input, context) {
    const { id, data } = templates.require(context, idOf(context, input));
    const [made] = idsOnce(context, input, () => {
      const source = input.SourceVersion ? versionOf(data, input.SourceVersion).data : {};
      const number = data.versionsMade + 1;
      const version = newVersion(context, number, input.VersionDescription, { ...source, ...input.LaunchTemplateData });
      templates.update(context, id, {
        versions: [...data.versions, version],
        versionsMade: number,
        LatestVersionNumber: number,
      });
      return [String(number)];
    });
    return { LaunchTemplateVersion: versionView(data, versionOf(templates.existing(context, id).data, made)) };
  },

  DescribeLaunchTemplateVersions(input, context) {
    const {
      Versions,
      MinVersion = 1,
      MaxVersion = Number.POSITIVE_INFINITY,
      MaxResults: limit,
      NextToken: token,
    } = input;
    checkRange('MaxResults', limit, 1, 200);
    const named = input.LaunchTemplateId ?? input.LaunchTemplateName;
    if (!named && !required(Versions, 'launchTemplateId or launchTemplateName').every((name) => name.startsWith('$'))) {
      throw invalidValue('Only $Latest and $Default can be described across launch templates.');
    }
    const { items, next } = paginate(context, { token, limit }, () => {
      const rows = named ? [templates.requireRead(context, idOf(context, input))] : templates.readAll(context);
      const versions = rows.flatMap(({ data }) =>
        [...new Set(Versions?.map((name) => versionOf(data, name)) ?? data.versions.toReversed())]
          .filter(({ number }) => number >= Number(MinVersion) && number <= Number(MaxVersion))
          .map((version) => versionView(data, version)),
      );
      return filterItems(versions, input.Filters, {
        'is-default-version': (version) => version.DefaultVersion,
        'image-id': (version) => version.LaunchTemplateData?.ImageId,
        'instance-type': (version) => version.LaunchTemplateData?.InstanceType,
      });
    });
    return { LaunchTemplateVersions: items, NextToken: next };
  },

  DeleteLaunchTemplateVersions(input, context) {
    const { id, data } = templates.require(context, idOf(context, input));
    const template = { LaunchTemplateId: id, LaunchTemplateName: data.LaunchTemplateName };
    const asked = (input.Versions ?? []).map((name) => findVersion(data, name)?.number ?? Number(name));
    const gone = asked.filter((number) => number !== data.DefaultVersionNumber && findVersion(data, String(number)));
    const versions = data.versions.filter(({ number }) => !gone.includes(number));
    templates.update(context, id, { versions, LatestVersionNumber: versions.at(-1)?.number });
    return {
      SuccessfullyDeletedLaunchTemplateVersions: gone.map((VersionNumber) => ({ ...template, VersionNumber })),
      UnsuccessfullyDeletedLaunchTemplateVersions: asked
        .filter((number) => !gone.includes(number))
        .map((VersionNumber) => ({
          ...template,
          VersionNumber,
          ResponseError:
            VersionNumber === data.DefaultVersionNumber
              ? { Code: 'unexpectedError', Message: 'The default version of a launch template cannot be deleted.' }
              : { Code: 'launchTemplateVersionDoesNotExist', Message: 'The launch template version does not exist.' },
        })),
    };
  },
};
