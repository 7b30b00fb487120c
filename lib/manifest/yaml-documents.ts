import {
  type Alias,
  Composer,
  type CST,
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  visit,
  type YAMLError,
} from 'yaml';
import type { Path } from '../model/problem.ts';
import { MAX_DEPTH, TOO_DEEP } from './limits.ts';
import { isKubernetesList, refusedDocument, type SourceDocument } from './source.ts';
import { printable } from './wording.ts';
import { type AliasBudget, ONLY_HASH_COMMENTS, offsetOf, type Placed, Refusal, ValueReader } from './yaml-value.ts';

/** The text between two document markers. */
export interface Section {
  text: string;
  line: number;
  /** The first line that is no marker, comment or blank. */
  contentLine: number;
}

// Keys and merges are left to ValueReader: the library's check for duplicates is quadratic.
const OPTIONS = { schema: 'core', resolveKnownTags: false, merge: false, uniqueKeys: false } as const;

/** The parser's stack also holds the document, a list around the manifest and the current scalar. */
const MAX_PARSER_STACK = MAX_DEPTH + 8;

export function* readYaml(section: Section, budget: AliasBudget): Generator<SourceDocument> {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lastOffset = Math.max(0, section.text.trimEnd().length - 1);
  const lineAt = (offset: number): number => section.line - 1 + lines.linePos(Math.min(offset, lastOffset)).line;
  function refused(line: number, error: unknown): SourceDocument {
    if (!(error instanceof Refusal)) throw error;
    return refusedDocument(line, error.message, lineAt(error.offset), error.path);
  }

  let roots: Document.Parsed[];
  try {
    roots = compose(section.text, lines);
  } catch (error) {
    yield refused(section.contentLine, error);
    return;
  }
  for (const root of roots) {
    const targets = section.text.includes('*') ? aliasTargets(root) : new Map<Alias, Node>();
    for (const node of (isSeq(root.contents) ? root.contents.items : [root.contents]).flatMap(manifestsIn)) {
      try {
        yield toDocument(new ValueReader(targets, budget).readDocument(node), lineAt);
      } catch (error) {
        yield refused(lineAt(offsetOf(node)), error);
      }
    }
  }
}

function compose(text: string, lines: LineCounter): Document.Parsed[] {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > MAX_PARSER_STACK) throw new Refusal(TOO_DEEP, parser.offset);
    if (tokens.at(-1)?.type === 'error') break;
  }
  tokens.push(...parser.end());
  const roots = [...firstFaultComposer().compose(tokens, true, text.length)];
  const fault = roots.flatMap(({ errors }) => errors)[0];
  if (fault) throw new Refusal(describe(fault, text), fault.pos[0]);
  return roots;
}

/**
 * Later errors mostly follow from the first, and each costs a stack trace: minutes, for megabytes of stray commas.
 * The library has no option for this. An unknown tag is only a warning to it, but the tag's meaning would be lost.
 */
function firstFaultComposer(): Composer {
  const composer = new Composer(OPTIONS);
  const report = Reflect.get(composer, 'onError');
  let hasFault = false;
  Reflect.set(composer, 'onError', (source: unknown, code: ErrorCode, message: string, isWarning?: boolean): void => {
    if (hasFault || (isWarning && code !== 'TAG_RESOLVE_FAILED')) return;
    hasFault = true;
    report(source, code, message);
  });
  return composer;
}

/** What pasting leaves on a line, and the parser's own message doesn't name. */
const PASTED: [RegExp, string][] = [
  [/^\s*```/, 'this line is a Markdown code fence; remove it'],
  [/(^|[\s,}\]])\/[/*]/, ONLY_HASH_COMMENTS],
  [/(^ *|:)\u00a0/, 'this line has a no-break space; type an ordinary one'],
];

function describe({ code, message, pos: [offset] }: YAMLError, text: string): string {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  const pasted = PASTED.find(([pattern]) => pattern.test(line));
  if (pasted) return `invalid YAML or JSON: ${pasted[1]}`;
  const hint = code === 'BLOCK_AS_IMPLICIT_KEY' ? '; check the indentation, and quote text that contains ": "' : '';
  return `invalid YAML or JSON: ${printable(message.slice(0, 160))}${hint}`;
}

function aliasTargets(root: Document): Map<Alias, Node> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node>();
  visit(root, {
    Node(_key, node) {
      const target = isAlias(node) && anchors.get(node.source);
      if (target) targets.set(node, target);
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}

function manifestsIn(node: unknown): unknown[] {
  if (isEmpty(node)) return [];
  if (!isMap(node) || !isKubernetesList(node.get('apiVersion'), node.get('kind'))) return [node];
  // A List with a repeated key stays whole, and is then refused like any other document.
  if (new Set(node.items.map(({ key }) => String(key))).size < node.items.length) return [node];
  const items = node.get('items', true);
  if (isEmpty(items)) return [];
  return isSeq(items) ? items.items.flatMap(manifestsIn) : [node];
}

function isEmpty(node: unknown): boolean {
  return node === null || (isScalar(node) && node.value === null);
}

function toDocument(root: Placed, lineAt: (offset: number) => number): SourceDocument {
  function follow(path: Path): { place: Placed; exact: boolean } {
    let place = root;
    for (const step of path) {
      const child = place.children?.get(step);
      if (!child) return { place, exact: false };
      place = child;
    }
    return { place, exact: true };
  }
  return {
    value: root.value,
    problems: [],
    line: lineAt(root.offset),
    lineOf: (path) => lineAt(follow(path).place.offset),
    typedText(path) {
      const { place, exact } = follow(path);
      return exact ? place.typed : undefined;
    },
  };
}
