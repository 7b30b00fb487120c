import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from 'esbuild';
import { describe, expect, it, vi } from 'vitest';
import { createSigner } from '../../lib/cli/signing.ts';
import { Transport } from '../../lib/cli/transport.ts';
import { NODE_BUNDLE } from '../../scripts/bundle-functions.ts';
import { user } from '../api/served.ts';
import { shell, yaml } from './shell.ts';

describe('reaching the server', () => {
  it('says what to do when it is down or is something else, and retries what passes', async () => {
    const { run, gateway, stop } = await shell();
    gateway.intercept = () => (gateway.requests.length === 1 ? new Response('', { status: 503 }) : undefined);
    expect((await run('get')).code).toBe(0);
    gateway.intercept = () => new Response('<html>');
    expect((await run('get')).err).toContain('not as trueup does');
    stop();
    expect(await run('get')).toEqual({
      code: 1,
      out: '',
      err: expect.stringMatching(/no server answers .*trueup serve/),
    });
  });

  it('sends no credentials in the clear', () => {
    expect(() => new Transport('http://trueup.invalid', {})).toThrow('needs https');
    expect(() => new Transport('localhost:4590', {})).toThrow('not a URL');
  });

  it("signs for the endpoint's region, or else the environment's", async () => {
    vi.stubEnv('AWS_ACCESS_KEY_ID', 'AKIDEXAMPLE');
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'secret');
    vi.stubEnv('AWS_PROFILE', undefined);
    const sign = async (host: string) => {
      const url = new URL(`https://${host}/v1/resources`);
      const signer = createSigner(url, { AWS_REGION: 'us-west-2' });
      return (await signer({ method: 'GET', url, headers: {}, body: undefined })).authorization;
    };
    expect(await sign('abc.execute-api.eu-west-1.amazonaws.com')).toMatch(
      /AKIDEXAMPLE\/\d+\/eu-west-1\/execute-api\/.*host;/,
    );
    expect(await sign('trueup.invalid')).toContain('/us-west-2/execute-api/');
    expect(() => createSigner(new URL('https://trueup.invalid'), {})).toThrow('AWS_REGION');
    vi.unstubAllEnvs();
  });
});

describe('the process', () => {
  it('loads only small libraries at its start', async () => {
    const { metafile } = await build({
      entryPoints: ['lib/local/main.ts'],
      bundle: true,
      write: false,
      metafile: true,
      platform: 'node',
      format: 'esm',
      packages: 'external',
    });
    const loaded = new Set(['lib/local/main.ts']);
    for (const file of loaded) {
      for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
        if (kind === 'import-statement') loaded.add(path);
    }
    expect(loaded).toContain('commander');
    expect([...loaded].filter((path) => /^(zod|yaml|hono|log-update|@aws|@smithy|lib\/engine)/.test(path))).toEqual([]);
  });

  it('works once bundled, and finishes an apply quietly when its pipe is closed', { timeout: 30_000 }, async () => {
    const { world, endpoint, folder, write } = await shell();
    const contents = `import { main } from './main.ts';
      import { createProgram } from './program.ts';
      await main(createProgram());`;
    await build({ ...NODE_BUNDLE, stdin: { contents, resolveDir: 'lib/cli' }, splitting: true, outdir: folder });
    write('package.json', '{"type": "module"}');
    const entry = join(folder, readdirSync(folder).find((name) => /^stdin\.m?js$/.test(name))!);
    const start = (...words: string[]) => spawn(process.execPath, [entry, '--endpoint', endpoint, ...words]);

    const child = start('apply', '-f', '-');
    child.stdout.destroy();
    child.stdin.end(yaml(...Array.from({ length: 501 }, (_, at) => user(`u${at}`))));
    const [errors, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    expect([code, errors, (await world.keys()).length]).toEqual([0, '', 501]);
    expect(await text(start('get', 'user/u500', '-o', 'yaml').stdout)).toContain('name: u500');
  });
});
