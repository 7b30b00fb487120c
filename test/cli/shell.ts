import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { serve } from '@hono/node-server';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { createProgram, runProgram } from '../../lib/cli/program.ts';
import { served } from '../api/served.ts';

export const yaml = (...documents: any[]) => documents.map((document) => stringify(document)).join('---\n');

/** The CLI, a folder and a server of its own. The engine comes to rest before each status read, unless `halted`. */
export async function shell(moreCommands: any[] = []) {
  const { app, world } = served();
  const gateway = {
    requests: [] as string[],
    halted: false,
    intercept: (_path: string): Response | undefined => undefined,
  };
  const server: any = serve({
    hostname: '127.0.0.1',
    port: 0,
    overrideGlobalObjects: false,
    async fetch(request) {
      const { pathname } = new URL(request.url);
      gateway.requests.push(pathname);
      if (pathname.endsWith('/status') && !gateway.halted) await world.settle();
      return gateway.intercept(pathname) ?? app.fetch(request);
    },
  });
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  const folder = mkdtempSync(join(tmpdir(), 'trueup-cli-'));
  const stop = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(() => {
    stop();
    rmSync(folder, { recursive: true });
  });

  function write(name: string, content: string | Buffer): void {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }

  /** `~` in the command stands for the folder, and the folder is left out of the output. */
  async function run(command: string, { input = '', isTTY = false, seen = { out: '', err: '' } } = {}) {
    const sink = (name: 'out' | 'err') =>
      Object.assign(
        new Writable({
          write(chunk, _encoding, done) {
            seen[name] += String(chunk).replaceAll(`${folder}/`, '');
            done();
          },
        }),
        { isTTY },
      );
    const stdin = Object.assign(Readable.from([Buffer.from(input)]), { isTTY });
    const surroundings = { stdin, stdout: sink('out'), stderr: sink('err'), env: { TRUEUP_ENDPOINT: endpoint } };
    const words = command.split(' ').map((word) => word.replace('~', folder));
    const code = await runProgram(createProgram(surroundings, moreCommands), words, surroundings);
    return { code, ...seen };
  }
  return { world, gateway, endpoint, folder, write, run, stop };
}
