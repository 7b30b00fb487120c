import { type Alias, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import type { Path } from '../model/problem.ts';
import { MAX_DEPTH, MAX_DOCUMENT_BYTES, TOO_DEEP, TOO_LARGE, TOO_MANY_ALIASES } from './limits.ts';
import { BOOLEAN_WORDS, RESERVED_KEY } from './source.ts';
import { quote } from './wording.ts';

/** A value with its position. A member of a map stands where its key does. */
export interface Placed {
  value: Json;
  offset: number;
  typed?: string;
  children?: Map<string | number, Placed>;
}

/** What aliases may still add. All documents of an input share it. */
export interface AliasBudget {
  bytes: number;
}

export class Refusal extends Error {
  readonly offset: number;
  readonly path: Path;

  constructor(message: string, offset: number, path: Path = []) {
    super(message);
    this.offset = offset;
    this.path = path;
  }
}

/** YAML reads another language's comment as text, joined to the key or value that follows it. */
const FOREIGN_COMMENT = /^\/[/*].*[\s"]/s;
export const ONLY_HASH_COMMENTS = 'only "#" starts a comment; remove this one';

export function offsetOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function refuseComment(node: Scalar): void {
  if (node.type === 'PLAIN' && FOREIGN_COMMENT.test(node.source ?? ''))
    throw new Refusal(`invalid YAML or JSON: ${ONLY_HASH_COMMENTS}, or quote it if it is text`, offsetOf(node));
}

/** Turns the nodes of one manifest into JSON, and throws a Refusal as soon as it passes a limit. */
export class ValueReader {
  readonly #targets: ReadonlyMap<Alias, Node>;
  readonly #budget: AliasBudget;
  readonly #path: (string | number)[] = [];
  readonly #expanding = new Set<Alias>();
  #start = 0;
  #bytes = 0;
  #hasAliases = false;
  #isJson = false;

  constructor(targets: ReadonlyMap<Alias, Node>, budget: AliasBudget) {
    this.#targets = targets;
    this.#budget = budget;
  }

  readDocument(node: unknown): Placed {
    this.#start = offsetOf(node);
    this.#isJson = !isMap(node) || Boolean(node.flow);
    const root = this.#read(node, 1);
    // The running count is a lower bound that stops the work early; this is the measure.
    if (Buffer.byteLength(JSON.stringify(root.value)) > MAX_DOCUMENT_BYTES) throw this.#tooLarge();
    return root;
  }

  #read(node: unknown, depth: number): Placed {
    const offset = offsetOf(node);
    if (isAlias(node)) return { ...this.#expand(node, (target) => this.#read(target, depth)), offset };
    if (isScalar(node)) return this.#readScalar(node);
    this.#count(2);
    if (!isMap(node) && !isSeq(node)) return { value: null, offset };
    if (depth > MAX_DEPTH) throw new Refusal(TOO_DEEP, offset);
    if (isMap(node)) return this.#readMap(node, depth);
    const items = node.items.map((item, index) => this.#readChild(index, item, depth));
    return { value: items.map(({ value }) => value), offset, children: new Map(items.entries()) };
  }

  #readChild(step: string | number, node: unknown, depth: number): Placed {
    this.#path.push(step);
    const child = this.#read(node, depth + 1);
    this.#path.pop();
    return child;
  }

  #readScalar(node: Scalar): Placed {
    if (this.#isJson) refuseComment(node);
    const { value, source = '' } = node;
    const offset = offsetOf(node);
    this.#count(typeof value === 'string' ? value.length + 2 : 2);
    if (typeof value === 'string') {
      return node.type === 'PLAIN' && BOOLEAN_WORDS.has(value) ? { value, offset, typed: value } : { value, offset };
    }
    if (typeof value === 'boolean') return { value, offset, typed: source };
    if (typeof value !== 'number') return { value: null, offset };
    // JSON has no infinity or NaN, and rounds large integers, so those stay the text that they were.
    return { value: Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : source, offset, typed: source };
  }

  #readMap(node: YAMLMap, depth: number): Placed {
    const children = new Map<string | number, Placed>();
    const merged: Placed[] = [];
    for (const { key, value } of node.items) {
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<') {
        for (const source of isSeq(value) ? value.items : [value]) merged.push(this.#readMerged(source, key, depth));
        continue;
      }
      const name = this.#readKey(key);
      if (name === '__proto__') throw this.#refusal(RESERVED_KEY, key);
      if (children.has(name)) throw this.#refusal(`the key ${quote(name)} appears twice; keep one`, key);
      const child = this.#readChild(name, value, depth);
      child.offset = offsetOf(key);
      children.set(name, child);
    }
    for (const source of merged) {
      for (const [name, child] of source.children ?? []) if (!children.has(name)) children.set(name, child);
    }
    const value: JsonObject = {};
    for (const [name, child] of children) value[name] = child.value;
    return { value, offset: offsetOf(node), children };
  }

  /** A merge counts as a level, which bounds a chain of them. */
  #readMerged(node: unknown, key: Scalar, depth: number): Placed {
    const source = this.#read(node, depth + 1);
    if (!isObject(source.value)) throw this.#refusal('"<<" merges a map or a list of maps, such as *defaults', key);
    return source;
  }

  #readKey(key: unknown): string {
    if (isAlias(key)) return this.#expand(key, (target) => this.#readKey(target));
    if (!isScalar(key)) {
      throw this.#refusal('a key must be text; quote a value that starts with "{", and fill in any template', key);
    }
    refuseComment(key);
    const name = typeof key.value === 'string' ? key.value : (key.source ?? '');
    this.#count(name.length + 2);
    return name;
  }

  #expand<T>(alias: Alias, read: (target: Node) => T): T {
    const target = this.#targets.get(alias);
    if (!target) {
      const advice = 'define its anchor earlier in the same document, or quote the value if it is text';
      throw this.#refusal(`the alias ${quote(`*${alias.source}`)} is unknown; ${advice}`, alias);
    }
    if (this.#expanding.has(alias))
      throw this.#refusal(`the alias ${quote(`*${alias.source}`)} contains itself`, alias);
    this.#hasAliases = true;
    this.#expanding.add(alias);
    const result = read(target);
    this.#expanding.delete(alias);
    return result;
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > MAX_DOCUMENT_BYTES) throw this.#tooLarge();
    if (this.#expanding.size === 0) return;
    this.#budget.bytes -= bytes;
    if (this.#budget.bytes < 0) throw new Refusal(TOO_MANY_ALIASES, this.#start);
  }

  #tooLarge(): Refusal {
    return new Refusal(this.#hasAliases ? `${TOO_LARGE} once its YAML aliases are expanded` : TOO_LARGE, this.#start);
  }

  #refusal(message: string, node: unknown): Refusal {
    return new Refusal(message, offsetOf(node), [...this.#path]);
  }
}
