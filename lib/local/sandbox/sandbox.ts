import { type Call, Cloud, type InventoryItem } from './cloud.ts';
import type { Caller, Service } from './core/context.ts';
import { connectionResetError, timeoutError } from './core/errors.ts';
import type { CloudEvent } from './core/events.ts';
import { type Faults, isWrite, RateLimits, throttlingError } from './core/faults.ts';
import { HOME_ACCOUNT } from './core/identity.ts';
import { Random } from './core/random.ts';
import { type Members, received } from './core/wire.ts';
import { answerClient, type SdkClient } from './middleware.ts';
import { asSdkError, modelledAction, type ServiceOperations, serviceNamed } from './services.ts';

export interface SandboxOptions {
  /** Milliseconds since the epoch. The default is `Date.now`. */
  readonly clock?: () => number;
  readonly seed?: number;
  readonly faults?: Faults;
  /** What `snapshot()` returned. */
  readonly restore?: string;
}

/** Wraps one attempt. Throw before `next()` to lose the request, or after it to lose the reply. */
export type Interceptor = (call: Call, next: () => Promise<Members>) => Promise<Members>;

export interface CallRecord extends Call {
  /** What the attempt ended with, as the client saw it. */
  readonly error?: Error;
}

type Part<Name, Action, Side extends 'input' | 'output'> = Name extends Service
  ? Action extends keyof ServiceOperations[Name]
    ? ServiceOperations[Name][Action] extends Record<Side, infer Shape>
      ? Shape
      : never
    : Members
  : Members;

function subscribe<Member>(members: Set<Member>, member: Member): () => void {
  members.add(member);
  return () => void members.delete(member);
}

/** An in-memory EC2, IAM, STS and Secrets Manager, and the unreliable network in front of them. */
export class Sandbox {
  /** Change or replace it at any time. */
  faults: Faults;
  readonly #cloud: Cloud;
  readonly #clock: () => number;
  readonly #luck: Random;
  readonly #rateLimits = new RateLimits();
  readonly #interceptors = new Set<Interceptor>();
  readonly #callListeners = new Set<(call: CallRecord) => void>();

  constructor({ clock = () => Date.now(), seed = 0, faults, restore }: SandboxOptions) {
    this.faults = { ...faults };
    this.#clock = clock;
    this.#luck = new Random(~seed);
    this.#cloud = new Cloud({ clock, seed, restore, faults: () => this.faults });
  }

  /** Makes the sandbox answer this client. Keys from the sandbox's own STS decide the account and principal. */
  attach<Client extends SdkClient>(client: Client, identity: { principal?: string; account?: string } = {}): Client {
    const service = serviceNamed(client.config.serviceId);
    const inputs = new WeakMap<object, Members>();
    answerClient(client, ({ action, region, accessKeyId, input, send }) => {
      const session = this.#cloud.session(accessKeyId);
      const account = identity.account ?? session?.account ?? HOME_ACCOUNT;
      const principal = session?.principal ?? identity.principal ?? `arn:aws:iam::${account}:user/sandbox`;
      // A retry resends the same request, with the same token.
      const sent = inputs.get(send) ?? this.#received(service, action, input);
      inputs.set(send, sent);
      return this.#attempt({ service, action, account, region, principal, input: sent, write: isWrite(action) });
    });
    return client;
  }

  /** A call by an outsider. It meets no fault, lag or interceptor and isn't told to `onCall`, but does send events. */
  async call<Name extends string, Action extends string>(
    serviceName: Name,
    action: Action,
    input: Part<Name, Action, 'input'>,
    caller: Partial<Caller> = {},
  ): Promise<Part<Name, Action, 'output'>> {
    const service = serviceNamed(serviceName);
    const { account = HOME_ACCOUNT, region = 'us-east-1' } = caller;
    const { principal = `arn:aws:iam::${account}:user/outsider` } = caller;
    const sent = this.#received(service, action, input as object);
    const call = { service, action, account, region, principal, input: sent, write: isWrite(action) };
    return this.#cloud.execute(call, true) as Part<Name, Action, 'output'>;
  }

  /** The first interceptor added is the outermost. Returns a function that removes it. */
  intercept(interceptor: Interceptor): () => void {
    return subscribe(this.#interceptors, interceptor);
  }

  /** Hears of every attempt by an attached client once it has ended, lost and throttled ones included. */
  onCall(listener: (call: CallRecord) => void): () => void {
    return subscribe(this.#callListeners, listener);
  }

  onEvent(listener: (event: CloudEvent) => void): () => void {
    return subscribe(this.#cloud.eventListeners, listener);
  }

  /** Applies the transitions that are due. Every call does so too. */
  tick(): void {
    this.#cloud.tick();
  }

  /** What truly exists, but for what AWS makes by itself. */
  inventory(): InventoryItem[] {
    return this.#cloud.inventory();
  }

  /** The whole state as JSON text, for the option `restore`. */
  snapshot(): string {
    return this.#cloud.snapshot();
  }

  #received(service: Service, action: string, input: object): Members {
    return received(modelledAction(service, action).operation, input, service, () => this.#cloud.random.uuid());
  }

  async #attempt(call: Call): Promise<Members> {
    const send = [...this.#interceptors].reduceRight<() => Promise<Members>>(
      (next, interceptor) => () => interceptor(call, next),
      async () => this.#transmit(call),
    );
    let output: Members;
    try {
      output = await send();
    } catch (thrown) {
      const error = asSdkError(call.service, thrown) as Error;
      for (const listener of this.#callListeners) listener({ ...call, error });
      throw error;
    }
    for (const listener of this.#callListeners) listener(call);
    return output;
  }

  #transmit(call: Call): Members {
    const { loseRequest, loseReply, throttle, rateLimits } = this.faults;
    if (this.#luck.chance(loseRequest)) throw this.#silence();
    const limited = rateLimits && call.service === 'ec2' && !this.#rateLimits.admit(call, call.action, this.#clock());
    if (limited || this.#luck.chance(throttle)) throw asSdkError(call.service, throttlingError(call.service));
    if (!this.#luck.chance(loseReply)) return this.#cloud.execute(call, false);
    try {
      this.#cloud.execute(call, false);
    } catch (error) {
      // A refusal is lost like any other reply, but a fault in the sandbox itself must be seen.
      if (!(error instanceof Error && '$fault' in error)) throw error;
    }
    throw this.#silence();
  }

  /** A lost request and a lost reply look the same. */
  #silence(): Error {
    return this.#luck.chance(0.5) ? timeoutError() : connectionResetError();
  }
}
