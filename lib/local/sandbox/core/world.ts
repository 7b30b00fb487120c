import { type Row, type Scope, Table, type Version } from './table.ts';

/** A step that a resource takes by itself, such as from `pending` to `running`. */
export interface Transition extends Scope {
  readonly at: number;
  readonly id: string;
  readonly step: string;
  readonly principal: string;
}

/** An event that a service sends by itself, without a trail. */
export interface Notice {
  readonly source: string;
  readonly detailType: string;
  readonly account: string;
  readonly region: string;
  readonly resources: string[];
  readonly detail: Record<string, unknown>;
}

export interface WorldState {
  readonly tables: { scope: Scope; histories: [string, readonly Version[]][] }[];
  readonly transitions: Transition[];
}

/** All that exists, and all that is about to happen. */
export class World {
  readonly #tables = new Map<string, Table>();
  /** Latest first, so that the next one due is popped. */
  readonly #transitions: Transition[];
  #undo: (() => void)[] = [];
  readonly #notices: Notice[] = [];

  constructor(state?: WorldState) {
    this.#transitions = state?.transitions ?? [];
    for (const { scope, histories } of state?.tables ?? []) {
      for (const [id, versions] of histories) this.table(scope).set(id, versions);
    }
  }

  state(): WorldState {
    const tables = this.tables().map(({ scope, histories }) => ({ scope, histories: [...histories] }));
    return { tables, transitions: this.#transitions };
  }

  tables(): Table[] {
    return [...this.#tables.values()];
  }

  table(scope: Scope): Table {
    const key = `${scope.type} ${scope.account} ${scope.region}`;
    const table = this.#tables.get(key) ?? new Table(scope);
    this.#tables.set(key, table);
    return table;
  }

  /** Without a lag the write is seen at once, and so is every write before it. */
  write(table: Table, id: string, row: Row | undefined, now: number, lagMs: number): void {
    const before = table.histories.get(id) ?? [];
    this.#undo.push(() => table.set(id, before));
    const from = Math.max(now + lagMs, before.at(-1)?.from ?? 0);
    table.set(id, lagMs === 0 ? [{ from: 0, row }] : [...before, { from, row }]);
  }

  schedule(transition: Transition): void {
    const position = this.#transitions.findLastIndex((other) => other.at > transition.at) + 1;
    this.#transitions.splice(position, 0, transition);
    this.#undo.push(() => this.#transitions.splice(position, 1));
  }

  takeDue(now: number): Transition | undefined {
    return (this.#transitions.at(-1)?.at ?? Number.POSITIVE_INFINITY) <= now ? this.#transitions.pop() : undefined;
  }

  announce(notice: Notice): void {
    this.#notices.push(notice);
  }

  /** Does all of `work` or, if it throws, none of it. It can be nested. */
  tentatively<Result>(work: () => Result): Result {
    const [undoMark, noticeMark] = [this.#undo.length, this.#notices.length];
    try {
      return work();
    } catch (error) {
      for (const undo of this.#undo.splice(undoMark).reverse()) undo();
      this.#notices.length = noticeMark;
      throw error;
    }
  }

  /** One whole call or step: all or nothing, and final once it returns. */
  atomically<Result>(work: () => Result): { result: Result; notices: Notice[] } {
    const result = this.tentatively(work);
    this.#undo = [];
    return { result, notices: this.#notices.splice(0) };
  }
}
