import { readFileSync } from 'node:fs';
import { admit, storeSpec } from '../../lib/engine/admission.ts';
import { reconcile } from '../../lib/engine/reconciler.ts';
import { requestApproval, requestDeletion, requestPause } from '../../lib/engine/requests.ts';
import { viewOf } from '../../lib/engine/view.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { type VirtualOptions, VirtualRuntime } from '../../lib/local/virtual-runtime.ts';
import { parseDocuments } from '../../lib/manifest/parse.ts';
import { formatPath } from '../../lib/manifest/wording.ts';
import { shortKey } from '../../lib/model/key.ts';

export const MINUTE = 60_000;
const AUTHOR = 'arn:aws:iam::123456789012:user/author';

/** A manifest of an AWS kind, in us-east-1. `more` holds `metadata` and the other members of `spec`. */
export function manifest(kind: string, name: string, forProvider: object = {}, { metadata, ...more }: any = {}): any {
  const { group, versions, global } = kinds.find((each) => each.kind === kind)!;
  return {
    apiVersion: `${group}/${versions.at(-1)}`,
    kind,
    metadata: { name, ...metadata },
    spec: { forProvider: { ...(global ? {} : { region: 'us-east-1' }), ...forProvider }, ...more },
  };
}

export function manifestsIn(...files: string[]): any[] {
  return files.flatMap((file) => parseDocuments(readFileSync(file, 'utf8')).map((document) => document.value));
}

/** The real engine, store and kinds on the sandbox, in virtual time. Resources are named `Kind/name` or `Kind/namespace/name`. */
export class World extends VirtualRuntime {
  /** Every call that trueup made to the sandbox. */
  readonly calls: any[] = [];
  readonly metrics: { name: string; value: number }[] = [];
  readonly logs: any[] = [];
  /** Writes to the table, by item. */
  readonly tableWrites: string[] = [];

  constructor(options: VirtualOptions = {}) {
    super(options);
    this.sandbox.onCall((call) => call.principal.endsWith('/outsider') || this.calls.push(call));
    this.engine.telemetry = {
      metric: (name, value) => this.metrics.push({ name, value }),
      log: (level, message, details) => this.logs.push({ level, message, ...details }),
    };
    const table: any = this.engine.store.table;
    for (const method of ['put', 'delete', 'add', 'drop']) {
      const write = table[method];
      table[method] = (item, expected) => {
        this.tableWrites.push(item.pk);
        return write(item, expected);
      };
    }
  }

  get writes(): any[] {
    return this.calls.filter((call) => call.write);
  }

  count(action: string): number {
    return this.calls.filter((call) => call.action === action).length;
  }

  forgetCalls(): void {
    this.calls.length = 0;
    this.tableWrites.length = 0;
  }

  /** What exists in the sandbox, as it knows it. */
  live(type?: string): any[] {
    return this.sandbox.inventory().filter((item) => item.live && (!type || item.type === type));
  }

  /** Stores manifests (objects, lists of them or YAML text) and runs nothing. A rejection throws. */
  async put(...inputs: any[]): Promise<void> {
    const documents = inputs
      .flat()
      .flatMap((input) => parseDocuments(typeof input === 'string' ? input : JSON.stringify(input)));
    for (const document of documents) {
      const admitted: any =
        document.value === undefined ? document : await admit(document.value, document, this.engine);
      const result = admitted.key ? await storeSpec(admitted, AUTHOR, this.engine) : admitted;
      if (result.problems)
        throw new Error(result.problems.map(({ path, message }) => `${formatPath(path)}: ${message}`).join('\n'));
    }
  }

  async apply(...inputs: any[]): Promise<void> {
    await this.put(...inputs);
    await this.settle();
  }

  async keys(): Promise<string[]> {
    const keys: string[] = [];
    for await (const entry of this.engine.store.entries()) keys.push(entry.key);
    return keys;
  }

  async keyOf(name: string): Promise<string> {
    const kind = this.engine.catalog.kinds.get(name.split('/')[0]!);
    if (kind) return kind.type + name.slice(kind.kind.length);
    return (await this.keys()).find((key) => key === name || shortKey(key) === name) ?? name;
  }

  /** The resource as the API shows it, or undefined once it is gone. */
  async get(name: string): Promise<any> {
    const record = await this.engine.store.get(await this.keyOf(name));
    return record && viewOf(record, this.engine.catalog);
  }

  /** Its status, flattened for assertions. */
  async status(name: string): Promise<any> {
    const status = (await this.get(name))?.status;
    if (!status) return undefined;
    const [ready, synced] = status.conditions;
    return { ...status, ready: ready.status, synced: synced.status, reason: synced.reason, message: synced.message };
  }

  async id(name: string): Promise<string> {
    return (await this.status(name)).externalName;
  }

  /** One line for each resource that is not clean. */
  async unclean(): Promise<string[]> {
    const records = await this.engine.store.getAll(await this.keys());
    const line = ({ key, status }) =>
      `${shortKey(key)}: ${status.conditions[1].reason}: ${status.conditions[1].message}`;
    return records.filter((record) => record.status.sync !== 'clean').map(line);
  }

  async history(name: string): Promise<any[]> {
    return (await this.engine.store.history(await this.keyOf(name))).items;
  }

  /** Marks resources for deletion and runs nothing. A refusal throws. */
  async markDeleted(names: string[], options = {}): Promise<void> {
    for (const name of names) accepted(await requestDeletion(await this.keyOf(name), AUTHOR, this.engine, options));
  }

  async delete(...names: string[]): Promise<void> {
    await this.markDeleted(names);
    await this.settle();
  }

  /** Approves the change that waits, and runs nothing. A refusal throws. */
  async markApproved(name: string): Promise<void> {
    accepted(
      await requestApproval(await this.keyOf(name), (await this.status(name)).approval?.digest, AUTHOR, this.engine),
    );
  }

  async approve(name: string): Promise<void> {
    await this.markApproved(name);
    await this.settle();
  }

  async pause(name: string, paused = true): Promise<void> {
    accepted(await requestPause(await this.keyOf(name), paused, AUTHOR, this.engine));
    await this.settle();
  }

  /** One pass now, in an invocation of its own. */
  async pass(name: string): Promise<void> {
    await reconcile(this.engine, [{ key: await this.keyOf(name), cause: 'retry' }]);
  }
}

function accepted(answer: any): void {
  if (answer?.refusal) throw new Error(answer.refusal);
}
