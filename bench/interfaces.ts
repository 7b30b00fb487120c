import { cells, independent } from './estates.ts';
import { CLI, Installation, run } from './installation.ts';
import { heading, median, report, timed } from './report.ts';

export async function interfaces(): Promise<void> {
  heading('The CLI');
  report('start', await median(() => run(process.execPath, [CLI, '--version']), 9), 'ms', { atMost: 250 });
  for (const size of [10, 1000]) {
    const manifests = independent(size);
    await Installation.with(async (trueup) => {
      heading(`${size} independent resources through HTTP`);
      let applyMs = 0;
      const cleanMs = await timed(() =>
        trueup.awaiting('TimeToConverge', size, async () => {
          applyMs = await timed(() => trueup.apply(manifests));
        }),
      );
      report('apply', applyMs, 'ms');
      report('time to clean', cleanMs, 'ms', { atMost: 20_000 });
      await trueup.rest();
      report('apply again, unchanged', await median(() => trueup.apply(manifests)), 'ms');
      report('get', await median(() => trueup.http('GET', '/v1/resources/vpc/vpc-0')), 'ms');
      report('list', await median(() => trueup.list()), 'ms');
    });
    await Installation.with(async (trueup) => {
      heading(`${size} independent resources through the CLI`);
      const file = trueup.file('estate', manifests);
      report('apply --wait', await timed(() => trueup.cli('apply', '-f', file, '--wait')), 'ms', { atMost: 20_000 });
      report('apply again, unchanged', await median(() => trueup.cli('apply', '-f', file), 3), 'ms');
      report('get', await median(() => trueup.cli('get', 'vpc/vpc-0')), 'ms');
      report('list', await median(() => trueup.cli('get'), 3), 'ms');
    });
  }
}

export async function operations(): Promise<void> {
  for (const size of [10, 2000]) {
    await Installation.with(async (trueup) => {
      heading(`An operator's commands on ${size} resources in cells`);
      const manifests = cells(size);
      const file = trueup.file('estate', manifests);
      const time = async (what: string, words: string[], atMost?: number): Promise<void> => {
        report(what, await timed(() => trueup.cli(...words)), 'ms', { atMost });
        await trueup.rest();
      };
      await time('plan, all new', ['plan', '-f', file], 5000);
      await time('rehearse', ['rehearse', '-f', file]);
      if (size > 200) await time('rehearse of 200', ['rehearse', '-f', trueup.file('some', cells(200))], 3000);
      await time('apply --set --wait', ['apply', '-f', file, '--set', 'bench', '--wait']);
      await time('plan, nothing to do', ['plan', '-f', file], 5000);
      await time('history', ['history', 'vpc/cell-0']);
      await time('export', ['export']);
      const fewer = trueup.file('fewer', manifests.slice(0, -1));
      await time('apply --prune of one', ['apply', '-f', fewer, '--set', 'bench', '--prune', '--yes', '--wait']);
      await time('release --all', ['release', '--all', '--yes', '--wait']);
      await time('import', ['import', '--region', 'us-east-1']);
    });
  }
}
