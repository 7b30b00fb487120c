import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { ResourceRecord, State } from '../../model/record.ts';
import { withoutTypedText } from './typed-text.ts';

/** What a claim or composite remembers between passes. */
export type Notes = {
  /** The Composition that was chosen, and a digest of what asked for it. */
  choice?: { name: string; by: string } | undefined;
  /** The revision in force: the last that rendered. */
  revision?: string | undefined;
  /** It took over the children of an export. */
  imported?: boolean | undefined;
  /** What the patches to the composite wrote outside its status. */
  patched?: { metadata?: Json | undefined; spec?: Json | undefined } | undefined;
  /** The spec with its defaults, where that is more than was authored. */
  shown?: { generation: number; spec: JsonObject } | undefined;
};

export function notesOf({ state }: { state: State }): Notes {
  return (state.notes ?? {}) as Notes;
}

export function shownSpec(record: ResourceRecord): JsonObject {
  const { shown } = notesOf(record);
  return shown?.generation === record.generation ? shown.spec : withoutTypedText(record.spec);
}

export function shownMetadata(record: ResourceRecord): Pick<ResourceRecord, 'labels' | 'annotations'> {
  const metadata = notesOf(record).patched?.metadata;
  const patched = (member: string): Record<string, string> => {
    const map = isObject(metadata) ? metadata[member] : undefined;
    return Object.fromEntries(Object.entries(isObject(map) ? map : {}).map(([name, value]) => [name, String(value)]));
  };
  return {
    labels: { ...record.labels, ...patched('labels') },
    annotations: { ...record.annotations, ...patched('annotations') },
  };
}
