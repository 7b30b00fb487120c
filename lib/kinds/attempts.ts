/** Makes each call in turn, so that one refused entry of a list holds back no other, and then throws the first failure. */
export async function attemptEach(calls: (() => Promise<unknown>)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const call of calls) await call().catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
