import type { z } from 'zod';
import { admit, driverFor } from '../../engine/admission.ts';
import type { Context, Source } from '../../engine/driver.ts';
import { managedSpecSchema } from '../../engine/managed/spec.ts';
import { PROVIDER_CONFIG, providerConfigSchema } from '../../engine/provider-config.ts';
import { envelopeSchema } from '../../manifest/envelope.ts';
import { valueAt } from '../../manifest/value-at.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import type { Path, Problem } from '../../model/problem.ts';
import type { Template } from '../schema/template.ts';
import { validateAsMeant, withTypedText } from './typed-text.ts';
import { typeOf } from './types.ts';

const MOST_PROBLEMS = 50;
/** What trueup itself shows in the status of a claim or composite. */
const OWN_STATUS_FIELDS = ['sync', 'differences', 'approval', 'children', 'compositionRevision'];

const baseEnvelopeSchema = envelopeSchema.extend({ metadata: envelopeSchema.shape.metadata.partial().optional() });

/** Whether one path lies within the other. */
export function overlap(left: Path, right: Path): boolean {
  return left.every((step, at) => at >= right.length || step === right[at] || step === '*' || right[at] === '*');
}

/** A reference field with its `Ref` and `Selector`, any of which fills it. */
export function spellingsOf(kind: Kind | undefined, field: string): string[] {
  const groups = (kind?.references ?? []).map((site) => [site.path, site.ref, site.selector]);
  return (
    groups.find(([path = '', ...others]) => [path, ...(path.includes('.') ? [] : others)].includes(field)) ?? [field]
  );
}

/** What is wrong with the base as a whole manifest, that no patch can put right. */
async function omissionsOf(
  base: JsonObject,
  kind: Kind,
  { patchedPaths }: Template,
  context: Context,
): Promise<Problem[]> {
  const isPatched = (...path: Path): boolean => patchedPaths.some((patched) => overlap(patched, path));
  const metadata = { ...(isObject(base.metadata) && base.metadata), name: 'base' };
  const whole = await admit({ ...base, metadata }, undefined, context);
  return ('problems' in whole ? whole.problems : []).filter(({ path: [root, section, field], message }) => {
    if (root === 'kind') return true;
    if (section !== 'forProvider' || !/^this field is required(; give it,|$)/.test(message)) return false;
    const fills = (name: string): boolean =>
      isPatched('spec', 'forProvider', name) || isPatched('spec', 'initProvider', name);
    return !spellingsOf(kind, String(field)).some(fills) && !isPatched('spec', 'managementPolicies');
  });
}

/** Paths start at the base. */
async function checkBase(
  template: Template,
  source: Source,
  context: Context,
): Promise<{ base: JsonObject; problems: Problem[] }> {
  const lasts = ({ path, message }: Problem): boolean =>
    message.startsWith('unknown field') || !template.patchedPaths.some((patched) => overlap(patched, path));
  const check = (schema: z.ZodType, value: JsonObject, at: Path): { meant: JsonObject; problems: Problem[] } => {
    const checked = validateAsMeant(schema, value, source, at);
    return { meant: checked.meant, problems: 'problems' in checked ? checked.problems.filter(lasts) : [] };
  };
  const { meant: base, problems } = check(baseEnvelopeSchema, template.base, []);
  if (problems.length > 0) return { base, problems };

  const { catalog } = context;
  const driver = driverFor(catalog, { apiVersion: String(base.apiVersion), kind: String(base.kind) });
  const spec = isObject(base.spec) ? base.spec : {};
  if ('message' in driver) return { base, problems: [driver] };
  if (driver === catalog.custom) return { base: { ...base, spec: withTypedText(spec, source) }, problems: [] };

  const kind = catalog.kinds.get(String(base.kind));
  if (!kind && typeOf(base) !== PROVIDER_CONFIG)
    return { base, problems: [{ path: ['kind'], message: `a Composition cannot compose a ${base.kind}` }] };
  const checked = check(kind ? managedSpecSchema(kind) : providerConfigSchema, spec, ['spec']);
  const meant = { ...base, spec: checked.meant };
  const sound = kind && checked.problems.length === 0;
  return { base: meant, problems: sound ? await omissionsOf(meant, kind, template, context) : checked.problems };
}

function reservedTargets({ toComposite, basePath }: Template): Problem[] {
  return toComposite
    .filter(({ to: { segments } }) => segments[0] === 'status' && OWN_STATUS_FIELDS.includes(String(segments[1])))
    .map(({ label, to }) => ({
      path: [...basePath.slice(0, -1), 'patches'],
      message: `${label}: trueup itself writes status.${to.segments[1]}; use another field`,
    }));
}

/** Gives a Composition's spec with each base as its author meant it, since the file is gone by the time of a render. */
export async function checkTemplates(
  given: JsonObject,
  templates: Template[],
  file: Source,
  context: Context,
): Promise<{ spec: JsonObject } | { problems: Problem[] }> {
  const spec = structuredClone(given);
  const problems = templates.flatMap(reservedTargets);
  for (const template of templates) {
    const { basePath } = template;
    const checked = await checkBase(
      template,
      { typedText: (path) => file?.typedText([...basePath, ...path]) },
      context,
    );
    problems.push(...checked.problems.map(({ path, message }) => ({ path: [...basePath, ...path], message })));
    const resource = valueAt({ spec }, basePath.slice(0, -1));
    if (isObject(resource)) resource.base = checked.base;
  }
  return problems.length > 0 ? { problems: problems.slice(0, MOST_PROBLEMS) } : { spec };
}
