import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateCommand,
  type LaunchTemplate,
  type LaunchTemplateVersion,
  ModifyLaunchTemplateCommand,
  paginateDescribeLaunchTemplates,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure, present } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import { digest } from '../../model/digest.ts';
import { sameJson } from '../../model/json.ts';
import type { Target } from '../../model/kind.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { exactly } from '../value-types.ts';
import { describing } from './describe.ts';
import { dataOf, dataRequest, describeVersions, REJECTED_DATA, templateData } from './launch-template-data.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';

export const templateName = exactly(
  z.string().regex(/^[\w()./-]{3,128}$/, 'must be 3 to 128 letters, digits or ( ) . / _ -'),
);
export const versionDescription = exactly(z.string().max(255));
export const describeTemplates = describing(
  paginateDescribeLaunchTemplates,
  (page) => page.LaunchTemplates,
  'launch-template-name',
);

/** One listing has the default version of every template. */
async function readDefaults(cloud: Cloud, ids: string[]): Promise<Map<string, LaunchTemplateVersion>> {
  const versions = await describeVersions(cloud, {
    LaunchTemplateId: ids.length === 1 ? ids[0] : undefined,
    Versions: ['$Default'],
  });
  return new Map(versions.map((version) => [version.LaunchTemplateId ?? '', version]));
}

async function defaultVersion(cloud: Cloud, { LaunchTemplateId = '' }: LaunchTemplate): Promise<LaunchTemplateVersion> {
  const version = await cloud.batched(readDefaults, LaunchTemplateId);
  if (!version) throw new KnownFailure('blocked', `AWS does not list the default version of ${LaunchTemplateId} yet`);
  return version;
}

const specified = withTagSpecifications('launch-template');
const field = fieldsOf<LaunchTemplate>();
const fields = {
  launchTemplateName: field.replace(templateName, (template) => template.LaunchTemplateName, { required: true }),
  launchTemplateData: field.inPlace(
    templateData,
    async (template, { cloud }) => dataOf(await defaultVersion(cloud, template)),
    { required: true },
  ),
  versionDescription: field.inPlace(
    versionDescription,
    async (template, { cloud, desired }) =>
      (await defaultVersion(cloud, template)).VersionDescription || (desired === '' ? '' : undefined),
    { default: null, derived: true },
  ),
  tagSpecifications: specified.field,
};

/** Versions cannot change, so an edit is a new default version. A repeat finds the one that it made before. */
const publish: UpdateOf<LaunchTemplate, typeof fields> = async ({ cloud, observed: { LaunchTemplateId }, spec }) => {
  const content = [templateData.canonical(spec.launchTemplateData), spec.versionDescription ?? ''];
  let [version] = await describeVersions(cloud, { LaunchTemplateId, Versions: ['$Latest'] });
  if (!version || !sameJson(content, [templateData.canonical(dataOf(version)), version.VersionDescription ?? ''])) {
    const create = new CreateLaunchTemplateVersionCommand({
      LaunchTemplateId,
      LaunchTemplateData: dataRequest(spec.launchTemplateData),
      VersionDescription: spec.versionDescription,
      ClientToken: digest([LaunchTemplateId, version?.VersionNumber, content]),
    });
    version = (await cloud.ec2.send(create)).LaunchTemplateVersion;
  }
  const DefaultVersion = String(present(version?.VersionNumber, 'version number'));
  await cloud.ec2.send(new ModifyLaunchTemplateCommand({ LaunchTemplateId, DefaultVersion }));
};

/** A template is found by its name, but tagged by its id. */
const byId = (target: Target<LaunchTemplate>): Target<LaunchTemplate> => ({
  ...target,
  id: present(target.observed.LaunchTemplateId, 'launch template id'),
});

export const launchTemplate = defineKind<LaunchTemplate, typeof fields>({
  kind: 'LaunchTemplate',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A template for instances. Its default version is kept as declared.',
  identity: 'unique',
  deletedBy: 'DeleteLaunchTemplate',
  actions: [
    'ec2:CreateLaunchTemplate',
    'ec2:DescribeLaunchTemplates',
    'ec2:DescribeLaunchTemplateVersions',
    'ec2:CreateLaunchTemplateVersion',
    'ec2:ModifyLaunchTemplate',
    'ec2:DeleteLaunchTemplate',
    ...TAG_ACTIONS,
  ],
  fields,
  rejected: REJECTED_DATA,
  idOf: (spec) => spec.launchTemplateName,
  address: (nameOrId) => (/^lt-[\da-f]+$/.test(nameOrId) ? nameOrId : `launch-template/${nameOrId}`),
  tagging: {
    ...specified.tagging,
    set: (target, tags) => specified.tagging.set(byId(target), tags),
    remove: (target, keys) => specified.tagging.remove(byId(target), keys),
  },
  observe: describeTemplates,
  summarize: (template) => ({
    id: present(template.LaunchTemplateName, 'launch template name'),
    uid: template.LaunchTemplateId,
    aliases: [present(template.LaunchTemplateId, 'launch template id')],
    builtIn: template.Operator?.Managed,
    outputs: {
      launchTemplate: {
        launchTemplateID: template.LaunchTemplateId,
        launchTemplateName: template.LaunchTemplateName,
        defaultVersionNumber: template.DefaultVersionNumber,
        latestVersionNumber: template.LatestVersionNumber,
        createTime: template.CreateTime?.toISOString(),
        createdBy: template.CreatedBy,
      },
    },
  }),
  async create({ cloud, spec, tags, token }) {
    await cloud.ec2.send(
      new CreateLaunchTemplateCommand({
        LaunchTemplateName: spec.launchTemplateName,
        LaunchTemplateData: dataRequest(spec.launchTemplateData),
        VersionDescription: spec.versionDescription,
        ClientToken: token,
        TagSpecifications: tagOnCreate('launch-template', tags),
      }),
    );
    return { id: spec.launchTemplateName };
  },
  updates: { launchTemplateData: publish, versionDescription: publish },
  delete: ({ cloud, observed: { LaunchTemplateId } }) =>
    cloud.ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateId })),
});
