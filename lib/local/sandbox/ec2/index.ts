import type { EC2 } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';

export const ec2Actions: Actions<EC2> = {};

export function prepareRegion(_context: Context): void {}
