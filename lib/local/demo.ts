import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { createProgram, runProgram } from '../cli/program.ts';
import type { Session } from '../cli/session.ts';
import { LOCAL_ENDPOINT } from '../cli/transport.ts';

/** Applies the quick start through the CLI, as a user would, and says what to try next. */
export async function runDemo(url: string, { terminal }: Session): Promise<void> {
  const root = dirname(createRequire(import.meta.url).resolve('trueup/package.json'));
  const example = relative(process.cwd(), join(root, 'examples', 'quickstart.yaml'));
  const launcher = process.env.npm_package_name === 'trueup' ? 'npm run -s trueup --' : 'trueup';
  const trueup = url === LOCAL_ENDPOINT ? launcher : `${launcher} --endpoint ${url}`;
  for (const words of [['apply', '-f', example, '--wait'], ['get']]) {
    terminal.print(['', `$ ${trueup} ${words.join(' ')}`]);
    await runProgram(createProgram(), ['--endpoint', url, ...words]);
  }
  terminal.print([
    '',
    `Watch it at ${url}/ and, in another terminal, break something and see it heal:`,
    '',
    `  ${trueup} sandbox iam UpdateUser '{"UserName":"deployer","NewPath":"/tampered/"}'`,
    `  ${trueup} history User/deployer`,
    '',
    `Or change instanceType in ${example}, which needs a restart and so your consent:`,
    '',
    `  ${trueup} plan -f ${example}`,
    `  ${trueup} apply -f ${example} --wait`,
    `  ${trueup} approve Instance/web`,
    '',
    'Ctrl-C stops the server. The sandbox is in memory, and nothing reaches AWS.',
  ]);
}
