import type { z } from 'zod';
import type { Cloud, Place } from './cloud.ts';
import type { Field, Reference } from './field.ts';
import type { Json, JsonObject } from './json.ts';
import type { Problem } from './problem.ts';
import type { Tags, Values } from './record.ts';

/** Which resources to read: by id, by the value of the owner tag, or all of them for import. */
export type Query = Selection | { by: 'all' };

export interface Selection {
  by: 'id' | 'owner';
  values: string[];
  /** For a kind that makes a call for each value: reports one that failed, so that the others are still answered. */
  unread?: ((value: string, error: unknown) => void) | undefined;
}

/**
 * `pending` ends by itself and takes no update. `unavailable` (a stopped instance) exists but is not usable.
 * `gone` is AWS's own word that it no longer exists, or failed to come up.
 */
export type Phase = 'pending' | 'ready' | 'unavailable' | 'deleting' | 'gone';

/** What the engine needs to know of any resource. */
export interface Summary {
  /** What `observe` finds it by. */
  id: string;
  /** provider-aws's external name, where it is not the id. */
  externalName?: string | undefined;
  /** The immutable id of a resource whose name can be used again. */
  uid?: string | undefined;
  /** `ready`, if left out. */
  phase?: Phase | undefined;
  /** AWS's words on a phase other than `ready`. */
  note?: string | undefined;
  /** Other local addresses by which an event may name it, such as the ids of its associations. */
  aliases?: string[] | undefined;
  /** AWS made it by itself (a default group, a main route table), so import leaves it out. */
  builtIn?: boolean | undefined;
  /** It has ended, but left something that would bring it back. `delete` clears that, and then it is `gone`. */
  remains?: boolean | undefined;
  /** `status.atProvider`. Nothing that changes by itself belongs here: a clean resource must cost no write. */
  outputs: JsonObject;
}

export interface Creation<Spec> {
  cloud: Cloud;
  spec: Spec;
  /** The external-name annotation, or else the resource's name. */
  name: string;
  /** The declared tags and the owner tag. They must go in the create call itself. */
  tags: Tags;
  token: string;
}

export interface Created {
  id: string;
  /** Connection details that AWS shows only once. */
  secret?: Record<string, string>;
}

export interface Target<Observed> {
  cloud: Cloud;
  id: string;
  observed: Observed;
}

export interface EntryChanges<Entry> {
  added: Entry[];
  changed: Entry[];
  removed: Entry[];
}

export interface Edit<Observed, Spec, Lists> extends Target<Observed> {
  /** What each field should be: declared, late-initialised or returning to its default. */
  spec: Spec;
  /** Only the fields that this update should change. A field that is to be removed is there as `undefined`. */
  changed: Partial<Spec>;
  /** What differs in each owned list. */
  lists: Lists;
  placeOf(path: string): Place | undefined;
}

export type Update<Observed, Spec, Lists> = (edit: Edit<Observed, Spec, Lists>) => Promise<unknown>;

export interface Tagging<Observed, Spec> {
  read(observed: Observed, cloud: Cloud): Tags | Promise<Tags>;
  set(target: Target<Observed>, tags: Tags): Promise<unknown>;
  remove(target: Target<Observed>, keys: string[]): Promise<unknown>;
  /** While auditing, reading tags costs a call for each resource. */
  costly?: true;
  /** Tags that the spec declares outside `tags`. */
  declared?(spec: Spec): Tags;
}

/** How a kind with `restart` fields is stopped and started. */
export interface Power<Observed> {
  state(observed: Observed): 'running' | 'stopped' | 'changing';
  stop(target: Target<Observed>): Promise<unknown>;
  start(target: Target<Observed>): Promise<unknown>;
}

/** All that is particular to one kind of AWS resource, but for its fields and their updates. */
export interface Behaviour<Observed, Spec> {
  kind: string;
  service: 'ec2' | 'iam';
  versions: string[];
  /** One sentence, for the reference page. */
  description: string;
  /** What may be done when a create's outcome is unknown and a look-up finds nothing. */
  identity: 'unique' | 'token' | 'tag-only';
  /** Every IAM action that the kind needs, with those that its calls imply. The first is the call that creates it. */
  actions: string[];
  /** The call whose success, reported by CloudTrail, is AWS's word that the resource is gone. */
  deletedBy?: string;
  /** provider-aws fields that are not honoured, by path, each with the reason. */
  rejected?: Record<string, string>;
  /** Rules across fields. `has` also counts a field that a `Ref` or `Selector` will fill. */
  check?(spec: Partial<Spec>, has: (path: string) => boolean): Problem[];

  /** The id, where it follows from the spec. `name` is the external-name annotation, or else the resource's name. */
  idOf?(spec: Spec, name: string, cloud: Pick<Cloud, 'place' | 'partition'>): string;
  /** The id that an external-name annotation means, where that is not the name itself or what `idOf` gives. */
  idFromExternalName?(externalName: string, spec: Spec): string | undefined;
  /** The local address for an id or a literal in a reference field: the same for all spellings of one resource. */
  address?(idOrLiteral: string): string;
  /** Makes it a relation: it lives inside the resource that this reference field names. */
  parent?: keyof Spec & string;
  /** Losing it loses data or an address, so a Composition that drops it must ask first. */
  holdsData?: true;

  /** One batch of reads. What does not exist is left out, and a failed read throws. */
  observe(cloud: Cloud, query: Query): Promise<Observed[]>;
  summarize(observed: Observed): Summary;
  /** Exactly one write to AWS. What it cannot set is set by the updates afterwards. */
  create(creation: Creation<Spec>): Promise<Created>;
  /** `spec` is empty unless updates are allowed. */
  delete(target: Target<Observed>, spec: Partial<Spec>): Promise<unknown>;
  tagging?: Tagging<NoInfer<Observed>, Spec>;
  power?: Power<Observed>;
  /** Names what keeps AWS from deleting it. */
  blockers?(target: Target<Observed>): Promise<string[]>;
  /** For a kind without tags or a chosen name: what a create sent at `since` may have made. */
  suspects?(cloud: Cloud, spec: Spec, since: number): Promise<string[]>;
  /** Details for the connection secret that any read gives. */
  connection?(observed: Observed): Record<string, string>;
  /** The connection details that only its create gives. One of them holds its external name, and comes first. */
  secretKeys?: string[];
}

export interface ReferenceSite extends Reference {
  path: string;
  /** The field that holds it. */
  field: string;
  many: boolean;
  ref: string;
  selector: string;
}

/** A kind as the engine sees it. `defineKind` makes one from a typed declaration. */
export interface Kind extends Behaviour<unknown, Values> {
  group: string;
  /** `Kind.group`. */
  type: string;
  global: boolean;
  fields: Record<string, Field>;
  /** Fields that share one function get one call of it. */
  updates: Record<string, Update<unknown, Values, Record<string, EntryChanges<Json>>>>;
  references: ReferenceSite[];
  /** The schema of `forProvider` and `initProvider`, in which every field is optional. Built on first use. */
  schema(): z.ZodType<JsonObject>;
}

export function localAddress(kind: Kind, id: string): string {
  return kind.address?.(id) ?? id;
}
