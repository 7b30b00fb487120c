import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Message } from '../lib/model/message.ts';
import type { Queue } from '../lib/model/ports.ts';
import { runJobs } from '../lib/triggers/jobs.ts';
import type { Installation } from './installation.ts';

export const SWEEP_JOBS = {
  sweep: 'paging the table',
  audit: 'an audit of EC2',
  'audit-iam': "an audit of an account's IAM",
} as const;
export type JobMemory = Record<keyof typeof SWEEP_JOBS, number>;

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

function liveMegabytes(): number {
  collectGarbage();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

/** Runs a sweep's jobs one at a time. Gives the most that each sort held, at any call to AWS or the queue. */
export async function jobMemory(trueup: Installation): Promise<JobMemory> {
  const peaks: JobMemory = { sweep: 0, audit: 0, 'audit-iam': 0 };
  const jobs: Message[] = [{ type: 'sweep', strays: false }];
  for (const job of jobs) {
    const sort = job.type as keyof JobMemory;
    const before = liveMegabytes();
    const sample = (): void => {
      peaks[sort] = Math.max(peaks[sort], liveMegabytes() - before);
    };
    const queue: Queue = {
      async send(envelopes) {
        sample();
        jobs.push(...envelopes.map(({ message }) => message).filter(({ type }) => type in SWEEP_JOBS));
      },
    };
    const stopSampling = trueup.sandbox.onCall(sample);
    await runJobs({ ...trueup.server.runtime.engine, queue }, [job]);
    stopSampling();
  }
  return peaks;
}
