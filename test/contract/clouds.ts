import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { type ClientOptions, Clouds, isRead } from '../../lib/aws/clouds.ts';
import type { Sandbox } from '../../lib/local/sandbox/index.ts';
import type { VirtualOptions } from '../../lib/local/virtual-runtime.ts';
import { MINUTE, World } from '../support/world.ts';
import type { Stage } from './fixture.ts';

/** A cloud on which the suite can run. */
export interface TestCloud {
  name: Stage['cloud'];
  /** Sets the names of one stage apart. */
  suffix(): string;
  /** An installation with an empty table. With `beside`, it sees the same account as that one. */
  open(options: VirtualOptions, beside?: World): World;
  outsider(world: World): Clouds;
}

const DUMMY = { accessKeyId: 'testing', secretAccessKey: 'testing' };

/** The sandbox that the outsider is in. Tests run one at a time, and clients are costly to make. */
let visited: Sandbox;

/** Its calls meet no fault and no lag, so what it reads is the sandbox's own state. */
const sandboxOutsider = new Clouds(new World().engine.installation, {
  credentials: DUMMY,
  prepare(client: any) {
    const service = client.config.serviceId.replace(' ', '').toLowerCase();
    client.send = async ({ schema, input }) =>
      visited.call(service, schema[2], input, { region: await client.config.region() });
  },
});

export const sandboxCloud: TestCloud = {
  name: 'sandbox',
  suffix: () => 'x',
  open: (options, beside) => new World({ ...options, sandbox: beside?.sandbox, time: beside?.time }),
  outsider({ sandbox }) {
    visited = sandbox;
    return sandboxOutsider;
  },
};

/** Waits for what is due, where a virtual clock would jump. */
class RealTimeWorld extends World {
  override async settle(horizonMs = 20 * MINUTE): Promise<void> {
    const end = Date.now() + Math.min(horizonMs, 20 * MINUTE);
    for (;;) {
      if (await this.step()) continue;
      const next = Math.min(...this.queued.map(({ dueAt }) => dueAt));
      if (next > end) return;
      await sleep(next - Date.now());
    }
  }

  override async advance(durationMs: number): Promise<void> {
    await Promise.all([sleep(durationMs), this.settle(durationMs)]);
  }
}

const wallClock = {
  get now() {
    return Date.now();
  },
};

async function remoteCloud(name: 'moto' | 'aws', region: string, clients: ClientOptions): Promise<TestCloud> {
  const { Account: account, Arn } = await new STSClient({ region, ...clients }).send(new GetCallerIdentityCommand({}));
  if (name === 'aws' && account !== process.env.TRUEUP_TEST_ACCOUNT)
    throw new Error(`These credentials are for account ${account}, which is not TRUEUP_TEST_ACCOUNT`);
  const installation = { name: 'contract-suite', account, region, partition: Arn!.split(':')[1] };
  return {
    name,
    suffix: () => `trueup${randomBytes(4).toString('hex')}`,
    outsider: ({ engine }) => new Clouds(engine.installation, clients),
    open(options, beside) {
      const prepare = (client: any) =>
        client.middlewareStack.add(
          (next, { commandName }) =>
            (args) => {
              const action = commandName.replace(/Command$/, '');
              const service = client.config.serviceId.replace(' ', '').toLowerCase();
              world.calls.push({ service, action, input: args.input, write: !isRead(action) });
              return next(args);
            },
          { step: 'initialize' },
        );
      const time = name === 'aws' ? wallClock : (beside?.time ?? { now: Date.now() });
      const world: World = new (name === 'aws' ? RealTimeWorld : World)({
        ...options,
        // Client tokens are drawn from the seed, and the account remembers them.
        seed: randomBytes(4).readInt32BE(),
        installation,
        time,
        clients: { ...clients, prepare },
      });
      return world;
    },
  };
}

/** The sandbox, unless one of the other two vitest configs says otherwise. */
export function chosenCloud(): TestCloud | Promise<TestCloud> {
  const { TRUEUP_TEST_CLOUD, TRUEUP_MOTO_URL: endpoint, AWS_REGION = 'us-east-1' } = process.env;
  if (TRUEUP_TEST_CLOUD === 'moto') return remoteCloud('moto', 'us-east-1', { endpoint, credentials: DUMMY });
  return TRUEUP_TEST_CLOUD === 'aws' ? remoteCloud('aws', AWS_REGION, {}) : sandboxCloud;
}
