import { InvalidArgumentError } from 'commander';
import { Failure } from '../../cli/failure.ts';
import { notEmpty } from '../../cli/options.ts';
import type { AddCommand, Session } from '../../cli/session.ts';
import { LOCAL_ENDPOINT } from '../../cli/transport.ts';
import type { Telemetry } from '../../model/ports.ts';
import type { Faults } from '../sandbox/index.ts';
import type { LocalServer } from '../server.ts';

interface Options {
  port: number;
  data?: string;
  cloud: string;
  installation?: string;
  faults?: Faults;
  seed?: number;
  demo?: true;
}

/** The most that each may be. */
const FAULTS = new Map<string, number | 'switch'>([
  ['lagMs', Number.MAX_SAFE_INTEGER],
  ['transitionMs', Number.MAX_SAFE_INTEGER],
  ['throttle', 1],
  ['loseRequest', 1],
  ['loseReply', 1],
  ['shortPages', 'switch'],
  ['rateLimits', 'switch'],
]);

function wholeNumber(text: string, most = Number.MAX_SAFE_INTEGER): number {
  if (!/^\d+$/.test(text) || Number(text) > most) throw new InvalidArgumentError(`Give a whole number up to ${most}.`);
  return Number(text);
}

function parseFaults(text: string): Faults {
  const faults = text.split(',').map((pair) => {
    const [name = '', value] = pair.trim().split('=');
    const most = FAULTS.get(name);
    const fits =
      most === 'switch' ? value === undefined : Boolean(value) && Number(value) >= 0 && Number(value) <= (most ?? -1);
    if (!fits)
      throw new InvalidArgumentError(
        'Give any of lagMs=MS, transitionMs=MS, throttle=P, loseRequest=P, loseReply=P, shortPages and rateLimits, with P from 0 to 1.',
      );
    return [name, value === undefined ? true : Number(value)];
  });
  return Object.fromEntries(faults);
}

export const addServe: AddCommand = (program, session) => {
  program
    .command('serve')
    .description('run trueup on this machine')
    .option(
      '--port <port>',
      'the port on 127.0.0.1; 0 takes a free one',
      (text) => wholeNumber(text, 65_535),
      Number(new URL(LOCAL_ENDPOINT).port),
    )
    .option('--data <folder>', 'keep everything in this folder, and not in memory', notEmpty)
    .option('--cloud <cloud>', 'sandbox, aws, or the URL of a stand-in such as moto', 'sandbox')
    .option('--installation <name>', 'the name in owner tags (default: local)')
    .option('--faults <faults>', 'make the sandbox misbehave, as in lagMs=2000,loseReply=0.1,shortPages', parseFaults)
    .option('--seed <number>', "the seed of the sandbox's ids and faults", (text) => wholeNumber(text))
    .option('--demo', 'apply an example to the sandbox, and suggest what to try')
    .action((options: Options) => serve(options, session));
};

function telemetryOn({ terminal }: Session): Telemetry {
  return {
    metric: () => undefined,
    log: (level, message, details) => terminal.warn(`${level}: ${message} ${JSON.stringify(details ?? {})}`),
  };
}

async function serve({ demo, ...options }: Options, session: Session): Promise<void> {
  if (demo && options.cloud !== 'sandbox') throw new Failure('--demo runs only on the sandbox');
  const { startServer } = await import('../server.ts');
  const server = await startServer({ ...options, telemetry: telemetryOn(session) }).catch((error: Error) => {
    throw new Failure(error.message);
  });
  const stopped = stopOnSignal(server);
  const { account, sandbox } = server.runtime.cloud;
  session.terminal.print(
    `trueup is serving on ${server.url}, against ${sandbox ? 'the sandbox' : `${options.cloud}, account ${account}`}.`,
  );
  if (demo) await (await import('../demo.ts')).runDemo(server.url, session);
  await stopped;
}

/** A second signal ends the process at once. */
function stopOnSignal(server: LocalServer): Promise<void> {
  return new Promise((resolve, reject) => {
    const stop = (): void => {
      process.off('SIGINT', stop).off('SIGTERM', stop);
      server.close().then(resolve, reject);
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}
