import type { Key } from '../model/key.ts';
import { counted, Failure } from './failure.ts';
import { readDocuments } from './files.ts';
import type { Session } from './session.ts';
import { rejection } from './submission.ts';

const NO_IDENTITY = 'the document needs a valid apiVersion, kind and metadata.name';

/** The resources that files name. If any document names none, nothing is done with the rest. */
export async function declaredKeys(paths: string[], session: Session): Promise<Key[]> {
  const documents = await readDocuments(paths, session);
  const nameless = documents.filter(({ key }) => !key);
  for (const source of nameless) {
    const { problems, line } = source.document;
    session.terminal.warn(
      rejection(source, problems.length > 0 ? problems : [{ path: [], message: NO_IDENTITY, line }]).errors,
    );
  }
  if (nameless.length > 0) throw new Failure(`${counted(nameless.length, 'document')} rejected, so nothing was done`);
  return [...new Set(documents.flatMap(({ key }) => key ?? []))];
}
