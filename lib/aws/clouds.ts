import { EC2Client } from '@aws-sdk/client-ec2';
import { IAMClient } from '@aws-sdk/client-iam';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { AssumeRoleCommand, STSClient } from '@aws-sdk/client-sts';
import type { AwsCredentialIdentity, AwsCredentialIdentityProvider } from '@smithy/types';
import DataLoader from 'dataloader';
import { type Audit, type BatchRead, type Cloud, GLOBAL, type Place, type RoleStep } from '../model/cloud.ts';
import { type Installation, SESSION_NAME } from '../model/ports.ts';
import { present } from './failures.ts';

/** No call outlasts this, so none is still under way when its lease ends. */
export const CALL_TIMEOUT_MS = 25_000;

export type AwsClient = EC2Client | IAMClient | SecretsManagerClient | STSClient;
type Credentials = AwsCredentialIdentity | AwsCredentialIdentityProvider | undefined;
type Clients = Pick<Cloud, 'ec2' | 'iam' | 'secrets'>;

export interface ClientOptions {
  /** The SDK's usual chain, if left out. */
  credentials?: Credentials;
  endpoint?: string | undefined;
  /** Sees each new client, to add middleware. */
  prepare?: ((client: AwsClient) => void) | undefined;
}

/** Runs around each call of a cloud's clients. */
export type Guard = <Output>(call: { action: string; place: Place }, send: () => Promise<Output>) => Promise<Output>;

export interface CloudOptions {
  auditing?: Audit | undefined;
  guard?: Guard;
}

export function isRead(action: string): boolean {
  return /^(Describe|Get|List|Search)/.test(action);
}

function guarded<Client extends AwsClient>(client: Client, place: Place, guard: Guard): Client {
  const send = client.send.bind(client) as (command: object, options: object) => Promise<unknown>;
  return Object.assign(Object.create(client), {
    send: (command: { schema: [number, string, string] }) =>
      guard({ action: command.schema[2], place }, () =>
        send(command, { abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS) }),
      ),
  });
}

function memoized<Id, Value>(cache: Map<Id, Value>, id: Id, make: () => Value): Value {
  if (!cache.has(id)) cache.set(id, make());
  return cache.get(id) as Value;
}

/** Keeps clients, and so connections and assumed roles, for the life of the process. It keeps nothing that was read. */
export class Clouds {
  readonly #installation: Installation;
  readonly #options: ClientOptions;
  readonly #clients = new Map<string, AwsClient>();

  constructor(installation: Installation, options: ClientOptions = {}) {
    this.#installation = installation;
    this.#options = options;
  }

  /** The clouds of one piece of work, which share its batches and its guard. */
  open({ auditing, guard = (_, send) => send() }: CloudOptions = {}): (place: Place) => Cloud {
    const opened = new Map<string, Cloud>();
    const at = (place: Place): Cloud =>
      memoized(opened, JSON.stringify([place.account, place.region, place.roles]), () => {
        const loaders = new Map<unknown, DataLoader<string, unknown>>();
        const load = <Value>(source: unknown, id: string, read: BatchRead<Value>): Promise<Value | undefined> => {
          const batch = async (ids: readonly string[]): Promise<unknown[]> => {
            const found = await read(cloud, [...new Set(ids)]);
            return ids.map((each) => found.get(each));
          };
          const loader = memoized(
            loaders,
            source,
            () => new DataLoader(batch, { cache: auditing !== undefined && id === '' }),
          );
          return loader.load(id) as Promise<Value | undefined>;
        };
        const client = <Name extends keyof Clients>(name: Name): Clients[Name] =>
          guarded(this.#client(name, place), place, guard);
        const cloud: Cloud = {
          place,
          partition: this.#installation.partition,
          auditing,
          at,
          get ec2() {
            return client('ec2');
          },
          get iam() {
            return client('iam');
          },
          get secrets() {
            return client('secrets');
          },
          batched: (read, id) => load(read, id, read),
          shared: async <Value>(read: (cloud: Cloud) => Promise<Value>) =>
            (await load(read, '', async () => new Map([['', await read(cloud)]]))) as Value,
        };
        return cloud;
      });
    return at;
  }

  #client<Name extends keyof Clients>(name: Name, { region, roles }: Place): Clients[Name] {
    const type = { ec2: EC2Client, iam: IAMClient, secrets: SecretsManagerClient }[name];
    return this.#cached(name, type, region === GLOBAL ? this.#installation.region : region, roles) as Clients[Name];
  }

  #cached(name: string, type: new (config: object) => AwsClient, region: string, roles: RoleStep[]): AwsClient {
    return memoized(this.#clients, JSON.stringify([name, region, roles]), () => {
      const { endpoint, prepare } = this.#options;
      // The SDK would otherwise resend a create whose reply was lost.
      const client = new type({ region, endpoint, credentials: this.#credentials(roles), maxAttempts: 1 });
      prepare?.(client);
      return client;
    });
  }

  /** Each client keeps what this gives until shortly before it expires. */
  #credentials(roles: RoleStep[]): Credentials {
    const last = roles.at(-1);
    if (!last) return this.#options.credentials;
    return async () => {
      const sts = this.#cached('sts', STSClient, this.#installation.region, roles.slice(0, -1)) as STSClient;
      const command = new AssumeRoleCommand({
        RoleArn: last.roleArn,
        RoleSessionName: SESSION_NAME,
        ExternalId: last.externalId,
        Tags: last.tags?.map(({ key, value }) => ({ Key: key, Value: value })),
        TransitiveTagKeys: last.transitiveTagKeys,
      });
      const { Credentials: issued } = await sts.send(command, { abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS) });
      return {
        accessKeyId: present(issued?.AccessKeyId, 'access key'),
        secretAccessKey: present(issued?.SecretAccessKey, 'secret key'),
        sessionToken: issued?.SessionToken,
        expiration: issued?.Expiration,
      };
    };
  }
}
