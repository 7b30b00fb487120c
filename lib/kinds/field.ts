import type {
  ChangeRule,
  FieldOptions,
  ListField,
  Read,
  RecordedField,
  SettingField,
  ValueField,
  ValueType,
} from '../model/field.ts';
import type { Json } from '../model/json.ts';
import type { Change } from '../model/status.ts';

type Options<Value, Observed = unknown> = FieldOptions<NoInfer<Value>, Observed>;
type Requiredness<Given> = Given extends { required: true } ? { required: true } : unknown;

/** Declares a field that is read back from AWS. The builder's name says what changing it takes. */
type Readable<Observed, Takes> = <Value, const Given extends Options<Value, Observed> = Options<Value, Observed>>(
  type: ValueType<Value>,
  read: Read<NoInfer<Value>, Observed>,
  options?: Given,
) => Omit<ValueField<Value, Observed>, 'change'> & { change: Takes } & Requiredness<Given>;

export interface FieldBuilders<Observed> {
  inPlace: Readable<Observed, 'in-place'>;
  restart: Readable<Observed, 'restart'>;
  /** Only for a field that AWS has no call to modify. */
  replace: Readable<Observed, 'replace'>;
  depends<Value, const Given extends Options<Value, Observed> = Options<Value, Observed>>(
    type: ValueType<Value>,
    read: Read<NoInfer<Value>, Observed>,
    change: ChangeRule<NoInfer<Value>, Observed>,
    options?: Given,
  ): ValueField<Value, Observed> & Requiredness<Given>;
  recorded<Value, const Given extends Pick<Options<Value>, 'required' | 'sensitive'> = object>(
    type: ValueType<Value>,
    options?: Given,
  ): RecordedField<Value> & Requiredness<Given>;
  setting<Value>(type: ValueType<Value>): SettingField<Value>;
  list<Value, Entry extends Json>(
    type: ValueType<Value>,
    list: Omit<ListField<NoInfer<Value>, Observed, Entry>, 'form' | 'type' | 'change'>,
  ): ListField<Value, Observed, Entry>;
}

/** The builders for the fields of a kind whose reads give `Observed`. */
export function fieldsOf<Observed>(): FieldBuilders<Observed> {
  const depends = (type: unknown, read: unknown, change: unknown, options?: object): object => ({
    form: 'value',
    type,
    read,
    change,
    ...options,
  });
  const taking = (change: Change) => (type: unknown, read: unknown, options?: object) =>
    depends(type, read, change, options);
  return {
    inPlace: taking('in-place'),
    restart: taking('restart'),
    replace: taking('replace'),
    depends,
    recorded: (type: unknown, options?: object) => ({ form: 'recorded', type, change: 'replace', ...options }),
    setting: (type: unknown) => ({ form: 'setting', type }),
    list: (type: unknown, list: object) => ({ form: 'list', type, change: 'in-place', ...list }),
  } as FieldBuilders<Observed>;
}
