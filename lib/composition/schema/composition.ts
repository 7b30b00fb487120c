import { z } from 'zod';
import { quote } from '../../manifest/wording.ts';
import { isObject } from '../../model/json.ts';
import { assembleTemplates } from './assemble.ts';
import { anyObject, namedSchema, nameSchema, report, uniqueBy, unsupported } from './parts.ts';
import { patchSchema } from './patch.ts';
import { type Template, writtenTemplateSchema } from './template.ts';

/** Both spellings in one form. It is plain JSON. */
export interface Composition {
  compositeType: { group: string; version: string; kind: string };
  writeConnectionSecretsToNamespace?: string;
  templates: Template[];
}

const resourceFields = {
  resources: z.array(writtenTemplateSchema).superRefine(uniqueBy('name')).default([]),
  patchSets: z
    .array(z.strictObject({ name: nameSchema, patches: z.array(patchSchema).default([]) }))
    .superRefine(uniqueBy('name'))
    .default([]),
  environment: unsupported('environment is not supported: trueup has no EnvironmentConfigs'),
};

export type ResourceList = z.output<z.ZodObject<typeof resourceFields>>;

/** A function has the name that it was installed under, such as crossplane-contrib-function-patch-and-transform. */
const knownFunctionSchema = z.unknown().superRefine((step, context) => {
  const name = isObject(step) && isObject(step.functionRef) ? step.functionRef.name : undefined;
  if (typeof name === 'string' && !name.includes('patch-and-transform')) {
    const message = `function ${quote(name)} is not supported: trueup runs only function-patch-and-transform`;
    report(context, ['functionRef', 'name'], message);
  }
});

const stepSchema = z.strictObject({
  step: nameSchema,
  functionRef: namedSchema,
  input: z.strictObject({
    apiVersion: z.literal('pt.fn.crossplane.io/v1beta1'),
    kind: z.literal('Resources'),
    metadata: anyObject.optional(),
    ...resourceFields,
    writeConnectionSecretToRef: unsupported("composing a Secret is not supported; set the resource's own reference"),
  }),
  credentials: unsupported('credentials are not supported: function-patch-and-transform reads none'),
  requirements: unsupported('requirements are not supported: function-patch-and-transform reads none'),
});

/** A Composition's `spec`, for `validate`. */
export const compositionSchema: z.ZodType<Composition> = z
  .strictObject({
    compositeTypeRef: z.strictObject({
      apiVersion: z.string().regex(/^[^/]+\/[^/]+$/, 'write it as group/version, such as example.org/v1'),
      kind: nameSchema,
    }),
    mode: z.enum(['Resources', 'Pipeline']).optional(),
    ...resourceFields,
    pipeline: z.array(knownFunctionSchema.pipe(stepSchema)).superRefine(uniqueBy('step')).default([]),
    writeConnectionSecretsToNamespace: nameSchema.optional(),
    // Crossplane fills this in, so every export has it.
    publishConnectionDetailsWithStoreConfigRef: z
      .strictObject({ name: z.literal('default', 'external secret stores are not supported') })
      .optional(),
  })
  .transform((spec, context): Composition => {
    const mode = spec.mode ?? (spec.pipeline.length > 0 ? 'Pipeline' : 'Resources');
    const inPipeline = mode === 'Pipeline';
    for (const field of inPipeline ? (['resources', 'patchSets'] as const) : (['pipeline'] as const)) {
      if (spec[field].length > 0) return report(context, [field], `${field} is not read in ${mode} mode; remove it`);
    }
    const lists = inPipeline
      ? spec.pipeline.map(({ input }, index) => ({ ...input, path: ['pipeline', index, 'input'] }))
      : [{ ...spec, path: [] }];
    if (lists.every((list) => list.resources.length === 0)) {
      return report(context, [inPipeline ? 'pipeline' : 'resources'], 'a Composition needs at least one resource');
    }
    const [group = '', version = ''] = spec.compositeTypeRef.apiVersion.split('/');
    const { writeConnectionSecretsToNamespace } = spec;
    return {
      compositeType: { group, version, kind: spec.compositeTypeRef.kind },
      ...(writeConnectionSecretsToNamespace && { writeConnectionSecretsToNamespace }),
      templates: assembleTemplates(lists, inPipeline, context),
    };
  });
