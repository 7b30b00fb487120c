import type { Installation } from '../../lib/model/ports.ts';

export const FUNCTION_NAMES = ['api', 'changes', 'reconcile', 'cloud-events', 'sweep', 'status-widget'] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

/** The environment variables through which the stack tells a function where things are. */
export type Setting =
  | 'TRUEUP_INSTALLATION'
  | 'TRUEUP_TABLE'
  | 'TRUEUP_FAST_QUEUE'
  | 'TRUEUP_SLOW_QUEUE'
  | 'TRUEUP_BUS'
  | 'TRUEUP_RECONCILE_FUNCTION'
  | 'TRUEUP_RECONCILE_ROLE';

export function setting(name: Setting): string {
  const value = process.env[name];
  if (!value) throw new Error(`The environment variable ${name} is not set. Deploy the stack again to restore it.`);
  return value;
}

export function deployedInstallation(): Installation {
  return JSON.parse(setting('TRUEUP_INSTALLATION'));
}
