import type { Admitted } from '../engine/admission.ts';
import type { Engine } from '../engine/reconciler.ts';
import type { Json } from '../model/json.ts';
import { plan } from './plan.ts';

/** A question that `api` has checked, and that only `reconcile` can answer because it takes reads of AWS. */
export type Inspection = { type: 'plan'; manifests: Admitted[] };

/** Writes nothing, to AWS or to the table. */
export async function inspect(engine: Engine, request: Json): Promise<Json> {
  const inspection = request as unknown as Inspection;
  return { changes: await plan(engine, inspection.manifests) };
}
