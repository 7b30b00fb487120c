import { ConfiguredRetryStrategy } from '@smithy/core/retry';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OWNER_TAG } from '../../lib/model/owner.ts';
import { recordIn, recordItem } from '../../lib/store/items.ts';
import { recipes } from './recipes.ts';
import { runSchedule, schedules } from './schedules.ts';
import { type Mutation, Violation } from './simulation.ts';
import { methodsOf } from './stale-index.ts';

const MUTATIONS: Record<string, Mutation> = {
  'the intent is not written': {
    table: (table) => ({
      ...methodsOf(table),
      put(item, expected) {
        const record = recordIn(item);
        return table.put(
          record ? recordItem({ ...record, state: { ...record.state, intent: undefined } }) : item,
          expected,
        );
      },
    }),
  },
  'writes have no version condition': {
    table: (table) => ({ ...methodsOf(table), put: async (item) => table.put(item, (await table.get(item))?.version) }),
  },
  'a create has no owner tag': {
    client(client: any) {
      const untagged = (each) => ({
        ...each,
        Tags: each.Tags.map((tag) => (tag.Key === OWNER_TAG ? { ...tag, Key: 'other' } : tag)),
      });
      client.middlewareStack.add(
        (next) => (args) => {
          const specified = args.input.TagSpecifications;
          return next(
            specified ? { ...args, input: { ...args.input, TagSpecifications: specified.map(untagged) } } : args,
          );
        },
        { step: 'initialize' },
      );
    },
  },
  'nothing waits for lagging reads': { engine: { lagWindowMs: 0 } },
  'the SDK retries a create': {
    client(client: any) {
      client.config.retryStrategy = async () => new ConfiguredRetryStrategy(3, 0);
    },
  },
};

const vpc = recipes.filter((each) => each.title === 'VPC');

test.each(Object.keys(MUTATIONS))('the simulation notices when %s', async (name) => {
  const scenario = (await vpc[0]!.build())!;
  for (const schedule of fc.sample(schedules(vpc), { seed: 1, numRuns: 100 })) {
    const failure = await runSchedule(scenario, schedule, { mutation: MUTATIONS[name] }).catch((error) => error);
    if (!failure) continue;
    expect(failure).toBeInstanceOf(Violation);
    // The mutation is to blame, since the same schedule passes without it.
    await runSchedule(scenario, schedule);
    return;
  }
  expect.unreachable('Every schedule passed');
});
