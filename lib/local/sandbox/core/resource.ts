import type { Context, Service } from './context.ts';
import type { Row, Table, Tags } from './table.ts';

type KeyValue = string | number | boolean | undefined;

export interface ResourceDefinition<Data> {
  readonly service: Service;
  /** As in the resource's ARN: `vpc`, `instance-profile`. */
  readonly type: string;
  /** One namespace for the account rather than one for each region. */
  readonly global?: boolean;
  readonly notFound: (id: string) => Error;
  /** Indexed values, for `find` and `readBy`. Tags are indexed as `tag:KEY` and `tag-key`. */
  readonly keys?: Readonly<Record<string, (data: Data) => KeyValue | readonly KeyValue[]>>;
  /** The ids that can't be deleted while this resource is live. See `dependantsOf`. */
  readonly needs?: (data: Data) => readonly (string | undefined)[];
  /** False for what is gone but still listed. */
  readonly live?: (data: Data) => boolean;
  /** The id that the inventory shows, if not the row's own: a name in its original letter case, say. */
  readonly inventoryId?: (data: Data) => string;
  /** What `later` can schedule. A step is skipped if its row is gone. */
  readonly steps?: Readonly<Record<string, (context: Context, row: Row<Data>) => void>>;
}

const NEEDS = ' needs';
const registry = new Map<string, Resource<unknown>>();

export function resourceNamed(name: string): Resource<unknown> {
  const resource = registry.get(name);
  if (!resource) throw new Error(`The sandbox's state holds a resource type that it doesn't know: ${name}.`);
  return resource;
}

/** The live rows, of any type in the caller's service, whose `needs` name this id. */
export function* dependantsOf(context: Context, id: string): Generator<Row> {
  for (const resource of registry.values()) {
    if (resource.definition.service === context.service) yield* resource.each(context, NEEDS, id);
  }
}

function texts(value: KeyValue | readonly KeyValue[]): string[] {
  if (typeof value === 'object') return value.flatMap(texts);
  return value === undefined ? [] : [String(value)];
}

/**
 * A type of resource, and the way to its rows in the caller's account and region. Data must be JSON or dates.
 * `get`, `find` and `all` tell the truth, and are for enforcing rules. `read`, `readBy` and `readAll` lag, and are for
 * answering reads. `require` is for what a write names.
 */
export class Resource<Data> {
  readonly definition: ResourceDefinition<Data>;
  readonly name: string;

  constructor(definition: ResourceDefinition<Data>) {
    this.definition = definition;
    this.name = `${definition.service}:${definition.type}`;
    registry.set(this.name, this as Resource<unknown>);
  }

  table({ world, account, region }: Context): Table {
    return world.table({ type: this.name, account, region: this.definition.global ? 'global' : region });
  }

  isLive(row: Row<Data>): boolean {
    return this.definition.live?.(row.data) ?? true;
  }

  get(context: Context, id: string | undefined): Row<Data> | undefined {
    return this.table(context).latest(id ?? '') as Row<Data> | undefined;
  }

  /** The true row, for an id that the model itself holds. */
  existing(context: Context, id: string | undefined): Row<Data> {
    const row = this.get(context, id);
    if (!row) throw this.definition.notFound(id ?? '');
    return row;
  }

  /** The true row, but NotFound while the resource is too new to be seen. */
  require(context: Context, id: string | undefined): Row<Data> {
    this.requireRead(context, id);
    return this.existing(context, id);
  }

  *each(context: Context, key: string, value: string): Generator<Row<Data>> {
    for (const id of this.table(context).candidates(key, value)) {
      const row = this.get(context, id);
      if (row?.keys[key]?.includes(value)) yield row;
    }
  }

  find(context: Context, key: string, value: string): Row<Data>[] {
    return [...this.each(context, key, value)];
  }

  has(context: Context, key: string, value: string): boolean {
    return !this.each(context, key, value).next().done;
  }

  all(context: Context): Row<Data>[] {
    return [...this.table(context).histories.keys()].flatMap((id) => this.get(context, id) ?? []);
  }

  read(context: Context, id: string | undefined): Row<Data> | undefined {
    if (context.consistent) return this.get(context, id);
    return this.table(context).visible(id ?? '', context.now) as Row<Data> | undefined;
  }

  requireRead(context: Context, id: string | undefined): Row<Data> {
    const row = this.read(context, id);
    if (!row) throw this.definition.notFound(id ?? '');
    return row;
  }

  readBy(context: Context, key: string, value: string): Row<Data>[] {
    return [...this.table(context).candidates(key, value)]
      .flatMap((id) => this.read(context, id) ?? [])
      .filter((row) => row.keys[key]?.includes(value));
  }

  readAll(context: Context): Row<Data>[] {
    return [...this.table(context).histories.keys()].flatMap((id) => this.read(context, id) ?? []);
  }

  create(context: Context, id: string, data: Data, options: { tags?: Tags; implicit?: boolean } = {}): Row<Data> {
    const { tags = {}, implicit = false } = options;
    return this.#put(context, { id, data, tags, implicit, createdBy: context.principal });
  }

  /** Merges `patch` into the true row. A member given as `undefined` is cleared. */
  update(context: Context, id: string, patch: Partial<Data>): Row<Data> {
    const row = this.existing(context, id);
    return this.#put(context, { ...row, data: { ...row.data, ...patch } });
  }

  setTags(context: Context, id: string, tags: Tags): Row<Data> {
    return this.#put(context, { ...this.existing(context, id), tags });
  }

  remove(context: Context, id: string): void {
    this.#write(context, id, undefined);
  }

  /** Schedules one of the definition's `steps`. */
  later(context: Context, id: string, step: string, delayMs = context.transitionMs): void {
    const { principal, now, world } = context;
    world.schedule({ ...this.table(context).scope, id, step, principal, at: now + delayMs });
  }

  #put(context: Context, row: Omit<Row<Data>, 'keys'>): Row<Data> {
    const { keys: readers = {}, needs, live } = this.definition;
    const keys: Record<string, string[]> = { 'tag-key': Object.keys(row.tags) };
    for (const [key, value] of Object.entries(row.tags)) keys[`tag:${key}`] = [value];
    for (const [key, read] of Object.entries(readers)) keys[key] = texts(read(row.data));
    if (needs && live?.(row.data) !== false) keys[NEEDS] = texts(needs(row.data));
    const keyed = { ...row, keys };
    this.#write(context, row.id, keyed);
    return keyed;
  }

  #write(context: Context, id: string, row: Row | undefined): void {
    const lag = Math.ceil((context.faults.lagMs ?? 0) * context.lagShare);
    context.world.write(this.table(context), id, row, context.now, lag);
  }
}
