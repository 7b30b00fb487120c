import { existsSync, readFileSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import DataLoader from 'dataloader';
import pLimit from 'p-limit';
import { CALL_TIMEOUT_MS, type ClientOptions } from '../aws/clouds.ts';
import { present } from '../aws/failures.ts';
import { createSandbox, type Faults, HOME_ACCOUNT, type Sandbox } from './sandbox/index.ts';

export const SANDBOX_PRINCIPAL = `arn:aws:iam::${HOME_ACCOUNT}:user/trueup`;

/** What the local runtime reconciles against. */
export interface LocalCloud {
  clients: ClientOptions;
  account: string;
  region: string;
  partition: string;
  /** Whom the runtime calls as. */
  principal: string;
  sandbox?: Sandbox | undefined;
  /** Only the sandbox's lag has a known bound. */
  lagWindowMs?: number | undefined;
  /** Resolves once what the cloud holds now would survive the process. */
  persist(): Promise<unknown>;
}

export function sandboxClients(sandbox: Sandbox): ClientOptions {
  return {
    credentials: { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' },
    prepare: (client) => void sandbox.attach(client, { principal: SANDBOX_PRINCIPAL }),
  };
}

/** With a file, each write is saved before it is answered, as AWS's would be. Concurrent writes share a save. */
export function openSandbox({
  file,
  seed,
  faults,
}: {
  file?: string | undefined;
  seed?: number | undefined;
  faults?: Faults | undefined;
}): LocalCloud {
  const restore = file && existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  const sandbox = createSandbox({ seed: seed ?? Date.now(), faults, restore });
  const oneAtATime = pLimit(1);
  const saves = new DataLoader(
    async (files: readonly string[]) => {
      await oneAtATime(async () => {
        await writeFile(`${file}.new`, sandbox.snapshot(), { mode: 0o600 });
        await rename(`${file}.new`, String(file));
      });
      return [...files];
    },
    { cache: false, batchScheduleFn: (save) => setTimeout(save, 10) },
  );
  const persist = async (): Promise<unknown> => file && saves.load(file);
  if (file) sandbox.intercept((call, next) => (call.write ? next().finally(persist) : next()));
  const place = { account: HOME_ACCOUNT, region: 'us-east-1', partition: 'aws' };
  return {
    ...place,
    clients: sandboxClients(sandbox),
    principal: SANDBOX_PRINCIPAL,
    sandbox,
    lagWindowMs: (faults?.lagMs ?? 0) + 250,
    persist,
  };
}

/** AWS itself, or a stand-in at an endpoint, which is never given real credentials. */
export async function openRemote(endpoint: string | undefined): Promise<LocalCloud> {
  const clients = endpoint ? { endpoint, credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' } } : {};
  const sts = new STSClient({ ...clients, region: endpoint ? (process.env.AWS_REGION ?? 'us-east-1') : undefined });
  try {
    const identity = await sts.send(new GetCallerIdentityCommand(), {
      abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS),
    });
    const principal = present(identity.Arn, 'caller');
    const partition = principal.split(':')[1] ?? 'aws';
    return {
      clients,
      account: present(identity.Account, 'account'),
      region: await sts.config.region(),
      partition,
      principal,
      persist: async () => undefined,
    };
  } catch (error) {
    throw new Error(
      `Could not ask ${endpoint ?? 'AWS'} which account this is: ${error instanceof Error ? error.message : error}`,
    );
  } finally {
    sts.destroy();
  }
}
