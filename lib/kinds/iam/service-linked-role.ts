import {
  CreateServiceLinkedRoleCommand,
  DeleteServiceLinkedRoleCommand,
  GetServiceLinkedRoleDeletionStatusCommand,
  UpdateRoleCommand,
} from '@aws-sdk/client-iam';
import { z } from 'zod';
import { KnownFailure, unlessMissing } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Query, Target } from '../../model/kind.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { exactly } from '../value-types.ts';
import { descriptionAs } from './entities.ts';
import { type ListedRole, listRoles } from './listing.ts';
import type { Found } from './look-up.ts';
import { addressAs, description, iamName, partsOf, sameName } from './names.ts';

const ROOT = '/aws-service-role/';
/** A suffix follows a "_", which some other services have in the fixed name of their role. */
const TAKES_SUFFIX = /^(autoscaling|connect|(\w+\.)?lexv2)\.amazonaws\.com$/;

/** The service chooses the name, so the id is `service/suffix`, which is known before the create. */
function idOf({ awsServiceName, customSuffix = '' }: { awsServiceName: string; customSuffix?: string }): string {
  return `${awsServiceName}/${customSuffix}`;
}

function suffixOf({ name }: ListedRole): string | undefined {
  return /_(.+)/.exec(name)?.[1];
}

function idOfRole(role: ListedRole): string {
  const awsServiceName = role.path.slice(ROOT.length, -1);
  const suffix = TAKES_SUFFIX.test(awsServiceName) ? suffixOf(role) : undefined;
  return idOf({ awsServiceName, customSuffix: suffix });
}

function roleWith(id: string, roles: ListedRole[]): ListedRole | undefined {
  const [service, suffix] = partsOf(id);
  const ofService = roles.filter((role) => role.path === `${ROOT}${service}/`);
  if (suffix) return ofService.find((role) => sameName(suffixOf(role), suffix));
  return ofService.find((role) => !suffixOf(role)) ?? ofService.find((role) => idOfRole(role) === id);
}

async function observe(cloud: Cloud, query: Query): Promise<Found<ListedRole>[]> {
  const listed = await (cloud.auditing ? cloud.shared(listRoles) : listRoles(cloud, ROOT));
  const roles = [...listed.values()].filter((role) => role.path.startsWith(ROOT));
  if (query.by === 'all') return roles.map((role) => ({ ...role, id: idOfRole(role) }));
  return query.values.flatMap((id) => {
    const role = roleWith(id, roles);
    return role ? [{ ...role, id }] : [];
  });
}

/** IAM only starts a task, which the service can still refuse. Asking again while it runs gives the same task. */
async function requestDeletion({ cloud, observed }: Target<ListedRole>): Promise<void> {
  const { DeletionTaskId } = await cloud.iam.send(new DeleteServiceLinkedRoleCommand({ RoleName: observed.name }));
  const task = await unlessMissing(cloud.iam.send(new GetServiceLinkedRoleDeletionStatusCommand({ DeletionTaskId })));
  if (task?.Status === 'SUCCEEDED') return;
  // The task goes on without us, so the role may yet go even if the spec comes to want it again.
  if (task?.Status !== 'FAILED') throw new KnownFailure('unknown', 'The service is checking that the role is unused');
  const users = (task.Reason?.RoleUsageList ?? []).flatMap((usage) => usage.Resources ?? []);
  throw new KnownFailure('blocked', [task.Reason?.Reason ?? 'The service still uses the role', ...users].join(' '));
}

const field = fieldsOf<Found<ListedRole>>();

export const serviceLinkedRole = defineKind({
  kind: 'ServiceLinkedRole',
  service: 'iam',
  versions: ['v1alpha1'],
  description: 'A role that an AWS service defines for its own use.',
  identity: 'unique',
  actions: [
    'iam:CreateServiceLinkedRole',
    'iam:ListRoles',
    'iam:UpdateRole',
    'iam:DeleteServiceLinkedRole',
    'iam:GetServiceLinkedRoleDeletionStatus',
  ],
  fields: {
    awsServiceName: field.replace(iamName, ({ id }) => partsOf(id)[0], { required: true }),
    customSuffix: field.replace(
      exactly(z.string().regex(/^[\w+=,.@-]{1,64}$/)),
      ({ id }) => partsOf(id)[1] || undefined,
      {
        default: null,
      },
    ),
    description: field.inPlace(description, (role, { desired }) => descriptionAs(desired, role.settings.description), {
      default: null,
    }),
  },
  idOf,
  address: (id) => `service-linked-role/${id.toLowerCase()}`,
  observe,
  summarize: ({ id, uid, name, arn, path, createDate, settings }: Found<ListedRole>) => ({
    id,
    uid,
    externalName: name,
    aliases: [addressAs('role')(name)],
    outputs: { arn, path, createDate, roleID: uid, roleName: name, maxSessionDuration: settings.maxSessionDuration },
  }),
  async create({ cloud, spec }) {
    await cloud.iam.send(
      new CreateServiceLinkedRoleCommand({
        AWSServiceName: spec.awsServiceName,
        CustomSuffix: spec.customSuffix,
        Description: spec.description,
      }),
    );
    return { id: idOf(spec) };
  },
  updates: {
    description: ({ cloud, observed, changed }) =>
      cloud.iam.send(new UpdateRoleCommand({ RoleName: observed.name, Description: changed.description ?? '' })),
  },
  delete: requestDeletion,
});
