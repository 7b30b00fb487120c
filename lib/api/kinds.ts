import { z } from 'zod';
import type { Context } from '../engine/driver.ts';
import { nearestName, quote } from '../manifest/wording.ts';
import { formatKey, type Key, parseKey, typeName, typeOfKey } from '../model/key.ts';
import { DEFINITION_TYPE } from './documents.ts';
import { RequestFailure } from './failure.ts';
import type { Call } from './operation.ts';
import { mayReach, namespaceOf, onlyClaims } from './scope.ts';

/** A type with the lower-case words that may stand for its kind. */
type Named = { kind: string; group: string; words: string[] };

const SHORT_NAMES: Record<string, string[]> = { [DEFINITION_TYPE]: ['xrd', 'xrds'] };

const namesSchema = z.object({
  kind: z.string(),
  plural: z.string(),
  singular: z.string().optional(),
  shortNames: z.array(z.string()).optional(),
});
const definedNames = z.object({ group: z.string(), names: namesSchema, claimNames: namesSchema.optional() });

function named(type: string, others: string[] = SHORT_NAMES[type] ?? []): Named {
  const { kind, group } = parseKey(`${type}/`);
  const word = kind.toLowerCase();
  const plural = /(s|x|ch|sh)$/.test(word) ? `${word}es` : `${word.replace(/(?<![aeiou])y$/, 'ie')}s`;
  return { kind, group, words: [word, plural, ...others] };
}

async function definedTypes({ store }: Context): Promise<Named[]> {
  const keys: Key[] = [];
  for await (const { key } of store.entries({ type: DEFINITION_TYPE })) keys.push(key);
  return (await store.getAll(keys)).flatMap(({ spec }) => {
    const { data } = definedNames.safeParse(spec);
    if (!data) return [];
    return [data.names, ...(data.claimNames ? [data.claimNames] : [])].map(({ kind, plural, singular, shortNames }) =>
      named(typeName({ kind, group: data.group }), [plural, singular ?? plural, ...(shortNames ?? [])]),
    );
  });
}

/** Finds claims that wait for their definition. It reads the whole index, so it comes last. */
async function storedTypes(call: Call): Promise<Named[]> {
  const types = new Set<string>();
  for await (const { key } of call.context.store.entries()) if (mayReach(call, key)) types.add(typeOfKey(key));
  return [...types].map((type) => named(type));
}

/** As in kubectl, the group may be cut short at a dot: `vpc.ec2`. */
function pick(asked: string, types: Named[]): string | undefined {
  const [word = '', ...rest] = asked.toLowerCase().split('.');
  const group = rest.join('.');
  const matches = types.filter(
    (each) => each.words.includes(word) && (!group || `${each.group}.`.startsWith(`${group}.`)),
  );
  const exact = matches.filter((each) => each.group === group);
  const found = (exact.length > 0 ? exact : matches).map(typeName);
  if (found.length > 1) throw new RequestFailure(400, `${quote(asked)} could be ${found.join(' or ')}; give the group`);
  return found[0];
}

/** The type that a kind, as people type it, stands for. */
export async function resolveType(call: Call, asked: string): Promise<string> {
  const { confinedTo, context } = call;
  const builtIn = [...context.catalog.drivers.keys()].map((type) => named(type));
  const seen: Named[] = [];
  for (const source of [() => (confinedTo ? [] : builtIn), () => definedTypes(context), () => storedTypes(call)]) {
    const types = await source();
    const type = pick(asked, types);
    if (type) return type;
    seen.push(...types);
  }
  if (confinedTo && pick(asked, builtIn)) throw new RequestFailure(403, onlyClaims(confinedTo));
  const nearest = nearestName(
    asked.split('.')[0] ?? '',
    seen.map(({ kind }) => kind),
  );
  const meant = seen.find(({ kind }) => kind === nearest);
  const advice = meant ? `; did you mean ${quote(asked.includes('.') ? typeName(meant) : meant.kind)}?` : '';
  throw new RequestFailure(404, `there is no kind ${quote(asked)}${advice}`);
}

/** The key that a call's path names. As in kubectl, a claim is looked for in `default` when no namespace is given. */
export async function resolveKey(call: Call, askedNamespace: string | undefined): Promise<Key> {
  const { store, catalog } = call.context;
  const { kind = '', name = '' } = call.path;
  const namespace = namespaceOf(call, askedNamespace);
  const keyOf = (type: string, within = namespace): Key =>
    formatKey({ ...parseKey(`${type}/`), namespace: within, name });

  // An exact key needs no search, and so does not depend on the index having caught up.
  const mayBeExact = /^[A-Z].*\./.test(kind) && !catalog.drivers.has(kind);
  if (mayBeExact && (await store.get(keyOf(kind)))) return keyOf(kind);

  const type = await resolveType(call, kind);
  const key = keyOf(type);
  if (!mayReach(call, key)) throw new RequestFailure(403, onlyClaims(namespace ?? ''));
  if (namespace || catalog.drivers.has(type)) return key;
  // Going by history, a repeated DELETE can't move on to a namesake once the first is gone.
  const hasExisted = async (each: Key): Promise<boolean> =>
    Boolean((await store.get(each)) ?? (await store.history(each, undefined, 1)).items[0]);
  const inDefault = keyOf(type, 'default');
  return !(await hasExisted(key)) && (await hasExisted(inDefault)) ? inDefault : key;
}
