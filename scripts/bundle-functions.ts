import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import { FUNCTION_NAMES } from '../functions/runtime/settings.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Parsing is most of a cold start, and these two would be a third of the text. */
const withoutUnusedText: Plugin = {
  name: 'without-unused-text',
  setup(bundler) {
    // `import { z }` keeps zod's messages in every language.
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
    // esbuild takes a computed key for a side effect, and so keeps the schema of every call that EC2 has.
    bundler.onLoad({ filter: /client-ec2.dist-es.schemas.schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const constants = new Map(
        [...source.matchAll(/^const (\w+) = ("\w+");$/gm)].map(([, name, text]) => [name, text]),
      );
      return { contents: source.replace(/\[(\w+)\](?=:)/g, (key, name) => constants.get(name) ?? key) };
    });
  },
};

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
  plugins: [withoutUnusedText],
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
