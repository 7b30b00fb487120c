import type { Key } from './key.ts';
import type { Difference } from './status.ts';

/**
 * `adopt`: take on a resource that exists. `forget`: drop the record and leave AWS as it is. `store`: only the table
 * changes. `wait`: something that it needs is missing. `stuck`: a person must act.
 */
export const PLANNED_ACTIONS = [
  'create',
  'adopt',
  'update',
  'restart',
  'replace',
  'delete',
  'forget',
  'store',
  'wait',
  'stuck',
] as const;
export type PlannedAction = (typeof PLANNED_ACTIONS)[number];

/** What applying would do to one resource. One that would not change has no entry. */
export type PlannedChange = {
  key: Key;
  /** The claim or composite that composed it. */
  controller?: Key | undefined;
  action: PlannedAction;
  /** Some of it would wait for `approve`. */
  needsApproval: boolean;
  message: string;
  differences: Difference[];
};
