import { sameJson } from '../model/json.ts';
import { type Envelope, lookAt, type Wakeup } from '../model/message.ts';
import type { Telemetry } from '../model/ports.ts';
import type { Operation, ResourceRecord } from '../model/record.ts';
import type { Brake } from '../store/store.ts';
import { type Assessed, assess } from './assessment.ts';
import type { Assessment, PassContext, Session } from './driver.ts';
import { Ledger, Overtaken } from './ledger.ts';
import { reportDrift, reportOutcome } from './report.ts';

/** Enough for a replacement with its updates. What needs more goes on in the next pass. */
const MOST_STEPS = 12;
/** A read that fails this often in passing is reported. Before that, what the status says still holds. */
const QUIET_READ_FAILURES = 3;

/** What the passes of one invocation share. */
export interface Invocation extends Omit<PassContext, 'wakeup' | 'subscribe'> {
  tableId: string;
  brake: Brake | undefined;
  telemetry: Telemetry;
  /** A lease for a step, or undefined when too little time is left to take one. */
  lease(step: string): Operation | undefined;
  isLeased(record: ResourceRecord): boolean;
  /** Clouds that may write, for one pass. */
  writer(record: ResourceRecord): Pick<Session, 'cloudAt' | 'writesAccepted'>;
  send(...envelopes: Envelope[]): void;
}

/** When to look again. `again`: soon, for the same cause, since this pass did not get to a verdict. */
export type Sequel = Assessment['wake'] | 'again' | { againAt: number };

/** Assess, record the step with a lease, perform it, and assess again until there is only a verdict to write. */
export async function runPass(wakeup: Wakeup, invocation: Invocation): Promise<Sequel> {
  const stored = await invocation.store.get(wakeup.key);
  if (!stored || (wakeup.cause === 'dependant' && stored.status.sync === 'clean')) return undefined;
  if (invocation.isLeased(stored)) return 'again';
  const ledger = new Ledger(stored, invocation.tableId, invocation);
  try {
    let assessment = await assessAt(ledger, wakeup, invocation);
    if (isPassingFailure(assessment, wakeup)) return retryOf(assessment) ?? 'again';
    const quiet = !assessment.step && !assessment.drift;
    for (let steps = 0; assessment.step; steps++) {
      const lease = invocation.lease(assessment.step.name);
      if (!lease || ledger.superseded || steps === MOST_STEPS) throw await leave(ledger);
      await ledger.begin(assessment, lease);
      reportDrift(assessment, ledger, wakeup, invocation);
      const state = await assessment.step.perform(sessionOf(ledger, invocation));
      ledger.record = { ...ledger.record, state };
      assessment = await assessAt(ledger, { key: wakeup.key, cause: 'retry' }, invocation);
    }
    const tidying = invocation.lease('tidy');
    if (!tidying) throw await leave(ledger);
    await ledger.conclude(assessment, tidying);
    reportDrift(assessment, ledger, wakeup, invocation);
    if (assessment.finished || !quiet || !sameJson(stored.status, ledger.record.status))
      invocation.send(...lookAt((assessment.shownBy ?? []).map((key) => ({ key, cause: 'retry' }))));
    reportOutcome(stored, assessment, ledger, invocation);
    // An event can come before reads show the change that it tells of.
    return assessment.wake ?? (quiet && wakeup.cause === 'event' ? 'recheck' : undefined);
  } catch (error) {
    if (error instanceof Overtaken) return 'again';
    await leave(ledger).catch(() => undefined);
    throw error;
  } finally {
    await invocation.store.addHistory(wakeup.key, ledger.history);
  }
}

/** When a pass is due, if one would do or write anything. This writes nothing itself, so its reads may be old. */
export async function auditOne(stored: ResourceRecord, invocation: Invocation): Promise<Sequel> {
  const atOnce = { againAt: 0 };
  if (stored.state.operation) return invocation.isLeased(stored) ? undefined : atOnce;
  const ledger = new Ledger(stored, invocation.tableId, invocation);
  const context = {
    ...invocation,
    wakeup: { key: stored.key, cause: 'sweep' as const },
    subscribe: async () => undefined,
  };
  const assessment = await assess(ledger.record, context, invocation.brake);
  const due = assessment.step || assessment.finished || !ledger.agreesWith(assessment);
  return due ? (retryOf(assessment) ?? atOnce) : undefined;
}

function assessAt(ledger: Ledger, wakeup: Wakeup, invocation: Invocation): Promise<Assessed> {
  return assess(
    ledger.record,
    { ...invocation, wakeup, subscribe: (...topics) => ledger.addEdges(topics) },
    invocation.brake,
  );
}

function isPassingFailure({ unread }: Assessed, { attempt = 0 }: Wakeup): boolean {
  return unread !== undefined && unread.class !== 'refused' && attempt < QUIET_READ_FAILURES;
}

/** The turn that a throttled read was given. */
function retryOf({ unread }: Assessed): Sequel {
  return unread?.retryAt === undefined ? undefined : { againAt: unread.retryAt };
}

async function leave(ledger: Ledger): Promise<Overtaken> {
  if (ledger.leased) await ledger.release();
  return new Overtaken();
}

function sessionOf(ledger: Ledger, invocation: Invocation): Session {
  return {
    ...invocation,
    record: ledger.record,
    ...invocation.writer(ledger.record),
    save: (state) => ledger.save(state),
    bind: (address) => ledger.bind(address),
    note: (entry) => ledger.note(entry),
  };
}
