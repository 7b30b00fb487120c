import type { z } from 'zod';
import type { Manifest } from '../../manifest/envelope.ts';
import { validate } from '../../manifest/validate.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import { EXTERNAL_NAME } from '../../model/owner.ts';
import type { Installation } from '../../model/ports.ts';
import type { Problem } from '../../model/problem.ts';
import { flatten, valueAt } from '../../model/values.ts';
import type { Source } from '../driver.ts';
import {
  BOUNDARY_FIELD,
  boundaryIn,
  declaredTags,
  initialParameters,
  type ManagedSpec,
  permissionsOf,
  sets,
} from './spec.ts';

const LONGEST_EXTERNAL_NAME = { ec2: 255, iam: 2048 };

/** A group has no boundary, so its policies would reach members who have none either. */
export function isAllowed(
  kind: Kind,
  { allowedKinds, permissionsBoundary }: Pick<Installation, 'allowedKinds' | 'permissionsBoundary'>,
): boolean {
  return (allowedKinds?.includes(kind.kind) ?? true) && !(permissionsBoundary && kind.kind.startsWith('Group'));
}

function missingFields(kind: Kind, spec: ManagedSpec, externalName: string | undefined): Problem[] {
  const parameters = initialParameters(spec);
  const has = (path: string): boolean => sets(kind, (each) => valueAt(parameters, each), path);
  // A resource that is only ever found by its external name needs none of what a create does.
  const complete =
    permissionsOf(spec).create || kind.parent !== undefined || (kind.idOf !== undefined && externalName === undefined);
  const required = Object.entries(kind.fields).flatMap(([path, field]) =>
    complete && 'required' in field && field.required ? [path] : [],
  );
  const missing = [...(kind.global ? [] : ['region']), ...required].filter((path) => !has(path));
  const problems = missing.map((path): Problem => {
    const site = kind.references.find((each) => each.path === path && !each.literalOnly);
    return {
      path: path.split('.'),
      message: site ? `this field is required; give it, ${site.ref} or ${site.selector}` : 'this field is required',
    };
  });
  if (problems.length === 0 && complete)
    problems.push(...(kind.check?.(flatten(parameters, Object.keys(kind.fields)), has) ?? []));
  return problems.map(({ path, message }) => ({ path: ['spec', 'forProvider', ...path], message }));
}

/** A kind may take tags in a second field, and one of two values for a key would be ignored. */
function contradictoryTags(kind: Kind, { forProvider = {} }: ManagedSpec): Problem[] {
  const elsewhere = kind.tagging?.declared?.(flatten(forProvider, Object.keys(kind.fields))) ?? {};
  return Object.entries(declaredTags(forProvider))
    .filter(([key, value]) => Object.hasOwn(elsewhere, key) && elsewhere[key] !== value)
    .map(([key]) => ({
      path: ['spec', 'forProvider', 'tags'],
      message: `the tag ${key} has another value in tagSpecifications; give it once`,
    }));
}

function policyProblems(
  kind: Kind,
  spec: ManagedSpec,
  externalName: string | undefined,
  installation: Installation,
): Problem[] {
  const problems: Problem[] = [];
  const annotation = ['metadata', 'annotations', EXTERNAL_NAME];
  if (
    externalName !== undefined &&
    (externalName.length > LONGEST_EXTERNAL_NAME[kind.service] || /\p{Cc}/u.test(externalName))
  ) {
    problems.push({
      path: annotation,
      message: `must be an AWS id or name of at most ${LONGEST_EXTERNAL_NAME[kind.service]} characters`,
    });
  }
  if (kind.secretKeys && !spec.writeConnectionSecretToRef && !externalName) {
    problems.push({
      path: ['spec', 'writeConnectionSecretToRef'],
      message: 'this field is required: AWS shows the secret only once, and it would be lost',
    });
  }
  const forced = installation.permissionsBoundary;
  const boundary = initialParameters(spec)[BOUNDARY_FIELD];
  if (forced && typeof boundary === 'string' && boundaryIn(boundary, '') !== boundaryIn(forced, '')) {
    problems.push({
      path: ['spec', 'forProvider', BOUNDARY_FIELD],
      message: `this installation forces the boundary ${forced}; name that one or none`,
    });
  }
  return problems;
}

export function admitManaged(
  kind: Kind,
  schema: z.ZodType<ManagedSpec>,
  manifest: Manifest,
  source: Source,
  installation: Installation,
): { spec: JsonObject } | { problems: Problem[] } {
  if (!isAllowed(kind, installation))
    return { problems: [{ path: ['kind'], message: `this installation does not allow the kind ${kind.kind}` }] };
  const checked = validate(schema, manifest.spec ?? {}, source, ['spec']);
  if ('problems' in checked) return checked;
  const spec = checked.value;
  const externalName = manifest.metadata.annotations?.[EXTERNAL_NAME] || undefined;
  const problems = [
    ...missingFields(kind, spec, externalName),
    ...contradictoryTags(kind, spec),
    ...policyProblems(kind, spec, externalName, installation),
  ];
  return problems.length > 0 ? { problems } : { spec: { ...spec, forProvider: spec.forProvider ?? {} } };
}
