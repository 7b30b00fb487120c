export type Path = readonly (string | number)[];

/** One thing wrong with a document: where, and what to do about it. */
export interface Problem {
  path: Path;
  message: string;
}
