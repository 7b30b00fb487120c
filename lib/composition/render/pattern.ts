import { RE2JS, RE2JSException } from 're2js';
import { RenderFailure } from './failure.ts';
import { memoize } from './memoize.ts';

const MAX_LENGTH = 2048;
const MAX_INSTRUCTIONS = 10_000;

/** Users' patterns run on RE2, as in Go: the same syntax, and time in proportion to the input. */
export const compilePattern: (source: string) => RE2JS = memoize(256, (source) => {
  if (source.length > MAX_LENGTH) {
    throw new RenderFailure(`a regular expression may have at most ${MAX_LENGTH} characters`);
  }
  try {
    const pattern = RE2JS.compile(source);
    if (pattern.programSize() <= MAX_INSTRUCTIONS) return pattern;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new RenderFailure(`not a valid regular expression in Go's (RE2) syntax: ${error.message}`);
  }
  throw new RenderFailure('the regular expression is too large; use smaller repeat counts');
});
