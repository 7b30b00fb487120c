import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createSandbox } from '../../lib/local/sandbox/index.ts';
import { startServer } from '../../lib/local/server.ts';
import { NODE_BUNDLE } from '../../scripts/bundle-functions.ts';
import { manifest } from '../support/world.ts';

const PATIENCE = { timeout: 40_000, interval: 50 };

function folder(): string {
  const path = mkdtempSync(join(tmpdir(), 'trueup-data-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

const apply = (url: string, manifests: any[]) =>
  fetch(`${url}/v1/apply`, { method: 'POST', body: JSON.stringify(manifests) });
const syncStates = async (url: string) =>
  ((await (await fetch(`${url}/v1/resources`)).json()) as any).items.map((item) => item.status.sync);

describe('the local server', () => {
  let server: any;
  beforeAll(async () => {
    server = await startServer({ port: 0 });
  });
  afterAll(() => server.close());

  it.each([
    [{}, 200],
    [{ host: 'attacker.example' }, 403],
    [{ host: '127.0.0.1.attacker.example' }, 403],
    [{ origin: 'https://attacker.example' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
  ])('answers the headers %j with %i', async (headers, status) => {
    const [reply] = await once(request(`${server.url}/v1/resources`, { headers }).end(), 'response');
    expect(reply.resume().statusCode).toBe(status);
  });

  it.each([
    ['/local/sweep', '', 200],
    ['/local/events', '{}', 200],
    ['/local/events', 'not JSON', 400],
  ])('answers %s with the body %j and no length, as curl may send it, with %i', async (path, body, status) => {
    const sent = request(server.url + path, { method: 'POST', headers: { 'transfer-encoding': 'chunked' } });
    const [reply] = await once(sent.end(body), 'response');
    expect(reply.resume().statusCode).toBe(status);
  });

  it("converges, heals an outsider's change, and shows both on its pages", async () => {
    const post = (path: string, body: any) => fetch(server.url + path, { method: 'POST', body: JSON.stringify(body) });
    await apply(server.url, [manifest('User', 'ann', { path: '/ours/' })]);
    await vi.waitFor(async () => expect(await syncStates(server.url)).toEqual(['clean']), PATIENCE);
    await post('/local/sandbox', {
      service: 'iam',
      action: 'UpdateUser',
      input: { UserName: 'ann', NewPath: '/<i>/' },
    });
    const [, link] = /href="(\/history[^"]+)"/.exec(await (await fetch(server.url)).text())!;
    await vi.waitFor(
      async () =>
        expect(await (await fetch(server.url + link)).text()).toMatch(
          /Changed path[\s\S]*&lt;i&gt;[\s\S]*user\/outsider/,
        ),
      PATIENCE,
    );
    expect((await post('/local/sweep', {})).status).toBe(200);
    expect((await post('/local/events', { nonsense: true })).status).toBe(200);
    expect(
      (await post('/local/sandbox', { service: 'iam', action: 'GetUser', input: { UserName: 'bob' } })).status,
    ).toBe(400);
  });
});

describe('--data', () => {
  it('is held by one process, and stays with its installation', async () => {
    const data = folder();
    const first = await startServer({ port: 0, data, installation: 'mine' });
    await expect(startServer({ port: 0, data })).rejects.toThrow('Is another trueup serve using it?');
    await first.close();
    await expect(startServer({ port: 0, data, installation: 'other' })).rejects.toThrow(
      'belongs to the installation mine',
    );
  });

  it('is needed for AWS', async () => {
    await expect(startServer({ port: 0, cloud: 'aws' })).rejects.toThrow('needs --data and --installation');
  });

  it('carries each create through a kill -9 between the call and its record', async () => {
    const data = folder();
    const outfile = join('node_modules', '.cache', `trueup-serve-${process.pid}.mjs`);
    onTestFinished(() => rmSync(outfile));
    // The real server, but that the replies to its creates never come.
    const contents = `
      import { startServer } from './lib/local/server.ts';
      const { url, runtime: { cloud } } = await startServer({ port: 0, data: process.argv[2] });
      cloud.sandbox.intercept(async (call, next) => {
        const output = await next();
        if (!call.write) return output;
        await cloud.persist();
        process.send(call.action);
        return new Promise(() => {});
      });
      process.send(url);`;
    await build({ ...NODE_BUNDLE, stdin: { contents, resolveDir: process.cwd() }, outfile });
    const child: ChildProcess = spawn(process.execPath, [outfile, data], {
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const [url] = await once(child, 'message');
    const sent: unknown[] = [];
    child.on('message', (action) => sent.push(action));
    await apply(url, [
      manifest('VPC', 'a', { cidrBlock: '10.0.0.0/16' }),
      manifest('User', 'a'),
      manifest('Instance', 'a', { imageId: 'ami-12345678' }),
    ]);
    await vi.waitFor(() => expect(sent.sort()).toEqual(['CreateUser', 'CreateVpc', 'RunInstances']), PATIENCE);
    child.kill('SIGKILL');
    await once(child, 'exit');

    const restarted = await startServer({ port: 0, data });
    await vi
      .waitFor(async () => expect(await syncStates(restarted.url)).toEqual(['clean', 'clean', 'clean']), PATIENCE)
      .finally(restarted.close);
    const account = createSandbox({ restore: readFileSync(join(data, 'sandbox.json'), 'utf8') });
    expect(
      account
        .inventory()
        .map((item) => item.type)
        .sort(),
    ).toEqual(['instance', 'user', 'vpc']);
  });
});
