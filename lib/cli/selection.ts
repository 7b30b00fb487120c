import type { ResourceView } from '../engine/view.ts';
import type { Key } from '../model/key.ts';
import { Failure, type Refusal } from './failure.ts';
import { attemptEach, type Session } from './session.ts';
import { parseTargets } from './targets.ts';

export function readNamed(words: string[], { client, namespace }: Session): Promise<(ResourceView | Refusal)[]> {
  return attemptEach(parseTargets(words, namespace), (target) => client.call<ResourceView>('get', { target }));
}

/** Splits the resources that files declare by whether they exist. */
export async function findDeclared(
  paths: string[],
  words: string[],
  session: Session,
): Promise<{ present: Key[]; absent: Key[] }> {
  if (words.length > 0) throw new Failure('give names or -f, not both');
  const { declaredKeys } = await import('./declared.ts');
  const keys = await declaredKeys(paths, session);
  const statuses = await session.client.statuses(keys);
  return { present: keys.filter((key) => statuses.has(key)), absent: keys.filter((key) => !statuses.has(key)) };
}
