import { kinds } from '../../lib/kinds/registry.ts';
import { SANDBOX_PRINCIPAL } from '../../lib/local/local-cloud.ts';
import { parseKey, shortKey } from '../../lib/model/key.ts';
import { installationOf, OWNER_TAG, ownerTagValue } from '../../lib/model/owner.ts';
import type { ResourceRecord } from '../../lib/model/record.ts';
import { recordIn } from '../../lib/store/items.ts';
import { MINUTE } from '../support/world.ts';
import type { Cast, Scenario, Wish } from './scenario.ts';
import { type Simulation, Violation } from './simulation.ts';
import { CALM, count, type Request, type Tally } from './weather.ts';

/** Longer than the longest backoff, and than the six hours between two changes of a volume. */
const PATIENCE_MS = 24 * 60 * MINUTE;
const CONSENTS = ['RequiresRestart', 'RequiresReplacement', 'RequiresApproval'];

const reasonOf = ({ status }: ResourceRecord) => status.conditions[1]!.reason;

/** What trueup's calls made and is still there, as the sandbox knows it. */
export function ours(simulation: Simulation): any[] {
  return simulation.live().filter((item) => item.createdBy === SANDBOX_PRINCIPAL);
}

export function untaggedByType(simulation: Simulation): Tally {
  const tally: Tally = {};
  for (const item of ours(simulation)) if (!item.tags[OWNER_TAG]) count(tally, item.type);
  return tally;
}

/** Plays the author and the outsider, and holds trueup to its promises after every request. */
export class Referee {
  /** Undefined while the subject should not exist. */
  wish: Wish | undefined;
  /** The reasons for which a person had to act during `converge`. */
  readonly asked: string[] = [];
  readonly #simulation: Simulation;
  readonly #scenario: Scenario;
  readonly #cast: Cast;
  readonly #bySelector: boolean;
  #lastOutsideStep = -1;
  /** An outside deletion that AWS finishes by itself may be hidden from reads until this time. */
  #hiddenUntil = 0;
  /** So may what AWS finishes of any outside change, such as a volume's modification. */
  #underWayUntil = 0;
  #removedOutside = false;
  #checkedCalls = 0;
  readonly #foreign: string[];

  constructor(simulation: Simulation, scenario: Scenario, bySelector = false) {
    this.#simulation = simulation;
    this.#scenario = scenario;
    this.#cast = scenario.cast(simulation);
    this.#bySelector = bySelector;
    const { name } = simulation.engine.installation;
    this.#foreign = simulation
      .live()
      .filter(
        ({ createdBy, tags }) => createdBy.endsWith('/neighbour') && installationOf(tags[OWNER_TAG] ?? '') !== name,
      )
      .map(({ id }) => id);
    simulation.afterRequest = (request, since) => this.#check(request, since);
  }

