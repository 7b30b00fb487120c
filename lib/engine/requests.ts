import { type Key, shortKey, typeOfKey } from '../model/key.ts';
import { PAUSED } from '../model/owner.ts';
import type { Mark, ResourceRecord } from '../model/record.ts';
import { nextStatus } from '../model/status.ts';
import { nextGeneration, refuseComposed } from './admission.ts';
import { type Context, driverOf } from './driver.ts';

/** The record as it is afterwards, why the request was refused, or undefined if there is no such resource. */
export type Answer = { record: ResourceRecord } | { refusal: string } | undefined;

/** Gives the record as it should be, a refusal, or undefined if it is so already. */
type Edit = (current: ResourceRecord, mark: Mark) => ResourceRecord | string | undefined;

async function request(key: Key, by: string, message: string, { store, clock }: Context, edit: Edit): Promise<Answer> {
  const mark = { by, at: clock(), tableId: await store.table.id() };
  let refusal: string | undefined;
  const { before, after } = await store.update(key, (current) => {
    const edited = current && edit(current, mark);
    refusal = typeof edited === 'string' ? edited : undefined;
    return typeof edited === 'string' ? undefined : edited;
  });
  if (refusal) return { refusal };
  if (after)
    await store.addHistory(key, [{ time: new Date(mark.at).toISOString(), type: 'request', message, principal: by }]);
  return before && { record: after ?? before };
}

export interface DeletionOptions {
  /** Remove the owner tag and the record, and leave the resource. */
  release?: boolean | undefined;
  /** The claim or composite that asks, for its own child. */
  controller?: Key | undefined;
}

export async function requestDeletion(
  key: Key,
  by: string,
  context: Context,
  { release, controller }: DeletionOptions = {},
): Promise<Answer> {
  const record = await context.store.get(key);
  const refusal = record && (await driverOf(context.catalog, typeOfKey(key))?.refuseDeletion?.(record, context));
  if (refusal) return { refusal };
  return request(key, by, release ? 'Asked to release it.' : 'Asked to delete it.', context, (current, mark) => {
    const marked = current.deletion?.tableId === mark.tableId && Boolean(current.deletion.release) === Boolean(release);
    return (
      refuseComposed(current, controller) ??
      (marked ? undefined : nextGeneration({ ...current, deletion: { ...mark, release } }, mark.at))
    );
  });
}

/** Consents once, to exactly the change whose digest the status shows. */
export function requestApproval(key: Key, digest: string, by: string, context: Context): Promise<Answer> {
  return request(key, by, `Approved the change ${digest}.`, context, (current, mark) => {
    const pending = current.status.approval;
    if (!pending)
      return current.approval?.digest === digest ? undefined : `${shortKey(key)} has no change that waits for approval`;
    if (pending.digest !== digest) return `the change that waits is now another: ${pending.summary}`;
    const verdict = { reason: 'Approved' as const, message: pending.summary, differences: current.status.differences };
    return {
      ...current,
      approval: { ...mark, digest },
      status: nextStatus(current.status, verdict, current.generation, mark.at),
    };
  });
}

/** Works on composed children too. Resuming also removes the annotation, which the next apply may bring back. */
export function requestPause(key: Key, paused: boolean, by: string, context: Context): Promise<Answer> {
  return request(key, by, paused ? 'Paused it.' : 'Resumed it.', context, (current, mark) => {
    if (paused) return current.paused ? undefined : nextGeneration({ ...current, paused: mark }, mark.at);
    const { [PAUSED]: annotation, ...others } = current.annotations;
    if (!current.paused && annotation !== 'true') return undefined;
    return nextGeneration({ ...current, paused: undefined, annotations: others }, mark.at);
  });
}
