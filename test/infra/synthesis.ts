import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { afterAll } from 'vitest';
import { FUNCTION_NAMES } from '../../functions/runtime/settings.ts';
import { MemberAccount, type MemberAccountProps } from '../../infra/index.ts';
import { createStack } from '../../infra/stack.ts';
import { Deployed } from './template.ts';

export const ACCOUNT = '123456789012';
export const MEMBER = '210987654321';

const scratch = mkdtempSync(join(tmpdir(), 'trueup-stack-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function scratchFolder(): string {
  return mkdtempSync(join(scratch, 'folder-'));
}

/** Tests of a template's shape need not wait for the real bundles. */
const emptyBundles = scratchFolder();
for (const name of FUNCTION_NAMES) {
  mkdirSync(join(emptyBundles, name));
  writeFileSync(join(emptyBundles, name, 'index.mjs'), '');
}

export function homeApp(options: object = {}, region = 'us-east-1'): App {
  const given = Object.entries({ bundles: emptyBundles, ...options });
  const context = Object.fromEntries(given.map(([name, value]) => [`trueup:${name}`, value]));
  const app = new App({ outdir: scratchFolder(), context, stackTraces: false });
  createStack(app, { account: ACCOUNT, region });
  return app;
}

export function memberApp(props: MemberAccountProps, region = 'us-east-1'): App {
  const app = new App({ outdir: scratchFolder(), stackTraces: false });
  new MemberAccount(new Stack(app, 'Member', { env: { account: MEMBER, region } }), 'Trueup', props);
  return app;
}

/** The app's stacks. Those that forward a further region come last. */
export function deploy(app: App): Deployed[] {
  return app
    .synth()
    .stacks.map(({ template, environment }) => new Deployed(template, environment.account, environment.region));
}
