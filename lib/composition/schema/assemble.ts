import type { z } from 'zod';
import { nearestName, quote } from '../../manifest/wording.ts';
import type { Path } from '../../model/problem.ts';
import type { ResourceList } from './composition.ts';
import { report } from './parts.ts';
import type { Patch } from './patch.ts';
import type { Template } from './template.ts';

export const MAX_CHILDREN = 200;
const MAX_PATCHES = 10_000;

type PlacedList = ResourceList & { path: Path };
type WrittenPatches = ResourceList['patchSets'][number]['patches'];

/**
 * Folds the steps of a pipeline, or the one list of `spec.resources`, into templates. A later step's resource
 * replaces an earlier one of the same name if it has a base, and adds patches to it if it has none.
 */
export function assembleTemplates(lists: PlacedList[], inPipeline: boolean, context: z.RefinementCtx): Template[] {
  const templates = new Map<string, Template>();
  let patchCount = 0;
  for (const list of lists) {
    const patchSets = patchSetsOf(list, inPipeline, context);
    const needsNames = inPipeline || list.resources.some((resource) => resource.name !== undefined);
    for (const [index, resource] of list.resources.entries()) {
      const path = [...list.path, 'resources', index];
      if (needsNames && resource.name === undefined) report(context, [...path, 'name'], 'this field is required');
      const name = resource.name ?? `resource-${index}`;
      const earlier = templates.get(name);
      const start = resource.base
        ? { base: resource.base, basePath: ['spec', ...path, 'base'], fromComposite: [] }
        : earlier;
      if (!start) {
        report(context, [...path, 'base'], `this field is required, unless an earlier step defines ${quote(name)}`);
        continue;
      }
      checkCompositeTargets(resource.patches, path, inPipeline, context);
      const groups = resolvePatchSets(resource.patches, patchSets, path, context);
      patchCount += groups.reduce((count, group) => count + group.length, 0);
      if (patchCount > MAX_PATCHES) {
        return report(context, path, `a Composition may have at most ${MAX_PATCHES} patches, with patch sets expanded`);
      }
      const step = lists.length > 1 ? `pipeline[${list.path[1]}] ` : '';
      const patches = groups.flatMap((group, position) =>
        group.map((patch) => ({ ...patch, label: `${step}patches[${position}] ${patch.label}` })),
      );
      const going = (direction: Patch['direction']): Patch[] =>
        patches.filter((patch) => patch.direction === direction);
      templates.set(name, {
        name,
        base: start.base,
        basePath: start.basePath,
        patchedPaths: [],
        fromComposite: [...start.fromComposite, ...going('fromComposite')],
        toComposite: [...(earlier?.toComposite ?? []), ...going('toComposite')],
        readinessChecks:
          resource.readinessChecks.length > 0 || resource.base
            ? resource.readinessChecks
            : (earlier?.readinessChecks ?? []),
        connectionDetails: [...(earlier?.connectionDetails ?? []), ...resource.connectionDetails],
      });
      if (templates.size > MAX_CHILDREN) {
        return report(
          context,
          path,
          `a Composition may have at most ${MAX_CHILDREN} resources; nest composites for more`,
        );
      }
    }
  }
  return [...templates.values()].map((template) => ({ ...template, patchedPaths: targetsOf(template.fromComposite) }));
}

function patchSetsOf(list: PlacedList, inPipeline: boolean, context: z.RefinementCtx): Map<string, Patch[]> {
  return new Map(
    list.patchSets.map(({ name, patches }, index) => {
      const path = [...list.path, 'patchSets', index];
      checkCompositeTargets(patches, path, inPipeline, context);
      const members = patches.flatMap((patch, position) => {
        if (!('patchSetName' in patch)) return [{ ...patch, label: `set ${quote(name)}[${position}] ${patch.label}` }];
        report(context, [...path, 'patches', position, 'type'], "a patch set can't include another; list its patches");
        return [];
      });
      return [name, members];
    }),
  );
}

function resolvePatchSets(
  patches: WrittenPatches,
  patchSets: Map<string, Patch[]>,
  path: Path,
  context: z.RefinementCtx,
): Patch[][] {
  return patches.map((patch, position) => {
    if (!('patchSetName' in patch)) return [patch];
    const members = patchSets.get(patch.patchSetName);
    if (members) return members;
    const nearest = nearestName(patch.patchSetName, patchSets.keys());
    const advice = nearest ? `did you mean ${quote(nearest)}?` : 'add it to patchSets';
    const message = `there is no patch set ${quote(patch.patchSetName)}; ${advice}`;
    report(context, [...path, 'patches', position, 'patchSetName'], message);
    return [];
  });
}

/** Crossplane drops all that a function writes to a composite outside its status. */
function checkCompositeTargets(
  patches: WrittenPatches,
  path: Path,
  inPipeline: boolean,
  context: z.RefinementCtx,
): void {
  if (!inPipeline) return;
  for (const [position, patch] of patches.entries()) {
    if ('to' in patch && patch.direction === 'toComposite' && patch.to.segments[0] !== 'status') {
      const message = "in Pipeline mode a patch can write only to the composite's status";
      report(context, [...path, 'patches', position, 'toFieldPath'], message);
    }
  }
}

function targetsOf(patches: Patch[]): Path[] {
  return [...new Map(patches.map(({ to }) => [JSON.stringify(to.segments), to.segments])).values()];
}
