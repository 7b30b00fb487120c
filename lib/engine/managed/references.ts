import type { Place } from '../../model/cloud.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { type Key, shortKey } from '../../model/key.ts';
import type { Kind, ReferenceSite } from '../../model/kind.ts';
import { EXTERNAL_NAME } from '../../model/owner.ts';
import type { Choice, ResourceRecord, State } from '../../model/record.ts';
import type { NamedReference, Selector } from '../../model/reference.ts';
import { isReady } from '../../model/status.ts';
import type { PassContext } from '../driver.ts';
import { outputOf, type Pointer, Targets } from './targets.ts';

export interface Wait {
  field: string;
  /** What it waits for, in words. */
  what: string;
  key?: Key | undefined;
  /** `firm` holds back creation. `optional` holds back nothing. */
  strength: 'firm' | 'weak' | 'optional';
}

export interface Resolution {
  /** The parameters with values in place of references. Entries of owned lists that must wait are left out. */
  parameters: JsonObject;
  waits: Wait[];
  choices: Record<string, Choice[]>;
  holds: NonNullable<State['holds']>;
  /** The first target of each reference, by the reference's path. */
  targets: Record<string, ResourceRecord>;
  usesSelector: boolean;
}

/** An object that may hold a reference, and the list that it is an item of. */
type Holder = { object: JsonObject; path: string; list?: Json[] | undefined };
/** One value of a reference field: from a target, a literal, or both. */
type Link = { literal?: string | undefined; pointer?: Pointer | undefined };

export function holdersOf(parameters: JsonObject, site: ReferenceSite): Holder[] {
  const descend = (holders: Holder[], step: string): Holder[] =>
    holders.flatMap(({ object, path, list }) => {
      const name = step.replace('[]', '');
      const member = object[name];
      if (!Array.isArray(member)) return isObject(member) ? [{ object: member, path: `${path}${name}.`, list }] : [];
      return member
        .filter(isObject)
        .map((item, at) => ({ object: item, path: `${path}${name}[${at}].`, list: member }));
    });
  return site.path
    .split('.')
    .slice(0, -1)
    .reduce(descend, [{ object: parameters, path: '' }]);
}

/** Whether a literal is an id that the target once had, so that the reference follows it to its new one. */
function wasOnce(target: ResourceRecord, literal: string): boolean {
  return target.annotations[EXTERNAL_NAME] === literal || (target.state.retired?.includes(literal) ?? false);
}

class Resolver {
  readonly resolution: Resolution;
  readonly #kind: Kind;
  readonly #place: Place;
  readonly #context: PassContext;
  readonly #targets: Targets;
  readonly #earlier: Record<string, Choice[]>;

  constructor(kind: Kind, record: ResourceRecord, parameters: JsonObject, place: Place, context: PassContext) {
    this.resolution = { parameters, waits: [], choices: {}, holds: {}, targets: {}, usesSelector: false };
    this.#kind = kind;
    this.#place = place;
    this.#context = context;
    this.#targets = new Targets(record, context);
    this.#earlier = record.state.choices ?? {};
  }

  async resolve(site: ReferenceSite, { object, path: parent, list }: Holder): Promise<void> {
    const leaf = site.path.slice(site.path.lastIndexOf('.') + 1);
    const path = parent + leaf;
    const literals = [object[leaf] ?? []].flat().map(String);
    const references = [object[site.ref] ?? []].flat() as NamedReference[];
    const selector = object[site.selector] as Selector | undefined;
    delete object[site.ref];
    delete object[site.selector];
    const targetKind = this.#context.catalog.kinds.get(site.kind);
    if (!targetKind || (literals.length + references.length === 0 && !selector)) return;

    const links = await this.#links(site, targetKind, path, literals, references, selector);
    const weak = this.#kind.fields[site.field]?.form === 'list';
    const optional = [...references, selector].some((each) => each?.policy?.resolution === 'Optional');
    const values: string[] = [];
    for (const link of links) {
      const outcome = this.#valueOf(site, path, link, weak);
      if (typeof outcome === 'string') values.push(outcome);
      else
        this.resolution.waits.push({
          field: site.field,
          ...outcome,
          strength: optional ? 'optional' : weak ? 'weak' : 'firm',
        });
    }
    object[leaf] = values.length < links.length ? undefined : site.many ? values : values[0];
    if (object[leaf] === undefined && weak && list?.includes(object)) list.splice(list.indexOf(object), 1);
  }

