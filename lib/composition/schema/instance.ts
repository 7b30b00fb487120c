import type { z } from 'zod';
import type { SourceDocument } from '../../manifest/source.ts';
import { validate } from '../../manifest/validate.ts';
import { quote } from '../../manifest/wording.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Problem } from '../../model/problem.ts';
import { checkConstraints } from './constraints.ts';
import type { Definition } from './definition.ts';
import { MACHINERY_BY_ROLE, type Machinery, machinerySchema, nestedMachinerySchema } from './machinery.ts';
import type { OpenApiSchema } from './openapi.ts';
import { conform } from './structure.ts';

export interface Instance {
  /** With the definition's default policies filled in. */
  machinery: Machinery & Required<Pick<Machinery, 'compositionUpdatePolicy'>>;
  /** The user's fields, with their defaults. */
  spec: JsonObject;
}

export interface InstanceOptions {
  /** Without it, the machinery fields of both roles are taken. */
  role?: keyof typeof MACHINERY_BY_ROLE;
  /** `metadata.name`, which a definition may constrain. */
  name?: string;
  source?: Pick<SourceDocument, 'typedText'>;
}

/** Checks the spec of a claim or composite, and leaves it unchanged. Problems' paths start at the document's root. */
export function checkInstance(
  definition: Definition,
  version: string,
  spec: Json | undefined,
  { role, name, source }: InstanceOptions = {},
): Instance | { problems: Problem[] } {
  const root = definition.versions.find((served) => served.name === version)?.schema;
  if (!root) {
    const served = definition.versions.map((other) => other.name).join(', ');
    return { problems: [{ path: ['apiVersion'], message: `version ${quote(version)} is not served; use ${served}` }] };
  }
  const fields = spec ?? root.properties?.spec?.default ?? {};
  if (!isObject(fields)) return { problems: [{ path: ['spec'], message: 'expected a map' }] };

  const legacy = definition.scope === 'LegacyCluster';
  const reserved = legacy ? Object.keys(machinerySchema.shape) : ['crossplane'];
  const legacySchema: z.ZodType<Machinery> = role ? MACHINERY_BY_ROLE[role] : machinerySchema;
  const machinery = legacy
    ? validate(
        legacySchema,
        membersOf(fields, (key) => reserved.includes(key)),
        source,
        ['spec'],
      )
    : validate<Machinery>(nestedMachinerySchema, fields.crossplane ?? {}, source, ['spec', 'crossplane']);
  const own = conform(
    without(root.properties?.spec ?? {}, reserved),
    membersOf(fields, (key) => !reserved.includes(key)),
    ['spec'],
    { otherFields: reserved, typedText: (path) => source?.typedText(path) },
  );
  const nameSchema = root.properties?.metadata?.properties?.name;
  const problems = [
    ...(nameSchema && name !== undefined ? checkConstraints(nameSchema, name, ['metadata', 'name']) : []),
    ...('problems' in machinery ? machinery.problems : []),
    ...(legacy ? own.problems : own.problems.map(pointToCrossplane)),
  ];
  if ('problems' in machinery || problems.length > 0) return { problems };
  return {
    machinery: {
      compositionUpdatePolicy: definition.defaultCompositionUpdatePolicy,
      ...(definition.claimKind &&
        role !== 'composite' && { compositeDeletePolicy: definition.defaultCompositeDeletePolicy }),
      ...machinery.value,
    },
    spec: own.value,
  };
}

function membersOf<T>(object: Record<string, T>, keep: (key: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keep(key)));
}

/** As in Crossplane, a machinery field overrides a field of the same name in the definition. */
function without(schema: OpenApiSchema, fields: string[]): OpenApiSchema {
  const keep = (key: string): boolean => !fields.includes(key);
  return { ...schema, properties: membersOf(schema.properties ?? {}, keep), required: schema.required?.filter(keep) };
}

function pointToCrossplane(problem: Problem): Problem {
  const [, field = '', deeper] = problem.path;
  const misplaced = deeper === undefined && Object.hasOwn(nestedMachinerySchema.shape, field);
  return misplaced && problem.message.startsWith('unknown field')
    ? { path: problem.path, message: `this kind takes ${field} under spec.crossplane; move it there` }
    : problem;
}
