import { classify } from '../aws/failures.ts';
import type { Cloud, Place } from '../model/cloud.ts';
import { type Kind, localAddress, type Phase, type Selection, type Summary } from '../model/kind.ts';
import { OWNER_TAG } from '../model/owner.ts';

/** One resource as a read showed it. */
export type Sighting = Summary & { phase: Phase; observed: unknown };

type By = 'id' | 'owner';
type Request = { kind: Kind; cloud: Cloud; by: By; value: string; settle(found: Sighting[] | Promise<never>): void };
type Group = { running: number; waiting: Request[]; timer?: NodeJS.Timeout | undefined };

/** How long a read waits for a slow pass of its kind to join its batch. */
const PATIENCE_MS = 1000;

export function sightingOf(kind: Kind, observed: unknown): Sighting {
  const summary = kind.summarize(observed);
  return { ...summary, phase: summary.phase ?? 'ready', observed };
}

/**
 * Batches the reads of concurrent passes: a read goes out once every running pass of its kind wants one or has ended.
 * Nothing is cached, so each answer comes from a read that began after it was asked for.
 */
export class Observer {
  readonly cloudAt: (place: Place) => Cloud;
  readonly #groups = new Map<string, Group>();

  constructor(cloudAt: (place: Place) => Cloud) {
    this.cloudAt = cloudAt;
  }

  async during<Result>(type: string, pass: () => Promise<Result>): Promise<Result> {
    const group = this.#group(type);
    group.running++;
    try {
      return await pass();
    } finally {
      group.running--;
      this.#flushWhenFull(group);
    }
  }

  look(kind: Kind, place: Place, by: By, value: string): Promise<Sighting[]> {
    return new Promise((settle) => {
      const group = this.#group(kind.type);
      group.waiting.push({ kind, cloud: this.cloudAt(place), by, value, settle });
      group.timer ??= setTimeout(() => this.#flush(group), PATIENCE_MS);
      this.#flushWhenFull(group);
    });
  }

  #group(type: string): Group {
    const group = this.#groups.get(type) ?? { running: 0, waiting: [] };
    this.#groups.set(type, group);
    return group;
  }

  #flushWhenFull(group: Group): void {
    if (group.waiting.length >= group.running) this.#flush(group);
  }

  #flush(group: Group): void {
    clearTimeout(group.timer);
    group.timer = undefined;
    let left = group.waiting.splice(0);
    for (let first = left[0]; first; first = left[0]) {
      const alike = (request: Request): boolean => request.cloud === first.cloud && request.by === first.by;
      void answer(first, left.filter(alike));
      left = left.filter((request) => !alike(request));
    }
  }
}

async function answer({ kind, cloud, by }: Request, requests: Request[]): Promise<void> {
  try {
    const failures = new Map<string, unknown>();
    const values = [...new Set(requests.map((request) => request.value))];
    const found = await read(kind, cloud, { by, values, unread: (value, error) => failures.set(value, error) });
    for (const { value, settle } of requests) {
      if (failures.has(value)) settle(Promise.reject(failures.get(value)));
      else settle(found.get(by === 'id' ? localAddress(kind, value) : value) ?? []);
    }
  } catch (error) {
    // A refusal may concern one resource, which must not fail the others.
    const apart = requests.length > 1 && classify(error).class === 'refused';
    for (const request of requests) apart ? void answer(request, [request]) : request.settle(Promise.reject(error));
  }
}

async function read(kind: Kind, cloud: Cloud, selection: Selection): Promise<Map<string, Sighting[]>> {
  const found = new Map<string, Sighting[]>();
  const index = async (observed: unknown): Promise<void> => {
    const sighting = sightingOf(kind, observed);
    const names =
      selection.by === 'owner'
        ? [(await kind.tagging?.read(observed, cloud))?.[OWNER_TAG]]
        : [
            localAddress(kind, sighting.id),
            ...(sighting.aliases ?? []).filter((alias) => alias === sighting.externalName),
          ];
    for (const name of new Set(names)) if (name !== undefined) found.set(name, [...(found.get(name) ?? []), sighting]);
  };
  await Promise.all((await kind.observe(cloud, selection)).map(index));
  return found;
}
