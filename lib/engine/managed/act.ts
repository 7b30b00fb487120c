import { classify, KnownFailure } from '../../aws/failures.ts';
import { digest as digestOf } from '../../model/digest.ts';
import type { Json } from '../../model/json.ts';
import type { Created, EntryChanges, ReferenceSite, Target } from '../../model/kind.ts';
import { lookAt } from '../../model/message.ts';
import { OWNER_TAG } from '../../model/owner.ts';
import type { External, Failure, State, Values } from '../../model/record.ts';
import { nextBackoff, outlastsLag } from '../backoff.ts';
import type { Session } from '../driver.ts';
import { deleteSecret, secretsPlace, writeSecret } from '../secrets.ts';
import { describeGaps, differenceOf, type Gap, recordedDigests, TAGS } from './compare.ts';
import { fingerprintOf } from './decide-creation.ts';
import type { Action, Attempt, Edit } from './decision.ts';
import { tagPath } from './desire.ts';
import { type Facts, placeOfTarget } from './facts.ts';
import { alteredTargets } from './references.ts';
import { addressIn } from './targets.ts';

type ActionOf<Type extends Action['type']> = Extract<Action, { type: Type }>;

/** A secret that is not stored is lost, so storing it is worth repeating at once. */
const TRIES_TO_STORE_A_SECRET = 3;

export function summaryOf(action: Action, { kind }: Facts): string {
  switch (action.type) {
    case 'record':
      return action.summary;
    case 'bind':
      return 'take it on';
    case 'create':
      return `create the ${kind.kind}`;
    case 'update':
      return `change ${describeGaps(action.edits.flatMap((edit) => edit.gaps))}`;
    case 'untag':
      return 'remove the owner tag';
    case 'store-secret':
      return `write the secret ${action.name}`;
    case 'delete-secret':
      return `delete the secret ${action.name}`;
    default:
      return `${action.type} it`;
  }
}

/** An entry or a relation that exists already is no conflict: the read was stale, and a later one will show it. */
function asLag(error: unknown): unknown {
  const failure = classify(error);
  return failure.class === 'exists' ? new KnownFailure('blocked', failure.message) : error;
}

/** Carries out one action under the lease, and works out the state that follows from AWS's answer. */
export class Performer {
  readonly #facts: Facts;
  readonly #session: Session;
  #state: State;

  constructor(facts: Facts, session: Session) {
    this.#facts = facts;
    this.#session = session;
    this.#state = session.record.state;
  }

