import type { Faults } from './faults.ts';
import type { Listings } from './paging.ts';
import type { Random } from './random.ts';
import type { World } from './world.ts';

export type Service = 'ec2' | 'iam' | 'sts' | 'secretsmanager';

export interface Caller {
  readonly account: string;
  readonly region: string;
  /** The caller's ARN. */
  readonly principal: string;
}

/** What a model is handed with each call. `{ ...context, account, region }` looks into another account or region. */
export interface Context extends Caller {
  readonly service: Service;
  readonly action: string;
  readonly now: number;
  readonly random: Random;
  /** Empty for a direct call. */
  readonly faults: Faults;
  /** Whether reads show the truth, whatever lag is still running. */
  readonly consistent: boolean;
  /** The share of `faults.lagMs` that this call's writes take to be seen. They are all seen together. */
  readonly lagShare: number;
  readonly transitionMs: number;
  readonly world: World;
  readonly listings: Listings;
}

// Inference picks a method's last overload, which is the one with options and a callback.
type Signature<Method> = Method extends (
  input: infer Input,
  options: never,
  callback: (error: unknown, output?: infer Output) => void,
) => void
  ? { input: Input; output: Output }
  : never;

/** Every action of an aggregated SDK client (`EC2`, `IAM`), by its API name, with its input and output. */
export type Operations<Client> = {
  [Method in keyof Client & string as Capitalize<Method>]: Signature<Client[Method]>;
};

export type Handler<Operation> = Operation extends { input: infer Input; output: infer Output }
  ? (input: Input, context: Context) => Omit<Output, '$metadata'>
  : never;

/**
 * A model's handlers: `const actions: Actions<IAM> = { CreateUser(input, context) { … } }`.
 * Members that the API requires have been checked for. If a handler throws, all that it wrote is undone.
 */
export type Actions<Client> = { [Action in keyof Operations<Client>]?: Handler<Operations<Client>[Action]> };
