import type { Place } from './cloud.ts';
import type { Json, JsonObject } from './json.ts';
import type { Key } from './key.ts';
import type { Status } from './status.ts';

export type Tags = Record<string, string>;

/** A spec's fields by dotted path, such as `metadataOptions.httpTokens`. */
export type Values = { [path: string]: Json | undefined };

/** What the author declared. Any change to it starts a new generation. */
export interface Authored {
  apiVersion: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  spec: JsonObject;
  /** The claim or composite that composed this resource. Only it may edit or delete the resource. */
  controller?: Key | undefined;
  /** Set if it was applied by itself, as an export is, before its controller took it over. */
  takenOver?: TakeOver | undefined;
  /** The name given to `apply --set`. */
  set?: string | undefined;
}

/** `digest` tells the manifest that it had then. `kept` are the fields of that manifest that no render has set. */
export type TakeOver = { digest: string; kept: string[][] };

/** A person's request. It holds only in the table that took it, so a restored table voids it. */
export interface Mark {
  by: string;
  at: number;
  tableId: string;
}

/** One resource as stored. The API writes all but `state` and `status`, which belong to the pass. */
export interface ResourceRecord extends Authored {
  key: Key;
  /** Random, and new with each write. Every write is conditional on it. */
  version: string;
  uid: string;
  generation: number;
  createdAt: number;
  changedAt: number;
  /** With `release`, the owner tag is removed and the resource stays. */
  deletion?: (Mark & { release?: boolean | undefined }) | undefined;
  approval?: (Mark & { digest: string }) | undefined;
  /** Set by `pause`, apart from the annotation, so that a pipeline's next apply does not end an emergency stop. */
  paused?: Mark | undefined;
  state: State;
  status: Status;
}

/** A record's images before and after one write. */
export type RecordChange = { before: ResourceRecord | undefined; after: ResourceRecord | undefined };

export interface State {
  /** New with each write by a pass, to tell another pass's write from an edit of the spec. */
  stamp?: string | undefined;
  operation?: Operation | undefined;
  /** The topics on which this resource has an edge. */
  edges?: string[] | undefined;
  /** The resources that must outlive this one. A weak hold ends once this one is being deleted. */
  holds?: Record<Key, 'firm' | 'weak'> | undefined;
  /** The addresses whose binding this resource has or is about to take. */
  bindings?: string[] | undefined;
  waitingFor?: Key[] | undefined;
  backoffs?: Record<string, Backoff> | undefined;
  /** The last generation that was clean. */
  converged?: number | undefined;
  /** The resources that a claim or composite has composed, by template name. */
  children?: Record<string, Key> | undefined;
  /** Whatever else a driver of something other than an AWS resource must remember. */
  notes?: JsonObject | undefined;

  external?: External | undefined;
  intent?: Intent | undefined;
  /** Ids that this resource once had, newest last. */
  retired?: string[] | undefined;
  /** The external-name annotation that has been honoured. */
  adopted?: string | undefined;
  /** What each reference resolved to, by its path. */
  choices?: Record<string, Choice[]> | undefined;
  /** The fields and tags that we have applied, so that dropping one undoes it. */
  applied?: string[] | undefined;
  lateInitialized?: Values | undefined;
  /** Writes that no read has shown yet, by path. */
  unconfirmed?: Record<string, UnconfirmedWrite> | undefined;
  /** What `approve` consented to: digests of the desired values, by path. */
  consent?: Record<string, string> | undefined;
  restart?: Restart | undefined;
  /** A restart that AWS refused. It is not tried again unasked. */
  refusedRestart?: { generation: number; message: string } | undefined;
  drift?: Drift | undefined;
  /** The name of the connection secret that we wrote. */
  secret?: string | undefined;
}

/** What a worker is about to do, and its lease. */
export interface Operation {
  step: string;
  since: number;
  until: number;
}

export type Choice = { key: Key; value: string };

export type FailureClass = 'throttled' | 'unknown' | 'missing' | 'exists' | 'blocked' | 'spent' | 'refused';
export type Failure = { class: FailureClass; message: string; retryAt?: number | undefined };

/** Holds back the repeat of one action. It lapses when `digest`, which says what the action would do, changes. */
export interface Backoff {
  digest: string;
  attempts: number;
  since: number;
  until: number;
  failure?: Failure | undefined;
}

export interface CreateRequest {
  name: string;
  values: Values;
  tags: Tags;
  token: string;
}

/** A create that may have been sent. */
export interface Intent {
  place: Place;
  request: CreateRequest;
  /** Known beforehand where the id follows from the spec. */
  id?: string | undefined;
  sentAt: number;
  /** From this time, a read that finds nothing shows that no send took effect. */
  settlesAt: number;
}

export interface External {
  id: string;
  place: Place;
  /** Tells a resource from a later one of the same name. */
  uid?: string | undefined;
  /** Its create may have taken effect more than once, so lagging reads can show one that was deleted in between. */
  resent?: boolean | undefined;
  /** Until this time, a read that finds nothing may just be lagging. */
  settlesAt: number;
  /** Digests of the fields that only a create can set. */
  recorded: Record<string, string>;
  /** A digest of what made it unique, to tell whether creating it again could make a second. */
  fingerprint?: string | undefined;
  /** A digest of the values that it was created from, kept until a read shows no cause to replace it. */
  unproven?: string | undefined;
  /** `observed`: only watched. `shared`: a relation that another spec holds. */
  origin: 'created' | 'adopted' | 'observed' | 'shared';
  /** `sent`: no read has shown it. `seen`: it has never been ready. */
  progress: 'sent' | 'seen' | 'usable';
  /** Its first updates are still part of creating it. */
  finishing?: boolean | undefined;
  bound?: boolean | undefined;
  /** The owner tag that it had when we took it over, which lagging reads may still show. */
  formerOwners?: string[] | undefined;
  /** A delete that may have been sent, and the time until which reads may not show it. */
  removal?: { accepted: boolean; settlesAt: number } | undefined;
  /** Its create gave a secret that is not yet known to be stored. */
  secretPending?: boolean | undefined;
  /** Entries of owned lists that it had when we took it on. */
  inherited?: string[] | undefined;
}

export interface UnconfirmedWrite {
  /** A digest of the value last written. */
  value: string;
  /** How many values in turn were written since a read last caught up. */
  inFlight: number;
  until: number;
}

/** Recorded before an instance is stopped, so that whoever comes next starts it again. */
export interface Restart {
  phase: 'stopping' | 'stopped' | 'reverting' | 'starting';
  /** What to go back to if it will not start with the new values. `null` is unset. */
  previous: Values;
  /** Until this time, a read that shows it running may predate the stop. */
  settlesAt: number;
}

/** Recent outside changes, to notice a field that someone keeps changing back. */
export interface Drift {
  foundAt: number;
  repaired: boolean;
  rounds: number;
  paths: string[];
  principals: string[];
  /** Whether an event has said who made the latest one. */
  attributed: boolean;
}
