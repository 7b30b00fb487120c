import type { z } from 'zod';
import type { Field, Reference } from '../model/field.ts';
import type { JsonObject } from '../model/json.ts';
import type { Behaviour, EntryChanges, Kind, ReferenceSite, Update } from '../model/kind.ts';
import { parameterSchema, takesMany } from './parameter-schema.ts';

type Declared = Record<string, { form: Field['form']; type: { schema: z.ZodType } }>;
type ValueOf<Declaration extends Declared[string]> = z.output<Declaration['type']['schema']>;
type PathsWhere<Fields, Shape> = { [Path in keyof Fields]: Fields[Path] extends Shape ? Path : never }[keyof Fields];
type Fixed<Fields> = PathsWhere<Fields, { change: 'replace' } | { form: 'setting' }>;

/** The values of a kind's fields by path, with references resolved. */
export type SpecOf<Fields extends Declared> = {
  [Path in PathsWhere<Fields, { required: true }>]: ValueOf<Fields[Path]>;
} & { [Path in keyof Fields]?: ValueOf<Fields[Path]> };

export type ListsOf<Fields> = {
  [Path in PathsWhere<Fields, { form: 'list' }>]: Fields[Path] extends { id(entry: infer Entry): string }
    ? EntryChanges<Entry>
    : never;
};

export type UpdateOf<Observed, Fields extends Declared> = Update<Observed, SpecOf<Fields>, ListsOf<Fields>>;

export interface Declaration<Observed, Fields extends Declared> extends Behaviour<Observed, SpecOf<Fields>> {
  fields: Fields;
  /** One for each field that can change without a replacement. Fields that share a function get one call of it. */
  updates: { [Path in Exclude<keyof Fields, Fixed<Fields>>]: UpdateOf<NoInfer<Observed>, NoInfer<Fields>> };
  /** By path. A string is the target's kind. */
  references?: Record<string, string | Reference>;
}

function referenceSite(fields: Declared, path: string, given: string | Reference): ReferenceSite {
  const field = path.split('[]')[0] ?? path;
  const schema = fields[field]?.type.schema;
  if (!schema) throw new Error(`The reference ${path} names no field`);
  const many = takesMany(schema, path.slice(field.length));
  const leaf = path.slice(path.lastIndexOf('.') + 1);
  const stem = many ? leaf.replace(/s$/, '') : leaf;
  const reference = typeof given === 'string' ? { kind: given } : given;
  return { ref: `${stem}${many ? 'Refs' : 'Ref'}`, selector: `${stem}Selector`, ...reference, path, field, many };
}

/** Checks a declaration against its own fields and the SDK's types, and gives it to the engine with those erased. */
export function defineKind<Observed, Fields extends Declared>(declaration: Declaration<Observed, Fields>): Kind {
  const group = `${declaration.service}.aws.crossplane.io`;
  let schema: z.ZodType<JsonObject> | undefined;
  const kind = {
    ...declaration,
    group,
    type: `${declaration.kind}.${group}`,
    global: declaration.service === 'iam',
    references: Object.entries(declaration.references ?? {}).map(([path, given]) =>
      referenceSite(declaration.fields, path, given),
    ),
    schema: (): z.ZodType<JsonObject> => (schema ??= parameterSchema(kind)),
  } as unknown as Kind;
  return kind;
}
