import { MAX_DOCUMENT_BYTES } from '../../manifest/limits.ts';
import { BOOLEAN_WORDS, RESERVED_KEY } from '../../manifest/source.ts';
import { nearestName, quote } from '../../manifest/wording.ts';
import { isObject, type Json, type JsonObject, stableJson } from '../../model/json.ts';
import type { Path, Problem } from '../../model/problem.ts';
import { checkConstraints, MAX_PROBLEMS } from './constraints.ts';
import type { OpenApiSchema } from './openapi.ts';

const ANYTHING: OpenApiSchema = { 'x-kubernetes-preserve-unknown-fields': true, nullable: true };
const EMBEDDED_FIELDS = ['apiVersion', 'kind', 'metadata'];

export interface Conformance {
  /** A copy with defaults filled and nulls that mean unset left out. */
  value: JsonObject;
  problems: Problem[];
}

export interface ConformOptions {
  /** Fields that the caller has taken out of the object, to suggest for a misspelt one. */
  otherFields?: readonly string[];
  /** The text of an unquoted scalar, by which `1.10` is read as a string and `yes` as a boolean where one belongs. */
  typedText?: (path: Path) => string | undefined;
}

/** Does to an object at `base` what Kubernetes does with a structural schema, but rejects the fields it would prune. */
export function conform(
  schema: OpenApiSchema,
  root: JsonObject,
  base: Path,
  options: ConformOptions = {},
): Conformance {
  const problems: Problem[] = [];
  const misspelt = new Set<string>();
  let roomForDefaults = MAX_DOCUMENT_BYTES;

  function fill(node: OpenApiSchema, value: Json, path: Path): Json {
    if (isObject(value)) return (node.type ?? 'object') === 'object' ? fillObject(node, value, path) : value;
    if (Array.isArray(value)) {
      const itemNode = node.items ?? ANYTHING;
      const items = value.map((item, index) => fillMember(itemNode, item, [...path, index]) ?? null);
      problems.push(...duplicatesIn(node, items, path));
      return items;
    }
    if (node.type === 'boolean') return BOOLEAN_WORDS.get(options.typedText?.(path) ?? '') ?? value;
    const bare = node.type === 'string' && (typeof value === 'number' || typeof value === 'boolean');
    return (bare ? options.typedText?.(path) : undefined) ?? value;
  }

  function fillMember(node: OpenApiSchema, value: Json | undefined, path: Path): Json | undefined {
    if (value !== undefined && (value !== null || node.nullable)) return fill(node, value, path);
    if (node.default === undefined || roomForDefaults < 0) return undefined;
    roomForDefaults -= JSON.stringify([path.at(-1), node.default]).length;
    return fill(node, node.default, path);
  }

  function fillObject(node: OpenApiSchema, object: JsonObject, path: Path): JsonObject {
    const given = new Map(Object.entries(object));
    const declared = Object.keys(node.properties ?? {});
    const filled: JsonObject = {};
    for (const key of new Set([...given.keys(), ...declared])) {
      const field = key === '__proto__' ? undefined : fieldOf(node, key);
      const value = field && fillMember(field, given.get(key), [...path, key]);
      if (value !== undefined) filled[key] = value;
      if (field || given.get(key) === undefined || problems.length >= MAX_PROBLEMS) continue;
      const nearest = nearestName(key, path === base ? [...declared, ...(options.otherFields ?? [])] : declared);
      misspelt.add(JSON.stringify([...path, nearest]));
      const advice = nearest ? `did you mean ${quote(nearest)}?` : "the definition's schema doesn't have it";
      const message = key === '__proto__' ? RESERVED_KEY : `unknown field ${quote(key)}; ${advice}`;
      problems.push({ path: [...path, key], message });
    }
    return filled;
  }

  const value = fillObject(schema, root, base);
  if (roomForDefaults < 0) return { value, problems: [{ path: base, message: 'the defaults add more than 256 KiB' }] };
  // A misspelt field is one mistake: the field that was meant isn't also reported as missing.
  const broken = checkConstraints(schema, value, base).filter(({ path }) => !misspelt.has(JSON.stringify(path)));
  return { value, problems: [...problems, ...broken].slice(0, MAX_PROBLEMS) };
}

function fieldOf(node: OpenApiSchema, key: string): OpenApiSchema | undefined {
  if (node.properties && Object.hasOwn(node.properties, key)) return node.properties[key];
  if (typeof node.additionalProperties === 'object') return node.additionalProperties;
  const embedded = node['x-kubernetes-embedded-resource'] && EMBEDDED_FIELDS.includes(key);
  return embedded || node.additionalProperties || node['x-kubernetes-preserve-unknown-fields'] ? ANYTHING : undefined;
}

/** Ajv's own uniqueItems compares every pair, which is too slow for a long list. */
function duplicatesIn(node: OpenApiSchema, items: Json[], path: Path): Problem[] {
  const keys = node['x-kubernetes-list-map-keys'];
  if (!keys && !node.uniqueItems && node['x-kubernetes-list-type'] !== 'set') return [];
  const firstAt = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const identity = stableJson(keys && isObject(item) ? keys.map((key) => item[key]) : item);
    const first = firstAt.get(identity);
    if (first !== undefined) {
      return [
        { path: [...path, index], message: `repeats ${keys ? `the ${keys.join(' and ')} of ` : ''}item ${first}` },
      ];
    }
    firstAt.set(identity, index);
  }
  return [];
}

/** Kubernetes refuses a schema whose default breaks it, since every object that relied on the default would fail. */
export function checkDefaults(root: OpenApiSchema): Problem[] {
  const places = placesWithDefaults(root, []);
  // As the fields of one object, they need only one validator between them.
  const properties = Object.fromEntries(places.map(({ node }, index) => [index, node]));
  return conform({ properties }, {}, []).problems.map(({ path: [index, ...rest], message }) => {
    const place = places[Number(index)];
    return { path: place ? [...place.path, 'default', ...rest] : [], message };
  });
}

function placesWithDefaults(node: OpenApiSchema, path: Path): { node: OpenApiSchema; path: Path }[] {
  const { properties = {}, items, additionalProperties: others } = node;
  return [
    ...Object.entries(properties).flatMap(([name, field]) => placesWithDefaults(field, [...path, 'properties', name])),
    ...(items ? placesWithDefaults(items, [...path, 'items']) : []),
    ...(typeof others === 'object' ? placesWithDefaults(others, [...path, 'additionalProperties']) : []),
    ...(node.default === undefined ? [] : [{ node, path }]),
  ];
}
