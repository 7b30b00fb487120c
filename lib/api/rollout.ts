import { COMPOSITION } from '../composition/drivers/types.ts';
import { valueAt } from '../manifest/value-at.ts';
import type { Key } from '../model/key.ts';
import type { ResourceRecord } from '../model/record.ts';
import type { Store } from '../store/store.ts';

/**
 * The clean claims and composites that have not yet heard of their Composition's latest revision. A wait that took
 * them for done would end before the edit had reached AWS.
 */
export async function aboutToRender(records: ResourceRecord[], store: Store): Promise<Set<Key>> {
  const followers = records.flatMap(({ key, spec, status }) => {
    const revision = (...path: string[]): unknown => valueAt(status.details, ['compositionRevision', ...path]);
    const selects = spec.compositionRevisionSelector ?? valueAt(spec, ['crossplane', 'compositionRevisionSelector']);
    if (status.sync !== 'clean' || selects || !revision('composition')) return [];
    const known = String(revision('latest', 'name') ?? revision('name'));
    return [{ key, composition: `${COMPOSITION}/${revision('composition')}`, known }];
  });
  const compositions = await store.getAll([...new Set(followers.map(({ composition }) => composition))]);
  const latest = new Map(
    compositions.map(({ key, status }) => [key, valueAt(status.details, ['currentRevision', 'name'])]),
  );
  return new Set(
    followers.flatMap(({ key, composition, known }) => ((latest.get(composition) ?? known) === known ? [] : [key])),
  );
}
