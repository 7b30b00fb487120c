import { Ajv, type ErrorObject, type FuncKeywordDefinition, type SchemaObject, type ValidateFunction } from 'ajv';
import { valueAt } from '../../manifest/value-at.ts';
import { nearestName, quote } from '../../manifest/wording.ts';
import { type Json, stableJson } from '../../model/json.ts';
import type { Path, Problem } from '../../model/problem.ts';
import { memoize } from '../render/memoize.ts';
import { compilePattern } from '../render/pattern.ts';
import { NUMBER_FORMATS, STRING_FORMATS } from './formats.ts';
import type { OpenApiSchema } from './openapi.ts';

export const MAX_PROBLEMS = 50;

// One keyword serves all patterns. Ajv's own `pattern` takes quadratic time to compile a schema that has many.
const re2Pattern: FuncKeywordDefinition = {
  keyword: 're2Pattern',
  type: 'string',
  errors: false,
  error: { message: ({ schema }) => `must match pattern ${quote(schema)}` },
  validate: (source: string, text: string) => compilePattern(source).test(text),
};

// Ajv's own `enum` calls an object's valueOf and toString, and throws if a user has fields of those names.
const jsonEnum: FuncKeywordDefinition = {
  keyword: 'jsonEnum',
  errors: false,
  validate: (allowed: Json[], value: Json) =>
    typeof value === 'object' ? allowed.map(stableJson).includes(stableJson(value)) : allowed.includes(value),
};

const formats = {
  ...STRING_FORMATS,
  ...Object.fromEntries(
    Object.entries(NUMBER_FORMATS).map(([name, validate]) => [name, { type: 'number' as const, validate }]),
  ),
};

/** Keyed by text, since a definition is parsed anew from the table. An Ajv each, since Ajv never forgets a schema. */
const validatorFor: (schemaText: string) => ValidateFunction = memoize(256, (schemaText) =>
  new Ajv({
    allErrors: true,
    verbose: true,
    ownProperties: true,
    strict: false,
    meta: false,
    validateSchema: false,
    multipleOfPrecision: 9,
    formats,
    keywords: [re2Pattern, jsonEnum],
    code: { optimize: false },
  }).compile(toJsonSchema(JSON.parse(schemaText))),
);

/** Checks types, ranges, patterns and the like. Structure is checked by `conform`. */
export function checkConstraints(schema: OpenApiSchema, value: Json, base: Path): Problem[] {
  const validator = validatorFor(JSON.stringify(schema));
  if (validator(value)) return [];
  return (validator.errors ?? [])
    .filter((error) => !/\/(anyOf|oneOf)\/\d+\//.test(error.schemaPath))
    .slice(0, MAX_PROBLEMS)
    .map((error) => {
      const path = pathOf(error, value);
      return { path: [...base, ...path], message: messageOf(error, valueAt(value, path)) };
    });
}

function toJsonSchema(schema: OpenApiSchema): SchemaObject {
  const { format, required, pattern, minLength, maxLength, multipleOf, minItems, maxItems } = schema;
  const { minProperties, maxProperties, properties, additionalProperties, items, nullable } = schema;
  const types = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : schema.type && [schema.type];
  return {
    ...{
      format,
      required,
      minLength,
      maxLength,
      multipleOf,
      minItems,
      maxItems,
      minProperties,
      maxProperties,
    },
    re2Pattern: pattern,
    type: types && nullable ? [...types, 'null'] : types,
    jsonEnum: schema.enum && nullable ? [...schema.enum, null] : schema.enum,
    [schema.exclusiveMinimum ? 'exclusiveMinimum' : 'minimum']: schema.minimum,
    [schema.exclusiveMaximum ? 'exclusiveMaximum' : 'maximum']: schema.maximum,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, toJsonSchema(field)])),
    additionalProperties: typeof additionalProperties === 'object' ? toJsonSchema(additionalProperties) : undefined,
    items: items && toJsonSchema(items),
    allOf: schema.allOf?.map(toJsonSchema),
    anyOf: schema.anyOf?.map(toJsonSchema),
    oneOf: schema.oneOf?.map(toJsonSchema),
    not: schema.not && toJsonSchema(schema.not),
  };
}

function pathOf(error: ErrorObject, root: Json): Path {
  const path: (string | number)[] = [];
  for (const token of error.instancePath.split('/').slice(1)) {
    path.push(Array.isArray(valueAt(root, path)) ? Number(token) : token.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  return error.keyword === 'required' ? [...path, error.params.missingProperty] : path;
}

function messageOf(
  { keyword, params, schema, message = 'is not valid' }: ErrorObject,
  value: Json | undefined,
): string {
  switch (keyword) {
    case 'required':
      return 'this field is required';
    case 'type': {
      const types = [params.type].flat();
      const bare = types.includes('string') && (typeof value === 'number' || typeof value === 'boolean');
      return `must be of type ${types.join(' or ')}${bare ? '; put it in quotes' : ''}`;
    }
    case 'jsonEnum': {
      const allowed: Json[] = Array.isArray(schema) ? schema : [];
      const nearest =
        typeof value === 'string' &&
        nearestName(
          value,
          allowed.filter((item) => typeof item === 'string'),
        );
      const listed = allowed.slice(0, 12).map((item) => JSON.stringify(item));
      const more = allowed.length > listed.length ? ', …' : '';
      return `must be one of ${listed.join(', ')}${more}${nearest ? `; did you mean ${quote(nearest)}?` : ''}`;
    }
    case 'format':
      return `must be a valid ${params.format}`;
    case 'anyOf':
    case 'oneOf':
      return `must fit ${keyword === 'anyOf' ? 'at least' : 'exactly'} one of the definition's ${keyword} choices`;
    default:
      return message.replace('NOT', 'not');
  }
}
