import type { z } from 'zod';
import type { Cloud, Place } from './cloud.ts';
import type { Json } from './json.ts';
import type { Values } from './record.ts';
import type { Change } from './status.ts';

/** How a value is checked, and the form in which both sides of it are compared. */
export interface ValueType<Value> {
  schema: z.ZodType<Value>;
  canonical(value: Value): Json;
}

/** AWS may answer with a member of an enumeration that a spec could not name. */
type Widened<Value> = Value extends string ? string : Value;

export interface ReadContext<Value> {
  cloud: Cloud;
  /** What the spec wants, for reads that must pick out the declared part. Undefined on import and undo. */
  desired: Value | undefined;
  /** The spec's other fields. Empty on import. */
  values: Values;
  /** Where the target of a reference field lives, if trueup manages it. */
  placeOf(path: string): Place | undefined;
}

export type Read<Value, Observed> = (
  observed: Observed,
  context: ReadContext<Value>,
) => Widened<Value> | undefined | Promise<Widened<Value> | undefined>;

/** For a field where it depends on the values: a volume grows in place but cannot shrink. */
export type ChangeRule<Value, Observed> = (
  desired: Value | undefined,
  current: Value | undefined,
  observed: Observed,
) => Change;

export interface FieldOptions<Value, Observed = unknown> {
  /** A create needs it. */
  required?: true;
  /** What it returns to when the spec drops it. `null`: it is removed, and its update gets `undefined`. */
  default?: Value | null;
  /** Its read costs a call for each resource, so it is read only while the spec sets it. */
  costly?: true;
  /** AWS derives it from other fields when it is unset, so it is not late-initialised. */
  derived?: true;
  /** Its update adds one more of something each time, so it is not repeated while lag may hide an earlier one. */
  additive?: true;
  /** Never shown in differences, history, events or logs. */
  sensitive?: true;
  /**
   * The parts of a value that only a create can set and no read shows, to be compared with what was recorded then.
   * Undefined if the read says it all. `observed` is left out while recording.
   */
  unread?(value: Value, observed?: Observed): Json[] | undefined;
}

export interface ValueField<Value, Observed> extends FieldOptions<Value, Observed> {
  form: 'value';
  type: ValueType<Value>;
  read: Read<Value, Observed>;
  change: Change | ChangeRule<Value, Observed>;
}

/** No read returns it, so it is compared with the value recorded at creation. */
export interface RecordedField<Value> extends Pick<FieldOptions<Value>, 'required' | 'sensitive'> {
  form: 'recorded';
  type: ValueType<Value>;
  change: 'replace';
}

/** Steers how other fields are treated, and has no counterpart in AWS. */
export interface SettingField<Value> {
  form: 'setting';
  type: ValueType<Value>;
}

/** An authoritative set of entries, such as rules or routes. Left out of the spec, it means none. */
export interface ListField<Value, Observed, Entry> {
  form: 'list';
  type: ValueType<Value>;
  change: 'in-place';
  /** The declared value as single entries, each in canonical form. A list of entries is itself a valid value. */
  entries(value: Value, observed: Observed): Entry[];
  /** The entries that AWS has, in the same form, without those that AWS itself owns. */
  read(observed: Observed): Entry[];
  /** What makes two entries the same entry. It is shown in the path of a difference. */
  id(entry: Entry): string;
  /** The local address under which a spec of its own would hold this entry. Such an entry is left alone. */
  address?(entry: Entry, parentId: string): string;
  /** The setting that turns management of this list off. */
  ignoredBy?: string;
}

/** A field as the engine sees it. */
export type Field =
  ValueField<Json, unknown> | RecordedField<Json> | SettingField<Json> | ListField<Json, unknown, Json>;

/** A field that holds the id or name of another resource. Its key is a path, with `[]` for each item of a list. */
export interface Reference {
  /** The target's kind, such as `VPC`. */
  kind: string;
  /** The member of the target's `atProvider` that the field holds. Its external name, if left out. */
  output?: string;
  /** provider-aws's names for the sibling fields, where they are not the field's name and `Ref(s)` or `Selector`. */
  ref?: string;
  selector?: string;
  /** It has no `Ref` or `Selector`, but a literal that names a managed resource still orders work. */
  literalOnly?: true;
  /** AWS deletes the target even while this names it, so this does not hold up the target's replacement. */
  loose?: true;
  /** Creating or deleting this, or changing the field, changes the target's outputs, so the target is looked at again. */
  alters?: true;
}
