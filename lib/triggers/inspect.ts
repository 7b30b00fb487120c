import type { Admitted } from '../engine/admission.ts';
import type { Engine } from '../engine/reconciler.ts';
import type { Discovery } from '../model/discovery.ts';
import type { Json } from '../model/json.ts';
import type { Key } from '../model/key.ts';
import { discover } from './discover.ts';
import { plan } from './plan.ts';

/** A question that `api` has checked, and that only `reconcile` can answer because it takes reads of AWS. */
export type Inspection =
  { type: 'plan'; manifests: Admitted[]; deletions: Key[] } | { type: 'discover'; discovery: Discovery };

/** Writes nothing, to AWS or to the table. */
export async function inspect(engine: Engine, request: Json): Promise<Json> {
  const inspection = request as unknown as Inspection;
  return inspection.type === 'plan'
    ? plan(engine, inspection.manifests, inspection.deletions)
    : discover(engine, inspection.discovery);
}
