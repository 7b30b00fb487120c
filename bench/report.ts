let missed = 0;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function percentile(samples: number[], share: number): number {
  return [...samples].sort((left, right) => left - right)[Math.ceil(samples.length * share) - 1] ?? Number.NaN;
}

/** Runs it several times in turn, and gives each duration. */
export async function sampled(count: number, work: (at: number) => Promise<unknown>): Promise<number[]> {
  const samples: number[] = [];
  for (let at = 0; at < count; at++) samples.push(await timed(() => work(at)));
  return samples;
}

export async function median(work: () => Promise<unknown>, count = 5): Promise<number> {
  return percentile(await sampled(count, work), 0.5);
}

export function heading(title: string): void {
  console.log(`\n${title}`);
}

export function report(
  what: string,
  value: number,
  unit: string,
  { atMost, atLeast }: { atMost?: number | undefined; atLeast?: number } = {},
): void {
  const met = value <= (atMost ?? value) && value >= (atLeast ?? value);
  const target = atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : undefined;
  if (!met) missed++;
  const figure = value.toLocaleString('en-US', { maximumFractionDigits: value < 20 ? 2 : 0 });
  console.log(
    `  ${what.padEnd(66)}${figure.padStart(9)} ${unit.padEnd(6)}${target ? ` ${met ? 'met' : 'MISSED'}: ${target}` : ''}`.trimEnd(),
  );
}

export function conclude(): void {
  console.log(missed === 0 ? '\nEvery target shown was met.' : `\n${missed} missed.`);
  process.exitCode = missed === 0 ? 0 : 1;
}
