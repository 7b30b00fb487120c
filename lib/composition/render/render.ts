import type { JsonObject } from '../../model/json.ts';
import type { Composition } from '../schema/composition.ts';
import type { Template } from '../schema/template.ts';
import { Budget, checkLength } from './budget.ts';
import { attempt, RenderFailure, within } from './failure.ts';
import { completeChild, completeComposite, parentOf } from './metadata.ts';
import { applyPatches } from './patch.ts';
import { whyNotReady } from './readiness.ts';

export type ByTemplate<T> = ReadonlyMap<string, T> | Readonly<Record<string, T>>;

export interface RenderInput {
  /** The whole object, as patches read it: `metadata.uid`, and a `spec` with its defaults and machinery fields. */
  composite: JsonObject;
  composition: Composition;
  /** Each existing child's current object. */
  observed: ByTemplate<JsonObject>;
  /** Names of children that exist or that an export brought. As in Crossplane, no patch renames such a child. */
  names?: ByTemplate<string>;
}

export type RenderedChild =
  | { template: string; manifest: JsonObject; ready: boolean; notReadyBecause?: string }
  /** A Required input is missing. The child is still declared: if it exists, leave it as it is. */
  | { template: string; waitingFor: string };

export interface Rendered {
  children: RenderedChild[];
  /** What this render's ToComposite patches wrote, and nothing else. */
  compositePatch: JsonObject;
}

export type RenderResult = Rendered | { failure: string };

/** A pure function of its input, which it never changes. */
export function render(input: RenderInput): RenderResult {
  const result = attempt(() => renderAll(input));
  return result instanceof RenderFailure ? { failure: result.message } : result;
}

export function forTemplate<T>(values: ByTemplate<T>, template: string): T | undefined {
  if (values instanceof Map) return values.get(template);
  return Object.getOwnPropertyDescriptor(values, template)?.value;
}

function renderAll({ composite, composition, observed, names = {} }: RenderInput): Rendered {
  const budget = new Budget();
  const { view, parent } = within('the composite', () => {
    const view = budget.copyObject(composite);
    const parent = parentOf(view);
    completeComposite(view, parent, composition, budget);
    return { view, parent };
  });
  const compositePatch: JsonObject = {};
  const owners = new Map<string, string>();

  /** Runs a child's ToComposite patches, and says why it is not ready. */
  function readChild(template: Template): string | undefined {
    const source = forTemplate(observed, template.name);
    if (!source) return 'it does not exist yet';
    // One missing output doesn't hold back the others.
    const missing = template.toComposite
      .map((patch) => applyPatches([patch], { source, target: compositePatch, mirror: view, budget }))
      .find(Boolean);
    const reason = whyNotReady(source, template.readinessChecks);
    return reason ?? (missing && `${missing.text} is not set yet, and a patch to the composite requires it`);
  }

  function buildChild({ name: template, base, fromComposite }: Template, reason: string | undefined): RenderedChild {
    const manifest = budget.copyObject(base);
    const missing = applyPatches(fromComposite, { source: view, target: manifest, budget });
    if (missing)
      return { template, waitingFor: `${missing.text} is not set on the composite, and a patch requires it` };
    const key = completeChild(manifest, { parent, template, knownName: forTemplate(names, template) }, budget);
    if (owners.has(key)) throw new RenderFailure(`resource "${owners.get(key)}" also renders ${key}; rename one`);
    owners.set(key, template);
    checkSize(manifest);
    return { template, manifest, ready: reason === undefined, ...(reason && { notReadyBecause: reason }) };
  }

  // All outputs are read before any child is built, so the order of the templates doesn't matter.
  const reasons = composition.templates.map((template) => within(placeOf(template), () => readChild(template)));
  within('the patches to the composite', () => checkSize(compositePatch));
  const children = composition.templates.map((template, index) =>
    within(placeOf(template), () => buildChild(template, reasons[index])),
  );
  return { children, compositePatch };
}

function placeOf(template: Template): string {
  return `resource "${template.name}"`;
}

function checkSize(document: JsonObject): void {
  checkLength(Buffer.byteLength(JSON.stringify(document)));
}
