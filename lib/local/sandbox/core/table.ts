export type Tags = Readonly<Record<string, string>>;

/** One state of one resource. Rows are never changed in place: a lagging read may still be showing an older one. */
export interface Row<Data = unknown> {
  readonly id: string;
  readonly data: Readonly<Data>;
  readonly tags: Tags;
  readonly createdBy: string;
  /** Made by AWS itself, or a part of another resource, and so left out of the inventory. */
  readonly implicit: boolean;
  /** The values by which the row can be looked up, by key name. */
  readonly keys: Readonly<Record<string, readonly string[]>>;
}

/** A row, or its deletion, and the time from which reads show it. */
export interface Version {
  readonly from: number;
  readonly row?: Row | undefined;
}

export interface Scope {
  readonly type: string;
  readonly account: string;
  readonly region: string;
}

const term = (key: string, value: string): string => `${key}\0${value}`;

function termsOf(versions: readonly Version[]): Set<string> {
  const terms = new Set<string>();
  for (const { row } of versions) {
    for (const [key, values] of Object.entries(row?.keys ?? {})) {
      for (const value of values) terms.add(term(key, value));
    }
  }
  return terms;
}

const NO_IDS: ReadonlySet<string> = new Set();

/** The rows of one type in one account and region. The index covers every version that a read could still show. */
export class Table {
  readonly scope: Scope;
  readonly histories = new Map<string, readonly Version[]>();
  readonly #index = new Map<string, Set<string>>();

  constructor(scope: Scope) {
    this.scope = scope;
  }

  latest(id: string): Row | undefined {
    return this.histories.get(id)?.at(-1)?.row;
  }

  visible(id: string, now: number): Row | undefined {
    const versions = this.histories.get(id) ?? [];
    const shown = versions.findLastIndex((version) => version.from <= now);
    const row = versions[shown]?.row;
    if (shown > 0) this.set(id, versions.slice(row ? shown : shown + 1));
    return row;
  }

  candidates(key: string, value: string): ReadonlySet<string> {
    return this.#index.get(term(key, value)) ?? NO_IDS;
  }

  set(id: string, versions: readonly Version[]): void {
    const stale = termsOf(this.histories.get(id) ?? []);
    for (const current of termsOf(versions)) {
      if (!stale.delete(current)) this.#index.set(current, (this.#index.get(current) ?? new Set<string>()).add(id));
    }
    for (const gone of stale) {
      const ids = this.#index.get(gone);
      ids?.delete(id);
      if (ids?.size === 0) this.#index.delete(gone);
    }
    if (versions.some((version) => version.row)) this.histories.set(id, versions);
    else this.histories.delete(id);
  }
}