  async #links(
    site: ReferenceSite,
    kind: Kind,
    path: string,
    literals: string[],
    references: NamedReference[],
    selector?: Selector,
  ): Promise<Link[]> {
    const chosen = (this.#earlier[path] ?? []).map((choice) => choice.key);
    const named = await Promise.all(references.map(({ name }) => this.#targets.named(kind, name)));
    if (literals.length === 0) {
      if (!selector || named.length > 0) return named.map((pointer) => ({ pointer }));
      this.resolution.usesSelector = true;
      return (await this.#targets.selected(kind, selector, chosen, site.many)).map((pointer) => ({ pointer }));
    }
    const followed = selector ? await Promise.all(chosen.map((key) => this.#targets.at(key))) : [];
    const candidates = [...named.map((pointer) => ('record' in pointer ? pointer.record : undefined)), ...followed];
    return Promise.all(
      literals.map(async (literal): Promise<Link> => {
        const successor = candidates.find((target) => target && wasOnce(target, literal));
        if (successor) return { pointer: { record: successor } };
        const holder = await this.#targets.holding(kind, this.#place, literal);
        return { literal, pointer: holder && { record: holder } };
      }),
    );
  }

  /** A value that is in use stays usable while its target restarts or waits to be deleted. A new one must be ready. */
  #valueOf(
    site: ReferenceSite,
    path: string,
    { literal, pointer }: Link,
    weak: boolean,
  ): string | Pick<Wait, 'what' | 'key'> {
    if (!pointer) return literal ?? '';
    if ('missing' in pointer) return { what: pointer.missing, key: pointer.key };
    const { record: target } = pointer;
    const { key } = target;
    const { choices, holds, targets } = this.resolution;
    const value = literal ?? outputOf(target, site);
    const earlier = Object.values(this.#earlier)
      .flat()
      .filter((choice) => choice.key === key);
    const usable =
      value !== undefined &&
      (earlier.some((choice) => choice.value === value) || (isReady(target.status) && !target.deletion));
    // One that only waits does not hold up the deletion of a target that it never used.
    if (usable || !target.deletion || earlier.some((choice) => choice.value !== ''))
      holds[key] = weak && holds[key] !== 'firm' ? 'weak' : 'firm';
    choices[path] = [...(choices[path] ?? []), { key, value: usable ? value : (earlier[0]?.value ?? '') }];
    targets[site.path] ??= target;
    return usable
      ? value
      : { what: `${shortKey(key)}, which is ${target.deletion ? 'being deleted' : 'not ready'}`, key };
  }
}

/** Resolves every reference anew. Nothing that it finds is written into the spec. */
export async function resolveReferences(
  kind: Kind,
  record: ResourceRecord,
  given: JsonObject,
  place: Place,
  context: PassContext,
): Promise<Resolution> {
  const parameters = kind.references.length > 0 ? structuredClone(given) : given;
  const resolver = new Resolver(kind, record, parameters, place, context);
  const sites = kind.references.flatMap((site) => holdersOf(parameters, site).map((holder) => [site, holder] as const));
  await Promise.all(sites.map(([site, holder]) => resolver.resolve(site, holder)));
  resolver.resolution.waits.sort((left, right) => (left.what < right.what ? -1 : 1));
  return resolver.resolution;
}

/** The targets that were chosen at those of the sites whose use shows in their outputs. */
export function alteredTargets(sites: ReferenceSite[], choices: State['choices'] = {}): Key[] {
  const paths = sites.filter((site) => site.alters).map((site) => site.path);
  return Object.entries(choices)
    .filter(([path]) => paths.includes(path.replace(/\[\d+\]/g, '[]')))
    .flatMap(([, chosen]) => chosen.map(({ key }) => key));
}

const LONGEST_CYCLE = 20;

/** A chain of waits that leads from these keys back to `key`. */
export async function findCycle(key: Key, waitingFor: Key[], { store }: PassContext): Promise<Key[] | undefined> {
  const seen = new Set<Key>();
  let chains = waitingFor.map((next) => [key, next]);
  for (let length = 0; chains.length > 0 && length < LONGEST_CYCLE; length++) {
    const closed = chains.find((chain) => chain.at(-1) === key);
    if (closed) return closed;
    const longer = chains.map(async (chain) => {
      const last = chain.at(-1) ?? key;
      if (seen.has(last)) return [];
      seen.add(last);
      return ((await store.get(last))?.state.waitingFor ?? []).map((next) => [...chain, next]);
    });
    chains = (await Promise.all(longer)).flat();
  }
  return undefined;
}
