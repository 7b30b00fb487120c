import { rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { bundleFunctions, NODE_BUNDLE } from './bundle-functions.ts';

async function bundle(entryPoint: string, outdir: string, options: BuildOptions): Promise<void> {
  rmSync(outdir, { recursive: true, force: true });
  await build({ ...NODE_BUNDLE, entryPoints: [entryPoint], outdir, ...options });
}

await Promise.all([
  // Split, so that a command loads only what it uses.
  bundle('lib/local/main.ts', 'dist/cli', { splitting: true }),
  // A CDK app must have one copy of these: its own.
  bundle('infra/index.ts', 'dist/infra', { external: ['aws-cdk-lib', 'constructs'] }),
  bundleFunctions(),
]);
