import type { Json, JsonObject } from './json.ts';

export const SYNC_STATES = ['clean', 'converging', 'dirty', 'unknown'] as const;
export type Sync = (typeof SYNC_STATES)[number];
export type Change = 'in-place' | 'restart' | 'replace';

/** Every reason of the `Synced` condition, with the sync state that it implies. */
export const REASONS = {
  ReconcileSuccess: 'clean',
  Creating: 'converging',
  Updating: 'converging',
  Restarting: 'converging',
  Replacing: 'converging',
  Deleting: 'converging',
  Approved: 'converging',
  Confirming: 'converging',
  Retrying: 'converging',
  Fight: 'converging',
  WaitingForReference: 'converging',
  WaitingForDependants: 'converging',
  WaitingForDefinition: 'converging',
  WaitingForComposition: 'converging',
  RequiresRestart: 'dirty',
  RequiresReplacement: 'dirty',
  RequiresApproval: 'dirty',
  UpdateNotAllowed: 'dirty',
  Conflict: 'dirty',
  CreateUncertain: 'dirty',
  ExternalNotFound: 'dirty',
  ReferenceCycle: 'dirty',
  ReconcileError: 'dirty',
  InvalidSpec: 'dirty',
  RenderFailed: 'dirty',
  InstallationPaused: 'dirty',
  NotObserved: 'unknown',
  ObserveFailed: 'unknown',
  ReconcilePaused: 'unknown',
  ChildPaused: 'unknown',
} as const satisfies Record<string, Sync>;
export type Reason = keyof typeof REASONS;

export type Readiness = 'Available' | 'Creating' | 'Deleting' | 'Unavailable';

export type Condition = {
  type: 'Ready' | 'Synced';
  status: 'True' | 'False' | 'Unknown';
  reason: Reason | Readiness;
  message: string;
  observedGeneration: number;
  lastTransitionTime: string;
};

/** `null` stands for a value that is absent. `resource` names the child, where a composite quotes one. */
export type Difference = { path: string; desired: Json; observed: Json; change: Change; resource?: string };

/** The change that `approve` would consent to. */
export type PendingApproval = { digest: string; summary: string };

export interface Status {
  sync: Sync;
  conditions: Condition[];
  differences: Difference[];
  approval?: PendingApproval | undefined;
  externalName?: string | undefined;
  atProvider?: JsonObject | undefined;
  /** Shown beside the rest: what a composite's patches wrote, its revision, its children. */
  details?: JsonObject | undefined;
}

/** What a pass concluded. Members that are left out keep what the status said before. */
export interface Verdict
  extends Partial<Pick<Status, 'approval' | 'differences' | 'externalName' | 'atProvider' | 'details'>> {
  reason: Reason;
  message: string;
  ready?: { reason: Readiness; message?: string | undefined };
}

const SYNCED = { clean: 'True', converging: 'False', dirty: 'False', unknown: 'Unknown' } as const;
const LONGEST_MESSAGE = 2000;
const MOST_DIFFERENCES = 100;
const LONGEST_VALUE = 1000;

export function conditionOf(status: Status | undefined, type: Condition['type']): Condition | undefined {
  return status?.conditions.find((condition) => condition.type === type);
}

export function isReady(status: Status | undefined): boolean {
  return conditionOf(status, 'Ready')?.status === 'True';
}

function abridged(value: Json): Json {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : value;
}

/** Bounded, so that no status can push its record past the size of an item. */
export function abridgeDifferences(differences: Difference[]): Difference[] {
  return differences
    .slice(0, MOST_DIFFERENCES)
    .map((each) => ({ ...each, desired: abridged(each.desired), observed: abridged(each.observed) }));
}

export function nextStatus(previous: Status | undefined, verdict: Verdict, generation: number, now: number): Status {
  const { reason, message, ready, differences = [], approval, ...outputs } = verdict;
  const condition = (type: Condition['type'], next: Pick<Condition, 'status' | 'reason' | 'message'>): Condition => {
    const before = conditionOf(previous, type);
    const lastTransitionTime = before?.status === next.status ? before.lastTransitionTime : new Date(now).toISOString();
    return {
      type,
      ...next,
      message: next.message.slice(0, LONGEST_MESSAGE),
      observedGeneration: generation,
      lastTransitionTime,
    };
  };
  const readiness = ready ?? { reason: 'Creating' };
  const readyCondition =
    (ready ? undefined : conditionOf(previous, 'Ready')) ??
    condition('Ready', {
      status: readiness.reason === 'Available' ? 'True' : 'False',
      reason: readiness.reason,
      message: readiness.message ?? '',
    });
  const sync = REASONS[reason];
  return {
    ...previous,
    ...outputs,
    sync,
    conditions: [readyCondition, condition('Synced', { status: SYNCED[sync], reason, message })],
    differences: abridgeDifferences(differences),
    approval,
  };
}
