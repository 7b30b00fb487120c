export interface ResourceName {
  type: 'ec2' | 'user' | 'role' | 'group' | 'policy' | 'instance-profile' | 'oidc-provider' | 'access-key';
  /** An EC2 id, an IAM name without its path, an access key id, or a provider's URL without its scheme. */
  id: string;
}

const EC2_ID = /^[a-z]+(-[a-z]+){0,4}-([0-9a-f]{8}|[0-9a-f]{17})$/;
const EC2_ARN = /^arn:aws[a-z-]*:ec2:[^:]*:[^:]*:[a-z-]+\/(.+)$/;
const IAM_ARN = /^arn:aws[a-z-]*:iam::\d{12}:([a-z-]+)\/(.+)$/;
const IAM_NAME = /^[\w+=,.@-]{1,128}$/;
const ARN_TYPES = ['user', 'role', 'group', 'policy', 'instance-profile', 'oidc-provider'] as const;

const TYPES_BY_KEY = new Map<string, ResourceName['type']>([
  ['username', 'user'],
  ['rolename', 'role'],
  ['groupname', 'group'],
  ['policyname', 'policy'],
  ['instanceprofilename', 'instance-profile'],
  ['accesskeyid', 'access-key'],
]);

const LONGEST_ARN = 2048;
/** More than fit in the largest event that EventBridge delivers. */
const MAX_VALUES = 500_000;

/** Every resource named anywhere in `places`, once each. One too many costs a look-up; one too few is missed drift. */
export function namesIn(places: unknown[], service: 'ec2' | 'iam'): ResourceName[] {
  const names = new Map<string, ResourceName>();
  const queue: [key: string, value: unknown][] = [['', places]];
  for (const [key, value] of queue) {
    if (typeof value === 'string' && value.length <= LONGEST_ARN) {
      // An IAM name can look like an EC2 id, and EC2 has a `groupName` of its own.
      const name = byArn(value) ?? (service === 'iam' ? byKey(key, value) : byForm(value));
      if (name) names.set(`${name.type} ${name.id}`, name);
    } else if (typeof value === 'object' && value !== null && queue.length < MAX_VALUES) {
      for (const [member, child] of Object.entries(value)) queue.push([Array.isArray(value) ? key : member, child]);
    }
  }
  return [...names.values()];
}

function byForm(id: string): ResourceName | undefined {
  return EC2_ID.test(id) ? { type: 'ec2', id } : undefined;
}

function byKey(key: string, id: string): ResourceName | undefined {
  const type = TYPES_BY_KEY.get(key.toLowerCase().replace(/^new/, ''));
  return type && IAM_NAME.test(id) ? { type, id } : undefined;
}

function byArn(arn: string): ResourceName | undefined {
  const [, resourceType, rest] = IAM_ARN.exec(arn) ?? [];
  const type = ARN_TYPES.find((known) => known === resourceType);
  if (!type || !rest) return byForm(EC2_ARN.exec(arn)?.[1] ?? '');
  return { type, id: type === 'oidc-provider' ? rest : rest.slice(rest.lastIndexOf('/') + 1) };
}
