import { z } from 'zod';
import type { Cloud } from '../../model/cloud.ts';
import type { ValueType } from '../../model/field.ts';
import { exactly } from '../value-types.ts';

export const iamName: ValueType<string> = exactly(
  z.string().regex(/^[\w+=,.@-]{1,128}$/, 'must be an IAM name, not an ARN: letters, digits and any of _+=,.@-'),
);

export const iamPath: ValueType<string> = exactly(
  z
    .string()
    .max(512)
    .regex(/^\/([!-~]+\/)?$/, 'must start and end with "/" and have no spaces, such as / or /team/'),
);

export const policyArn: ValueType<string> = exactly(
  z
    .string()
    .max(2048)
    .regex(
      /^arn:aws[a-z-]*:iam::(\d{12}|aws):policy\/[!-~]+$/,
      "must be a policy's ARN, such as arn:aws:iam::aws:policy/ReadOnlyAccess",
    ),
);

export const description: ValueType<string> = exactly(z.string().max(1000));

export function arnIn({ partition, place }: Pick<Cloud, 'place' | 'partition'>, resource: string): string {
  return `arn:${partition}:iam::${place.account}:${resource}`;
}

export function nameIn(nameOrArn: string): string {
  return nameOrArn.slice(nameOrArn.lastIndexOf('/') + 1);
}

/** IAM names are unique in an account whatever their case and path. */
export function addressAs(type: string): (nameOrArn: string) => string {
  return (nameOrArn) => `${type}/${nameIn(nameOrArn).toLowerCase()}`;
}

export function sameName(left: string | undefined, right: string | undefined): boolean {
  return left?.toLowerCase() === right?.toLowerCase();
}

/** A name as the spec spells it, if it is the same to IAM. */
export function speltAs(desired: string | undefined, name: string | undefined): string | undefined {
  return sameName(desired, name) ? desired : name;
}

export function ifArn(text: string): string | undefined {
  return text.startsWith('arn:') ? text : undefined;
}

/** Splits the id of something that lives in a user, role or group. Only the second part can hold a "/". */
export function partsOf(id: string): [holder: string, held: string] {
  const slash = id.indexOf('/');
  return [id.slice(0, slash), id.slice(slash + 1)];
}
