import type { Difference } from './status.ts';

export type HistoryEntry = {
  time: string;
  type: 'spec' | 'request' | 'action' | 'failure' | 'drift' | 'status';
  message: string;
  /** Who asked for it, or who made the outside change. */
  principal?: string | undefined;
  /** The AWS call behind an outside change, and when it was made. */
  call?: string | undefined;
  callTime?: string | undefined;
  changes?: { path: string; before: Difference['observed']; after: Difference['desired'] }[] | undefined;
};
