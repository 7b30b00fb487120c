import { afterAll, describe, expect, test, vi } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import { type Crash, crashEverywhere, type Operation } from './crash-points.ts';
import { recipes, soaking } from './recipes.ts';
import type { Scenario } from './scenario.ts';

/** Each way of being identified, each kind of change, a relation, a secret and a claim. The soak runs everything. */
const QUICK: Record<string, string[]> = {
  VPC: ['create', 'delete'],
  Instance: ['create', 'restart'],
  User: ['create', 'in-place', 'delete'],
  RolePolicyAttachment: ['replace'],
  AccessKey: ['create'],
  Composition: ['re-render'],
};

if (!soaking) vi.setConfig({ testTimeout: 180_000 });

const all: Crash[] = [];

/** The first scenario of a kind in which a change takes this. */
async function scenarioOf(kind: string, change: string | undefined): Promise<Scenario | undefined> {
  for (const recipe of recipes.filter((each) => each.kind === kind && (!change || each.change === change))) {
    const scenario = await recipe.build();
    if (scenario) return scenario;
  }
  return undefined;
}

for (const kind of soaking ? new Set(recipes.map((recipe) => recipe.kind)) : Object.keys(QUICK)) {
  const { identity } = kinds.find((each) => each.kind === kind) ?? { identity: 'tag-only' };
  const crash = (title: string, operation: Operation, change?: string) =>
    (soaking || QUICK[kind]!.includes(title)) &&
    test(title, async () => {
      const scenario = await scenarioOf(kind, change);
      expect(scenario, 'a scenario that runs with no fault').toBeDefined();
      const crashes = await crashEverywhere(scenario!, operation, !soaking);
      all.push(...crashes);
      expect(crashes.length).toBeGreaterThan(2);
      // Only a create that AWS cannot recognise again may need a person.
      const helped = crashes.filter(({ asked }) => asked.length > 0);
      const excused = ({ asked }: Crash) =>
        identity === 'tag-only' && asked.every((reason) => reason === 'CreateUncertain');
      expect(helped.filter((each) => !excused(each))).toEqual([]);
    });

  describe(`a crash at any point: ${kind}`, () => {
    crash('create', 'create');
    for (const change of new Set(recipes.flatMap((each) => (each.kind === kind && each.change) || [])))
      crash(change, 'change', change);
    crash('delete', 'delete');
  });
}

afterAll(() => {
  if (!soaking) return;
  const helped = all.filter(({ asked }) => asked.length > 0);
  const share = (100 * (1 - helped.length / all.length)).toFixed(1);
  const byKind = [...new Set(helped.map(({ kind }) => kind))].map(
    (kind) => `${kind} ${helped.filter((each) => each.kind === kind).length}`,
  );
  console.log(`${all.length - helped.length} of ${all.length} crash points (${share}%) recover with no human.`);
  console.log(`The others end in CreateUncertain: ${byKind.join(', ')}.`);
});
