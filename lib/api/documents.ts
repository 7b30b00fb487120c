import type { SourceDocument } from '../manifest/source.ts';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { formatKey, groupOf, type Key } from '../model/key.ts';
import type { Path } from '../model/problem.ts';

export const DEFINITION_TYPE = 'CompositeResourceDefinition.apiextensions.crossplane.io';

/** What a document says that it is, before it has been checked. */
export interface Identity {
  kind: string;
  name: string;
  namespace?: string | undefined;
  /** Undefined where a part of it is missing. */
  key?: Key | undefined;
}

const LONGEST_NAME = 253;

/** Every built-in group is one of Crossplane's, and no definition's group is, but for that of Crossplane's guides. */
export function isCustomGroup(group: string): boolean {
  return !/(^|(?<!example)\.)crossplane\.io$/.test(group);
}

/** `defaultNamespace` is for claims and composites that name none. */
export function identify(document: SourceDocument, defaultNamespace?: string): Identity {
  const root = isObject(document.value) ? document.value : {};
  const metadata = isObject(root.metadata) ? root.metadata : {};
  const textAt = (value: Json | undefined, ...path: string[]): string =>
    (typeof value === 'string' ? value : (document.typedText(path) ?? '')).slice(0, LONGEST_NAME);
  const group = groupOf(textAt(root.apiVersion, 'apiVersion'));
  const kind = textAt(root.kind, 'kind');
  const name = textAt(metadata.name, 'metadata', 'name');
  const namespace =
    textAt(metadata.namespace, 'metadata', 'namespace') || (isCustomGroup(group) ? defaultNamespace : undefined);
  const isKey =
    /^\w+$/.test(kind) && /^[\w.-]+$/.test(group) && /^[\w.@=+-]+$/.test(name) && /^[\w-]*$/.test(namespace ?? '');
  return { kind, name, namespace, key: isKey ? formatKey({ group, kind, name, namespace }) : undefined };
}

/**
 * A document on one line. It is JSON, except that what was typed without quotes stays as typed: only the schema can
 * tell whether `1.10` or `no` is text.
 */
export function oneLine(document: SourceDocument, keysOf: (object: JsonObject) => string[] = Object.keys): string {
  function write(value: Json | undefined, path: Path): string {
    if (Array.isArray(value)) return `[${value.map((item, index) => write(item, [...path, index])).join(',')}]`;
    if (!isObject(value)) return document.typedText(path) ?? JSON.stringify(value ?? null);
    return `{${keysOf(value)
      .map((key) => `${JSON.stringify(key)}:${write(value[key], [...path, key])}`)
      .join(',')}}`;
  }
  return write(document.value, []);
}

/** For each entry that shares its key with a different document, one such rival. */
export function rivalsAmong<Entry extends { document: SourceDocument; key?: Key | undefined }>(
  entries: Entry[],
): Map<Entry, Entry> {
  const byKey = new Map<Key, Entry[]>();
  for (const entry of entries) {
    if (entry.key && !byKey.get(entry.key)?.push(entry)) byKey.set(entry.key, [entry]);
  }
  const rivals = new Map<Entry, Entry>();
  for (const twins of byKey.values()) {
    if (twins.length === 1) continue;
    const texts = twins.map(({ document }) => oneLine(document, (object) => Object.keys(object).sort()));
    const [first, other] = [twins[0], twins[texts.findIndex((text) => text !== texts[0])]];
    if (!first || !other) continue;
    for (const [index, twin] of twins.entries()) rivals.set(twin, texts[index] === texts[0] ? other : first);
  }
  return rivals;
}

export function declaredTwice(elsewhere: string): string {
  return `a different document at ${elsewhere} declares the same resource; keep one of them`;
}
