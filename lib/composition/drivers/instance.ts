import type { Source } from '../../engine/driver.ts';
import { secretReferenceSchema } from '../../engine/secrets.ts';
import { isLabelValue } from '../../manifest/labels.ts';
import { validate } from '../../manifest/validate.ts';
import { formatPath } from '../../manifest/wording.ts';
import { isObject, type Json, type JsonObject, sameJson } from '../../model/json.ts';
import type { KeyParts } from '../../model/key.ts';
import type { Problem } from '../../model/problem.ts';
import type { ResourceRecord } from '../../model/record.ts';
import type { Definition } from '../schema/definition.ts';
import { checkInstance, type Instance } from '../schema/instance.ts';
import type { Notes } from './notes.ts';
import { sourceOfSpec, withoutTypedText } from './typed-text.ts';

const LARGEST_SHOWN_SPEC = 48 * 1024;
const MOST_PROBLEMS_NAMED = 5;

/** A claim or composite that fits its definition. */
export interface Checked extends Instance {
  definition: Definition;
  role: 'claim' | 'composite';
  /** The user's fields and the machinery together, with all defaults. */
  whole: JsonObject;
  /** Only what was authored. */
  meant: JsonObject;
}

/** `filled`, cut down to what `given` sets. */
function asGiven(given: Json | undefined, filled: Json | undefined): Json | undefined {
  if (Array.isArray(given) && Array.isArray(filled)) return given.map((item, at) => asGiven(item, filled[at]) ?? null);
  if (!isObject(given) || !isObject(filled)) return given === null ? null : (filled ?? given);
  return Object.fromEntries(Object.entries(given).map(([key, member]) => [key, asGiven(member, filled[key])]));
}

export function checkAgainst(
  definition: Definition,
  { kind, name, namespace }: KeyParts,
  { apiVersion, spec: stored }: Pick<ResourceRecord, 'apiVersion' | 'spec'>,
  file?: Source,
): Checked | { problems: Problem[] } {
  const role = kind === definition.claimKind ? 'claim' : 'composite';
  // A grant for a namespace must never reach a kind that spans them.
  if (namespace && role === 'composite' && definition.scope !== 'Namespaced') {
    const advice = definition.claimKind ? `; in a namespace, use ${definition.claimKind}` : '';
    return { problems: [{ path: ['metadata', 'namespace'], message: `${kind} has no namespace${advice}` }] };
  }
  if (!isLabelValue(name)) {
    const message = 'becomes a label of its children, so use up to 63 letters, digits, "-", "_" or "."';
    return { problems: [{ path: ['metadata', 'name'], message }] };
  }
  const given = withoutTypedText(stored);
  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  const source = sourceOfSpec(stored, file);
  const spec = Object.keys(given).length > 0 ? given : undefined;
  const instance = checkInstance(definition, version, spec, { role, name, source });
  if ('problems' in instance) return instance;
  const { machinery } = instance;
  const secret = machinery.writeConnectionSecretToRef;
  const named = secret && validate(secretReferenceSchema, secret, undefined, ['spec', 'writeConnectionSecretToRef']);
  if (named && 'problems' in named) return named;
  const whole = { ...instance.spec, ...(definition.scope === 'LegacyCluster' ? machinery : { crossplane: machinery }) };
  const meant = asGiven(given, whole);
  return { ...instance, definition, role, whole, meant: isObject(meant) ? meant : given };
}

export function showing({ generation, spec: authored }: ResourceRecord, spec: JsonObject): Notes['shown'] {
  const worthKeeping = !sameJson(authored, spec) && JSON.stringify(spec).length <= LARGEST_SHOWN_SPEC;
  return worthKeeping ? { generation, spec } : undefined;
}

export function describeProblems(problems: Problem[]): string {
  return problems
    .slice(0, MOST_PROBLEMS_NAMED)
    .map(({ path, message }) => (path.length > 0 ? `${formatPath(path)}: ${message}` : message))
    .join('; ');
}
