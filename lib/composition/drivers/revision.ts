import type { Admitted } from '../../engine/admission.ts';
import type { Driver } from '../../engine/driver.ts';
import { digest } from '../../model/digest.ts';
import type { Key } from '../../model/key.ts';
import { parseKey } from '../../model/key.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { memoize } from '../render/memoize.ts';
import { type Composition, compositionSchema } from '../schema/composition.ts';
import { EXTENSIONS_GROUP, REVISION } from './types.ts';

export const COMPOSITION_LABEL = 'crossplane.io/composition-name';
const LONGEST_STEM = 240;
const LONGEST_LABEL = 63;

/** A Composition's revisions by their hashes, oldest first, and the number of the last. */
export type RevisionLog = { hashes: string[]; number: number };

export function logOf({ state }: ResourceRecord): RevisionLog {
  return (state.notes as RevisionLog | undefined) ?? { hashes: [], number: 0 };
}

/** From the content alone, so that a pinned name means the same in a table that was rebuilt. */
export function hashOf({ key, labels, spec }: ResourceRecord): string {
  return digest([key, labels, spec]).slice(0, 10);
}

export function revisionKey(composition: ResourceRecord, hash: string): Key {
  return `${REVISION}/${parseKey(composition.key).name.slice(0, LONGEST_STEM)}-${hash}`;
}

export function revisionOf(composition: ResourceRecord, number: number): Admitted {
  const key = revisionKey(composition, hashOf(composition));
  const { name } = parseKey(composition.key);
  return {
    key,
    metadata: { name: parseKey(key).name },
    authored: {
      apiVersion: `${EXTENSIONS_GROUP}/v1`,
      labels: { ...composition.labels, ...(name.length <= LONGEST_LABEL && { [COMPOSITION_LABEL]: name }) },
      annotations: {},
      spec: { ...composition.spec, revision: number },
      controller: composition.key,
    },
  };
}

const parse = memoize(64, (text): Composition => compositionSchema.parse(JSON.parse(text)));

/** Parsed once for all the composites that use it. */
export function compositionIn({ spec: { revision: _, ...content } }: ResourceRecord): Composition {
  return parse(JSON.stringify(content));
}

export const revisionDriver: Driver = {
  async admit() {
    const message = 'trueup makes a revision for each edit of a Composition; apply the Composition instead';
    return { problems: [{ path: ['kind'], message }] };
  },

  async assess({ state, deletion }) {
    return deletion
      ? { state, verdict: { reason: 'Deleting', message: '', ready: { reason: 'Deleting' } }, finished: true }
      : { state, verdict: { reason: 'ReconcileSuccess', message: '', ready: { reason: 'Available' } } };
  },
};
