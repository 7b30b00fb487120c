import { expect, it } from 'vitest';
import { addServe } from '../../lib/local/commands/serve.ts';
import { shell } from '../cli/shell.ts';

it.each(['throttle=5', 'lagMs', 'lagMs=', 'shortPages=2', 'lag=1'])('refuses --faults %s', async (faults) => {
  const { run } = await shell([addServe]);
  expect(await run(`serve --port 0 --faults ${faults}`)).toMatchObject({
    code: 1,
    err: expect.stringContaining('P from 0 to 1'),
  });
});
