import type { JsonObject } from '../../model/json.ts';
import type { Kind, ReferenceSite } from '../../model/kind.ts';
import { holdersOf } from './references.ts';

/** The literal ids and names in a kind's reference fields. */
export function literalsIn(kind: Kind, parameters: JsonObject): [ReferenceSite, string][] {
  return kind.references.flatMap((site) =>
    holdersOf(parameters, site).flatMap(({ object }) =>
      [object[leafOf(site)] ?? []].flat().map((literal): [ReferenceSite, string] => [site, String(literal)]),
    ),
  );
}

function leafOf({ path }: ReferenceSite): string {
  return path.slice(path.lastIndexOf('.') + 1);
}

/** The parameters with a reference in place of each literal whose resource `nameOf` knows, or that has one beside it. */
export function withReferences(
  kind: Kind,
  given: JsonObject,
  nameOf: (site: ReferenceSite, literal: string) => string | undefined,
): JsonObject {
  const parameters = structuredClone(given);
  for (const site of kind.references.filter((each) => !each.literalOnly)) {
    for (const { object } of holdersOf(parameters, site)) {
      const references = [object[leafOf(site)] ?? []]
        .flat()
        .map((literal) => ({ name: nameOf(site, String(literal)) }));
      const referred = object[site.ref] !== undefined || object[site.selector] !== undefined;
      // A list cannot mix literals with references.
      if (!referred && (references.length === 0 || references.some(({ name }) => name === undefined))) continue;
      if (!referred) object[site.ref] = site.many ? references : references[0];
      delete object[leafOf(site)];
    }
  }
  return parameters;
}