  /** False if the API refuses, as it does while the resource is being deleted. */
  async apply(wish: Wish): Promise<boolean> {
    if ((await this.#subject())?.deletion) return false;
    await this.#simulation.put(this.#scenario.manifests(wish, this.#bySelector));
    this.wish = wish;
    return true;
  }

  async delete(): Promise<void> {
    await this.#simulation.markDeleted([this.#scenario.subject]);
    this.wish = undefined;
  }

  async outsider(act: 'drift' | 'remove'): Promise<boolean> {
    if (this.#scenario.squatted) return false;
    const { steps, time, sandbox } = this.#simulation;
    const { transitionMs = 0, lagMs = 0 } = sandbox.faults;
    // What the act does at once shows at once, so that no status can plead lag for missing it.
    sandbox.faults.lagMs = 0;
    const done = await this.#cast[act]().then(
      () => true,
      () => false,
    );
    sandbox.tick();
    sandbox.faults.lagMs = lagMs;
    this.#lastOutsideStep = steps;
    this.#removedOutside ||= done && act === 'remove';
    if (done && transitionMs > 0) this.#underWayUntil = time.now + transitionMs + lagMs;
    if (done && act === 'remove' && (await this.#cast.remains()).length > 0)
      this.#hiddenUntil = time.now + transitionMs + lagMs;
    return done;
  }

  /** Approves whatever waits for it, as a careful person would. Gives the reasons. */
  async approve(): Promise<string[]> {
    const waiting = (await this.#records()).filter(
      (record) => record.status.approval && [...CONSENTS, 'CreateUncertain'].includes(reasonOf(record)),
    );
    for (const record of waiting) {
      const suspects = /may have made (.*), which is left alone/.exec(record.status.conditions[1]!.message)?.[1];
      for (const id of suspects?.split(' or ') ?? []) await this.#cast.remove(id).catch(() => undefined);
      await this.#simulation.markApproved(record.key);
    }
    return waiting.map(reasonOf);
  }

  /** Faults stop. Everything must come right, asking a person only for what the promises allow. */
  async converge(): Promise<void> {
    const simulation = this.#simulation;
    simulation.weather = CALM;
    const deadline = simulation.time.now + PATIENCE_MS;
    // An outsider's change that is still under way is a fault that has not stopped.
    const left = Math.max(this.#hiddenUntil, this.#underWayUntil) - simulation.time.now;
    if (left > 0) await simulation.advance(left);
    await simulation.settle();
    for (let round = 0; await this.#unfinished(); round++) {
      if (simulation.time.now > deadline) throw new Violation(`It does not converge: ${await this.#unfinished()}`);
      simulation.time.now += 5 * MINUTE * 1.5 ** round;
      await simulation.sweep();
      for (const record of await this.#records()) this.#checkUncertain(record);
      this.asked.push(...(await this.approve()));
      await simulation.settle();
    }
  }

  async expectSilence(): Promise<void> {
    const simulation = this.#simulation;
    // The first sweep may still bring a status up to date, after a wake-up was lost.
    for (const last of [false, true]) {
      simulation.time.now += 5 * MINUTE;
      simulation.forgetCalls();
      this.#checkedCalls = 0;
      await simulation.sweep();
      const writes = [...simulation.writes.map((call) => call.action), ...simulation.tableWrites];
      if (writes.length === 0 && !simulation.busy) return;
      if (last || simulation.writes.length > 0)
        throw new Violation(`It is not silent: ${writes.join(', ') || 'it still polls'}`);
    }
  }

  /** Deletes the subject, and checks that nothing of ours is left but what the remaining specs hold. */
  async expectNoLeak(allowed: string[]): Promise<void> {
    await this.delete();
    await this.converge();
    const left = ours(this.#simulation).filter(({ id }) => !allowed.includes(id));
    if (left.length > 0) throw new Violation(`A leak: ${left.map(({ type, id }) => `${type} ${id}`).join(', ')}`);
  }

  async #subject(): Promise<ResourceRecord | undefined> {
    return this.#simulation.engine.store.get(await this.#simulation.keyOf(this.#scenario.subject));
  }

  async #records(): Promise<ResourceRecord[]> {
    return this.#simulation.engine.store.getAll(await this.#simulation.keys());
  }

  async #unfinished(): Promise<string | undefined> {
    const { squatted, subject } = this.#scenario;
    const record = await this.#subject();
    const expected = (each: ResourceRecord) =>
      squatted && shortKey(each.key) === subject ? 'Conflict' : 'ReconcileSuccess';
    const lines = (await this.#records())
      .filter((each) => each.deletion || reasonOf(each) !== expected(each))
      .map((each) => `${shortKey(each.key)}: ${reasonOf(each)}: ${each.status.conditions[1]!.message}`);
    if (lines.length > 0) return lines.join('\n');
    if (Boolean(record) !== Boolean(this.wish)) throw new Violation(`The spec was ${record ? 'revived' : 'lost'}`);
    if (squatted) return undefined;
    const remains = await this.#cast.remains();
    if (remains.length > Number(Boolean(this.wish))) throw new Violation(`A leak: ${remains.join(' and ')}`);
    return this.wish && this.#cast.mismatch(this.wish, true);
  }

  /** `CreateUncertain` is right only if the create never arrived, or made something that cannot carry a tag. */
  #checkUncertain(record: ResourceRecord): void {
    if (reasonOf(record) !== 'CreateUncertain') return;
    const kind = kinds.find((each) => each.kind === parseKey(record.key).kind);
    if (!kind?.tagging) return;
    const owner = ownerTagValue(this.#simulation.engine.installation.name, record.key);
    if (kind.identity !== 'tag-only' || ours(this.#simulation).some(({ tags }) => tags[OWNER_TAG] === owner))
      throw new Violation(`${shortKey(record.key)} asks a person, though it could know the outcome of its create`);
  }

  async #check(request: Request, workerSince: number): Promise<void> {
    if (request.to === 'aws' && request.write) {
      this.#checkOwnership();
      this.#checkDuplicates();
    }
    if (this.#simulation.time.now <= this.#hiddenUntil) this.#lastOutsideStep = this.#simulation.steps;
    const written = request.name === 'put' ? recordIn(request.item) : undefined;
    if (written?.status.sync !== 'clean' || shortKey(written.key) !== this.#scenario.subject) return;
    // No reconciler can know of an outside change that may have come after its read.
    if (workerSince <= this.#lastOutsideStep) return;
    const mismatch =
      this.wish && !this.#scenario.squatted ? await this.#cast.mismatch(this.wish, false) : 'it is not ours to have';
    if (mismatch) throw new Violation(`A false Synced=True: ${mismatch}`);
  }

  #checkOwnership(): void {
    const { calls } = this.#simulation;
    for (const { write, action, input, error } of calls.slice(this.#checkedCalls)) {
      // AWS refuses a create under a name that is taken, and that is how a lagging read is found out.
      if (!write || (error && action.startsWith('Create'))) continue;
      const text = JSON.stringify(input).toLowerCase();
      const touched = this.#foreign.find((id) => text.includes(`${id.toLowerCase()}"`));
      if (touched) throw new Violation(`A write to what is not ours: ${action} on ${touched}`);
    }
    this.#checkedCalls = calls.length;
  }

  #checkDuplicates(): void {
    const seen = new Map<string, string>();
    for (const { type, id, tags } of ours(this.#simulation).filter((item) => item.tags[OWNER_TAG])) {
      const twin = seen.get(`${type} ${tags[OWNER_TAG]}`);
      if (twin) throw new Violation(`A duplicate: ${twin} and ${id}`);
      seen.set(`${type} ${tags[OWNER_TAG]}`, id);
    }
    for (const [type, found] of Object.entries(untaggedByType(this.#simulation))) {
      // When an outsider terminates a persistent Spot instance, AWS launches an untagged one in its place.
      const relaunched =
        type === 'instance' &&
        this.#removedOutside &&
        ours(this.#simulation).filter((item) => item.type === type).length === 1;
      if (!relaunched && found > (this.#scenario.untagged[type] ?? 0))
        throw new Violation(`A duplicate or stray: ${found} of ${type} with no owner tag`);
    }
  }
}
