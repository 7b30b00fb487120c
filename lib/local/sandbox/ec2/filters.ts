import type { Filter } from '@aws-sdk/client-ec2';
import type { Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import type { Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { invalidValue } from './checks.ts';

const MAX_VALUES = 200;
const MAX_VALUE_LENGTH = 255;
const ANY_TEXT = Symbol('*');
const ANY_CHARACTER = Symbol('?');
const WILDCARDS: Record<string, symbol> = { '*': ANY_TEXT, '?': ANY_CHARACTER };

type Pattern = readonly (string | symbol)[];

function parse(value: string): Pattern {
  return (value.match(/\\.|./gsu) ?? []).map((part) => WILDCARDS[part] ?? part.replace(/^\\(?=.)/su, ''));
}

/** Follows every reading of the pattern at once, so that no pattern takes more than length times length. */
function fits(pattern: Pattern, text: string): boolean {
  const characters = [...text];
  let reached = [true, ...characters.map(() => false)];
  for (const part of pattern) {
    const before = reached;
    const first = before.indexOf(true);
    if (first < 0) return false;
    reached = before.map((_, end) =>
      part === ANY_TEXT ? end >= first : !!before[end - 1] && (part === ANY_CHARACTER || part === characters[end - 1]),
    );
  }
  return reached.at(-1) === true;
}

/** One filter: a row passes if any of its values for the key fits any of the filter's. */
export class Condition {
  readonly #key: string;
  readonly #exact = new Set<string>();
  readonly #patterns: Pattern[] = [];

  constructor(key: string, values: readonly string[]) {
    this.#key = key;
    for (const pattern of values.map(parse)) {
      if (pattern.every((part) => typeof part === 'string')) this.#exact.add(pattern.join(''));
      else this.#patterns.push(pattern);
    }
  }

  accepts(value: string): boolean {
    return this.#exact.has(value) || this.#patterns.some((pattern) => fits(pattern, value));
  }

  passes(row: Row): boolean {
    const values = this.#key === 'tag-value' ? Object.values(row.tags) : row.keys[this.#key];
    return values?.some((value) => this.accepts(value)) ?? false;
  }

  /** Sets of ids that hold every row that passes, or undefined if only a scan can tell. */
  candidates<Data>(context: Context, resource: Resource<Data>): ReadonlySet<string>[] | undefined {
    const table = resource.table(context);
    if (this.#key === 'tag-value') return undefined;
    if (this.#patterns.length === 0) return [...this.#exact].map((value) => table.candidates(this.#key, value));
    return this.#key.startsWith('tag:') ? [table.candidates('tag-key', this.#key.slice('tag:'.length))] : undefined;
  }
}

export function checkFilters(filters: Filter[], isKnown: (name: string) => boolean): [string, string[]][] {
  const count = filters.reduce((sum, { Values = [] }) => sum + Values.length, 0);
  if (count > MAX_VALUES) {
    throw awsError(
      'FilterLimitExceeded',
      `The maximum number of filter values specified on a single call is ${MAX_VALUES}`,
    );
  }
  return filters.map(({ Name = '', Values = [] }) => {
    if (!isKnown(Name)) throw invalidValue(`The filter '${Name}' is invalid, or the sandbox doesn't model it`);
    if (Values.length === 0) throw invalidValue(`The filter '${Name}' has no values`);
    if (!Name.startsWith('tag') && Values.some((value) => value.length > MAX_VALUE_LENGTH)) {
      throw awsError('FilterLimitExceeded', `The maximum length for a filter value is ${MAX_VALUE_LENGTH} characters`);
    }
    return [Name, Values];
  });
}

const sizeOf = (sets: ReadonlySet<string>[]): number => sets.reduce((sum, set) => sum + set.size, 0);

/** The visible rows that are in all the `within` sets and pass all conditions, found through the narrowest index. */
export function select<Data>(
  context: Context,
  resource: Resource<Data>,
  conditions: Condition[],
  within: ReadonlySet<string>[] = [],
): Row<Data>[] {
  const [narrowest] = [...within.map((ids) => [ids]), ...conditions.map((each) => each.candidates(context, resource))]
    .filter((sets) => sets !== undefined)
    .sort((a, b) => sizeOf(a) - sizeOf(b));
  const rows = narrowest
    ? [...new Set(narrowest.flatMap((ids) => [...ids]))].flatMap((id) => resource.read(context, id) ?? [])
    : resource.readAll(context);
  return rows.filter((row) => within.every((ids) => ids.has(row.id)) && conditions.every((each) => each.passes(row)));
}

/** Filters a short list that has no rows of its own. */
export function filterItems<Item>(
  items: Item[],
  filters: Filter[] | undefined,
  readers: Record<string, (item: Item) => unknown>,
): Item[] {
  const tests = checkFilters(filters ?? [], (name) => Object.hasOwn(readers, name)).map(([name, values]) => {
    const condition = new Condition(name, values);
    return (item: Item): boolean => condition.accepts(String(readers[name]?.(item) ?? ''));
  });
  return items.filter((item) => tests.every((test) => test(item)));
}
