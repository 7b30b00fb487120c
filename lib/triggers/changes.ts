import { isObject, sameJson } from '../model/json.ts';
import { type Key, parseKey, typeOfKey } from '../model/key.ts';
import {
  type Cause,
  chunks,
  type Envelope,
  lookAt,
  MOST_KEYS_IN_A_MESSAGE,
  topics,
  type Wakeup,
} from '../model/message.ts';
import type { RecordChange, ResourceRecord } from '../model/record.ts';
import { type Condition, conditionOf, isReady, type Sync } from '../model/status.ts';

type Image = ResourceRecord | undefined;

/** The `detail` of an event on our own bus. `condition` is null once the record is gone. */
export type ConditionEvent = {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string | undefined;
  externalName?: string | undefined;
  sync: Sync;
  condition: Condition | null;
  previous: Pick<Condition, 'status' | 'reason'> | null;
};

export const EVENT_SOURCE = 'trueup';
export const EVENT_TYPE = 'Condition Changed';

const reasonOf = (record: Image): string | undefined => conditionOf(record?.status, 'Synced')?.reason;

/** All that those who refer to a record can see of it. An AWS resource shows nothing until its first pass. */
function outwardFace(record: Image): unknown {
  if (!record) return undefined;
  const { status, labels, deletion, generation, spec, state } = record;
  const managed = isObject(spec.forProvider);
  const stuck = status.sync === 'dirty' || Boolean(state.waitingFor?.length) || reasonOf(record) === 'ReconcilePaused';
  if (managed && !status.externalName && !stuck && !deletion && generation === 1) return undefined;
  return [
    isReady(status),
    status.externalName,
    status.atProvider,
    status.details,
    labels,
    Boolean(deletion),
    state.waitingFor,
    managed || generation,
  ];
}

function topicsOf(record: Image): string[] {
  if (!record) return [];
  const type = typeOfKey(record.key);
  const labels = Object.entries(record.labels).map(([name, value]) => topics.label(type, name, value));
  return [
    topics.record(record.key),
    topics.type(type),
    ...labels,
    ...(record.controller ? [topics.composed(type, record.controller)] : []),
  ];
}

function notifications({ before, after }: RecordChange): string[] {
  const bound = (record: Image): string[] => (record?.state.external?.bound ? (record.state.bindings ?? []) : []);
  const holding = sameJson(bound(before), bound(after)) ? [] : [...bound(before), ...bound(after)];
  const visible = sameJson(outwardFace(before), outwardFace(after)) ? [] : [...topicsOf(before), ...topicsOf(after)];
  return [...visible, ...holding.map(topics.holder)];
}

function wakeups({ before, after }: RecordChange): Wakeup[] {
  const record = after ?? before;
  const wake = (keys: (Key | undefined)[], cause: Cause): Wakeup[] =>
    keys.flatMap((key) => (key ? [{ key, cause }] : []));
  const asked =
    after &&
    (after.generation !== before?.generation || (after.approval && !sameJson(after.approval, before?.approval)));
  const pauseChanged = (reasonOf(before) === 'ReconcilePaused') !== (reasonOf(after) === 'ReconcilePaused');
  const reported =
    before && (!after || (after.generation === before.generation && !sameJson(before.status, after.status)));
  const leaving = !after || (after.deletion && !before?.deletion);
  const tookOn =
    after?.state.external?.origin !== 'created' && after?.state.external?.bound !== before?.state.external?.bound;
  const letGo = Object.keys({ ...before?.state.holds, ...(tookOn && after?.state.holds) }).filter(
    (key) => leaving || tookOn || !after?.state.holds?.[key],
  );
  return [
    ...wake(asked ? [after.key] : [], 'spec'),
    ...wake(pauseChanged ? Object.values(record?.state.children ?? {}) : [], 'dependency'),
    ...wake(reported ? [record?.controller] : [], 'dependency'),
    ...wake(letGo, 'dependant'),
  ];
}

function conditionEvents({ before, after }: RecordChange): ConditionEvent[] {
  const record = after ?? before;
  if (!record) return [];
  const { kind, name, namespace } = parseKey(record.key);
  const about = {
    apiVersion: record.apiVersion,
    kind,
    name,
    namespace,
    externalName: record.status.externalName,
    sync: record.status.sync,
  };
  if (!after) return [{ ...about, condition: null, previous: null }];
  return after.status.conditions.flatMap((condition) => {
    const was = conditionOf(before?.status, condition.type);
    const same = was?.status === condition.status && was.reason === condition.reason;
    return same ? [] : [{ ...about, condition, previous: was ? { status: was.status, reason: was.reason } : null }];
  });
}

/** A pure function from records' old and new images to wake-ups and published events. */
export function reactTo(changes: RecordChange[]): { envelopes: Envelope[]; events: ConditionEvent[] } {
  const notified = chunks([...new Set(changes.flatMap(notifications))], MOST_KEYS_IN_A_MESSAGE);
  const woken = new Map(changes.flatMap(wakeups).map((wakeup) => [`${wakeup.cause} ${wakeup.key}`, wakeup]));
  return {
    envelopes: [
      ...lookAt([...woken.values()]),
      ...notified.map((some): Envelope => ({ message: { type: 'notify', topics: some }, lane: 'fast' })),
    ],
    events: changes.flatMap(conditionEvents),
  };
}
