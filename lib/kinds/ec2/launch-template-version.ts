import {
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateVersionsCommand,
  type LaunchTemplateVersion,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure, present, unlessMissing } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import { sameJson } from '../../model/json.ts';
import type { Query } from '../../model/kind.ts';
import { exactlyOneOf } from '../checks.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { declaredPart, exactly, text } from '../value-types.ts';
import { describeTemplates, templateName, versionDescription } from './launch-template.ts';
import { dataOf, dataRequest, describeVersions, REJECTED_DATA, templateData } from './launch-template-data.ts';

/** Its id is `TEMPLATE:NUMBER`, with the template's id or, where it was adopted by that, its name. */
type Version = LaunchTemplateVersion & { id: string };

async function versionsOf(cloud: Cloud, template: string): Promise<Version[]> {
  const request = /^lt-[\da-f]+$/.test(template) ? { LaunchTemplateId: template } : { LaunchTemplateName: template };
  // All of them, since one missing number would fail the call.
  const versions = (await unlessMissing(describeVersions(cloud, request))) ?? [];
  return versions.map((version) => ({ ...version, id: `${template}:${version.VersionNumber}` }));
}

async function observe(cloud: Cloud, query: Query): Promise<Version[]> {
  const templates =
    query.by === 'all'
      ? (await describeTemplates(cloud, query)).flatMap((template) => template.LaunchTemplateId ?? [])
      : query.values.map((id) => id.slice(0, id.indexOf(':')));
  const versions = (await Promise.all([...new Set(templates)].map((each) => versionsOf(cloud, each)))).flat();
  const wanted = query.by === 'all' ? undefined : new Set(query.values);
  return versions.filter((version) => wanted?.has(version.id) ?? true);
}

const field = fieldsOf<Version>();
const fields = {
  launchTemplateId: field.replace(text, (version) => version.LaunchTemplateId),
  launchTemplateName: field.replace(templateName, (version, { desired }) => desired && version.LaunchTemplateName),
  launchTemplateData: field.replace(
    templateData,
    (version, { desired, values }) => (values.sourceVersion ? declaredPart(dataOf(version), desired) : dataOf(version)),
    // A read cannot tell what was declared from what was inherited.
    {
      required: true,
      unread: (data, version) => {
        const declared = templateData.canonical(data);
        return version && sameJson(declared, templateData.canonical(dataOf(version))) ? undefined : [declared];
      },
    },
  ),
  versionDescription: field.replace(
    versionDescription,
    (version, { desired }) => version.VersionDescription || (desired === '' ? '' : undefined),
    { default: null },
  ),
  sourceVersion: field.recorded(
    exactly(z.string().regex(/^(\d+|\$Latest|\$Default)$/, 'must be a version number, $Latest or $Default')),
  ),
};

export const launchTemplateVersion = defineKind<Version, typeof fields>({
  kind: 'LaunchTemplateVersion',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'One more version of a launch template.',
  identity: 'token',
  actions: [
    'ec2:CreateLaunchTemplateVersion',
    'ec2:DescribeLaunchTemplates',
    'ec2:DescribeLaunchTemplateVersions',
    'ec2:DeleteLaunchTemplateVersions',
  ],
  fields,
  references: {
    launchTemplateId: { kind: 'LaunchTemplate', output: 'launchTemplate.launchTemplateID', alters: true },
    launchTemplateName: { kind: 'LaunchTemplate', alters: true },
  },
  rejected: { ...REJECTED_DATA, resolveAlias: "it shapes AWS's reply to the create call and nothing in the version" },
  check: (_, has) => exactlyOneOf(has, ['launchTemplateId', 'launchTemplateName']),
  idFromExternalName: (number, spec) => `${spec.launchTemplateId ?? spec.launchTemplateName}:${number}`,
  observe,
  summarize: (version) => ({
    id: version.id,
    externalName: String(version.VersionNumber),
    uid: `${version.LaunchTemplateId}:${version.VersionNumber}`,
    aliases: [present(version.LaunchTemplateId, 'launch template id')],
    // The template's own spec declares it.
    builtIn: version.DefaultVersion,
    outputs: {
      launchTemplateVersion: {
        launchTemplateID: version.LaunchTemplateId,
        launchTemplateName: version.LaunchTemplateName,
        versionNumber: version.VersionNumber,
        defaultVersion: version.DefaultVersion,
        createTime: version.CreateTime?.toISOString(),
        createdBy: version.CreatedBy,
      },
    },
  }),
  async create({ cloud, spec, token }) {
    const { LaunchTemplateVersion: made } = await cloud.ec2.send(
      new CreateLaunchTemplateVersionCommand({
        LaunchTemplateId: spec.launchTemplateId,
        LaunchTemplateName: spec.launchTemplateName,
        LaunchTemplateData: dataRequest(spec.launchTemplateData),
        VersionDescription: spec.versionDescription,
        SourceVersion: spec.sourceVersion,
        ClientToken: token,
      }),
    );
    return { id: `${present(made?.LaunchTemplateId, 'launch template id')}:${made?.VersionNumber}` };
  },
  async suspects(cloud, spec, since) {
    const versions = await versionsOf(cloud, spec.launchTemplateId ?? spec.launchTemplateName ?? '');
    // AWS keeps the time in whole seconds.
    return versions
      .filter((version) => !version.DefaultVersion && Number(version.CreateTime) > since - 1000)
      .map((version) => `${version.LaunchTemplateId}:${version.VersionNumber}`);
  },
  updates: {},
  async delete({ cloud, observed: { LaunchTemplateId, VersionNumber } }) {
    const reply = await cloud.ec2.send(
      new DeleteLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: [String(VersionNumber)] }),
    );
    const error = reply.UnsuccessfullyDeletedLaunchTemplateVersions?.[0]?.ResponseError;
    if (error)
      throw new KnownFailure(
        error.Code?.endsWith('DoesNotExist') ? 'missing' : 'refused',
        `${error.Code}: ${error.Message}`,
      );
  },
});
