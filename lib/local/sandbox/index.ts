import { Sandbox, type SandboxOptions } from './sandbox.ts';

export type { Call, InventoryItem } from './cloud.ts';
export type { Service } from './core/context.ts';
export { awsError, connectionResetError, NotModelledError, timeoutError } from './core/errors.ts';
export type { CloudEvent } from './core/events.ts';
export type { Faults } from './core/faults.ts';
export { HOME_ACCOUNT } from './core/identity.ts';
export type { SdkClient } from './middleware.ts';
export type { CallRecord, Interceptor, Sandbox, SandboxOptions } from './sandbox.ts';

export function createSandbox(options: SandboxOptions = {}): Sandbox {
  return new Sandbox(options);
}
