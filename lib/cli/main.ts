import type { Command } from 'commander';
import { runProgram } from './program.ts';

/** Runs the program as this process. */
export async function main(program: Command): Promise<void> {
  const isReading = (): boolean =>
    ['get', 'describe', 'history', 'export', 'import', 'schema'].includes(program.args[0] ?? '');
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
      // The reader has seen enough. A command that changes things goes on, or `apply | head` would do half its work.
      if (stream === process.stdout && isReading()) process.exit();
    });
  }
  process.exitCode = (await runProgram(program, process.argv.slice(2))) || process.exitCode;
}
