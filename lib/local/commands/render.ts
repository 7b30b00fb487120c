import { counted, Failure } from '../../cli/failure.ts';
import { serialised } from '../../cli/format.ts';
import { filenameOption, outputOption } from '../../cli/options.ts';
import type { AddCommand } from '../../cli/session.ts';

export const addRender: AddCommand = (program, session) => {
  program
    .command('render')
    .description('print the resources that claims and composites would compose, with no server')
    .addOption(filenameOption().makeOptionMandatory())
    .addOption(outputOption('yaml', 'json').default('yaml'))
    .action(async ({ filename, output }: { filename: string[]; output: 'yaml' | 'json' }) => {
      const [{ readDocuments }, { rejection, screen }] = await Promise.all([
        import('../../cli/files.ts'),
        import('../../cli/submission.ts'),
      ]);
      const { terminal } = session;
      const { sendable, rejected } = screen(await readDocuments(filename, session));
      const { Preview } = await import('../preview.ts');
      const preview = new Preview();
      for (const source of sendable) {
        const { document } = source;
        const problems = await preview.add(document, source.namespace);
        const placed = problems.map((problem) => ({ ...problem, line: document.lineOf(problem.path) }));
        if (placed.length > 0) rejected.push(rejection(source, placed));
      }
      terminal.warn(rejected.flatMap(({ errors }) => errors));
      if (rejected.length > 0) throw new Failure(`${counted(rejected.length, 'document')} rejected`);

      const { manifests, notices, failures } = await preview.render();
      if (output === 'json') terminal.print(await serialised(manifests, 'json'));
      else for (const manifest of manifests) terminal.print(['---', ...(await serialised(manifest, 'yaml'))]);
      terminal.warn([...notices, ...failures.map((failure) => `error: ${failure}`)]);
      if (failures.length > 0) throw new Failure();
    });
};
