import { z } from 'zod';
import { NUMBER_FORMATS, STRING_FORMATS } from './formats.ts';
import { anyJson, anyObject, patternSchema, unsupported } from './parts.ts';

const count = z.int().min(0);

const keywords = z
  .strictObject({
    type: z.enum(['object', 'array', 'string', 'integer', 'number', 'boolean']),
    format: z.enum([...Object.keys(STRING_FORMATS), ...Object.keys(NUMBER_FORMATS)]),
    nullable: z.boolean(),
    default: anyJson,
    enum: z.array(anyJson).min(1),
    required: z.array(z.string()),
    pattern: patternSchema,
    minLength: count,
    maxLength: count,
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.boolean(),
    exclusiveMaximum: z.boolean(),
    multipleOf: z.number().positive(),
    minItems: count,
    maxItems: count,
    uniqueItems: z.boolean(),
    minProperties: count,
    maxProperties: count,
    'x-kubernetes-preserve-unknown-fields': z.boolean(),
    'x-kubernetes-int-or-string': z.boolean(),
    'x-kubernetes-embedded-resource': z.boolean(),
    'x-kubernetes-list-type': z.enum(['atomic', 'set', 'map']),
    'x-kubernetes-list-map-keys': z.array(z.string()),
    'x-kubernetes-validations': unsupported(
      'x-kubernetes-validations (CEL rules) are not supported; say it with enum, pattern, required or oneOf',
    ),
    // These describe, and constrain nothing.
    'x-kubernetes-map-type': z.enum(['granular', 'atomic']),
    title: z.string(),
    description: z.string(),
    example: anyJson,
    externalDocs: anyObject,
  })
  .partial();

/** The part of OpenAPI 3.0 that Kubernetes takes for a custom resource. */
export interface OpenApiSchema extends z.output<typeof keywords> {
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: boolean | OpenApiSchema;
  items?: OpenApiSchema;
  allOf?: OpenApiSchema[];
  anyOf?: OpenApiSchema[];
  oneOf?: OpenApiSchema[];
  not?: OpenApiSchema;
}

const nested: z.ZodType<OpenApiSchema> = z.lazy(() => openApiSchema);
const branches = z.array(nested).min(1).optional();

export const openApiSchema: z.ZodType<OpenApiSchema> = keywords
  .extend({
    properties: z.record(z.string(), nested).optional(),
    additionalProperties: z.union([z.boolean(), nested]).optional(),
    items: nested.optional(),
    allOf: branches,
    anyOf: branches,
    oneOf: branches,
    not: nested.optional(),
  })
  .refine((schema) => (schema['x-kubernetes-list-type'] === 'map') === !!schema['x-kubernetes-list-map-keys']?.length, {
    error: 'x-kubernetes-list-type: map and x-kubernetes-list-map-keys go together',
  });
