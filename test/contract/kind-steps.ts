import { expect, test } from 'vitest';
import type { Kind } from '../../lib/model/kind.ts';
import { EXTERNAL_NAME, OWNER_TAG } from '../../lib/model/owner.ts';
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
import type { Fixture, KindStep } from './fixture.ts';
import { KindStage } from './stage.ts';

const named = (externalName: string) => ({
  metadata: { annotations: { [EXTERNAL_NAME]: externalName } },
  writeConnectionSecretToRef: undefined,
});

/** What the sandbox itself knows to exist. Nothing, on another cloud. */
const inventoryOf = ({ world }: KindStage) => world.live().map(({ type, id }) => `${type} ${id}`);

async function expectGoneAfterDelete(stage: KindStage, before: string[]): Promise<void> {
  await stage.world.delete(stage.subject);
  expect(await stage.status()).toBeUndefined();
  expect(await stage.living()).toEqual([]);
  expect(inventoryOf(stage)).toEqual(before);
}

export function describeKindSteps(cloud: TestCloud, kind: Kind, fixture: Fixture): void {
  const step = (name: KindStep, title: string, run: (stage: KindStage) => Promise<void>, sandboxOnly?: string) =>
    test(title, async ({ skip, onTestFinished }) => {
      const lacking = cloud.name === 'moto' ? (reasonIn(fixture.moto, name) ?? reasonIn(fixture.moto, 'create')) : '';
      const why = fixture.impossible?.[name] || lacking || (cloud.name !== 'sandbox' && sandboxOnly);
      if (why) skip(why);
      const stage = new KindStage(cloud, kind, fixture);
      onTestFinished(async () => expect(await stage.cleanUp()).toEqual([]));
      await stage.setUp();
      await run(stage);
    });

  step('lifecycle', 'is created by reference, stays quiet, and leaves nothing when deleted', async (stage) => {
    const before = inventoryOf(stage);
    await converge(stage, stage.byReference(stage.base()));
    expect(await stage.status()).toMatchObject({ ready: 'True' });
    expect(await stage.living()).toEqual([await stage.id()]);
    await expectQuiet(stage);
    await expectGoneAfterDelete(stage, before);
    checkCalls(stage);
  });

  if (kind.tagging) {
    step('tags', "tags are set, changed, repaired and dropped, and others' stay", async (stage) => {
      const expectTags = async (tags: object) => {
        const visible = Object.entries(await stage.tags()).filter(([key]) => !key.startsWith('aws:'));
        expect(Object.fromEntries(visible)).toEqual({ ...tags, [OWNER_TAG]: expect.stringContaining(kind.type) });
      };
      await converge(stage, {
        ...stage.base(),
        tags: [
          { key: 'team', value: 'a' },
          { key: 'tier', value: '1' },
        ],
      });
      await expectTags({ team: 'a', tier: '1' });
      for (const detector of cloud.name === 'sandbox' ? DETECTORS : (['sweep'] as const)) {
        await outside(stage, detector, () => stage.tagOutside({ team: 'theirs', cost: '42' }));
        await expectClean(stage, true);
        await expectTags({ team: 'a', tier: '1', cost: '42' });
      }
      await converge(stage, { ...stage.base(), tags: { team: 'b' } });
      await expectTags({ team: 'b', cost: '42' });
      await converge(stage, stage.base());
      await expectTags({ cost: '42' });
      await expectQuiet(stage);
    });
  }

  for (const detector of DETECTORS) {
    const run = async (stage: KindStage) => {
      await converge(stage, stage.base());
      await outside(stage, detector, async () => stage.removeOutside(await stage.id()));
      await expectClean(stage, true);
      expect(stage.created).toHaveLength(2);
      expect(await stage.living()).toEqual([await stage.id()]);
    };
    step(
      'outside-deletion',
      `an outside deletion is repaired by ${detector} alone`,
      run,
      detector === 'event' ? NO_EVENTS : '',
    );
  }

  step('observe-only', 'an observe-only spec reports a difference and writes nothing', async (stage) => {
    await converge(stage, stage.base());
    const [id, { externalName }] = [await stage.id(), await stage.status()];
    stage.subject += '-watcher';
    const watching = { ...named(externalName), managementPolicies: ['Observe'] };
    await stage.apply(stage.base(), watching);
    expect(await stage.status()).toMatchObject({ sync: 'clean', externalName });
    if (kind.tagging) {
      await stage.apply({ ...stage.base(), tags: { team: 'a' } }, watching);
      await expectDifference(stage, 'tags.team', 'in-place');
    }
    await stage.world.delete(stage.subject);
    expect(await stage.status()).toBeUndefined();
    expect(writesOf(stage)).toEqual([]);
    expect(await stage.living()).toEqual([id]);
  });

  step('adoption', 'one that exists is adopted by its external name', async (stage) => {
    await converge(stage, stage.base());
    const [id, { externalName }, { state }] = [await stage.id(), await stage.status(), await stage.record()];
    if (state.secret) stage.deleteSecretAfterwards(state.secret);
    await stage.world.markDeleted([stage.subject], { release: true });
    await stage.world.settle();
    if (kind.tagging) expect(await stage.tags(id)).not.toHaveProperty([OWNER_TAG]);
    checkCalls(stage);
    if (kind.idOf && !kind.parent) {
      await stage.apply(stage.base());
      expect(await stage.status()).toMatchObject({ reason: 'Conflict' });
      await stage.world.delete(stage.subject);
      expect(writesOf(stage), 'writes to what a name alone matched').toEqual([]);
    }
    stage.subject += '-heir';
    await converge(stage, stage.base(), named(externalName));
    expect(await stage.status()).toMatchObject({ externalName });
    expect(stage.created).toEqual([id]);
    if (kind.tagging) expect((await stage.tags())[OWNER_TAG]).toContain('-heir');
    await expectQuiet(stage);
    await stage.world.delete(stage.subject);
    expect(await stage.living()).toEqual([]);
  });

  const isReclaimable = (each: Kind) => each.tagging || each.parent || each.secretKeys;
  if (isReclaimable(kind)) {
    step('empty-table', 'an empty table takes it back, with no create', async (stage) => {
      await converge(stage, stage.base());
      const id = await stage.id();
      const needs = [...stage.needs].map(([need, manifest]) =>
        isReclaimable(stage.world.engine.catalog.kinds.get(manifest.kind)!)
          ? manifest
          : { ...manifest, metadata: { ...manifest.metadata, ...named(stage.given.id(need)).metadata } },
      );
      stage.loseTable();
      await stage.world.apply(stage.manifest(stage.byReference(stage.base())), needs);
      expect(writesOf(stage)).toEqual([]);
      await expectClean(stage, true);
      expect([await stage.id(), ...stage.created]).toEqual([id, id]);
    });
  }

  const withShortPages = async (stage: KindStage) => {
    const before = inventoryOf(stage);
    stage.world.sandbox.faults.shortPages = true;
    await converge(stage, stage.base());
    for (let round = 0; round < 3; round++) await expectQuiet(stage);
    expect(stage.created).toHaveLength(1);
    await stage.world.delete(stage.subject);
    stage.world.sandbox.faults.shortPages = false;
    await expectGoneAfterDelete(stage, before);
  };
  step('short-pages', 'pages of one item or none hide nothing', withShortPages, 'only the sandbox can shorten pages');

  step('concurrency', 'exactly one exists after 50 concurrent passes', async (stage) => {
    const before = inventoryOf(stage);
    await stage.world.put(stage.manifest(stage.base()));
    await Promise.all(Array.from({ length: 50 }, () => stage.world.pass(stage.subject)));
    await stage.world.settle();
    await expectClean(stage);
    expect(stage.created).toEqual([await stage.id()]);
    await expectGoneAfterDelete(stage, before);
  });

  step('lost-reply', 'exactly one exists after a lost reply', async (stage) => {
    const before = inventoryOf(stage);
    stage.losesNextReply = true;
    await stage.apply(stage.base());
    const living = await stage.living();
    expect(living).toHaveLength(1);
    if (kind.identity === 'tag-only' && !kind.tagging) {
      // Nothing proves that it is ours, so it is named and left alone.
      expect(await stage.status()).toMatchObject({
        reason: 'CreateUncertain',
        message: expect.stringContaining(living[0]!),
      });
      await stage.removeOutside(living[0]!);
      await stage.world.sweep();
      await stage.world.approve(stage.subject);
    }
    await expectClean(stage, true);
    expect(await stage.living()).toEqual([await stage.id()]);
    await expectGoneAfterDelete(stage, before);
  });
}
