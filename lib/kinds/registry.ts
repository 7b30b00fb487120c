import type { Kind } from '../model/kind.ts';
import { vpc } from './ec2/vpc.ts';
import { user } from './iam/user.ts';

/** Schemas, reference pages, IAM actions and the test suites all follow from this list. */
export const kinds: Kind[] = [user, vpc];
