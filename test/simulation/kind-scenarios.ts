import { expect } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import type { Kind } from '../../lib/model/kind.ts';
import { ScratchTable } from '../../lib/store/scratch-table.ts';
import { sandboxCloud } from '../contract/clouds.ts';
import { changeOf } from '../contract/field-steps.ts';
import type { Fields, Fixture, Sample } from '../contract/fixture.ts';
import { fixtureOf } from '../contract/fixtures.ts';
import { KindStage } from '../contract/stage.ts';
import { MINUTE } from '../support/world.ts';
import { neighbourhood, rehearse } from './rehearsal.ts';
import type { Cast, Recipe, Scenario } from './scenario.ts';
import { checkpointOf, type Simulation } from './simulation.ts';

type Subject = { kind: Kind; fixture: Fixture; path?: string; squatted?: boolean };

function castOf(stage: KindStage, simulation: Simulation, path: string | undefined): Cast {
  const sample = stage.fixture.fields[path ?? ''];
  // Records only say where to look.
  const find = async (): Promise<string[]> => {
    await stage.readNeeds();
    stage.created.push(...simulation.everNamed(await simulation.keyOf(stage.subject)));
    return stage.living();
  };
  return {
    remains: find,
    async mismatch({ at, team }, final) {
      const id = await stage.id();
      if (!(await find()).includes(id)) return `${id} does not exist`;
      if (final && (await stage.isStopped())) return `${id} was left stopped`;
      const tagged = stage.kind.tagging && (await stage.tags()).team;
      if (stage.kind.tagging && tagged !== team) return `the tag team is ${tagged}, not ${team}`;
      if (!sample) return undefined;
      const [value, wanted] = [await stage.valueOf(sample), stage.resolve(sample.shown ?? sample.values)[at]];
      try {
        return void expect(value).toEqual(wanted);
      } catch {
        return `${path} is ${JSON.stringify(value)}, not ${JSON.stringify(wanted)}`;
      }
    },
    async drift() {
      const driftable = sample && path && isDriftable(stage.kind, path, sample);
      const [id] = await find();
      // If both add the one thing that a flag asks for, there are two, and no reconciler could have known.
      const bothWouldAdd =
        driftable &&
        (stage.kind.fields[path] as any).additive &&
        (await stage.record()).spec.forProvider[path] === true &&
        !(await stage.valueOf(sample));
      if (driftable && !bothWouldAdd && (!stage.kind.tagging || simulation.luck() < 0.7))
        return stage.driftOutside(path, sample, id!);
      // A tag that the spec does not declare would be the outsider's to keep.
      if (!(await stage.record()).spec.forProvider.tags || !(await stage.tags(id)).team)
        throw new Error('There is no tag to change');
      return stage.tagOutside({ team: 'theirs' });
    },
    remove: async (id) => stage.removeOutside(id ?? (await find())[0]!),
  };
}

function isDriftable(kind: Kind, path: string, sample: Sample<unknown>): boolean {
  const inPlace = changeOf(kind.fields[path]!, sample) === 'in-place' && (sample.back ?? 'in-place') === 'in-place';
  return inPlace && !sample.impossible?.drift;
}

/** The same fields, with a selector in place of each single reference. */
function bySelectors(kind: Kind, fields: Fields): Fields {
  const selecting = Object.entries(fields).map(([path, value]: [string, any]) => {
    const site = kind.references.find((each) => !each.many && each.path.replace(/[^.]+$/, each.ref) === path);
    return site && value
      ? [site.path.replace(/[^.]+$/, site.selector), { matchLabels: { name: value.name } }]
      : [path, value];
  });
  return Object.fromEntries(selecting);
}

async function build(
  { kind, fixture, path, squatted }: Subject,
  title: string,
  change?: string,
): Promise<Scenario | undefined> {
  const sample = fixture.fields[path ?? ''];
  const world = await neighbourhood(async (neighbour) => {
    const stage = new KindStage(
      { ...sandboxCloud, suffix: () => (squatted ? 'x' : 'neighbour') },
      kind,
      fixture,
      neighbour,
    );
    await stage.setUp();
    await stage.apply(stage.base());
  });
  const bare = { ...checkpointOf(world), table: new ScratchTable() };
  const stage = new KindStage(sandboxCloud, kind, fixture, world);
  await stage.setUp(...(sample ? [sample] : []));
  const needs = [...stage.needs.values()].map((need) => ({
    ...need,
    metadata: { ...need.metadata, labels: { name: need.metadata.name } },
  }));
  await world.apply(needs);
  world.time.now += 10 * MINUTE;
  if (sample && stage.resolve(sample.values).length < 2) return undefined;

  const forms = [0, 1].map((at) => stage.byReference(sample ? stage.fieldsWith(path!, sample, at) : stage.base()));
  const chosenByAws = /\b[a-z-]+-[\da-f]{17}\b|2600:/;
  const portable = !fixture.prepare && !sample?.prepare && !chosenByAws.test(JSON.stringify([forms, needs]));
  const scenario: Scenario = {
    ...{ title, change, needs, squatted, subject: stage.subject, reversible: true, untagged: {} },
    prepared: checkpointOf(world),
    bare: portable ? bare : undefined,
    manifests: ({ at, team }, bySelector) => [
      stage.manifest({
        ...(bySelector ? bySelectors(kind, forms[at]!) : forms[at]),
        tags: kind.tagging && team && { team },
      }),
    ],
    cast: (simulation) => castOf(stage.copyTo(simulation), simulation, path),
  };
  if (squatted) return scenario;
  if (!(await rehearse(scenario, [0])) || (sample && !(await rehearse(scenario, [0, 1])))) return undefined;
  // An entry of one form may be added before a lagging read shows the other's, which is then removed.
  if (kind.fields[path ?? '']?.form === 'list') for (const type in scenario.untagged) scenario.untagged[type]! *= 2;
  // Where AWS lets nobody take a value back, the samples do not say what going back should show.
  return { ...scenario, reversible: !sample || (!sample.impossible?.drift && (await rehearse(scenario, [1, 0]))) };
}

function recipe(subject: Subject, title: string, change?: string): Recipe {
  let built: Promise<Scenario | undefined> | undefined;
  return { kind: subject.kind.kind, title, change, build: () => (built ??= build(subject, title, change)) };
}

/** For each registered kind: its base spec, each field's two values, and a name that someone else has taken. */
export async function kindRecipes(): Promise<Recipe[]> {
  const recipes: Recipe[] = [];
  for (const kind of kinds) {
    const fixture = await fixtureOf(kind);
    // The contract suite fails for a kind that has none.
    if (!fixture) continue;
    recipes.push(recipe({ kind, fixture }, kind.kind));
    if (kind.idOf && kind.tagging && !fixture.needs)
      recipes.push(recipe({ kind, fixture, squatted: true }, `${kind.kind}, taken`));
    for (const [path, sample] of Object.entries(fixture.fields)) {
      const field = kind.fields[path];
      if (field && field.form !== 'setting' && !sample.impossible?.change)
        recipes.push(recipe({ kind, fixture, path }, `${kind.kind} ${path}`, changeOf(field, sample)));
    }
  }
  return recipes;
}
