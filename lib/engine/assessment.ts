import { classify } from '../aws/failures.ts';
import { typeOfKey } from '../model/key.ts';
import type { Failure, ResourceRecord } from '../model/record.ts';
import type { Brake } from '../store/store.ts';
import { type Assessment, driverOf, type PassContext } from './driver.ts';
import { describeBrake, pauseVerdict } from './pause.ts';

export type Assessed = Assessment & { unread?: Failure | undefined };

/**
 * A worker that stalls past its lease can still write a child that its parent has since given up. No write is
 * conditional on two items, so the child checks, before its first pass has made or taken on anything.
 */
async function cameTooLate(
  { key, controller, deletion, state }: ResourceRecord,
  { store }: PassContext,
): Promise<boolean> {
  if (!controller || deletion || state.stamp !== undefined) return false;
  const parent = await store.get(controller);
  const { children } = parent?.state ?? {};
  return !parent || parent.deletion !== undefined || (children !== undefined && !Object.values(children).includes(key));
}

/** What the record's driver would do, as far as pauses allow. Passes, audits and plans all decide here. */
export async function assess(
  record: ResourceRecord,
  context: PassContext,
  brake: Brake | undefined,
): Promise<Assessed> {
  const { state } = record;
  if (await cameTooLate(record, context))
    return { state, verdict: { reason: 'Deleting', message: 'It is no longer composed.' }, finished: true };
  const paused = await pauseVerdict(context.store, record);
  if (paused) return { state, verdict: paused };

  const topics = new Set<string>();
  const subscribe = (...added: string[]): Promise<void> => {
    for (const topic of added) topics.add(topic);
    return context.subscribe(...added);
  };
  const edges = (kept: boolean | undefined): string[] =>
    [...new Set([...topics, ...((kept && state.edges) || [])])].sort();
  let assessment: Assessment;
  try {
    const driver = driverOf(context.catalog, typeOfKey(record.key));
    if (!driver) throw new Error('this release does not know the kind');
    assessment = await driver.assess(record, { ...context, subscribe });
  } catch (error) {
    const unread = classify(error);
    const wake = unread.class === 'refused' ? undefined : (unread.retryAt ?? 'poll');
    return {
      state: { ...state, edges: edges(true) },
      verdict: { reason: 'ObserveFailed', message: unread.message },
      wake,
      unread,
    };
  }

  const { step, verdict } = assessment;
  if (!brake || !step || step.bookkeeping)
    return { ...assessment, state: { ...assessment.state, edges: edges(assessment.keepsEdges) } };
  const message = `${describeBrake(brake)} After "trueup resume --all" it will ${step.summary}.`;
  return {
    state: { ...state, edges: edges(true) },
    verdict: { ...verdict, reason: 'InstallationPaused', message },
    drift: assessment.drift,
  };
}
