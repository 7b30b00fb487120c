import { z } from 'zod';
import { compositionSchema } from '../composition/schema/composition.ts';
import { definitionSchemas } from '../composition/schema/definition.ts';
import { managedSpecSchema } from '../engine/managed/spec.ts';
import { providerConfigSchema } from '../engine/provider-config.ts';
import { kinds } from '../kinds/registry.ts';
import { envelopeSchema } from '../manifest/envelope.ts';

type Entry = [kind: string, apiVersions: string[], spec: z.ZodType];

function jsonSchema(schema: z.ZodType, at: string): object {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    target: 'draft-7',
  });
  // A recursive schema refers to its own root, which is no longer the document's.
  return JSON.parse(JSON.stringify(converted).replaceAll('"$ref":"#', `"$ref":"${at}`));
}

/** A document of any other kind, such as a claim, is checked only for its envelope. */
export function editorSchema(): object {
  const entries: Entry[] = [
    ...kinds.map(
      (kind): Entry => [kind.kind, kind.versions.map((version) => `${kind.group}/${version}`), managedSpecSchema(kind)],
    ),
    ['ProviderConfig', ['aws.crossplane.io/v1beta1'], providerConfigSchema],
    ['Composition', ['apiextensions.crossplane.io/v1'], compositionSchema],
    ['CompositeResourceDefinition', ['apiextensions.crossplane.io/v1'], definitionSchemas.v1],
    ['CompositeResourceDefinition', ['apiextensions.crossplane.io/v2'], definitionSchemas.v2],
  ];
  const branches = entries.map(([kind, apiVersions, spec], at) => ({
    if: { properties: { kind: { const: kind }, apiVersion: { enum: apiVersions } }, required: ['kind', 'apiVersion'] },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
    then: { properties: { spec: jsonSchema(spec, `#/allOf/${at}/then/properties/spec`) } },
  }));
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A trueup manifest',
    ...jsonSchema(envelopeSchema, '#'),
    allOf: branches,
  };
}
