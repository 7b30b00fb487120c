import { z } from 'zod';
import type { JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import type { Tags } from '../../model/record.ts';
import { referenceSchema } from '../../model/reference.ts';
import { type DeclaredTags, tagsOf } from '../../model/tags.ts';
import { merge } from '../../model/values.ts';
import { secretReferenceSchema } from '../secrets.ts';

const policiesSchema = z
  .array(z.enum(['*', 'Observe', 'Create', 'Update', 'Delete', 'LateInitialize']))
  .refine(
    (policies) => !policies.includes('*') || policies.length === 1,
    '"*" stands for all the others, so give it alone',
  )
  .refine(
    (policies) => policies.length === 0 || policies.includes('*') || policies.includes('Observe'),
    'must include Observe',
  );

const commonSchema = z.strictObject({
  providerConfigRef: referenceSchema.optional(),
  deletionPolicy: z.enum(['Delete', 'Orphan']).optional(),
  managementPolicies: policiesSchema.optional(),
  disruptionPolicy: z.enum(['Never', 'Restart', 'Replace']).optional(),
  writeConnectionSecretToRef: secretReferenceSchema.optional(),
  publishConnectionDetailsTo: z
    .never('is not supported: use writeConnectionSecretToRef, which writes to Secrets Manager')
    .optional(),
});

export type ManagedSpec = z.output<typeof commonSchema> & {
  forProvider?: JsonObject | undefined;
  initProvider?: JsonObject | undefined;
};

export function managedSpecSchema(kind: Kind): z.ZodType<ManagedSpec> {
  return commonSchema.extend({ forProvider: kind.schema().optional(), initProvider: kind.schema().optional() });
}

export interface Permissions {
  create: boolean;
  update: boolean;
  delete: boolean;
  lateInitialize: boolean;
}

/** As in Crossplane, a list of policies that names Delete outranks `deletionPolicy`. */
export function permissionsOf({ managementPolicies = ['*'], deletionPolicy }: ManagedSpec): Permissions {
  const all = managementPolicies.includes('*');
  return {
    create: all || managementPolicies.includes('Create'),
    update: all || managementPolicies.includes('Update'),
    delete: all ? deletionPolicy !== 'Orphan' : managementPolicies.includes('Delete'),
    lateInitialize: all || managementPolicies.includes('LateInitialize'),
  };
}

export function onlyObserves(may: Permissions): boolean {
  return !may.create && !may.update && !may.delete;
}

export function declaredTags(parameters: JsonObject | undefined): Tags {
  return tagsOf(parameters?.tags as DeclaredTags | undefined);
}

/** What a create uses: `forProvider` over `initProvider`. */
export function initialParameters({ forProvider = {}, initProvider }: ManagedSpec): JsonObject {
  if (!initProvider) return forProvider;
  return { ...merge(initProvider, forProvider), tags: { ...declaredTags(initProvider), ...declaredTags(forProvider) } };
}

/** Whether the parameters set a path, or have a reference that will. */
export function sets(kind: Kind, parameters: (path: string) => unknown, path: string): boolean {
  const parent = path.slice(0, path.lastIndexOf('.') + 1);
  const siblings = kind.references
    .filter((site) => site.path === path)
    .flatMap((site) => [parent + site.ref, parent + site.selector]);
  return [path, ...siblings].some((each) => parameters(each) !== undefined);
}

export const BOUNDARY_FIELD = 'permissionsBoundary';

/** A boundary is a policy of the principal's own account, so each account has one of the same name. */
export function boundaryIn(boundary: string, account: string): string {
  return boundary.replace(/::\d{12}:/, `::${account}:`);
}
