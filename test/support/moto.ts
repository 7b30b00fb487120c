import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Starts `moto_server`, from PATH, on a free loopback port. */
export async function startMoto(env: Record<string, string> = {}): Promise<{ url: string; stop(): void }> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = spawn('moto_server', ['-H', '127.0.0.1', '-p', String(port)], {
    stdio: 'ignore',
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true', MOTO_IAM_LOAD_MANAGED_POLICIES: 'true', ...env },
  });
  await once(server, 'spawn').catch((cause) => {
    throw new Error('moto_server is not on PATH. Install moto, or set TRUEUP_MOTO_URL to one that runs.', { cause });
  });
  while (!(await fetch(`${url}/moto-api/`).catch(() => undefined))) {
    if (server.exitCode !== null) throw new Error(`moto_server ended with code ${server.exitCode}`);
    await sleep(200);
  }
  return { url, stop: () => void server.kill() };
}

/** A vitest global setup. Tests find the server in TRUEUP_MOTO_URL. */
export default async function setup(): Promise<(() => void) | undefined> {
  if (process.env.TRUEUP_MOTO_URL) return undefined;
  const { url, stop } = await startMoto();
  process.env.TRUEUP_MOTO_URL = url;
  return stop;
}
