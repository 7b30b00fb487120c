import type { EC2Client } from '@aws-sdk/client-ec2';
import type { IAMClient } from '@aws-sdk/client-iam';
import type { AwsTag } from '../../lib/kinds/tags.ts';
import type { Change } from '../../lib/model/status.ts';

/**
 * What a fixture is given. Each test has a stage of its own, but on moto and AWS all stages share one account, so
 * every name that AWS wants unique must come from `name`.
 */
export interface Stage {
  /** An outsider's clients: their calls count as someone else's. */
  readonly ec2: EC2Client;
  readonly iam: IAMClient;
  readonly account: string;
  readonly region: string;
  readonly cloud: 'sandbox' | 'moto' | 'aws';
  /** A name that no other stage uses. The resource under test is called `name('it')`. */
  name(short: string): string;
  /** `{name: name(short)}`, for a `*Ref` from one need to another. */
  ref(short: string): { name: string };
  /** The external name of a need, such as `id('VPC/main')`. Not known yet inside `needs` itself. */
  id(need: string): string;
  /** A member of a need's `status.atProvider`, by dotted path. */
  output(need: string, path: string): any;
  /** What `prepare` returned. */
  readonly made: Record<string, any>;
  /** Undoes something of `prepare` once the resource under test is gone, and before the needs go. */
  afterwards(undo: () => Promise<unknown>): void;
}

export type Lazy<Value> = Value | ((stage: Stage) => Value);

/** Fields by the paths that the kind declares, such as `metadataOptions.httpTokens`. `undefined` takes one out. */
export type Fields = Record<string, unknown>;

/** The steps that are run for each field. */
export type FieldStep = 'create' | 'change' | 'drop' | 'drift';

/** The steps that are run once for a kind, on its base spec. */
export type KindStep =
  | 'lifecycle'
  | 'tags'
  | 'outside-deletion'
  | 'observe-only'
  | 'adoption'
  | 'empty-table'
  | 'short-pages'
  | 'concurrency'
  | 'lost-reply';

/** Why something is left out: one reason for all of it, or one for each step. It is shown beside the skipped test. */
export type Skips<Step extends string> = string | Partial<Record<Step, string>>;

export interface Setting {
  /**
   * What trueup applies first, as `forProvider` by `Kind/short-name`: `{'VPC/main': {cidrBlock: '10.0.0.0/16'}}`.
   * The region is filled in.
   */
  needs?: Lazy<Record<string, object>>;
  /** Makes, after the needs, what no kind can. Its result is merged into `stage.made`. */
  prepare?(stage: Stage): Promise<object | undefined>;
}

/** One field's samples. Its `needs` and `prepare` add to the fixture's. */
export interface Sample<Seen> extends Setting {
  /**
   * The resource is created with the first, changed to the second, and then the field is dropped. Give only one where
   * AWS knows no other. Write references as literal ids: the suite also tries them as `*Ref`.
   */
  values: Lazy<[unknown, unknown] | [unknown]>;
  /** The field's value, out of what `Fixture.read` gave or by a further direct SDK call. Absent is `undefined`. */
  read(seen: Seen, stage: Stage, id: string): unknown;
  /** What `read` gives for each value, where that is not the value itself. `expect`'s matchers work here. */
  shown?: Lazy<[unknown, unknown] | [unknown]>;
  /**
   * What `read` gives once the field is dropped, where that is not what follows from the declaration: its `default`
   * (`undefined` for `null`), `[]` for an owned list, and otherwise the value that it had.
   */
  dropped?: Lazy<unknown>;
  /** Laid over the base spec for this field: one for both values, or one for each. The last stays for the drop. */
  with?: Lazy<Fields | [Fields, Fields]>;
  /** What going from the first value to the second takes. Needed where the field or its `with` leaves that open. */
  change?: Change;
  /** What going back takes, where it is not the same. A field is drifted only if both ways are in place. */
  back?: Change;
  /** How an outsider changes it from the first value. By default, with the kind's own update and the second value. */
  drift?(stage: Stage, id: string, seen: Seen): Promise<unknown>;
  /** Steps that AWS itself rules out. */
  impossible?: Partial<Record<Exclude<FieldStep, 'create'>, string>>;
  /** What moto lacks. */
  moto?: Skips<FieldStep>;
}

/**
 * All that the contract suite and the fault simulation must be told of a kind. It is the default export of
 * `fixtures/KIND-in-kebab-case.ts`, such as `vpc-cidr-block.ts`; letter case and dashes don't count in finding it.
 */
export interface Fixture<Seen = any> extends Setting {
  /** The least that makes a resource, without `region` and `tags`. */
  spec: Lazy<Fields>;
  /**
   * Reads the resource by a direct SDK call, never through the kind. `id` is the id that the kind's `create` returns.
   * For one that is gone (terminated, deleted), give `undefined` or let AWS's "not found" error through.
   */
  read(stage: Stage, id: string): Promise<Seen | undefined>;
  /** Its tags. By default, the `Tags` of what `read` gave. */
  tags?(seen: Seen, stage: Stage, id: string): AwsTag[] | undefined | Promise<AwsTag[] | undefined>;
  /** How an outsider deletes it. */
  remove(stage: Stage, id: string, seen: Seen): Promise<unknown>;
  /** One for each declared field, but for a setting that only turns an owned list off: the list's samples serve it. */
  fields: Record<string, Sample<Seen>>;
  /** Steps that AWS itself rules out. */
  impossible?: Partial<Record<KindStep, string>>;
  /** What moto lacks. A field step that is named here is skipped for every field. */
  moto?: Skips<KindStep | FieldStep>;
}

/** Only infers `Seen` from `read`, which should come before `fields`. */
export function fixture<Seen>(given: Fixture<Seen>): Fixture<Seen> {
  return given;
}
