import { InvalidArgumentError, Option } from 'commander';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function parseDuration(text: string): number {
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$|^\d+(\.\d+)?$/.test(text)) {
    throw new InvalidArgumentError('Give a duration such as 30s, 5m or 1h30m.');
  }
  return [...text.matchAll(/([\d.]+)([a-z]*)/g)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 1000),
    0,
  );
}

/** An unset shell variable must not pass for "no limit". */
export function notEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export function filenameOption(): Option {
  return new Option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated').argParser(
    (path, earlier: string[] = []) => [...earlier, notEmpty(path)],
  );
}

/** In milliseconds. */
export function timeoutOption(): Option {
  return new Option('--timeout <duration>', 'how long to wait').argParser(parseDuration).default(600_000, '10m');
}

export function outputOption(...formats: string[]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(formats);
}
