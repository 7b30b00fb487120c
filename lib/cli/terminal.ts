import { printable } from '../manifest/wording.ts';

type Output = NodeJS.WritableStream & { isTTY?: boolean };

/** What the CLI uses of its process. */
export interface Surroundings {
  stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  env: Record<string, string | undefined>;
}

const safe = (lines: string | string[]): string =>
  [lines]
    .flat()
    .map((line) => `${printable(line)}\n`)
    .join('');

/** All output goes through here, so that nobody's text can move the cursor or forge a line. */
export class Terminal {
  readonly surroundings: Surroundings;

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  print(lines: string | string[]): void {
    this.surroundings.stdout.write(safe(lines));
  }

  warn(lines: string | string[]): void {
    this.surroundings.stderr.write(safe(lines));
  }

  get canRedraw(): boolean {
    return Boolean(this.surroundings.stdout.isTTY) && this.surroundings.env.TERM !== 'dumb';
  }

  get canAsk(): boolean {
    return Boolean(this.surroundings.stdin.isTTY && this.surroundings.stderr.isTTY);
  }

  async confirm(question: string): Promise<boolean> {
    const { createInterface } = await import('node:readline');
    this.surroundings.stderr.write(`${printable(question)} [y/N] `);
    for await (const answer of createInterface({ input: this.surroundings.stdin })) {
      this.surroundings.stdin.pause();
      return /^y(es)?$/i.test(answer.trim());
    }
    return false;
  }
}
