import { runSimulation } from '@cloud-copilot/iam-simulate';

export interface Principal {
  arn: string;
  policies: any[];
}

export interface Permission {
  action: string;
  resource: string;
  context?: Record<string, string | undefined>;
  resourcePolicy?: any;
}

export interface Call {
  service: string;
  action: string;
  account: string;
  region: string;
  /** An SDK input, or the flat parameters of a query request. */
  input: any;
}

/** What IAM knows of an existing entity. */
export type Entity = { arn?: string; boundary?: string; tags?: { Key: string; Value: string }[]; roleArn?: string };
export type LookUp = (type: string, name: string) => Promise<Entity | undefined>;

const verdicts = new Map<string, Promise<string>>();

async function simulate({ arn, policies }: Principal, permission: Permission): Promise<string> {
  const { action, resource, context, resourcePolicy } = permission;
  const accountId = resource.split(':')[4] || arn.split(':')[4]!;
  const contextVariables = JSON.parse(JSON.stringify({ 'aws:PrincipalArn': arn, ...context }));
  const result = await runSimulation(
    {
      request: { principal: arn, action, resource: { resource, accountId }, contextVariables },
      identityPolicies: policies.map((policy, at) => ({ name: String(at), policy })),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      resourcePolicy,
    },
    {},
  );
  if (result.resultType === 'error') throw new Error(`${action} on ${resource}: ${JSON.stringify(result.errors)}`);
  return result.overallResult;
}

/** `Allowed`, `ImplicitlyDenied` or `ExplicitlyDenied`. A request or a policy that IAM would not accept throws. */
export function verdictOn(principal: Principal, permission: Permission): Promise<string> {
  const key = JSON.stringify([principal, permission]);
  if (!verdicts.has(key)) verdicts.set(key, simulate(principal, permission));
  return verdicts.get(key)!;
}

/** One line for each permission that the principal lacks. */
export async function lacking(principal: Principal, permissions: Permission[]): Promise<string[]> {
  const lines: string[] = [];
  for (const permission of permissions) {
    const verdict = await verdictOn(principal, permission).catch(String);
    if (verdict !== 'Allowed') lines.push(`${permission.action} on ${permission.resource}: ${verdict}`);
  }
  return lines;
}

const has = (input: object, name: string) =>
  Object.entries(input).some(([key, value]) => key.startsWith(name) && value !== undefined && value?.length !== 0);

/** The first that a call names is the resource on which IAM authorises it. */
const IAM_TARGETS = [
  ['InstanceProfileName', 'instance-profile', 'InstanceProfile'],
  ['GroupName', 'group', 'Group'],
  ['RoleName', 'role', 'Role'],
  ['UserName', 'user', 'User'],
  ['PolicyArn', 'policy', 'Policy'],
  ['PolicyName', 'policy', 'Policy'],
  ['OpenIDConnectProviderArn', 'oidc-provider', 'OpenIDConnectProvider'],
  ['Url', 'oidc-provider', 'OpenIDConnectProvider'],
] as const;

async function iamPermissions({ action, account, input }: Call, lookUp: LookUp): Promise<Permission[]> {
  const arnOf = (type, name, path = '/') => `arn:aws:iam::${account}:${type}${path}${name.replace('https://', '')}`;
  const target = IAM_TARGETS.find(([member]) => input[member]);
  if (!target) return [{ action: `iam:${action}`, resource: '*' }];
  const [member, type, noun] = target;
  const name = input[member];
  const entity = await lookUp(type, name);
  const resource = entity?.arn ?? (member.endsWith('Arn') ? name : arnOf(type, name, input.Path));
  const context = {
    'iam:PermissionsBoundary': input.PermissionsBoundary ?? entity?.boundary,
    ...Object.fromEntries((entity?.tags ?? []).map(({ Key, Value }) => [`aws:ResourceTag/${Key}`, Value])),
  };
  const permissions: Permission[] = [{ action: `iam:${action}`, resource, context }];
  if (action.startsWith('Create') && has(input, 'Tags')) permissions.push({ action: `iam:Tag${noun}`, resource });
  if (action === 'AddRoleToInstanceProfile') {
    const role = (await lookUp('role', input.RoleName))?.arn ?? arnOf('role', input.RoleName);
    permissions.push({ action: 'iam:PassRole', resource: role });
  }
  return permissions;
}

async function ec2Permissions({ action, account, input }: Call, lookUp: LookUp): Promise<Permission[]> {
  const actions = [`ec2:${action}`];
  const roles = [input.DeliverLogsPermissionArn];
  if (has(input, 'TagSpecification')) actions.push('ec2:CreateTags');
  if (action === 'CreateFlowLogs' && input.LogDestinationType && input.LogDestinationType !== 'cloud-watch-logs')
    actions.push('logs:CreateLogDelivery');
  if (action === 'CreateVpcEndpoint' && input.VpcEndpointType === 'Interface')
    actions.push('route53:AssociateVPCWithHostedZone');
  const { Name, Arn } = input.IamInstanceProfile ?? {};
  const profile = Name ?? Arn ?? input['IamInstanceProfile.Name'] ?? input['IamInstanceProfile.Arn'];
  if (profile) {
    const entity = await lookUp('instance-profile', profile.split('/').at(-1));
    roles.push(entity?.roleArn ?? `arn:aws:iam::${account}:role/in-the-profile`);
  }
  return [
    ...actions.map((each) => ({ action: each, resource: '*' })),
    ...roles.filter(Boolean).map((resource) => ({ action: 'iam:PassRole', resource })),
  ];
}

/** The permissions that AWS asks of a call: its own, and those that it implies. */
export async function permissionsFor(call: Call, lookUp: LookUp = async () => undefined): Promise<Permission[]> {
  const { service, action, input } = call;
  const on = (resources: string[], name = action) =>
    resources.map((rest) => ({
      action: `${service}:${name}`,
      resource: `arn:aws:${service}:${call.region}:${call.account}:${rest}`,
    }));
  switch (service) {
    case 'iam':
      return iamPermissions(call, lookUp);
    case 'ec2':
      return ec2Permissions(call, lookUp);
    case 'sts':
      return [action, ...(has(input, 'Tags') ? ['TagSession'] : [])].map((each) => ({
        action: `sts:${each}`,
        resource: input.RoleArn,
        context: { 'sts:ExternalId': input.ExternalId },
      }));
    case 'dynamodb': {
      const tables = input.RequestItems ? Object.keys(input.RequestItems) : [input.TableName];
      return on(tables.map((table) => `table/${table}${input.IndexName ? `/index/${input.IndexName}` : ''}`));
    }
    case 'sqs':
      return on([input.QueueUrl.split('/').at(-1)], action.replace(/Batch$/, ''));
    case 'events':
      return on(input.Entries.map((entry) => `event-bus/${entry.EventBusName}`));
    case 'lambda':
      return on([`function:${input.FunctionName}`]);
    case 'secretsmanager': {
      const secret = [`secret:${input.SecretId ?? input.Name}-AbCdEf`];
      return [...on(secret), ...(has(input, 'Tags') ? on(secret, 'TagResource') : [])];
    }
    default:
      throw new Error(`No function is expected to call ${service}`);
  }
}
