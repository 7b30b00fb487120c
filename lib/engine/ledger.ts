import type { HistoryEntry } from '../model/history.ts';
import { sameJson } from '../model/json.ts';
import { randomId } from '../model/ports.ts';
import type { Operation, ResourceRecord, State } from '../model/record.ts';
import { nextStatus } from '../model/status.ts';
import { type Assessment, type Context, holderOf } from './driver.ts';

/** Another writer came first. The pass ends, and the resource is looked at again. */
export class Overtaken extends Error {}

const MOST_MERGES = 10;

/** A restored table may hold requests that were since withdrawn or carried out. */
function withoutVoidMarks(record: ResourceRecord, tableId: string): ResourceRecord {
  const { approval, deletion } = record;
  const voided = [approval, deletion].some((mark) => mark && mark.tableId !== tableId);
  if (!voided) return record;
  return {
    ...record,
    approval: approval?.tableId === tableId ? approval : undefined,
    deletion: deletion?.tableId === tableId ? deletion : undefined,
  };
}

/** One pass's writes to one record: its lease, state, status, edges, bindings and history. */
export class Ledger {
  /** The record as the pass knows it, which may be ahead of the table. */
  record: ResourceRecord;
  /** The record as last read or written. */
  stored: ResourceRecord;
  /** The spec or a request changed while the lease was held, so the pass must end without a verdict. */
  superseded = false;
  readonly history: HistoryEntry[] = [];
  readonly #context: Context;
  readonly #edges: Set<string>;
  readonly #bindings: Set<string>;
  #lease: Operation | undefined;

  constructor(stored: ResourceRecord, tableId: string, context: Context) {
    this.stored = stored;
    this.record = withoutVoidMarks(stored, tableId);
    this.#context = context;
    this.#edges = new Set(stored.state.edges);
    this.#bindings = new Set(stored.state.bindings);
  }

  get leased(): boolean {
    return this.#lease !== undefined;
  }

  note(entry: Omit<HistoryEntry, 'time'>): void {
    this.history.push({ time: new Date(this.#context.clock()).toISOString(), ...entry });
  }

  async addEdges(topics: string[]): Promise<void> {
    const added = topics.filter((topic) => !this.#edges.has(topic));
    await Promise.all(added.map((topic) => this.#context.store.addEdge(topic, this.record.key)));
    for (const topic of added) this.#edges.add(topic);
  }

  /** Always writes, so that a rival who has just found the binding unused fails to take it. */
  async bind(address: string): Promise<boolean> {
    const { store } = this.#context;
    const binding = await store.binding(address);
    if (binding && binding.value !== this.record.key && (await holderOf(store, address))) return false;
    this.#bindings.add(address);
    return store.bind(address, this.record.key, binding?.version);
  }

  /** Whether concluding with this assessment would write nothing. */
  agreesWith(assessment: Assessment): boolean {
    return sameJson(this.#assessed(assessment, undefined), this.stored);
  }

  /** Records what is about to be done, with the lease. Only a pass that gets past this may change anything. */
  async begin(assessment: Assessment, operation: Operation): Promise<void> {
    const wasLeased = this.leased;
    const next = this.#assessed(assessment, operation);
    if (!(await this.#write(next))) {
      if (wasLeased) await this.release();
      throw new Overtaken();
    }
    this.#lease = operation;
  }

  save(state: State): Promise<void> {
    return this.#keep({ ...state, operation: this.#lease });
  }

  /** Ends the lease, and keeps what was done under it. */
  async release(): Promise<void> {
    await this.#keep({ ...this.record.state, operation: undefined });
    this.#lease = undefined;
  }

  /** Writes the verdict, or removes the record. Edges and bindings go under a lease, so that no pass counts on them meanwhile. */
  async conclude(given: Assessment, tidying: Operation): Promise<void> {
    const { store } = this.#context;
    const { key } = this.record;
    const { external } = given.state;
    const emptied = {
      ...given.state,
      edges: undefined,
      bindings: undefined,
      external: external && { ...external, bound: false },
    };
    const assessment = given.finished ? { ...given, state: emptied } : given;
    const staleEdges = [...this.#edges].filter((topic) => !assessment.state.edges?.includes(topic));
    const staleBindings = [...this.#bindings].filter((address) => !assessment.state.bindings?.includes(address));
    if (staleEdges.length + staleBindings.length > 0) {
      await this.begin(assessment, tidying);
      await Promise.all([
        ...staleEdges.map((topic) => store.dropEdge(topic, key)),
        ...staleBindings.map((address) => store.unbind(address, key)),
      ]);
    }
    if (!assessment.finished && this.agreesWith(assessment)) return;
    const done =
      !this.superseded &&
      (assessment.finished
        ? await store.remove(this.stored)
        : await this.#write(this.#assessed(assessment, undefined)));
    if (done) return;
    if (this.leased) await this.release();
    throw new Overtaken();
  }

  #assessed({ state, verdict, spendsApproval }: Assessment, operation: Operation | undefined): ResourceRecord {
    const { record } = this;
    const status = nextStatus(record.status, verdict, record.generation, this.#context.clock());
    const converged = status.sync === 'clean' ? record.generation : state.converged;
    return {
      ...record,
      approval: spendsApproval ? undefined : record.approval,
      state: { ...state, converged, stamp: record.state.stamp, operation },
      status,
    };
  }

  /** False if the record was changed first. A write whose reply was lost is known by its stamp. */
  async #write(next: ResourceRecord): Promise<boolean> {
    const { store, random } = this.#context;
    const stamp = randomId(random);
    const landed = async (): Promise<ResourceRecord | undefined> => {
      const current = await store.get(next.key);
      return current?.state.stamp === stamp ? current : undefined;
    };
    const written = await store
      .put({ ...next, version: this.stored.version, state: { ...next.state, stamp } })
      .catch(async (error: unknown) => {
        if (!(await landed())) throw error;
        return undefined;
      });
    const current = written ?? (await landed());
    if (!current) return false;
    this.superseded ||= !written;
    this.stored = current;
    this.record = current;
    return true;
  }

  /** What was done to AWS must be recorded even if the spec was edited meanwhile. The edit and its status stand. */
  async #keep(state: State): Promise<void> {
    for (let merges = 0; merges < MOST_MERGES; merges++) {
      if (await this.#write({ ...this.stored, state })) return;
      const current = await this.#context.store.get(this.record.key);
      if (!current || current.state.stamp !== this.stored.state.stamp) break;
      this.stored = current;
      this.superseded = true;
    }
    this.#lease = undefined;
    throw new Overtaken();
  }
}
