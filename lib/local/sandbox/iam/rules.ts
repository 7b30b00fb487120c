import type { Context } from '../core/context.ts';
import { type AwsError, awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';

export const noSuchEntity = (message: string): AwsError => awsError('NoSuchEntity', message, 404);
export const alreadyExists = (message: string): AwsError => awsError('EntityAlreadyExists', message, 409);
export const deleteConflict = (message: string): AwsError => awsError('DeleteConflict', message, 409);
export const invalidInput = (message: string): AwsError => awsError('InvalidInput', message);

export function checkQuota(quota: string, limit: number, used: number): void {
  if (used > limit) throw awsError('LimitExceeded', `Cannot exceed quota for ${quota}: ${limit}`, 409);
}

export function invalidMember(member: string, constraint: string): AwsError {
  const detail = `Value at '${member}' failed to satisfy constraint: Member must ${constraint}`;
  return awsError('ValidationError', `1 validation error detected: ${detail}`);
}

export function checkText(member: string, value: string | undefined, maxLength: number, pattern: RegExp): string {
  const text = value ?? '';
  if (text.length > maxLength) throw invalidMember(member, `have length less than or equal to ${maxLength}`);
  if (!pattern.test(text)) throw invalidMember(member, `satisfy regular expression pattern: ${pattern.source}`);
  return text;
}

export function checkRange(member: string, value: number, min: number, max: number): number {
  if (value < min) throw invalidMember(member, `have value greater than or equal to ${min}`);
  if (value > max) throw invalidMember(member, `have value less than or equal to ${max}`);
  return value;
}

export function checkOneOf<Value extends string>(member: string, value: Value, values: readonly Value[]): Value {
  if (!values.includes(value)) throw invalidMember(member, `satisfy enum value set: [${values.join(', ')}]`);
  return value;
}

export const checkName = (member: string, name: string | undefined, maxLength = 128): string =>
  checkText(member, name, maxLength, /^[\w+=,.@-]+$/);

export const checkPath = (path = '/'): string => checkText('path', path, 512, /^\/([!-~]+\/)?$/);

export interface Paging {
  Marker?: string | undefined;
  MaxItems?: number | undefined;
}

export interface IamPage<Item> {
  items: Item[];
  more: { IsTruncated: boolean; Marker?: string | undefined };
}

export function page<Item>(context: Context, input: Paging, list: () => readonly Item[]): IamPage<Item> {
  const limit = checkRange('maxItems', input.MaxItems ?? 100, 1, 1000);
  const { items, next } = paginate(context, { token: input.Marker, limit }, list);
  return { items, more: { IsTruncated: next !== undefined, Marker: next } };
}

/** IAM's dates have no milliseconds. */
export const dateOf = ({ now }: Context): Date => new Date(now - (now % 1000));

/** Unlike `encodeURIComponent` alone, this is RFC 3986. */
export function urlEncode(document: string): string {
  return encodeURIComponent(document).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
