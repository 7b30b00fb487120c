import type { Tag } from '@aws-sdk/client-iam';
import type { Context } from '../core/context.ts';
import { Resource, type ResourceDefinition } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { alreadyExists, checkName, checkPath, dateOf, noSuchEntity } from './rules.ts';
import { withTags } from './tags.ts';

export interface Named {
  name: string;
  path: string;
  arn: string;
  /** Survives a rename, and is never given out again. */
  uniqueId: string;
  created: Date;
}

interface Naming<Data> extends Pick<ResourceDefinition<Data>, 'type' | 'keys' | 'steps'> {
  /** As in IAM's messages. */
  label: string;
  idPrefix: string;
  maxNameLength: number;
}

export const arnOf = ({ account }: Context, type: string, path: string, name: string): string =>
  `arn:aws:iam::${account}:${type}${path}${name}`;

/** What IAM knows by a name that is unique in the account, whatever its case and path. */
export class NamedResource<Data extends Named> extends Resource<Data> {
  readonly #naming: Naming<Data>;

  constructor(naming: Naming<Data>) {
    super({
      ...naming,
      service: 'iam',
      global: true,
      keys: { ...naming.keys, uniqueId: (data) => data.uniqueId },
      inventoryId: (data) => data.name,
      notFound: (name) => noSuchEntity(`The ${naming.label.toLowerCase()} with name ${name} cannot be found.`),
    });
    this.#naming = naming;
  }

  add(
    context: Context,
    { name, path, tags }: { name: string | undefined; path: string | undefined; tags?: Tag[] | undefined },
    data: Omit<Data, keyof Named>,
  ): Row<Data> {
    const place = this.#place(context, name, path);
    const named: Named = {
      ...place,
      uniqueId: context.random.uniqueId(this.#naming.idPrefix),
      created: dateOf(context),
    };
    const options = { tags: withTags(this.definition.type, {}, tags) };
    return this.create(context, place.name.toLowerCase(), { ...data, ...named } as Data, options);
  }

  move(context: Context, row: Row<Data>, name = row.data.name, path = row.data.path): void {
    const data = { ...row.data, ...this.#place(context, name, path, row.id) };
    if (name.toLowerCase() !== row.id) this.remove(context, row.id);
    this.create({ ...context, principal: row.createdBy }, name.toLowerCase(), data, { tags: row.tags });
  }

  /** What a read shows under this name. */
  shown(context: Context, name: string | undefined): Row<Data> {
    const row = this.read(context, this.#checkName(name).toLowerCase());
    if (!row) throw this.definition.notFound(name ?? '');
    return row;
  }

  /** The true row, for a write. */
  target(context: Context, name: string | undefined): Row<Data> {
    return this.existing(context, this.shown(context, name).id);
  }

  shownWithId(context: Context, uniqueId: string): Row<Data> | undefined {
    return this.readBy(context, 'uniqueId', uniqueId)[0];
  }

  shownWithArn(context: Context, arn: string): Row<Data> | undefined {
    const row = this.read(context, arn.slice(arn.lastIndexOf('/') + 1).toLowerCase());
    return row?.data.arn === arn ? row : undefined;
  }

  listed(context: Context, pathPrefix = '/'): Row<Data>[] {
    return this.readAll(context)
      .filter(({ data }) => data.path.startsWith(pathPrefix))
      .sort((left, right) => (left.id < right.id ? -1 : 1));
  }

  #checkName(name: string | undefined, maxLength?: number): string {
    return checkName(`${this.definition.type.replace('-p', 'P')}Name`, name, maxLength);
  }

  #place(context: Context, given?: string, givenPath?: string, ownId?: string): Pick<Named, 'name' | 'path' | 'arn'> {
    const name = this.#checkName(given, this.#naming.maxNameLength);
    const path = checkPath(givenPath);
    if (name.toLowerCase() !== ownId && this.get(context, name.toLowerCase())) {
      throw alreadyExists(`${this.#naming.label} with name ${name} already exists.`);
    }
    return { name, path, arn: arnOf(context, this.definition.type, path, name) };
  }
}
