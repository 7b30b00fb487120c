import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Metafile } from 'esbuild';
import { FUNCTION_NAMES } from '../functions/runtime/settings.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

export const NODE_BUNDLE: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  // Only the SDK's ES modules can be tree-shaken, which halves the time that it takes to load.
  mainFields: ['module', 'main'],
  // Names stay, so that a stack trace can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  // Some dependencies are CommonJS, and require Node's own modules.
  banner: {
    js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
  },
  logLevel: 'warning',
};

/** Builds each Lambda function, SDK included, into `directory/NAME/index.mjs`. */
export async function bundleFunctions(directory = join(root, 'dist/functions')): Promise<Metafile> {
  const { metafile } = await build({
    ...NODE_BUNDLE,
    entryPoints: Object.fromEntries(FUNCTION_NAMES.map((name) => [`${name}/index`, `functions/${name}.ts`])),
    outdir: directory,
    outExtension: { '.js': '.mjs' },
    metafile: true,
  });
  return metafile;
}
