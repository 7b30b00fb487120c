import { afterAll, describe, expect, test } from 'vitest';
import type { Field } from '../../lib/model/field.ts';
import type { Kind } from '../../lib/model/kind.ts';
import {
  checkCalls,
  converge,
  DETECTORS,
  expectClean,
  expectDifference,
  expectQuiet,
  NO_EVENTS,
  outside,
  reasonIn,
  writesOf,
} from './checks.ts';
import type { TestCloud } from './clouds.ts';
import type { FieldStep, Fields, Fixture, Sample } from './fixture.ts';
import { KindStage } from './stage.ts';

const REASONS = { restart: 'RequiresRestart', replace: 'RequiresReplacement' };

export function changeOf(field: Field, sample: Sample<unknown>): string | undefined {
  const declared = field.form === 'setting' ? 'in-place' : field.change;
  return sample.change ?? (typeof declared === 'string' ? declared : undefined);
}

/** Stores the spec, unless the kind's own rules reject it. */
async function admits(stage: KindStage, fields: Fields): Promise<boolean> {
  return stage.world.put(stage.manifest(fields)).then(
    () => true,
    (error) => (error.message.startsWith('spec.forProvider') ? false : Promise.reject(error)),
  );
}

/** Set, drift, change and drop, in that order, on one resource. */
export function describeField(cloud: TestCloud, kind: Kind, fixture: Fixture, path: string): void {
  const field = kind.fields[path]!;
  const sample = fixture.fields[path]!;
  const takes = changeOf(field, sample);
  let stage: KindStage;
  let opened: Promise<void> | undefined;
  /** Which of the values the spec has now. */
  let at = 0;
  const fieldsAt = (index: number) => stage.fieldsWith(path, sample, index);
  const shown = (index: number) => stage.resolve(sample.shown ?? sample.values)[index];
  const hasSecond = () => stage.resolve(sample.values).length > 1;

  const open = async () => {
    stage = new KindStage(cloud, kind, fixture);
    await stage.setUp(sample);
    await converge(stage, fieldsAt(0));
  };
  const lacks = (name: FieldStep) =>
    [fixture.moto, sample.moto].map((skips) => reasonIn(skips, name) ?? reasonIn(skips, 'create')).find(Boolean);
  const step = (name: FieldStep, title: string, run: (skip: (why: string) => never) => Promise<void>) =>
    test(title, async ({ skip }) => {
      const why = reasonIn(sample.impossible, name) ?? (cloud.name === 'moto' ? lacks(name) : undefined);
      if (why) skip(why);
      opened ??= open();
      await opened.catch((error) => (name === 'create' ? Promise.reject(error) : skip('its create failed')));
      await run(skip);
    });

  describe(path, () => {
    afterAll(async () => {
      if (!opened) return;
      // Termination protection and the like end with the field.
      if ((await stage.record()) && (await admits(stage, stage.base()))) await stage.world.settle();
      expect(await stage.cleanUp()).toEqual([]);
    });

    step('create', 'reaches the cloud on create, and then costs no write', async () => {
      expect(await stage.valueOf(sample)).toEqual(shown(0));
      expect(stage.created).toHaveLength(1);
      await expectQuiet(stage);
      await stage.apply(stage.byReference(fieldsAt(0)));
      expect(writesOf(stage), 'writes for a reference in place of its literal').toEqual([]);
      await expectClean(stage);
    });

    if (field.form !== 'setting' && takes === 'in-place' && (sample.back ?? takes) === 'in-place') {
      const drift = async (skip: (why: string) => never) => {
        if (!hasSecond() && !sample.drift) skip('it has one value');
        await stage.driftOutside(path, sample, await stage.id());
        expect(await stage.valueOf(sample), 'after the outside change').not.toEqual(shown(0));
      };
      for (const detector of DETECTORS) {
        step('drift', `drift is repaired by ${detector} alone`, async (skip) => {
          if (detector === 'event' && cloud.name !== 'sandbox') skip(NO_EVENTS);
          await outside(stage, detector, () => drift(skip));
          await expectClean(stage, true);
          expect(await stage.valueOf(sample)).toEqual(shown(0));
          expect(stage.created).toHaveLength(1);
        });
      }
      step('drift', 'drift is only reported while it is observe-only', async (skip) => {
        await converge(stage, fieldsAt(0), { managementPolicies: ['Observe'] });
        try {
          await outside(stage, 'sweep', () => drift(skip));
          await expectDifference(stage, path, 'in-place');
          checkCalls(stage, true);
        } finally {
          await stage.apply(fieldsAt(0));
        }
        await expectClean(stage);
        expect(await stage.valueOf(sample)).toEqual(shown(0));
      });
    }

    step('change', `a change takes ${takes}`, async (skip) => {
      expect(takes, "the sample's change, since the field's depends on its values").toBeDefined();
      if (!hasSecond()) skip('it has one value');
      const [id, creates] = [await stage.id(), stage.created.length];
      await stage.apply(fieldsAt(1));
      at = 1;
      if (takes === 'restart' || (takes === 'replace' && !kind.parent)) {
        await expectDifference(stage, path, takes);
        expect(await stage.status()).toMatchObject({ reason: REASONS[takes] });
        expect(await stage.valueOf(sample)).toEqual(shown(0));
        await stage.world.approve(stage.subject);
      }
      await expectClean(stage);
      expect(await stage.valueOf(sample)).toEqual(shown(1));
      expect(stage.created).toHaveLength(creates + Number(takes === 'replace'));
      expect(await stage.living()).toEqual([takes === 'replace' ? await stage.id() : id]);
      await expectQuiet(stage);
    });

    if (field.form === 'list' && field.ignoredBy) {
      step('drop', `its entries stay under ${field.ignoredBy}`, async () => {
        await stage.apply({ ...fieldsAt(at), [path]: undefined, [field.ignoredBy!]: true });
        expect(writesOf(stage)).toEqual([]);
        await expectClean(stage);
        expect(await stage.valueOf(sample)).toEqual(shown(at));
      });
    }

    if (field.form !== 'setting' && !('required' in field && field.required)) {
      step('drop', 'dropping it undoes it as declared', async (skip) => {
        const without = (fields: Fields) => admits(stage, { ...fields, [path]: undefined });
        if (!(await without(fieldsAt(at))) && !(await without(stage.base()))) skip('no spec can leave it out');
        await stage.world.settle();
        if ((await stage.status()).approval) {
          expect(writesOf(stage).filter((action) => /^(Stop|Terminate)/.test(action))).toEqual([]);
          await stage.world.approve(stage.subject);
        }
        await expectClean(stage);
        const fallback = field.form === 'list' ? [] : field.form === 'value' ? field.default : undefined;
        const declared = fallback === undefined ? shown(at) : (fallback ?? undefined);
        expect(await stage.valueOf(sample)).toEqual('dropped' in sample ? stage.resolve(sample.dropped) : declared);
        await expectQuiet(stage);
      });
    }
  });
}
