import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { Client } from './client.ts';
import { addApply } from './commands/apply.ts';
import { addApprove } from './commands/approve.ts';
import { addDelete } from './commands/delete.ts';
import { addDescribe } from './commands/describe.ts';
import { addExport } from './commands/export.ts';
import { addGet } from './commands/get.ts';
import { addHistory } from './commands/history.ts';
import { addImport } from './commands/import.ts';
import { addPauseAndResume } from './commands/pause.ts';
import { addPlan } from './commands/plan.ts';
import { addRelease } from './commands/release.ts';
import { addSchema } from './commands/schema.ts';
import { addTree } from './commands/tree.ts';
import { addWait } from './commands/wait.ts';
import { Failure } from './failure.ts';
import { notEmpty } from './options.ts';
import type { AddCommand, Session } from './session.ts';
import { type Surroundings, Terminal } from './terminal.ts';
import { LOCAL_ENDPOINT, Transport } from './transport.ts';

const COMMANDS: AddCommand[] = [
  addApply,
  addGet,
  addDescribe,
  addTree,
  addHistory,
  addWait,
  addApprove,
  addDelete,
  addPauseAndResume,
  addPlan,
  addImport,
  addExport,
  addRelease,
  addSchema,
];

/** Every start loads all the command files, so each imports what is heavy only once it runs. */
export function createProgram(surroundings: Surroundings = process, moreCommands: AddCommand[] = []): Command {
  const { stdout, stderr, env } = surroundings;
  const program = new Command('trueup')
    .description('Keeps AWS resources true to the manifests that declare them.')
    .version(manifest.version)
    .option('--endpoint <url>', `the server (default: TRUEUP_ENDPOINT, then ${LOCAL_ENDPOINT})`, notEmpty)
    .option('-n, --namespace <name>', 'the namespace of claims', notEmpty)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
    .exitOverride();
  let client: Client | undefined;
  const session: Session = {
    terminal: new Terminal(surroundings),
    get namespace(): string | undefined {
      return program.opts().namespace;
    },
    get client(): Client {
      client ??= new Client(new Transport(program.opts().endpoint ?? (env.TRUEUP_ENDPOINT || LOCAL_ENDPOINT), env));
      return client;
    },
  };
  for (const add of [...COMMANDS, ...moreCommands]) add(program, session);
  return program;
}

/** Gives the exit code. Only a fault in trueup itself is thrown. */
export async function runProgram(
  program: Command,
  words: string[],
  surroundings: Surroundings = process,
): Promise<number> {
  try {
    await program.parseAsync(words, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    if (!(error instanceof Failure)) throw error;
    if (error.message) new Terminal(surroundings).warn(`error: ${error.message}`);
    return error.exitCode;
  }
}
