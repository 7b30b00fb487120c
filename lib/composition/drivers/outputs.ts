import { valueAt } from '../../manifest/value-at.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import type { Key } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { isReady } from '../../model/status.ts';
import { Budget } from '../render/budget.ts';
import { attempt } from '../render/failure.ts';
import { writePath } from '../render/field-path.ts';
import type { Template } from '../schema/template.ts';
import { overlap } from './bases.ts';
import { notesOf } from './notes.ts';

/** An input of one template's patch that another template's patch has yet to write to the composite. */
export type Feed = { path: string; from: string };

/**
 * Fills what `object` lacks with the last outputs of children that are being created again, so that nothing that
 * was patched from them is undone meanwhile.
 */
export function withStandIns(
  object: JsonObject,
  record: ResourceRecord,
  templates: Template[],
  observed: Map<string, ResourceRecord>,
): JsonObject {
  const earlier = { ...notesOf(record).patched, status: record.status.details };
  const isAway = (child: ResourceRecord | undefined): boolean =>
    !isReady(child?.status) && child?.state.external?.progress !== 'usable';
  const paths = templates
    .filter(({ name }) => isAway(observed.get(name)))
    .flatMap(({ toComposite }) => toComposite.map(({ to }) => to.segments));
  const filled = structuredClone(object);
  const budget = new Budget();
  for (const path of paths) {
    const value = valueAt(earlier, path) ?? null;
    // An output whose shape has since changed has no place to stand in.
    if (value !== null && (valueAt(filled, path) ?? null) === null)
      attempt(() => writePath(filled, path, value, budget));
  }
  return filled;
}

/** For each template, the inputs that it lacks and a sibling provides. */
export function missingFeeds(templates: Template[], composite: JsonObject): Map<string, Feed[]> {
  const outputs = templates.flatMap(({ name, toComposite }) => toComposite.map(({ to }) => ({ name, to })));
  const feedsOf = ({ name, fromComposite }: Template): Feed[] =>
    fromComposite
      .flatMap((patch) => patch.from)
      .filter((input) => (valueAt(composite, input.segments) ?? undefined) === undefined)
      .flatMap((input) =>
        outputs
          .filter((output) => output.name !== name && overlap(output.to.segments, input.segments))
          .map((output) => ({ path: input.text, from: output.name })),
      );
  return new Map(templates.map((template) => [template.name, feedsOf(template)]));
}

/**
 * An input worth waiting for before a child is first written, since creating it without might take a replacement
 * to put right. It is not if its source is ready without it, or itself waits for this child.
 */
export function awaitedFeed(
  template: string,
  key: Key,
  feeds: Map<string, Feed[]>,
  observed: Map<string, ResourceRecord>,
): Feed | undefined {
  const leadsBack = (from: string, seen: Set<string>): boolean => {
    if (from === template) return true;
    if (seen.has(from) || observed.has(from)) return false;
    seen.add(from);
    return (feeds.get(from) ?? []).some((feed) => leadsBack(feed.from, seen));
  };
  return feeds.get(template)?.find(({ from }) => {
    const source = observed.get(from);
    return source ? !isReady(source.status) && !source.state.waitingFor?.includes(key) : !leadsBack(from, new Set());
  });
}

export function objectAt(object: JsonObject, member: string): JsonObject {
  const value = object[member];
  return isObject(value) ? value : {};
}
