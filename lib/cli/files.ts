import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { type Identity, identify } from '../api/documents.ts';
import { parseDocuments, type SourceDocument } from '../manifest/parse.ts';
import { refusedDocument } from '../manifest/source.ts';
import { isObject } from '../model/json.ts';
import { Failure } from './failure.ts';
import type { Session } from './session.ts';

/** A document and the file that it came from. */
export interface FileDocument extends Identity {
  file: string;
  document: SourceDocument;
}

const MANIFEST_FILE = /\.(ya?ml|json)$/i;
const OTHER_TOOLS = /^(\.|node_modules$|cdk\.out$|kustomization\.ya?ml$|Chart\.yaml$)/;
/** A file that has even one of these keys is taken for manifests, so that a damaged one is never passed over. */
const MANIFEST_KEY = /\b(apiVersion|kind|metadata)["']?\s*:|\0/;

/** `seen` holds real paths, so that a link neither loops nor gives a file twice. */
async function* filesIn(folder: string, seen: Set<string>): AsyncGenerator<string> {
  const real = await realpath(folder);
  if (seen.has(real)) return;
  seen.add(real);
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
    if (OTHER_TOOLS.test(entry.name)) continue;
    const path = join(folder, entry.name);
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
    if (target.isDirectory()) yield* filesIn(path, seen);
    else if (MANIFEST_FILE.test(entry.name)) yield path;
  }
}

function documentsIn(bytes: Buffer): SourceDocument[] {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return [refusedDocument(1, 'the file is not UTF-8; save it as UTF-8')];
  }
  return parseDocuments(text).map((document) =>
    document.value === undefined || isObject(document.value)
      ? document
      : refusedDocument(document.line, 'a manifest is a map with apiVersion, kind and metadata'),
  );
}

async function* contentsOf(path: string, { terminal }: Session): AsyncGenerator<[string, Buffer]> {
  if (path === '-') return yield ['<stdin>', await buffer(terminal.surroundings.stdin)];
  if (!(await stat(path)).isDirectory()) return yield [path, await readFile(path)];
  for await (const file of filesIn(path, new Set())) {
    const bytes = await readFile(file);
    if (MANIFEST_KEY.test(bytes.toString())) yield [file, bytes];
    else terminal.warn(`${file}: skipped, as it holds no manifest`);
  }
}

/** Every document in the files, folders and standard input that `-f` named. There is at least one. */
export async function readDocuments(paths: string[], session: Session): Promise<FileDocument[]> {
  const documents: FileDocument[] = [];
  for (const path of new Set(paths)) {
    try {
      for await (const [file, bytes] of contentsOf(path, session)) {
        for (const document of documentsIn(bytes))
          documents.push({ ...identify(document, session.namespace), file, document });
      }
    } catch (error) {
      const { errno, path: culprit = path } = error as NodeJS.ErrnoException;
      throw errno ? new Failure(`cannot read ${culprit}: ${getSystemErrorMap().get(errno)?.[1]}`) : error;
    }
  }
  if (documents.length === 0) throw new Failure(`no manifest in ${paths.join(', ').replace(/^-$/, 'standard input')}`);
  return documents;
}
