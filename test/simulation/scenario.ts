import type { Checkpoint, Simulation } from './simulation.ts';

/** What the author wants: the first or second form of the spec, and a value for its tag `team`. */
export interface Wish {
  at: 0 | 1;
  team?: string | undefined;
}

/** What a scenario does and sees in one simulation. It looks only at the sandbox's own state. */
export interface Cast {
  /** How the cloud differs from the wish. `final` is false while only what a status has claimed can be asked. */
  mismatch(wish: Wish, final: boolean): Promise<string | undefined>;
  /** What still exists of the subject. */
  remains(): Promise<string[]>;
  /** An outsider's acts. They may fail, as when there is nothing to change. */
  drift(): Promise<unknown>;
  remove(id?: string): Promise<unknown>;
}

/** One resource or claim in two forms, in an account that also holds other people's resources. */
export interface Scenario {
  title: string;
  /** `Kind/name`. */
  subject: string;
  /** What going from the first form to the second takes, if there is a second. */
  change: string | undefined;
  /** Whether the spec can go back from the second form to the first. */
  reversible: boolean;
  /** The needs are ready, and the subject has not been applied. */
  prepared: Checkpoint;
  /** Nothing of ours exists. Missing where the subject names its needs by literal id. */
  bare: Checkpoint | undefined;
  needs: any[];
  /** The subject's manifests. */
  manifests(wish: Wish, bySelector?: boolean): any[];
  /** The most resources without an owner tag that a run with no fault ever has, by type. */
  untagged: Record<string, number>;
  /** Someone else's resource has the subject's name, so it can only ever be a `Conflict`. */
  squatted?: boolean;
  cast(simulation: Simulation): Cast;
}

/** A scenario that is built when it is first needed. It is undefined if AWS would not let it be undone. */
export interface Recipe {
  kind: string;
  title: string;
  change: string | undefined;
  build(): Promise<Scenario | undefined>;
}
