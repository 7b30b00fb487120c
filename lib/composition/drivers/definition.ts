import { driverFor } from '../../engine/admission.ts';
import { type Context, type Driver, holderOf, type PassContext } from '../../engine/driver.ts';
import type { Manifest } from '../../manifest/envelope.ts';
import { quote } from '../../manifest/wording.ts';
import { type Key, parseKey, shortKey, typeName } from '../../model/key.ts';
import { topics } from '../../model/message.ts';
import type { Problem } from '../../model/problem.ts';
import type { ResourceRecord } from '../../model/record.ts';
import type { Store } from '../../store/store.ts';
import { memoize } from '../render/memoize.ts';
import { type Definition, definitionSchemas } from '../schema/definition.ts';
import { validateAsMeant } from './typed-text.ts';
import { DEFINITION } from './types.ts';
import { awaitUsers, refuseWhileInUse } from './usage.ts';

const schemaFor = (apiVersion: string): typeof definitionSchemas.v1 =>
  definitionSchemas[apiVersion.endsWith('/v2') ? 'v2' : 'v1'];

const parse = memoize(64, (text): Definition => {
  const { apiVersion, spec } = JSON.parse(text);
  return schemaFor(apiVersion).parse(spec);
});

function definitionIn({ apiVersion, spec }: ResourceRecord): Definition {
  return parse(JSON.stringify({ apiVersion, spec }));
}

function kindsOf({ kind, claimKind }: Definition): string[] {
  return claimKind ? [kind, claimKind] : [kind];
}

/** A definition holds a binding for each of its types. So a type has one definition, which one read finds. */
const addressOfType = (type: string): string => `type/${type}`;

function addressesOf(definition: Definition): string[] {
  return kindsOf(definition).map((kind) => addressOfType(typeName({ kind, group: definition.group })));
}

/** The definition in force for a type. The pass is woken when it arrives or changes. */
export async function watchDefinition(
  type: string,
  { store, subscribe }: PassContext,
): Promise<{ key: Key; definition: Definition } | undefined> {
  const address = addressOfType(type);
  const read = async (): Promise<ResourceRecord | undefined> => {
    const key = (await store.binding(address))?.value;
    if (key === undefined) return undefined;
    await subscribe(topics.record(key));
    const record = await store.get(key);
    return record?.state.bindings?.includes(address) ? record : undefined;
  };
  const record = (await read()) ?? (await subscribe(topics.type(DEFINITION)).then(read));
  return record && { key: record.key, definition: definitionIn(record) };
}

/** Also finds one that was applied a moment ago, so that the documents that follow it are checked at once. */
export async function findDefinition(type: string, store: Store): Promise<Definition | undefined> {
  const address = addressOfType(type);
  const holder = await holderOf(store, address);
  if (holder) return definitionIn(holder);
  const { group } = parseKey(`${type}/`);
  for await (const { key } of store.entries({ type: DEFINITION })) {
    const record = key.endsWith(`.${group}`) ? await store.get(key) : undefined;
    if (record && addressesOf(definitionIn(record)).includes(address)) return definitionIn(record);
  }
  return undefined;
}

async function namingProblems(
  definition: Definition,
  { name, namespace }: Manifest['metadata'],
  { catalog, store }: Context,
): Promise<Problem[]> {
  const { group, plural, referenceableVersion } = definition;
  const problems: Problem[] = [];
  if (namespace) problems.push({ path: ['metadata', 'namespace'], message: 'a definition has no namespace' });
  if (name !== `${plural}.${group}`)
    problems.push({ path: ['metadata', 'name'], message: `must be the plural and the group: ${plural}.${group}` });
  const apiVersion = `${group}/${referenceableVersion}`;
  if (kindsOf(definition).some((kind) => driverFor(catalog, { apiVersion, kind }) !== catalog.custom)) {
    const message = `${quote(group)} is built in or a provider's; use a domain of your own, such as example.org`;
    problems.push({ path: ['spec', 'group'], message });
  }
  const current = await store.get(`${DEFINITION}/${name}`);
  const before = current && definitionIn(current);
  const fixed = { kind: ['names', 'kind'], claimKind: ['claimNames', 'kind'], scope: ['scope'] };
  for (const field of ['kind', 'claimKind', 'scope'] as const) {
    if (before?.[field] === undefined || before[field] === definition[field]) continue;
    const message = `is ${before[field]} and cannot be changed; delete the definition first`;
    problems.push({ path: ['spec', ...fixed[field]], message });
  }
  return problems;
}

export const definitionDriver: Driver = {
  async admit({ apiVersion, metadata, spec = {} }, source, context) {
    const checked = validateAsMeant(schemaFor(apiVersion), spec, source, ['spec']);
    const problems = 'problems' in checked ? checked.problems : await namingProblems(checked.value, metadata, context);
    return problems.length > 0 ? { problems } : { spec: checked.meant };
  },

  refuseDeletion: refuseWhileInUse,

  async assess(record, context) {
    if (record.deletion) return awaitUsers(record, context);
    const definition = definitionIn(record);
    const bindings = addressesOf(definition);
    const holders = (): Promise<(ResourceRecord | undefined)[]> =>
      Promise.all(bindings.map((address) => holderOf(context.store, address)));
    const isOurs = (holder: ResourceRecord | undefined): boolean => holder?.key === record.key;
    if ((await holders()).every(isOurs)) {
      const details = { kinds: kindsOf(definition) };
      return {
        state: record.state,
        verdict: { reason: 'ReconcileSuccess', message: '', ready: { reason: 'Available' }, details },
      };
    }
    await context.subscribe(topics.type(DEFINITION));
    const rival = (await holders()).find((holder) => holder && !isOurs(holder));
    if (rival) {
      const message = `${shortKey(rival.key)} already defines ${kindsOf(definition).join(' or ')}. Rename the kind, or delete one of the two.`;
      return { state: record.state, verdict: { reason: 'Conflict', message } };
    }
    return {
      state: { ...record.state, bindings },
      verdict: { reason: 'Creating', message: '' },
      step: {
        name: 'bind',
        summary: `define ${kindsOf(definition).join(' and ')}`,
        bookkeeping: true,
        async perform(session) {
          for (const address of bindings) if (!(await session.bind(address))) break;
          return session.record.state;
        },
      },
    };
  },
};
