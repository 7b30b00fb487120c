import { serialised } from '../format.ts';
import type { AddCommand } from '../session.ts';

export const addSchema: AddCommand = (program, { terminal }) => {
  program
    .command('schema')
    .description('print a JSON Schema of all kinds, for editors')
    .action(async () => terminal.print(await serialised((await import('../editor-schema.ts')).editorSchema(), 'json')));
};
