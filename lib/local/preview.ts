import { createCatalog } from '../composition/catalog.ts';
import { admit, storeSpec } from '../engine/admission.ts';
import type { Driver } from '../engine/driver.ts';
import { kinds } from '../kinds/registry.ts';
import type { SourceDocument } from '../manifest/source.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import { parseKey, shortKey, typeOfKey } from '../model/key.ts';
import type { Problem } from '../model/problem.ts';
import type { ResourceRecord } from '../model/record.ts';
import { conditionOf } from '../model/status.ts';
import { VirtualRuntime } from './virtual-runtime.ts';

/** Ready at once, and with no outputs, so that no made-up id reaches what is printed. */
const withoutCloud: Driver['assess'] = async ({ state }) => ({
  state,
  verdict: { reason: 'ReconcileSuccess', message: '', ready: { reason: 'Available' } },
});

function manifestOf({ key, apiVersion, labels, annotations, spec }: ResourceRecord): JsonObject {
  const { kind, name, namespace } = parseKey(key);
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec };
}

/** Runs claims and composites through the engine on a table in memory, and stops short of AWS resources. */
export class Preview {
  readonly #runtime: VirtualRuntime;

  constructor() {
    const catalog = createCatalog(kinds);
    for (const { type } of kinds) {
      const driver = catalog.drivers.get(type);
      if (driver) catalog.drivers.set(type, { ...driver, assess: withoutCloud });
    }
    this.#runtime = new VirtualRuntime({ catalog });
  }

  async add(document: SourceDocument, namespace: string | undefined): Promise<Problem[]> {
    const { engine } = this.#runtime;
    const { value = null } = document;
    const placed =
      isObject(value) && isObject(value.metadata) ? { ...value, metadata: { ...value.metadata, namespace } } : value;
    const admitted = await admit(placed, document, engine);
    const stored = 'key' in admitted ? await storeSpec(admitted, 'render', engine) : admitted;
    return 'problems' in stored ? stored.problems : [];
  }

  /** `notices` name children that wait for an input, which may be an output that only AWS can give. */
  async render(): Promise<{ manifests: JsonObject[]; notices: string[]; failures: string[] }> {
    const { store, catalog } = this.#runtime.engine;
    await this.#runtime.settle();
    const keys: string[] = [];
    for await (const { key } of store.entries()) keys.push(key);
    const records = await store.getAll(keys);
    const isCustom = (key: string | undefined): boolean => key !== undefined && !catalog.drivers.has(typeOfKey(key));
    const roots = records.filter(({ key, controller }) => isCustom(key) && !controller);
    const notices: string[] = [];
    const failures = roots.length > 0 ? [] : ['the files hold no claim or composite'];
    for (const { key, status } of roots.filter((root) => root.status.sync !== 'clean')) {
      const { reason, message } = conditionOf(status, 'Synced') ?? {};
      (reason === 'WaitingForReference' ? notices : failures).push(`${shortKey(key)}: ${message}`);
    }
    const composed = records.filter(({ key, controller }) => isCustom(controller) && !isCustom(key));
    return { manifests: composed.map(manifestOf), notices, failures };
  }
}
