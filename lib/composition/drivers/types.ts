import type { JsonObject } from '../../model/json.ts';
import { groupOf, typeName } from '../../model/key.ts';

export const EXTENSIONS_GROUP = 'apiextensions.crossplane.io';
export const DEFINITION = `CompositeResourceDefinition.${EXTENSIONS_GROUP}`;
export const COMPOSITION = `Composition.${EXTENSIONS_GROUP}`;
export const REVISION = `CompositionRevision.${EXTENSIONS_GROUP}`;
export const CONFIGURATION = 'Configuration.meta.pkg.crossplane.io';

/** The type of a manifest, a base or a reference to an object. */
export function typeOf({ apiVersion, kind }: JsonObject): string {
  return typeName({ kind: String(kind), group: groupOf(String(apiVersion)) });
}
