import type { Json, JsonObject } from '../../model/json.ts';
import type { Patch } from '../schema/patch.ts';
import type { Budget } from './budget.ts';
import { within } from './failure.ts';
import { expandPath, type FieldPath, readPath, writePath } from './field-path.ts';
import { applyFormat } from './go-format.ts';
import { merge } from './merge.ts';
import { applyTransforms } from './transform.ts';

export interface PatchScope {
  source: JsonObject;
  target: JsonObject;
  /** A fuller object that gets the same writes, and against which wildcards are expanded. */
  mirror?: JsonObject;
  budget: Budget;
}

/** Applies the patches in order, and stops at a Required one whose input is missing: that input is the result. */
export function applyPatches(patches: readonly Patch[], scope: PatchScope): FieldPath | undefined {
  for (const patch of patches) {
    const missing = within(patch.label, () => applyPatch(patch, scope));
    if (missing && patch.required) return missing;
  }
  return undefined;
}

function applyPatch(patch: Patch, { source, target, mirror, budget }: PatchScope): FieldPath | undefined {
  const inputs: Json[] = [];
  for (const path of patch.from) {
    const input = readPath(source, path.segments);
    budget.spend(Array.isArray(input) ? input.length : 1);
    // A list that several children fill by index has holes until the last of them exists.
    if (input === undefined || (Array.isArray(input) && input.includes(null))) return path;
    inputs.push(budget.copy(input));
  }
  const input = patch.combine ? applyFormat(patch.combine, inputs) : (inputs[0] ?? null);
  const value = applyTransforms(input, patch.transforms, budget);
  for (const path of expandPath(mirror ?? target, patch.to, budget)) {
    const merged = patch.merge ? merge(budget.copy(readPath(target, path) ?? null), value, patch.merge) : value;
    writePath(target, path, merged, budget);
    if (mirror) writePath(mirror, path, merged, budget);
  }
  return undefined;
}
