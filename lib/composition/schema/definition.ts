import { z } from 'zod';
import { deletePolicySchema, updatePolicySchema } from './machinery.ts';
import { type OpenApiSchema, openApiSchema } from './openapi.ts';
import { namedSchema, nameSchema, report, uniqueBy, unsupported } from './parts.ts';
import { checkDefaults } from './structure.ts';

/** A parsed CompositeResourceDefinition. It is plain JSON. */
export interface Definition {
  group: string;
  kind: string;
  plural: string;
  claimKind?: string;
  claimPlural?: string;
  /** Singular and short names that may stand for each kind. */
  aliases: { composite: string[]; claim: string[] };
  scope: z.output<typeof scopeSchema>;
  /** Only those that are served. */
  versions: DefinitionVersion[];
  /** The version that Compositions name in `compositeTypeRef`. */
  referenceableVersion: string;
  defaultCompositionRef?: { name: string };
  enforcedCompositionRef?: { name: string };
  defaultCompositionUpdatePolicy: z.output<typeof updatePolicySchema>;
  defaultCompositeDeletePolicy: z.output<typeof deletePolicySchema>;
  /** Empty means all keys. */
  connectionSecretKeys: string[];
}

export interface DefinitionVersion {
  name: string;
  schema: OpenApiSchema;
  /** Set if the version is deprecated. */
  deprecationWarning?: string;
  printerColumns: z.output<typeof columnSchema>[];
}

const scopeSchema = z.enum(['Namespaced', 'Cluster', 'LegacyCluster']);
const label = z.string().regex(/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/, 'use up to 63 lower-case letters, digits and "-"');
const kind = z.string().regex(/^[A-Za-z][A-Za-z0-9]{0,62}$/, 'use up to 63 letters and digits, starting with a letter');

const namesSchema = z.strictObject({
  kind,
  plural: label,
  singular: label.optional(),
  listKind: kind.optional(),
  shortNames: z.array(label).default([]),
  categories: z.array(label).optional(),
});

const columnSchema = z.strictObject({
  name: nameSchema,
  type: z.enum(['integer', 'number', 'string', 'boolean', 'date']),
  jsonPath: nameSchema,
  format: z.string().optional(),
  description: z.string().optional(),
  priority: z.int().optional(),
});

const rootSchema = openApiSchema.transform((root, context) => {
  for (const field of Object.keys(root.properties ?? {})) {
    if (!['apiVersion', 'kind', 'metadata', 'spec', 'status'].includes(field)) {
      report(context, ['properties', field], 'a composite has only spec and status; move this field under one of them');
    }
  }
  for (const { path, message } of checkDefaults(root)) report(context, path, message);
  return root;
});

const versionSchema = z.strictObject({
  name: label,
  served: z.boolean(),
  referenceable: z.boolean(),
  deprecated: z.boolean().optional(),
  deprecationWarning: z.string().max(256).optional(),
  schema: z.strictObject({ openAPIV3Schema: rootSchema }).optional(),
  additionalPrinterColumns: z.array(columnSchema).default([]),
});

const specSchema = z.strictObject({
  group: nameSchema.regex(
    /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)+$/,
    'use a lower-case domain name with at least one dot, such as example.org',
  ),
  names: namesSchema,
  claimNames: namesSchema.optional(),
  scope: scopeSchema.optional(),
  versions: z.array(versionSchema).min(1).superRefine(uniqueBy('name')),
  defaultCompositionRef: namedSchema.optional(),
  enforcedCompositionRef: namedSchema.optional(),
  defaultCompositionUpdatePolicy: updatePolicySchema.default('Automatic'),
  defaultCompositeDeletePolicy: deletePolicySchema.default('Background'),
  connectionSecretKeys: z.array(nameSchema).default([]),
  conversion: z
    .strictObject({
      strategy: z.literal('None', 'conversion webhooks are not supported; use None'),
      webhook: unsupported('conversion webhooks are not supported'),
    })
    .optional(),
  metadata: unsupported('spec.metadata is not supported: trueup creates no CustomResourceDefinitions to put it on'),
});

/** The `spec` of a CompositeResourceDefinition, for `validate`, by the version of apiextensions.crossplane.io. */
export const definitionSchemas: Record<'v1' | 'v2', z.ZodType<Definition>> = {
  v1: specSchema.transform((spec, context) => toDefinition(spec, spec.scope ?? 'LegacyCluster', context)),
  v2: specSchema.transform((spec, context) => toDefinition(spec, spec.scope ?? 'Namespaced', context)),
};

function toDefinition(
  spec: z.output<typeof specSchema>,
  scope: Definition['scope'],
  context: z.RefinementCtx,
): Definition {
  const { group, names, claimNames, connectionSecretKeys, defaultCompositionRef, enforcedCompositionRef } = spec;
  if (scope !== 'LegacyCluster') {
    if (claimNames) report(context, ['claimNames'], `claims need scope: LegacyCluster, and this one is ${scope}`);
    if (connectionSecretKeys.length > 0) {
      report(
        context,
        ['connectionSecretKeys'],
        `connection secrets need scope: LegacyCluster, and this one is ${scope}`,
      );
    }
  }
  for (const field of ['kind', 'plural'] as const) {
    if (claimNames?.[field].toLowerCase() === names[field].toLowerCase()) {
      report(context, ['claimNames', field], `must differ from names.${field}`);
    }
  }
  const [referenceable, another] = spec.versions.filter((version) => version.referenceable);
  if (!referenceable?.served || another) {
    return report(context, ['versions'], 'exactly one version must be referenceable, and it must be served');
  }
  return {
    group,
    kind: names.kind,
    plural: names.plural,
    ...(claimNames && { claimKind: claimNames.kind, claimPlural: claimNames.plural }),
    aliases: { composite: aliasesOf(names), claim: claimNames ? aliasesOf(claimNames) : [] },
    scope,
    versions: spec.versions.filter((version) => version.served).map((version) => toVersion(version, group)),
    referenceableVersion: referenceable.name,
    ...(defaultCompositionRef && { defaultCompositionRef }),
    ...(enforcedCompositionRef && { enforcedCompositionRef }),
    defaultCompositionUpdatePolicy: spec.defaultCompositionUpdatePolicy,
    defaultCompositeDeletePolicy: spec.defaultCompositeDeletePolicy,
    connectionSecretKeys,
  };
}

function aliasesOf({ singular, shortNames }: z.output<typeof namesSchema>): string[] {
  return singular ? [singular, ...shortNames] : shortNames;
}

function toVersion(version: z.output<typeof versionSchema>, group: string): DefinitionVersion {
  const { name, deprecated, deprecationWarning = `${group}/${name} is deprecated` } = version;
  return {
    name,
    schema: version.schema?.openAPIV3Schema ?? {},
    ...(deprecated && { deprecationWarning }),
    printerColumns: version.additionalPrinterColumns,
  };
}
