import { paginateDescribeVolumes, type VolumeType } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { ValueType } from '../../model/field.ts';
import type { Change } from '../../model/status.ts';
import { exactly, oneOf } from '../value-types.ts';
import { describing } from './describe.ts';

export const NO_KMS = 'KMS keys are not managed here; give the key in kmsKeyId';

export const describeVolumes = describing(paginateDescribeVolumes, (page) => page.Volumes, 'volume-id');

export const volumeType: ValueType<VolumeType> = oneOf<VolumeType>(
  'gp2',
  'gp3',
  'gp3a',
  'io1',
  'io2',
  'io2a',
  'sc1',
  'st1',
  'standard',
);
export const positive: ValueType<number> = exactly(z.number().int().positive());

export function resizing(desired: number | undefined, current: number | undefined): Change {
  return desired !== undefined && current !== undefined && desired < current ? 'replace' : 'in-place';
}

/** AWS reports only the key behind an alias. */
export function keyAlias(given: string | undefined): [string] | undefined {
  return given && /(^|:)alias\//.test(given) ? [given] : undefined;
}

/** The key that AWS reports by its ARN, spelt as the spec has it if that names the same key. */
export function keyAsGiven(arn: string | undefined, given: string | undefined): string | undefined {
  return arn && (keyAlias(given) || arn.endsWith(`:key/${given}`)) ? given : arn;
}
