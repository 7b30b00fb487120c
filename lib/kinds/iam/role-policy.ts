import { DeleteRolePolicyCommand, GetRolePolicyCommand, PutRolePolicyCommand } from '@aws-sdk/client-iam';
import type { Cloud } from '../../model/cloud.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { type InlinePolicy, LISTING_ACTIONS } from './listing.ts';
import { type Found, lookingUp, namesOf } from './look-up.ts';
import { iamName, partsOf, sameName, speltAs } from './names.ts';
import { decodePolicy, policyText } from './policy-document.ts';

function named(id: string): { RoleName: string; PolicyName: string } {
  const [RoleName, PolicyName] = partsOf(id);
  return { RoleName, PolicyName };
}

async function put(cloud: Cloud, id: string, PolicyDocument: string): Promise<{ id: string }> {
  await cloud.iam.send(new PutRolePolicyCommand({ ...named(id), PolicyDocument }));
  return { id };
}

const field = fieldsOf<Found<InlinePolicy>>();

export const rolePolicy = defineKind({
  kind: 'RolePolicy',
  service: 'iam',
  versions: ['v1beta1'],
  description: 'An inline policy of a role.',
  identity: 'unique',
  parent: 'roleName',
  actions: ['iam:PutRolePolicy', 'iam:GetRolePolicy', 'iam:DeleteRolePolicy', ...LISTING_ACTIONS],
  fields: {
    roleName: field.replace(iamName, ({ id }, { desired }) => speltAs(desired, named(id).RoleName), { required: true }),
    document: field.inPlace(policyText, (policy) => policy.document, { required: true }),
  },
  references: { roleName: 'Role' },
  idOf: (spec, name) => `${spec.roleName}/${name}`,
  address: (id) => `role-policy/${id.toLowerCase()}`,
  observe: lookingUp<InlinePolicy>({
    part: 'roles',
    ids: (listing) =>
      namesOf('roles')(listing).flatMap(
        (role) => listing.roles.get(role.toLowerCase())?.inlinePolicies.map(({ name }) => `${role}/${name}`) ?? [],
      ),
    listed({ roles }, id) {
      const { RoleName, PolicyName } = named(id);
      return roles.get(RoleName)?.inlinePolicies.find(({ name }) => sameName(name, PolicyName));
    },
    async read(cloud, id) {
      const { PolicyDocument = '' } = await cloud.iam.send(new GetRolePolicyCommand(named(id)));
      return { name: named(id).PolicyName, document: decodePolicy(PolicyDocument) };
    },
  }),
  summarize: ({ id }: Found<InlinePolicy>) => ({ id, externalName: named(id).PolicyName, outputs: {} }),
  create: ({ cloud, spec, name }) => put(cloud, `${spec.roleName}/${name}`, spec.document),
  updates: { document: ({ cloud, id, spec }) => put(cloud, id, spec.document) },
  delete: ({ cloud, id }) => cloud.iam.send(new DeleteRolePolicyCommand(named(id))),
});
