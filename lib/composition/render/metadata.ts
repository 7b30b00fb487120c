import { isObject, type JsonObject } from '../../model/json.ts';
import type { Path } from '../../model/problem.ts';
import type { Composition } from '../schema/composition.ts';
import type { Budget } from './budget.ts';
import { RenderFailure, typeName } from './failure.ts';
import { readPath, writePath } from './field-path.ts';
import { derivedName } from './identity.ts';

export const COMPOSITE_LABEL = 'crossplane.io/composite';
export const CLAIM_NAME_LABEL = 'crossplane.io/claim-name';
export const CLAIM_NAMESPACE_LABEL = 'crossplane.io/claim-namespace';
export const TEMPLATE_ANNOTATION = 'crossplane.io/composition-resource-name';

/** What children inherit from their composite. */
export interface Parent {
  group: string;
  kind: string;
  namespace: string | undefined;
  name: string;
  labels: [key: string, value: string][];
}

function textAt(object: JsonObject, ...path: Path): string | undefined {
  const value = readPath(object, path);
  if (value === undefined || typeof value === 'string') return value || undefined;
  throw new RenderFailure(`${path.join('.')} must be a string, but is ${typeName(value)}`);
}

function groupOf(object: JsonObject): string {
  return textAt(object, 'apiVersion')?.replace(/\/?[^/]*$/, '') ?? '';
}

export function parentOf(composite: JsonObject): Parent {
  const name = textAt(composite, 'metadata', 'name');
  if (!name) throw new RenderFailure('metadata.name is not set');
  const label = (key: string): string | undefined => textAt(composite, 'metadata', 'labels', key);
  // A nested composite has these labels from its own parent, so they name the outermost composite and its claim.
  const labels = Object.entries({
    [COMPOSITE_LABEL]: label(COMPOSITE_LABEL) ?? name,
    [CLAIM_NAME_LABEL]: textAt(composite, 'spec', 'claimRef', 'name') ?? label(CLAIM_NAME_LABEL),
    [CLAIM_NAMESPACE_LABEL]: textAt(composite, 'spec', 'claimRef', 'namespace') ?? label(CLAIM_NAMESPACE_LABEL),
  }).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const namespace = textAt(composite, 'metadata', 'namespace');
  return { group: groupOf(composite), kind: textAt(composite, 'kind') ?? '', namespace, name, labels };
}

function addLabels(object: JsonObject, parent: Parent, budget: Budget): void {
  for (const [key, value] of parent.labels) writePath(object, ['metadata', 'labels', key], value, budget);
}

/** Adds what Crossplane puts on a composite before it renders, since Compositions patch from it. */
export function completeComposite(view: JsonObject, parent: Parent, composition: Composition, budget: Budget): void {
  addLabels(view, parent, budget);
  const namespace = composition.writeConnectionSecretsToNamespace;
  const path = ['spec', 'writeConnectionSecretToRef'];
  if (namespace && !isObject(readPath(view, path))) {
    writePath(view, path, { name: textAt(view, 'metadata', 'uid'), namespace }, budget);
  }
}

/** Runs after the patches, so that none can move a child out of its composite's namespace. Gives the child's key. */
export function completeChild(
  child: JsonObject,
  { parent, template, knownName }: { parent: Parent; template: string; knownName: string | undefined },
  budget: Budget,
): string {
  const prefix = textAt(child, 'metadata', 'generateName');
  const identity = [parent.group, parent.kind, parent.namespace ?? '', parent.name, template];
  const name =
    knownName ??
    textAt(child, 'metadata', 'name') ??
    derivedName(prefix ? [prefix] : [parent.name, template], identity);
  const namespace = parent.namespace ?? textAt(child, 'metadata', 'namespace');
  writePath(child, ['metadata', 'name'], name, budget);
  writePath(child, ['metadata', 'generateName'], null, budget);
  writePath(child, ['metadata', 'namespace'], namespace ?? null, budget);
  writePath(child, ['metadata', 'annotations', TEMPLATE_ANNOTATION], template, budget);
  addLabels(child, parent, budget);
  return `${textAt(child, 'kind')}.${groupOf(child)} ${namespace ? `${namespace}/` : ''}${name}`;
}
