import { isCustomGroup } from '../api/documents.ts';
import type { ResourceView } from '../engine/view.ts';
import { formatKey, type Key, parseKey } from '../model/key.ts';
import { Failure, type Refusal } from './failure.ts';
import { attemptEach, type Session } from './session.ts';
import { parseTargets } from './targets.ts';

export function readNamed(words: string[], { client, namespace }: Session): Promise<(ResourceView | Refusal)[]> {
  return attemptEach(parseTargets(words, namespace), (target) => client.call<ResourceView>('get', { target }));
}

/** Splits the resources that files declare by whether they exist. A claim with no namespace may be in `default`. */
export async function findDeclared(
  paths: string[],
  words: string[],
  session: Session,
): Promise<{ present: Key[]; absent: Key[] }> {
  if (words.length > 0) throw new Failure('give names or -f, not both');
  const { declaredKeys } = await import('./declared.ts');
  const candidates = (await declaredKeys(paths, session)).map((key): [Key, ...Key[]] => {
    const parts = parseKey(key);
    return !parts.namespace && isCustomGroup(parts.group)
      ? [key, formatKey({ ...parts, namespace: 'default' })]
      : [key];
  });
  const statuses = await session.client.statuses(candidates.flat());
  const present = candidates.flatMap((keys) => keys.find((key) => statuses.has(key)) ?? []);
  const absent = candidates.filter((keys) => !keys.some((key) => statuses.has(key))).map(([key]) => key);
  return { present, absent };
}
