import { classify } from '../aws/failures.ts';
import { literalsIn } from '../engine/managed/literals.ts';
import { type Sighting, sightingOf } from '../engine/observer.ts';
import type { Cloud } from '../model/cloud.ts';
import type { Discovery } from '../model/discovery.ts';
import { type Json, sameJson } from '../model/json.ts';
import { type Kind, localAddress } from '../model/kind.ts';
import type { Tags, Values } from '../model/record.ts';
import { nest } from '../model/values.ts';

/** A resource that exists, with the fields that tell it from a fresh one. */
export interface Specimen {
  kind: Kind;
  cloud: Cloud;
  sighting: Sighting;
  values: Values;
  tags?: Tags | undefined;
}

const isEmpty = (value: Json | undefined): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

/** What AWS sets by default is left out, and so is anything secret. */
export async function readFields(
  { kind, cloud, sighting: { observed } }: Omit<Specimen, 'values'>,
  costly: boolean,
): Promise<Values> {
  const reads = Object.entries(kind.fields).map(async ([path, field]): Promise<[string, Json | undefined]> => {
    if (field.form === 'list') return [path, costly ? undefined : field.read(observed)];
    if (field.form !== 'value' || field.sensitive || Boolean(field.costly) !== costly) return [path, undefined];
    const value = await field.read(observed, { cloud, desired: undefined, values: {}, placeOf: () => undefined });
    return [path, !field.required && sameJson(value, field.default) ? undefined : value];
  });
  return Object.fromEntries((await Promise.all(reads)).filter(([, value]) => !isEmpty(value)));
}

/** Every live resource of a kind, or a line on why they cannot be read. */
export async function survey(kind: Kind, cloud: Cloud): Promise<Specimen[] | string> {
  try {
    const sightings = (await kind.observe(cloud, { by: 'all' })).map((observed) => sightingOf(kind, observed));
    const live = sightings.filter(({ phase }) => phase !== 'gone' && phase !== 'deleting');
    return await Promise.all(
      live.map(async (sighting) => ({
        kind,
        cloud,
        sighting,
        values: await readFields({ kind, cloud, sighting }, false),
      })),
    );
  } catch (error) {
    return `${kind.kind} could not be read: ${classify(error).message}`;
  }
}

export async function tagsOf(specimen: Specimen): Promise<Tags> {
  specimen.tags ??= (await specimen.kind.tagging?.read(specimen.sighting.observed, specimen.cloud)) ?? {};
  return specimen.tags;
}

export function addressOfSpecimen({ kind, sighting }: Specimen): string {
  return localAddress(kind, sighting.id);
}

/** The local addresses of what it names, in all its reference fields or only in the one for its parent. */
function addressesNamed({ kind, values }: Specimen, kinds: Map<string, Kind>, parentOnly: boolean): string[] {
  return literalsIn(kind, nest(values)).flatMap(([site, literal]) => {
    const target = kinds.get(site.kind);
    return target && (!parentOnly || site.path === kind.parent) ? [localAddress(target, literal)] : [];
  });
}

/** The given ones, and whatever names one of them or of those. */
function withDependants(
  all: Specimen[],
  addresses: string[],
  kinds: Map<string, Kind>,
  parentOnly: boolean,
): Specimen[] {
  const reached = new Set(addresses);
  const named = new Map(all.map((each) => [each, addressesNamed(each, kinds, parentOnly)]));
  for (let size = -1; size !== reached.size; ) {
    size = reached.size;
    for (const [each, targets] of named)
      if (targets.some((target) => reached.has(target))) reached.add(addressOfSpecimen(each));
  }
  return all.filter((each) => reached.has(addressOfSpecimen(each)));
}

/** A VPC brings all that is in it, and a tagged resource brings its relations, which take no tags. */
export async function narrow(
  all: Specimen[],
  { vpcId, tags }: Discovery,
  kinds: Map<string, Kind>,
): Promise<Specimen[]> {
  const inVpc = vpcId ? withDependants(all, [vpcId], kinds, false) : all;
  if (!tags) return inVpc;
  const matches = (actual: Tags): boolean =>
    Object.entries(tags).every(([key, value]) => Object.hasOwn(actual, key) && (!value || actual[key] === value));
  const tagged = await Promise.all(
    inVpc.map(async (each) => (matches(await tagsOf(each)) ? [addressOfSpecimen(each)] : [])),
  );
  return withDependants(inVpc, tagged.flat(), kinds, true);
}

/** A rule or route is declared once: in the list of its group or table, where that is among them. */
export function withoutListed(specimens: Specimen[]): Specimen[] {
  const listed = specimens.flatMap(({ kind, sighting }) =>
    Object.values(kind.fields).flatMap((field) =>
      field.form === 'list' ? field.read(sighting.observed).map((entry) => field.address?.(entry, sighting.id)) : [],
    ),
  );
  const addresses = new Set(listed);
  return specimens.filter((each) => !addresses.has(addressOfSpecimen(each)));
}
