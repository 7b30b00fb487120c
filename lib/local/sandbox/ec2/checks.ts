import type { Context } from '../core/context.ts';
import { type AwsError, awsError, NotModelledError } from '../core/errors.ts';
import { lowerFirst, missingParameter } from '../core/wire.ts';

export const invalidValue = (message: string): AwsError => awsError('InvalidParameterValue', message);
export const invalidCombination = (message: string): AwsError => awsError('InvalidParameterCombination', message);

export function badParameter(name: string, value: unknown, reason = ''): AwsError {
  return invalidValue(`Value (${value}) for parameter ${lowerFirst(name)} is invalid. ${reason}`.trim());
}

export function required<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw missingParameter(name);
  return value;
}

/** `allowed` is a list, or one of the SDK's enumerations. An absent value passes. */
export function checkOneOf(name: string, value: unknown, allowed: object): void {
  if (value !== undefined && !Object.values(allowed).includes(value)) throw badParameter(name, value);
}

export function checkRange(name: string, value: number | undefined, min: number, max: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return;
  throw badParameter(name, value, `It must be between ${min} and ${max}.`);
}

/** Fails loudly on a parameter that AWS would honour and the sandbox would otherwise ignore. */
export function refuseUnmodelled<Input>(context: Context, input: Input, ...names: (keyof Input & string)[]): void {
  const given = names.find((name) => input[name] !== undefined);
  if (given) throw new NotModelledError(`${given} of ${context.action}`);
}

/** The only one of these parameters that was given, for calls that take exactly one. */
export function onlyOne<Input, Name extends keyof Input & string>(input: Input, names: readonly Name[]): Name {
  const [given, another] = names.filter((name) => input[name] !== undefined);
  if (given === undefined) throw missingParameter(names.join(' or '));
  if (another) throw invalidCombination(`The parameters ${given} and ${another} cannot be specified together.`);
  return given;
}

/** A list after a Modify call's `Add…` and `Remove…` parameters. */
export function edited<Item>(current: Item[] = [], added: Item[] = [], removed: Item[] = []): Item[] {
  return [...new Set([...current.filter((item) => !removed.includes(item)), ...added])];
}
