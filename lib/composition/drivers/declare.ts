import type { PassContext } from '../../engine/driver.ts';
import { viewOf } from '../../engine/view.ts';
import { quote } from '../../manifest/wording.ts';
import type { JsonObject } from '../../model/json.ts';
import { typeOfKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { isReady } from '../../model/status.ts';
import { TEMPLATE_ANNOTATION } from '../render/metadata.ts';
import type { RenderedChild } from '../render/render.ts';
import type { Composition } from '../schema/composition.ts';
import type { Declared } from './children.ts';
import type { Family } from './family.ts';
import { describeProblems } from './instance.ts';
import { awaitedFeed, type Feed } from './outputs.ts';
import { admitChild } from './takeover.ts';
import { typeOf } from './types.ts';

/** The children that exist, by template. */
export type Observed = Map<string, ResourceRecord>;

/** Each template's record. One of another type is no longer that template's. */
export function observe({ record, children }: Family, exported: Observed, { templates }: Composition): Observed {
  const slots = new Map(Object.entries(record.state.children ?? {}));
  const all = [...children.values()];
  return new Map(
    templates.flatMap(({ name, base }): [string, ResourceRecord][] => {
      const fits = (child: ResourceRecord | undefined): boolean =>
        child !== undefined && typeOfKey(child.key) === typeOf(base);
      const child =
        [children.get(slots.get(name) ?? ''), exported.get(name)].find(fits) ??
        all.find((dropped) => dropped.annotations[TEMPLATE_ANNOTATION] === name && fits(dropped));
      return child ? [[name, child]] : [];
    }),
  );
}

/** As patches read it. A version or generation would make each write of the child call for another. */
export function objectOf(child: ResourceRecord, { catalog }: PassContext): JsonObject {
  const view = viewOf(child, catalog);
  return { ...view, metadata: { ...view.metadata, resourceVersion: undefined, generation: undefined } };
}

export function mapValues<From, To>(map: Map<string, From>, convert: (value: From) => To): Map<string, To> {
  return new Map([...map].map(([key, value]) => [key, convert(value)]));
}

export async function declare(
  child: RenderedChild,
  { children }: Family,
  observed: Observed,
  feeds: Map<string, Feed[]>,
  context: PassContext,
): Promise<Declared | { failure: string }> {
  const slot = child.template;
  const known = observed.get(slot);
  const waits = (why: string): Declared => ({
    slot,
    existing: known,
    waitingFor: `Resource ${quote(slot)} waits: ${why}.`,
  });
  const waitsOn = ({ path, from }: Feed): Declared => waits(`${path} is not set yet, and comes from ${quote(from)}`);
  if ('waitingFor' in child) return waits(child.waitingFor);
  const admitted = await admitChild(child.manifest, known, context);
  if ('problems' in admitted) {
    // Until a sibling's output arrives, a child that is patched from it may well be incomplete.
    const [feed] = feeds.get(slot) ?? [];
    const incomplete = admitted.problems.every(({ message }) => message.startsWith('this field is required'));
    const coming = feeds.get(slot)?.find(({ from }) => !isReady(observed.get(from)?.status));
    const awaited = coming ?? (incomplete ? feed : undefined);
    return awaited ? waitsOn(awaited) : { failure: `resource ${quote(slot)}: ${describeProblems(admitted.problems)}` };
  }
  const existing = known?.key === admitted.key ? known : children.get(admitted.key);
  const awaited = existing ? undefined : awaitedFeed(slot, admitted.key, feeds, observed);
  return awaited ? waitsOn(awaited) : { slot, existing, admitted };
}
