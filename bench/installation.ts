import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import type { RuntimeOptions } from '../lib/local/runtime.ts';
import type { CallRecord, Sandbox } from '../lib/local/sandbox/index.ts';
import { type LocalServer, startServer } from '../lib/local/server.ts';
import { MAX_REQUEST_DOCUMENTS } from '../lib/manifest/limits.ts';
import { chunks } from '../lib/model/message.ts';
import type { MetricName } from '../lib/model/ports.ts';
import type { Manifest } from './estates.ts';
import { meter, type TableUse } from './meter.ts';

export const CLI = 'dist/cli/main.js';
const PATIENCE_MS = 900_000;

export function run(
  program: string,
  words: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
  allowed = [0],
): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, words, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      allowed.includes(Number(error?.code ?? 0))
        ? resolve(stdout)
        : reject(new Error(`${program} ${words.join(' ')}: ${stderr}${stdout.slice(-2000)}`)),
    );
  });
}

export async function until(done: () => boolean | Promise<boolean>, intervalMs = 2): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !(await done()); await sleep(intervalMs)) {
    if (Date.now() > end) throw new Error(`Gave up waiting for ${done}`);
  }
}

/** The local server, in this process so that its calls and metrics can be counted. The CLI runs as users run it. */
export class Installation {
  readonly calls: CallRecord[] = [];
  readonly tableUse: () => TableUse;
  readonly server: LocalServer;
  readonly folder = mkdtempSync(join(tmpdir(), 'trueup-bench-'));
  readonly #counts: Map<MetricName, number>;

  constructor(server: LocalServer, counts: Map<MetricName, number>) {
    this.server = server;
    this.#counts = counts;
    this.tableUse = meter(server.runtime.engine.store.table);
    server.runtime.cloud.sandbox?.onCall((call) => this.calls.push({ ...call, input: {} }));
  }

  static async with(use: (installation: Installation) => Promise<void>, options: RuntimeOptions = {}): Promise<void> {
    const counts = new Map<MetricName, number>();
    const telemetry: RuntimeOptions['telemetry'] = {
      metric: (name) => void counts.set(name, (counts.get(name) ?? 0) + 1),
      log: (level, message, details) => level === 'error' && console.error(message, details),
    };
    const installation = new Installation(await startServer({ port: 0, telemetry, ...options }), counts);
    try {
      await use(installation);
    } finally {
      await installation.server.close();
      rmSync(installation.folder, { recursive: true });
    }
  }

  get sandbox(): Sandbox {
    const { sandbox } = this.server.runtime.cloud;
    if (!sandbox) throw new Error('This installation has no sandbox');
    return sandbox;
  }

  async http<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    const reply = await fetch(this.server.url + path, { method, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${path}: ${(await reply.text()).slice(0, 1000)}`);
    return (await reply.json()) as Answer;
  }

  async apply(manifests: Manifest[]): Promise<void> {
    for (const some of chunks(manifests, MAX_REQUEST_DOCUMENTS)) await this.http('POST', '/v1/apply', some);
  }

  async list(query = ''): Promise<unknown[]> {
    const items: unknown[] = [];
    let cursor: string | undefined;
    do {
      const page: { items: unknown[]; cursor?: string } = await this.http(
        'GET',
        `/v1/resources?${query}${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ''}`,
      );
      items.push(...page.items);
      cursor = page.cursor;
    } while (cursor);
    return items;
  }

  /** Does the work, and waits until the metric has been emitted that many more times. */
  async awaiting(metric: MetricName, count: number, work: () => Promise<unknown>): Promise<void> {
    const goal = (this.#counts.get(metric) ?? 0) + count;
    await work();
    await until(() => (this.#counts.get(metric) ?? 0) >= goal);
  }

  converge(manifests: Manifest[], count = manifests.length): Promise<void> {
    return this.awaiting('TimeToConverge', count, () => this.apply(manifests));
  }

  /** Until nothing has used the table for a while, so that one measurement does not pay for the last. */
  async rest(): Promise<void> {
    this.tableUse();
    await sleep(300);
    await until(() => this.tableUse().readUnits === 0, 300);
    this.calls.length = 0;
  }

  emptied(): Promise<void> {
    return until(async () => (await this.server.runtime.engine.store.index({ limit: 1 })).items.length === 0, 50);
  }

  file(name: string, manifests: Manifest[]): string {
    const path = join(this.folder, `${name}.yaml`);
    writeFileSync(path, manifests.map((each) => stringify(each, { aliasDuplicateObjects: false })).join('---\n'));
    return path;
  }

  cli(...words: string[]): Promise<string> {
    return run(
      process.execPath,
      [CLI, '--endpoint', this.server.url, ...words],
      {},
      words[0] === 'plan' ? [0, 2] : [0],
    );
  }
}
