import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';

const { peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const APP = `
import { App, Stack } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Trueup } from 'trueup';

const app = new App({ outdir: 'cdk.out' });
const stack = new Stack(app, 'Platform', { env: { account: '123456789012', region: 'us-east-1' } });
const trueup = new Trueup(stack, 'Trueup', { existingTrail: true });
trueup.grantWrite(new Role(stack, 'Pipeline', { assumedBy: new AccountRootPrincipal() }));
app.synth();
`;

const SOURCES = {
  tarball(folder: string): string {
    execFileSync('npm', ['pack', '--silent', '--pack-destination', folder]);
    return join(folder, readdirSync(folder).find((name) => name.endsWith('.tgz'))!);
  },
  'git URL': (): string => `git+${pathToFileURL(process.cwd())}`,
};

describe.each(Object.keys(SOURCES))('installed from a %s, outside the checkout', (source) => {
  let cwd: string;
  const run = (program: string, ...words: string[]) => execFileSync(program, words, { cwd, encoding: 'utf8' });
  const trueup = () => join(cwd, 'node_modules/.bin/trueup');
  const example = 'node_modules/trueup/examples/quickstart.yaml';

  beforeAll(() => {
    cwd = mkdtempSync(join(tmpdir(), 'trueup-user-'));
    writeFileSync(join(cwd, 'package.json'), '{"private": true, "type": "module"}');
    run('npm', 'install', '--prefer-offline', SOURCES[source](cwd), ...Object.keys(peerDependencies));
  });
  afterAll(() => rmSync(cwd, { recursive: true }));

  it('rehearses', () => {
    expect(run(trueup(), 'rehearse', '-f', example)).toContain('Built 5 resources');
  });

  it('serves and applies', async () => {
    const server = spawn(trueup(), ['serve', '--port', '0'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void server.kill('SIGKILL'));
    const [url] = /http:\/\/[\d.:]+/.exec(String(await once(server.stdout, 'data')))!;
    expect(run(trueup(), '--endpoint', url, 'apply', '-f', example, '--wait')).toContain('Instance/web clean');
    server.kill('SIGINT');
    expect((await once(server, 'exit'))[0]).toBe(0);
  });

  it("type-checks and synthesises a user's own CDK app", () => {
    writeFileSync(join(cwd, 'app.ts'), APP);
    run(resolve('node_modules/.bin/tsc'), '--strict', '--skipLibCheck', '--module', 'nodenext', 'app.ts');
    run(process.execPath, 'app.js');
    const { Resources } = JSON.parse(readFileSync(join(cwd, 'cdk.out/Platform.template.json'), 'utf8'));
    expect(Object.values(Resources).filter(({ Type }: any) => Type === 'AWS::Lambda::Function')).toHaveLength(6);
  });
});
