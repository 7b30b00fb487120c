import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { Json } from '../../model/json.ts';
import type { StringConversion, StringTransform } from '../schema/transform.ts';
import type { Budget } from './budget.ts';
import { RenderFailure, typeName } from './failure.ts';
import { applyFormat, goJson, goText, joinBounded } from './go-format.ts';
import { compilePattern } from './pattern.ts';

export function transformString(input: Json, transform: StringTransform, budget: Budget): string {
  switch (transform.type) {
    case 'Format':
      return applyFormat(transform.fmt, [input]);
    case 'Convert':
      return CONVERSIONS[transform.convert](input);
    case 'TrimPrefix': {
      const text = goText(input);
      return text.startsWith(transform.trim) ? text.slice(transform.trim.length) : text;
    }
    case 'TrimSuffix': {
      const text = goText(input);
      return text.endsWith(transform.trim) ? text.slice(0, text.length - transform.trim.length) : text;
    }
    case 'Regexp': {
      const { match, group } = transform.regexp;
      const found = search(match, goText(input), group, budget);
      if (found === undefined) throw new RenderFailure(`the value does not match ${JSON.stringify(match)}`);
      return found;
    }
    case 'Join':
      if (!Array.isArray(input)) throw new RenderFailure(`Join needs a list, but got ${typeName(input)}`);
      return joinBounded(input, transform.join.separator, goText);
    case 'Replace':
      return joinBounded(goText(input).split(transform.replace.search), transform.replace.replace, goText);
  }
}

/** A group of the first match, or undefined if there is no match. */
export function search(source: string, text: string, group: number, budget: Budget): string | undefined {
  const pattern = compilePattern(source);
  budget.spend((pattern.programSize() * (text.length + 1)) / 4);
  const matcher = pattern.matcher(text);
  return matcher.find() ? (matcher.group(group) ?? '') : undefined;
}

const CONVERSIONS: Record<StringConversion, (input: Json) => string> = {
  ToUpper: (input) => changeCase(goText(input), (letter) => letter.toUpperCase()),
  ToLower: (input) => changeCase(goText(input), (letter) => letter.toLowerCase()),
  ToJson: goJson,
  ToBase64: (input) => Buffer.from(goText(input)).toString('base64'),
  FromBase64: (input) => fromBase64(goText(input)),
  ToSha1: (input) => digest('sha1', input),
  ToSha256: (input) => digest('sha256', input),
  ToSha512: (input) => digest('sha512', input),
  ToAdler32: (input) => String(adler32(hashed(input))),
};

/** Go maps one letter to one letter, so ß doesn't become SS. */
function changeCase(text: string, change: (letter: string) => string): string {
  return text.replace(/[ -~]+|./gsu, (run) => (change(run).length === run.length ? change(run) : run));
}

function fromBase64(text: string): string {
  const encoded = text.replace(/[\r\n]/g, '');
  if (encoded.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(encoded)) {
    throw new RenderFailure('the value is not valid base64');
  }
  const bytes = Buffer.from(encoded, 'base64');
  if (!isUtf8(bytes)) throw new RenderFailure('the decoded value is not UTF-8 text');
  return bytes.toString();
}

function hashed(input: Json): Buffer {
  return Buffer.from(typeof input === 'string' ? input : goJson(input));
}

function digest(algorithm: string, input: Json): string {
  return createHash(algorithm).update(hashed(input)).digest('hex');
}

function adler32(bytes: Buffer): number {
  let low = 1;
  let high = 0;
  for (const byte of bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}
