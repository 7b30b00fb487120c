import type { Filter, Tag, TagSpecification, UnsuccessfulItem } from '@aws-sdk/client-ec2';
import type { Context } from '../core/context.ts';
import { AwsError, awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import { dependantsOf, Resource, type ResourceDefinition } from '../core/resource.ts';
import type { Row, Tags } from '../core/table.ts';
import { checkRange, invalidCombination } from './checks.ts';
import { Condition, checkFilters, select } from './filters.ts';
import { announceTags, tagList, tagsOnCreate } from './tag-rules.ts';

/** How long a terminated instance, a deleted NAT gateway and the like stay listed. */
const LISTED_AFTER_DELETION_MS = 3_600_000;

/** A filter that looks at a resource's parts, whose key `link` holds the resource's id. */
type Join = readonly [parts: Resource<unknown>, key: string, link: string];

export const join = <Data>(parts: Resource<Data>, key: string, link = 'parent'): Join => [
  parts as Resource<unknown>,
  key,
  link,
];

interface Ec2Definition<Data> extends Omit<ResourceDefinition<Data>, 'service' | 'notFound'> {
  /** Of ids, without the hyphen. */
  readonly prefix: string;
  /** AWS's error code, and its word for the resource in messages. */
  readonly missing: readonly [code: string, noun: string];
  /** What the Describe call can filter by, besides tags. These are indexed, just as `keys` are. */
  readonly filters: NonNullable<ResourceDefinition<Data>['keys']>;
  readonly joins?: () => Record<string, Join>;
  readonly maxResults?: readonly [min: number, max: number];
  /** For what a route can point at: whether it now carries traffic for this VPC. */
  readonly carries?: (data: Data, vpcId: string, context: Context) => boolean;
}

export interface DescribeRequest {
  Filters?: Filter[] | undefined;
  /** What some calls name `Filters`. */
  Filter?: Filter[] | undefined;
  MaxResults?: number | undefined;
  NextToken?: string | undefined;
}

export const ec2Resources = new Map<string, Ec2Resource<unknown>>();

export function resourceOfId(id: string): Ec2Resource<unknown> | undefined {
  return ec2Resources.get(id.slice(0, id.lastIndexOf('-')));
}

export function newId(context: Context, prefix: string): string {
  return `${prefix}-0${context.random.hex(16)}`;
}

export function tagged<Data>({ data, tags }: Row<Data>): Data & { Tags: Tag[] | undefined } {
  return { ...data, Tags: tagList(tags) };
}

/** For calls that take many ids and report each failure inside a successful reply. */
export function unsuccessful(ids: string[] | undefined, work: (id: string) => void): UnsuccessfulItem[] {
  return (ids ?? []).flatMap((ResourceId) => {
    try {
      work(ResourceId);
      return [];
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      return { ResourceId, Error: { Code: error.name, Message: error.message } };
    }
  });
}

/** An EC2 resource that has an id of AWS's choosing, tags and a Describe call. */
export class Ec2Resource<Data> extends Resource<Data> {
  readonly model: Ec2Definition<Data>;

  constructor(model: Ec2Definition<Data>) {
    const [code, noun] = model.missing;
    const wellFormed = new RegExp(`^${model.prefix}-[0-9a-f]{1,17}$`);
    super({
      ...model,
      service: 'ec2',
      keys: { ...model.filters, ...model.keys },
      steps: { ...model.steps, unlist: (context, { id }) => this.remove(context, id) },
      notFound: (id) =>
        wellFormed.test(id)
          ? awsError(code, `The ${noun} '${id}' does not exist`)
          : awsError(code.replace('NotFound', 'Malformed'), `Invalid id: "${id}" (expecting "${model.prefix}-...")`),
    });
    this.model = model;
    ec2Resources.set(model.prefix, this as Ec2Resource<unknown>);
  }

  add(
    context: Context,
    options: { TagSpecifications?: TagSpecification[] | undefined; tags?: Tags; implicit?: boolean },
    build: (id: string) => Data,
  ): Row<Data> {
    const { prefix, type } = this.model;
    const { tags = tagsOnCreate(options.TagSpecifications, type), implicit = false } = options;
    const id = newId(context, prefix);
    announceTags(context, type, id, {}, tags);
    return this.create(context, id, build(id), { tags, implicit });
  }

  /** Like `require`, but what is deleted and still listed is NotFound too. */
  requireLive(context: Context, id: string | undefined): Row<Data> {
    const row = this.require(context, id);
    if (!this.isLive(row)) throw this.definition.notFound(row.id);
    return row;
  }

  /** The row that a Delete call names, provided that nothing needs it. */
  requireUnused(context: Context, id: string | undefined): Row<Data> {
    const row = this.require(context, id);
    if (dependantsOf(context, row.id).next().done) return row;
    throw awsError('DependencyViolation', `The ${this.model.type} '${id}' has dependencies and cannot be deleted.`);
  }

  /** Puts a resource into a passing state, which `step` ends. */
  begin(context: Context, id: string, patch: Partial<Data>, step: string): Row<Data> {
    this.later(context, id, step);
    return this.update(context, id, patch);
  }

  /** Gives a deleted resource its last state, in which it stays listed for a while. */
  retire(context: Context, id: string, patch: Partial<Data>): Row<Data> {
    this.later(context, id, 'unlist', LISTED_AFTER_DELETION_MS);
    return this.update(context, id, patch);
  }

  matching(context: Context, filters: Filter[], ids?: string[]): Row<Data>[] {
    const joins = this.model.joins?.() ?? {};
    const isKnown = (name: string): boolean =>
      /^tag(:|-key$|-value$)/.test(name) || Object.hasOwn(this.model.filters, name) || Object.hasOwn(joins, name);
    const conditions: Condition[] = [];
    const within: Set<string>[] = [];
    for (const [name, values] of checkFilters(filters, isKnown)) {
      const [parts, key = name, link = ''] = joins[name] ?? [];
      const condition = new Condition(key, values);
      if (parts) within.push(new Set(select(context, parts, [condition]).flatMap((part) => part.keys[link] ?? [])));
      else conditions.push(condition);
    }
    if (ids) within.push(new Set(ids.map((id) => this.requireRead(context, id).id)));
    return select(context, this, conditions, within);
  }

  /** One page of a Describe call, as `{ [member]: items, NextToken }`. One unknown id fails it all. */
  describe<Member extends string, View>(
    context: Context,
    request: DescribeRequest,
    ids: string[] | undefined,
    member: Member,
    view: (row: Row<Data>, context: Context) => View,
  ): Record<Member, View[]> & { NextToken?: string } {
    const { MaxResults: limit, NextToken: token, Filters = request.Filter ?? [] } = request;
    checkRange('MaxResults', limit, ...(this.model.maxResults ?? [5, 1000]));
    if (ids && limit !== undefined)
      throw invalidCombination('A list of ids cannot be used with the parameter maxResults');
    const list = (): View[] => this.matching(context, Filters, ids).map((row) => view(row, context));
    const { items, next } = ids ? { items: list(), next: undefined } : paginate(context, { token, limit }, list);
    return { [member]: items, NextToken: next } as Record<Member, View[]>;
  }
}
