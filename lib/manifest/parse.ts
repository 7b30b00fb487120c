import { readCompactJson } from './compact-json.ts';
import { MAX_ALIAS_BYTES, MAX_DOCUMENT_BYTES, TOO_LARGE } from './limits.ts';
import { refusedDocument, type SourceDocument } from './source.ts';
import { readYaml, type Section } from './yaml-documents.ts';
import type { AliasBudget } from './yaml-value.ts';

export type { SourceDocument, SourceProblem } from './source.ts';

/**
 * Reads YAML or JSON: one document, several, an array or a Kubernetes `List`. Empty documents are left out, and one
 * that can't be read comes back with its problem. Reading stops after `atMost` documents.
 */
export function parseDocuments(text: string, atMost = Number.POSITIVE_INFINITY): SourceDocument[] {
  if (text.includes('\0')) {
    return [refusedDocument(1, 'the input has NUL bytes, as UTF-16 and binary files do; save it as UTF-8')];
  }
  // Files joined with `cat` keep their byte-order marks, each at the start of a line.
  const clean = text.replace(/\r\n?/g, '\n').replace(/(^|\n)\uFEFF/g, '$1');
  const budget: AliasBudget = { bytes: MAX_ALIAS_BYTES };
  const documents: SourceDocument[] = [];
  for (const section of sectionsOf(clean)) {
    for (const document of readSection(section, budget)) {
      if (documents.push(document) >= atMost) return documents;
    }
  }
  return documents;
}

function readSection(section: Section, budget: AliasBudget): Iterable<SourceDocument> {
  const { text, contentLine } = section;
  if (Buffer.byteLength(text) > MAX_DOCUMENT_BYTES && !mayHoldSeveral(text)) {
    return [refusedDocument(contentLine, TOO_LARGE)];
  }
  return readCompactJson(text, contentLine) ?? readYaml(section, budget);
}

/** The size limit is for each manifest, so a list of them has to be parsed before it can be measured. */
function mayHoldSeveral(text: string): boolean {
  const firstLine = text.split('\n').find((line) => !NO_CONTENT.test(line) && !DIRECTIVE.test(line)) ?? '';
  return /^(--- )?\s*(\[|-(\s|$))/.test(firstLine) || /\bkind["']?\s*:\s*["']?List\b/.test(text);
}

const MARKER = /^(---|\.\.\.)([ \t]|$)/;
const DIRECTIVE = /^%(YAML|TAG) /;
const NO_CONTENT = /^(---|\.\.\.)?[ \t]*(#|$)/;

/** YAML allows a marker inside no value, so cutting there is exact, and keeps each fault to its own document. */
function* sectionsOf(text: string): Generator<Section> {
  const lines = text.split('\n');
  let start = 0;
  let content: number | undefined;
  let inDirectives = false;
  for (let index = 0; index <= lines.length; index++) {
    const line = lines[index];
    const isDirective = line !== undefined && DIRECTIVE.test(line);
    if (line === undefined || ((isDirective || MARKER.test(line)) && !inDirectives)) {
      if (content !== undefined) {
        const ending = line === undefined ? '' : '\n';
        yield { text: lines.slice(start, index).join('\n') + ending, line: start + 1, contentLine: content + 1 };
      }
      [start, content] = [index, undefined];
    }
    if (line === undefined) return;
    if (isDirective) inDirectives = true;
    else if (MARKER.test(line)) inDirectives = false;
    if (!isDirective && !NO_CONTENT.test(line)) content ??= index;
  }
}
