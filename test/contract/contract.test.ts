import { describe, expect, test } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import { chosenCloud } from './clouds.ts';
import { describeField } from './field-steps.ts';
import { fixtureOf } from './fixtures.ts';
import { describeKindSteps } from './kind-steps.ts';

const cloud = await chosenCloud();

for (const kind of kinds) {
  // A fixture that cannot be loaded fails its own kind and no other.
  const fixture = await fixtureOf(kind).catch((error: Error) => error);

  describe(kind.kind, () => {
    test('has a fixture with samples for every field', () => {
      if (fixture instanceof Error) throw fixture;
      expect(fixture, 'its file in test/contract/fixtures').toBeDefined();
      const switches = Object.values(kind.fields).map((field) => field.form === 'list' && field.ignoredBy);
      const needed = (paths: object) => Object.keys(paths).filter((path) => !switches.includes(path));
      expect(needed(fixture!.fields).sort()).toEqual(needed(kind.fields).sort());
    });
    if (!fixture || fixture instanceof Error) return;
    describeKindSteps(cloud, kind, fixture);
    for (const path of Object.keys(kind.fields)) if (fixture.fields[path]) describeField(cloud, kind, fixture, path);
  });
}
