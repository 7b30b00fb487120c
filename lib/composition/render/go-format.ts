import { type Json, stableJson } from '../../model/json.ts';
import { checkLength } from './budget.ts';
import { RenderFailure, typeName } from './failure.ts';
import { compact, fixed, scientific } from './go-number.ts';

interface Directive {
  verb: string;
  flags: string;
  width: number;
  precision?: number;
  argument: number;
}

/** A parsed format string of Go's fmt package. */
export type Format = (string | Directive)[];

const TOKEN = /[^%]+|%([-+# 0]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)/gsu;
const VERBS = /^[vsqtdbcoOxXUeEfFgG]$/;
const MAX_WIDTH = 1024;
const MAX_PRECISION = 99;
const PLAIN: Directive = { verb: 'v', flags: '', width: 0, argument: 0 };

/** Where Go would put a complaint such as `%!s(MISSING)` into its output, this fails instead. */
export function parseFormat(text: string, values: number): Format {
  const format: Format = [];
  let next = 0;
  let indexed = false;
  for (const [token, flags = '', width, precision, index, verb] of text.matchAll(TOKEN)) {
    if (verb === undefined || verb === '%') {
      format.push(verb ?? token);
      continue;
    }
    if (!VERBS.test(verb) || (flags.includes('#') && !'boxX'.includes(verb))) {
      throw new RenderFailure(`${JSON.stringify(token)} is not a supported format verb; write %% for a percent sign`);
    }
    const mostPrecise = 'svq'.includes(verb) ? MAX_WIDTH : MAX_PRECISION;
    if (Number(width) > MAX_WIDTH || Number(precision) > mostPrecise) {
      throw new RenderFailure(`${token} may have a width of at most ${MAX_WIDTH} and a precision of ${mostPrecise}`);
    }
    indexed ||= index !== undefined;
    const argument = index === undefined ? next : Number(index) - 1;
    if (argument < 0 || argument >= values) {
      throw new RenderFailure(`${token} asks for value ${argument + 1}, but the format is given ${values}`);
    }
    next = argument + 1;
    format.push({
      verb,
      flags,
      width: Number(width),
      argument,
      ...(precision !== undefined && { precision: +precision }),
    });
  }
  if (!indexed && next < values) {
    throw new RenderFailure(`the format is given ${values} value(s) but uses ${next}; add a verb such as %s for each`);
  }
  return format;
}

export function applyFormat(format: Format, values: readonly Json[]): string {
  return joinBounded(format, '', (part) =>
    typeof part === 'string' ? part : print(values[part.argument] ?? null, part),
  );
}

/** Go's `%v`, which is how the string transforms read an input that is not a string. */
export function goText(value: Json): string {
  return typeof value === 'string' ? value : print(value, PLAIN);
}

/** Go's JSON: sorted keys, and escapes for HTML. Hashes of objects depend on both. */
export function goJson(value: Json): string {
  return stableJson(value).replace(/[<>&\u2028\u2029]/g, (character) => `\\u${hex(character, 4)}`);
}

export function joinBounded<T>(items: readonly T[], separator: string, text: (item: T) => string): string {
  let joined = '';
  for (const [index, item] of items.entries()) {
    joined += (index > 0 ? separator : '') + text(item);
    checkLength(joined.length);
  }
  return joined;
}

function print(value: Json, directive: Directive): string {
  if (Array.isArray(value)) return `[${joinBounded(value, ' ', (item) => print(item, directive))}]`;
  if (typeof value === 'object' && value !== null) {
    const entry = (key: string): string => `${print(key, directive)}:${print(value[key] ?? null, directive)}`;
    return `map[${joinBounded(Object.keys(value).sort(), ' ', entry)}]`;
  }
  const text = printScalar(value, directive);
  if (text === undefined) {
    throw new RenderFailure(`%${directive.verb} can't format ${typeName(value)}; use %v, or convert the value first`);
  }
  return text;
}

function printScalar(value: string | number | boolean | null, directive: Directive): string | undefined {
  if (typeof value === 'string') return printString(value, directive);
  if (typeof value === 'number') return printInteger(value, directive) ?? printFloat(value, directive);
  const fits = directive.verb === 'v' || (directive.verb === 't' && value !== null);
  return fits ? pad('', String(value ?? '<nil>'), directive) : undefined;
}

function printString(value: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (verb === 'x' || verb === 'X') {
    const prefix = flags.includes('#') && value !== '' ? '0x' : '';
    const bytes = Buffer.from(value).subarray(0, precision).toString('hex');
    const text = prefix + (flags.includes(' ') ? bytes.replace(/..(?!$)/g, `$& ${prefix}`) : bytes);
    return pad('', verb === 'X' ? text.toUpperCase() : text, directive);
  }
  const text = precision === undefined ? value : [...value.slice(0, 2 * precision)].slice(0, precision).join('');
  if (verb === 'q') return pad('', quote(text, flags.includes('+')), directive);
  return verb === 's' || verb === 'v' ? pad('', text, directive) : undefined;
}

const RADIX: Record<string, number> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };
const PREFIX: Record<string, string> = { b: '0b', o: '0', O: '0o', x: '0x', X: '0x' };

function printInteger(value: number, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (!Number.isInteger(value) || Math.abs(value) >= 2 ** 63) return undefined;
  if ((verb === 'c' || verb === 'U') && value >= 0 && value <= 0x10ffff) {
    const character = String.fromCodePoint(value);
    return pad('', verb === 'c' ? character : `U+${hex(character, 4).toUpperCase()}`, directive);
  }
  const radix = RADIX[verb];
  if (radix === undefined) return undefined;
  const signText = sign(value, directive);
  const zeroFilled = flags.includes('0') && !flags.includes('-') ? directive.width - signText.length : 0;
  const digits = BigInt(Math.abs(value))
    .toString(radix)
    .padStart(precision ?? zeroFilled, '0');
  const prefixed = verb === 'O' || (flags.includes('#') && !(verb === 'o' && digits.startsWith('0')));
  const text = signText + (prefixed ? PREFIX[verb] : '') + digits;
  return pad('', verb === 'X' ? text.toUpperCase() : text, { ...directive, flags: flags.replaceAll('0', '') });
}

const FLOAT_VERBS: Record<string, (size: number, precision?: number) => string> = {
  f: (size, precision) => fixed(size, precision ?? 6),
  e: (size, precision) => scientific(size, precision ?? 6),
  g: (size, precision) => compact(size, precision),
  v: (size, precision) => compact(size, precision && Math.min(precision, MAX_PRECISION)),
};

function printFloat(value: number, directive: Directive): string | undefined {
  const verb = directive.verb.toLowerCase();
  const text = FLOAT_VERBS[verb]?.(Math.abs(value), directive.precision);
  return text && pad(sign(value, directive), verb === directive.verb ? text : text.toUpperCase(), directive);
}

function sign(value: number, { flags, verb }: Directive): string {
  if (value < 0) return '-';
  if (flags.includes('+') && verb !== 'v') return '+';
  return flags.includes(' ') ? ' ' : '';
}

function pad(signText: string, text: string, { flags, width }: Directive): string {
  if (text.length >= 2 * width) return signText + text;
  const missing = Math.max(0, width - signText.length - [...text].length);
  if (flags.includes('-')) return signText + text + ' '.repeat(missing);
  return flags.includes('0') ? signText + '0'.repeat(missing) + text : ' '.repeat(missing) + signText + text;
}

const ESCAPES: Record<string, string> = {
  '"': '"',
  '\\': '\\',
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
};

function quote(text: string, asciiOnly: boolean): string {
  const special = asciiOnly ? /["\\]|[^ -~]/gu : /["\\]|[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/gu;
  const escaped = text.replace(special, (character) => {
    if (character in ESCAPES) return `\\${ESCAPES[character]}`;
    if (character < '\x80') return `\\x${hex(character, 2)}`;
    return character.length === 1 ? `\\u${hex(character, 4)}` : `\\U${hex(character, 8)}`;
  });
  return `"${escaped}"`;
}

function hex(character: string, digits: number): string {
  return (character.codePointAt(0) ?? 0).toString(16).padStart(digits, '0');
}
