import { isObject, type Json } from '../model/json.ts';
import { MAX_DEPTH, MAX_DOCUMENT_BYTES, TOO_LARGE } from './limits.ts';
import { isKubernetesList, refusedDocument, type SourceDocument } from './source.ts';
import { valueAt } from './value-at.ts';

/**
 * Reads what `JSON.stringify` wrote, many times faster than the YAML parser can. Text that survives a round trip has
 * one line, no duplicate key and no number that reading changed. Anything else gives undefined, and is read as YAML.
 */
export function readCompactJson(text: string, line: number): SourceDocument[] | undefined {
  const trimmed = text.trim();
  if (!/^[[{]/.test(trimmed) || trimmed.includes('\n')) return undefined;
  let root: Json;
  try {
    root = JSON.parse(trimmed);
  } catch {
    return undefined;
  }
  if (!isOrdinary(root, 1) || JSON.stringify(root) !== trimmed) return undefined;
  return (Array.isArray(root) ? root : [root]).flatMap(manifestsIn).map((value) => toDocument(value, line));
}

function isOrdinary(value: Json | undefined, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return true;
  if (depth > MAX_DEPTH || Object.hasOwn(value, '__proto__')) return false;
  return Object.values(value).every((member) => isOrdinary(member, depth + 1));
}

function manifestsIn(value: Json): Json[] {
  if (value === null) return [];
  if (!isObject(value) || !isKubernetesList(value.apiVersion, value.kind)) return [value];
  if (value.items === null) return [];
  return Array.isArray(value.items) ? value.items.flatMap(manifestsIn) : [value];
}

function toDocument(value: Json, line: number): SourceDocument {
  if (Buffer.byteLength(JSON.stringify(value)) > MAX_DOCUMENT_BYTES) return refusedDocument(line, TOO_LARGE);
  return {
    value,
    problems: [],
    line,
    lineOf: () => line,
    typedText(path) {
      const found = valueAt(value, path);
      return typeof found === 'number' || typeof found === 'boolean' ? String(found) : undefined;
    },
  };
}
