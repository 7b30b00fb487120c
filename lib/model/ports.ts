import type { Envelope } from './message.ts';

export type Clock = () => number;

/** Uniform in [0, 1). */
export type Random = () => number;

export interface Queue {
  send(envelopes: Envelope[]): Promise<void>;
}

/** Every custom metric, with its unit. None has a dimension but the installation, so their number is fixed. */
export const METRICS = {
  ResourcesClean: 'Count',
  ResourcesConverging: 'Count',
  ResourcesDirty: 'Count',
  ResourcesUnknown: 'Count',
  DriftFound: 'Count',
  DriftRepaired: 'Count',
  DriftUnannounced: 'Count',
  TimeToConverge: 'Milliseconds',
  TimeToRepair: 'Milliseconds',
  Throttles: 'Count',
  StrayResources: 'Count',
} as const;
export type MetricName = keyof typeof METRICS;
export const METRIC_NAMESPACE = 'trueup';
export const METRIC_DIMENSION = 'installation';

export interface Telemetry {
  metric(name: MetricName, value: number): void;
  log(level: 'info' | 'warn' | 'error', message: string, details?: Record<string, unknown>): void;
}

/** What is fixed when trueup is deployed or started. */
export interface Installation {
  name: string;
  account: string;
  region: string;
  partition: string;
  /** Kinds that may be applied, such as `Role`. All, if left out. */
  allowedKinds?: string[] | undefined;
  /** A policy ARN that is forced on every role and user as its boundary. */
  permissionsBoundary?: string | undefined;
}

/** The longest that one `reconcile` invocation may run. */
export const RECONCILE_TIMEOUT_MS = 120_000;
/** Outlasts the invocation that took it. */
export const LEASE_MS = RECONCILE_TIMEOUT_MS + 30_000;
/** How long after a write AWS may still answer as if it had not happened. */
export const LAG_WINDOW_MS = 300_000;
/** The session name with which roles are assumed, by which our own calls are known in CloudTrail. */
export const SESSION_NAME = 'trueup';

/** A UUID-shaped id drawn from `random`, so that a seeded run replays. */
export function randomId(random: Random): string {
  const hex = (digits: number): string =>
    Math.floor(random() * 16 ** digits)
      .toString(16)
      .padStart(digits, '0');
  return `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(6)}${hex(6)}`;
}
