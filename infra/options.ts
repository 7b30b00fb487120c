import { Token } from 'aws-cdk-lib';
import { z } from 'zod';
import { kinds } from '../lib/kinds/registry.ts';
import { INSTALLATION_NAME } from '../lib/model/owner.ts';

export interface TrueupProps {
  /** Goes into every owner tag, so it must never change. Default: `STACK.ACCOUNT.REGION`. */
  installation?: string | undefined;
  /** The AWS kinds that may be applied, such as `VPC`. `reconcile` gets no other kind's actions. Default: all. */
  allowedKinds?: string[] | undefined;
  /** The ARN of a policy to force on every role and user as its boundary. */
  permissionsBoundary?: string | undefined;
  /** The account already has a trail that logs write events in every region, so none is created. */
  existingTrail?: boolean | undefined;
  /** Further regions of this account whose EC2 events are forwarded. Each gets a small stack. */
  regions?: string[] | undefined;
  /** Accounts that deploy `MemberAccount`. Their role may be assumed, and they may send events. */
  memberAccounts?: string[] | undefined;
  /** ARNs of other roles that a ProviderConfig may name. They may hold `*`. */
  assumableRoles?: string[] | undefined;
  /** Default: 5. */
  sweepMinutes?: number | undefined;
  /** How many invocations may work on edits and drift at once. The sweep has two more. Default: 4. */
  concurrency?: number | undefined;
  /** An address to subscribe to the alarms. */
  alarmEmail?: string | undefined;
  /** The stream ARN of a restored table, which is then used in place of the stack's own. */
  restoredTableStream?: string | undefined;
  /** A folder of bundles to deploy in place of those that come with the package. */
  bundles?: string | undefined;
}

/** What only CloudFormation will know cannot be checked here. */
function text(form: RegExp, wanted: string): z.ZodString {
  return z.string().refine((value) => Token.isUnresolved(value) || form.test(value), `must be ${wanted}`);
}

/** `cdk -c name=value` gives every value as text, and cdk.json gives JSON. */
function list(item: z.ZodType<string>): z.ZodType<string[]> {
  const split = (value: unknown): unknown =>
    typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : value;
  return z.preprocess(split, z.array(item)).transform((items) => [...new Set(items)]);
}

const optionsSchema = z
  .strictObject({
    installation: text(INSTALLATION_NAME, 'at most 160 letters, digits and any of _.=@+-'),
    allowedKinds: list(z.enum(kinds.map(({ kind }) => kind))),
    permissionsBoundary: text(/^arn:[\w-]+:iam::(\d{12}|aws):policy\/[^\s*?]+$/, 'the ARN of a policy'),
    existingTrail: z.union([z.boolean(), z.stringbool()], 'must be true or false'),
    regions: list(z.string().regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'must be a region, such as eu-west-1')),
    memberAccounts: list(text(/^\d{12}$/, 'an account id of 12 digits')),
    assumableRoles: list(text(/^arn:[\w-]+:iam::(\d{12}|\*):role\/\S+$/, 'the ARN of a role')),
    sweepMinutes: z.coerce.number().int().min(1).max(360),
    concurrency: z.coerce.number().int().min(2).max(1000),
    alarmEmail: text(/^[^\s@]+@[^\s@]+$/, 'an email address'),
    restoredTableStream: z
      .string()
      .regex(/^arn:[\w-]+:dynamodb:[\w-]+:\d{12}:table\/[\w.-]+\/stream\/\S+$/, "must be the ARN of a table's stream"),
    bundles: z.string(),
  })
  .partial();

export const OPTION_NAMES: string[] = Object.keys(optionsSchema.shape);

export function checkedOptions(given: object): TrueupProps {
  const checked = optionsSchema.safeParse(given);
  if (checked.success) return checked.data;
  throw new Error(`trueup's options are not valid:\n${z.prettifyError(checked.error)}`);
}