  async perform(action: Action): Promise<State> {
    const { kind, desire } = this.#facts;
    const summary = summaryOf(action, this.#facts);
    const secrets = this.#session.cloudAt(secretsPlace(this.#session.installation));
    if (action.type === 'bind') await this.#adopt(action.address);
    else if (action.type === 'create') await this.#create(action);
    else if (action.type === 'update') for (const edit of action.edits) await this.#update(edit, action.values);
    else if (action.type === 'stop') await this.#stop(action);
    else if (action.type === 'start') await this.#start(action);
    else if (action.type === 'delete') await this.#delete(action);
    else if (action.type === 'untag')
      await this.#try(action, summary, () => kind.tagging?.remove(this.#target(), [OWNER_TAG]));
    else if (action.type === 'store-secret')
      await this.#try(action, summary, () => writeSecret(secrets, action.name, desire.owner, action.details));
    else if (
      action.type === 'delete-secret' &&
      !(await this.#try(action, summary, () => deleteSecret(secrets, action.name, desire.owner)))
    ) {
      this.#set({ secret: undefined });
    }
    this.#wakeAltered(action);
    return this.#state;
  }

  async #adopt(address: string): Promise<void> {
    if (!(await this.#session.bind(address))) return this.#set({ bindings: undefined });
    this.#setExternal({ bound: true });
    this.#session.note({ type: 'action', message: `Took on ${this.#state.external?.id}.` });
  }

  /** Steps 3 and 4 of the creation guard: one send, and its id recorded before any other call. */
  async #create(action: ActionOf<'create'>): Promise<void> {
    const { kind, desire, record } = this.#facts;
    const { place, id, request, earlier } = action;
    const { clock, lagWindowMs, bind, save, cloudAt } = this.#session;
    if (id !== undefined && !(await bind(addressIn(kind, place, id))))
      return this.#set({ intent: earlier, bindings: undefined });

    let created: Created | undefined;
    const failure = await this.#try(action, `create the ${kind.kind}`, async () => {
      created = await kind
        .create({
          cloud: cloudAt(place),
          spec: request.values,
          name: request.name,
          tags: request.tags,
          token: request.token,
        })
        .catch((error: unknown) => Promise.reject(kind.parent && !earlier ? asLag(error) : error));
    });
    const settlesAt = clock() + lagWindowMs;
    if (!created) {
      const { intent } = this.#state;
      if (failure?.class === 'missing') this.#wakeTargets();
      if (failure?.class === 'unknown') return this.#set({ intent: intent && { ...intent, settlesAt } });
      // A refusal says nothing of an earlier send whose outcome is unknown.
      return this.#set({ intent: failure?.class === 'spent' ? undefined : earlier });
    }

    const address = addressIn(kind, place, created.id);
    const former = record.state.external?.id;
    const external: External = {
      ...{ id: created.id, place, settlesAt, origin: 'created', progress: 'sent', finishing: true },
      recorded: recordedDigests(kind, request.values),
      fingerprint: fingerprintOf(kind, request.values, id),
      unproven: digestOf(request.values),
      resent: earlier && true,
      secretPending: created.secret && true,
      bound: this.#state.bindings?.includes(address),
    };
    const retired =
      former !== undefined && former !== created.id ? [...(this.#state.retired ?? []), former] : this.#state.retired;
    const adopted = kind.idOf ? desire.externalName : undefined;
    this.#set({
      external,
      retired,
      intent: undefined,
      bindings: [address],
      adopted: adopted ?? this.#state.adopted,
      unconfirmed: undefined,
    });
    if (created.secret) this.#set({ secret: this.#state.secret ?? desire.secretName });
    await save(this.#state);
    if (former !== undefined)
      this.#session.note({ type: 'drift', message: `${former} had been deleted outside trueup.`, ...this.#culprit() });
    if (created.secret) await this.#storeMinted(action, created.secret);
    if (!external.bound && (await bind(address))) this.#setExternal({ bound: true });
  }

  async #storeMinted(attempt: Attempt, details: Record<string, string>): Promise<void> {
    const { secretName, owner } = this.#facts.desire;
    const cloud = this.#session.cloudAt(secretsPlace(this.#session.installation));
    for (let tries = 0; secretName && tries < TRIES_TO_STORE_A_SECRET; tries++) {
      const failure = await this.#try(attempt, `write the secret ${secretName}`, () =>
        writeSecret(cloud, secretName, owner, details),
      );
      if (!failure) return this.#setExternal({ secretPending: undefined });
    }
  }

  async #update(edit: Edit, values: Values): Promise<void> {
    const { gaps } = edit;
    const changes = gaps
      .slice(0, 20)
      .map(differenceOf)
      .map(({ path, desired, observed }) => ({ path, before: observed, after: desired }));
    const failure = await this.#try(
      edit,
      `change ${describeGaps(gaps)}`,
      () => (gaps[0]?.field === TAGS ? this.#retag(gaps) : this.#edit(gaps, values)),
      changes,
    );
    const mayHaveApplied = !failure || failure.class === 'unknown';
    const until = this.#session.clock() + this.#session.lagWindowMs;
    const unconfirmed = { ...this.#state.unconfirmed };
    for (const { path } of gaps) {
      const [sent, earlier] = [unconfirmed[path], this.#facts.record.state.unconfirmed?.[path]];
      if (mayHaveApplied && sent) unconfirmed[path] = { ...sent, until };
      else if (earlier) unconfirmed[path] = earlier;
      else delete unconfirmed[path];
    }
    this.#set({ unconfirmed });
    if (failure?.class === 'missing') this.#wakeTargets();

    const { restart } = this.#state;
    if (!restart || gaps[0]?.change !== 'restart') return;
    const refused = this.#isLasting(edit, failure);
    if (restart.phase === 'reverting' && (!failure || refused))
      this.#set({ restart: { ...restart, phase: 'stopped', previous: {} } });
    else if (refused) this.#giveUpRestart(failure);
  }

  async #retag(gaps: Gap[]): Promise<void> {
    const { tagging } = this.#facts.kind;
    const keyOf = (gap: Gap): string => gap.path.slice(tagPath('').length);
    const [dropped, wanted] = [gaps.filter((gap) => gap.desired === null), gaps.filter((gap) => gap.desired !== null)];
    // Removing first makes room, and keeps IAM from taking a key that only changed its case.
    if (dropped.length > 0) await tagging?.remove(this.#target(), dropped.map(keyOf));
    if (wanted.length > 0)
      await tagging?.set(this.#target(), Object.fromEntries(wanted.map((gap) => [keyOf(gap), String(gap.desired)])));
  }

  async #edit(gaps: Gap[], values: Values): Promise<void> {
    const { kind, desire } = this.#facts;
    const spec = Object.fromEntries(Object.entries(values).map(([path, value]) => [path, value ?? undefined]));
    const entryChanges = (field: string): EntryChanges<Json> => {
      const own = gaps.filter((gap) => gap.field === field);
      return {
        added: own.filter((gap) => gap.observed === null).map((gap) => gap.desired),
        changed: own.filter((gap) => gap.observed !== null && gap.desired !== null).map((gap) => gap.desired),
        removed: own.filter((gap) => gap.desired === null).map((gap) => gap.observed),
      };
    };
    const lists = Object.keys(kind.fields).filter((path) => kind.fields[path]?.form === 'list');
    const edited = gaps[0]?.field ?? '';
    try {
      await kind.updates[edited]?.({
        ...this.#target(),
        spec,
        changed: Object.fromEntries(gaps.map(({ field }) => [field, spec[field]])),
        lists: Object.fromEntries(lists.map((field) => [field, entryChanges(field)])),
        placeOf: placeOfTarget(desire),
      });
    } catch (error) {
      throw lists.includes(edited) ? asLag(error) : error;
    }
  }

  async #stop(action: ActionOf<'stop'>): Promise<void> {
    const failure = await this.#try(action, 'stop it', () => this.#facts.kind.power?.stop(this.#target()));
    const { restart } = this.#state;
    const settlesAt = this.#session.clock() + this.#session.lagWindowMs;
    this.#set({
      restart: failure && failure.class !== 'unknown' ? action.earlier : restart && { ...restart, settlesAt },
    });
  }

  async #start(action: Attempt): Promise<void> {
    const failure = await this.#try(action, 'start it', () => this.#facts.kind.power?.start(this.#target()));
    const { restart } = this.#state;
    if (!restart) return;
    if (!failure) this.#set({ restart: { ...restart, phase: 'starting' } });
    else if (
      this.#isLasting(action, failure) &&
      Object.keys(restart.previous).length > 0 &&
      !this.#facts.record.deletion
    ) {
      this.#giveUpRestart(failure);
      this.#set({ restart: { ...restart, phase: 'reverting' } });
    }
  }

  async #delete(action: Attempt): Promise<void> {
    const { kind, record } = this.#facts;
    const target = this.#target();
    const failure = await this.#try(action, `delete ${target.id}`, async () => {
      try {
        await kind.delete(target, this.#facts.desire.may.update ? this.#facts.desire.values : {});
      } catch (error) {
        const blockers =
          classify(error).class === 'blocked' ? await kind.blockers?.(target).catch(() => []) : undefined;
        if (error instanceof Error && blockers?.length)
          error.message += ` In its way: ${blockers.slice(0, 10).join(', ')}.`;
        throw error;
      }
    });
    const settlesAt = this.#session.clock() + this.#session.lagWindowMs;
    const answered = failure && failure.class !== 'unknown';
    this.#setExternal({ removal: answered ? record.state.external?.removal : { accepted: !failure, settlesAt } });
  }

  /** Runs one attempt, notes it in the history, and sets the backoff that keeps it from being repeated too soon. */
  async #try(
    { label, digest }: Attempt,
    summary: string,
    call: () => unknown,
    changes?: Parameters<Session['note']>[0]['changes'],
  ): Promise<Failure | undefined> {
    const { clock, random, note } = this.#session;
    const previous = this.#state.backoffs?.[label];
    let failure: Failure | undefined;
    try {
      await call();
      note({ type: 'action', message: `${summary.replace(/^\w+/, (verb) => PAST[verb] ?? verb)}.`, changes });
    } catch (error) {
      const classed = classify(error);
      failure = { ...classed, message: `Could not ${summary}: ${classed.message}`.slice(0, 1500) };
      if (failure.class !== 'throttled' && failure.message !== previous?.failure?.message)
        note({ type: 'failure', message: failure.message });
    }
    this.#set({
      backoffs: { ...this.#state.backoffs, [label]: nextBackoff(previous, digest, failure, clock(), random()) },
    });
    return failure;
  }

  #isLasting({ label }: Attempt, failure: Failure | undefined): failure is Failure {
    const backoff = this.#state.backoffs?.[label];
    const overdue = backoff !== undefined && outlastsLag(backoff, this.#session.lagWindowMs, this.#session.clock());
    return (
      failure !== undefined &&
      (failure.class === 'refused' || (overdue && failure.class !== 'throttled' && failure.class !== 'unknown'))
    );
  }

  #giveUpRestart({ message }: Failure): void {
    const backoffs = Object.entries(this.#state.backoffs ?? {}).filter(([label]) => label === 'create');
    this.#set({
      refusedRestart: { generation: this.#facts.record.generation, message },
      consent: undefined,
      backoffs: Object.fromEntries(backoffs),
    });
  }

  /** AWS does not know something that we referred to, so its own pass may have work to do. */
  #wakeTargets(): void {
    this.#session.send(...lookAt(Object.keys(this.#state.holds ?? {}).map((key) => ({ key, cause: 'retry' }))));
  }

  /** The targets, present and former, whose outputs this action changes. */
  #wakeAltered(action: Action): void {
    const { kind, record } = this.#facts;
    const touches = ({ field }: ReferenceSite): boolean =>
      action.type === 'update'
        ? action.edits.some((edit) => edit.gaps.some((gap) => gap.field === field))
        : action.type === 'create' || action.type === 'delete';
    const keys = [record.state, this.#state].flatMap(({ choices }) =>
      alteredTargets(kind.references.filter(touches), choices),
    );
    this.#session.send(...lookAt([...new Set(keys)].map((key) => ({ key, cause: 'retry' }))));
  }

  #culprit(): { principal: string | undefined; call: string | undefined; callTime: string | undefined } {
    const { actor } = this.#facts;
    return { principal: actor?.principal, call: actor?.call, callTime: actor?.time };
  }

  #target(): Target<unknown> {
    const { presence } = this.#facts;
    if (presence.is !== 'present') throw new Error('There is no resource to act on');
    return {
      cloud: this.#session.cloudAt(presence.place),
      id: presence.sighting.id,
      observed: presence.sighting.observed,
    };
  }

  #set(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
  }

  #setExternal(change: Partial<External>): void {
    const { external } = this.#state;
    this.#set({ external: external && { ...external, ...change } });
  }
}

const PAST: Record<string, string> = {
  create: 'Created',
  change: 'Changed',
  stop: 'Stopped',
  start: 'Started',
  delete: 'Deleted',
  write: 'Wrote',
  remove: 'Removed',
};
