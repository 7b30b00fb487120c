import pLimit from 'p-limit';
import { cells, manifest } from './estates.ts';
import { Installation } from './installation.ts';
import { type JobMemory, jobMemory, SWEEP_JOBS } from './job-memory.ts';
import { heading, percentile, report, sampled, timed } from './report.ts';

const PHASES = ['converge', 'sweep', 'list', 'delete'] as const;
type Durations = Record<(typeof PHASES)[number], number>;

async function editsDuringSweeps(trueup: Installation): Promise<number[]> {
  let editing = true;
  const sweeps = (async () => {
    while (editing) await trueup.server.runtime.sweep();
  })();
  const edits = await sampled(60, (at) =>
    trueup.converge([manifest('User', `cell-${at}`, { tags: { cell: 'edited' } })]),
  );
  editing = false;
  await sweeps;
  return edits;
}

async function lifeOf(size: number): Promise<Durations> {
  const durations = { converge: 0, sweep: 0, list: 0, delete: 0 };
  await Installation.with(async (trueup) => {
    heading(`${size} resources in cells`);
    const manifests = cells(size);
    const phase = async (name: keyof Durations, work: () => Promise<unknown>): Promise<void> => {
      durations[name] = await timed(work);
      report(name, durations[name], 'ms');
      if (trueup.calls.length > 0) report('  its AWS calls', trueup.calls.length, '');
      await trueup.rest();
    };
    await phase('converge', () => trueup.converge(manifests));
    await phase('sweep', () => trueup.server.runtime.sweep());
    await phase('list', () => trueup.list());
    for (const [sort, megabytes] of Object.entries(await jobMemory(trueup)))
      report(`memory held by ${SWEEP_JOBS[sort as keyof JobMemory]}`, megabytes, 'MB');
    report('one edit to clean while sweeps run, p95 of 60', percentile(await editsDuringSweeps(trueup), 0.95), 'ms', {
      atMost: 500,
    });
    await trueup.rest();
    await phase('delete', async () => {
      await pLimit(16).map(manifests, ({ kind, metadata }) =>
        trueup.http('DELETE', `/v1/resources/${kind}/${metadata.name}`),
      );
      await trueup.emptied();
    });
  });
  return durations;
}

export async function scale(): Promise<void> {
  const [small, large] = [await lifeOf(1000), await lifeOf(10_000)];
  heading('10,000 against 1,000');
  for (const name of PHASES) report(name, large[name] / small[name], 'x', { atMost: 12 });
}
