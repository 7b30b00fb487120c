import { classify } from '../aws/failures.ts';

/**
 * Makes each call in turn, so that one refused entry of a list holds back no other, and then throws the first failure.
 * A call that AWS did not get to judge ends the run: the later ones keep their place behind it.
 */
export async function attemptEach(calls: (() => Promise<unknown>)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const call of calls) {
    try {
      await call();
    } catch (error) {
      if (['throttled', 'unknown'].includes(classify(error).class)) throw error;
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}
