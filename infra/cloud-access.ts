import { Aws, Stack, Validations } from 'aws-cdk-lib';
import {
  Effect,
  type IPrincipal,
  ManagedPolicy,
  PolicyDocument,
  PolicyStatement,
  type PolicyStatementProps,
  Role,
} from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { isAllowed } from '../lib/engine/managed/admit.ts';
import { boundaryIn } from '../lib/engine/managed/spec.ts';
import { kinds } from '../lib/kinds/registry.ts';
import { chunks } from '../lib/model/message.ts';
import { OWN_PATH, OWNER_TAG } from '../lib/model/owner.ts';
import { type Home, iamArn, reconcilePath } from './home.ts';

/** Under a boundary, only roles on this path can be passed. A role's path never changes. */
export const PASSABLE_PATH = '/trueup-bounded/';

/** A managed policy holds 6,144 characters. */
const ACTIONS_IN_A_POLICY = 120;
const ASSUME = ['sts:AssumeRole', 'sts:TagSession'];
const READS = ['iam:Get*', 'iam:List*'];

function deny(sid: string, props: PolicyStatementProps): PolicyStatement {
  return new PolicyStatement({ sid, effect: Effect.DENY, ...props });
}

function forRolesAndUsers(...actions: string[]): string[] {
  return actions.flatMap((action) => ['Role', 'User'].map((principal) => `iam:${action.replace('%', principal)}`));
}

function boundaryRules(boundary: string, installation: string, account: string): PolicyStatement[] {
  return [
    deny('BoundaryIsRequired', {
      actions: [
        ...forRolesAndUsers('Create%', 'Put%PermissionsBoundary', 'Attach%Policy', 'Put%Policy'),
        // Taking away a policy that denies is a grant too.
        ...forRolesAndUsers('Detach%Policy', 'Delete%Policy'),
        'iam:UpdateAssumeRolePolicy',
      ],
      resources: ['*'],
      conditions: { StringNotEquals: { 'iam:PermissionsBoundary': boundary } },
    }),
    deny('BoundaryStays', { actions: forRolesAndUsers('Delete%PermissionsBoundary'), resources: ['*'] }),
    deny('BoundaryIsReadOnly', { notActions: READS, resources: [boundary] }),
    // IAM does not tell these calls of the boundary. What has our owner tag was created under it.
    deny('OnlyOurOwn', {
      actions: [
        ...forRolesAndUsers('Put%PermissionsBoundary'),
        'iam:CreateAccessKey',
        'iam:UpdateAccessKey',
        'iam:CreatePolicyVersion',
        'iam:SetDefaultPolicyVersion',
        'iam:AddClientIDToOpenIDConnectProvider',
        'iam:UpdateOpenIDConnectProviderThumbprint',
      ],
      resources: ['*'],
      conditions: { StringNotLike: { [`aws:ResourceTag/${OWNER_TAG}`]: `${installation}/*` } },
    }),
    // AWS warns that conditions on tags are not reliable for PassRole.
    deny('OnlyBoundedRolesArePassed', {
      actions: ['iam:PassRole'],
      notResources: [iamArn(account, 'role', `${PASSABLE_PATH}*`)],
    }),
  ];
}

/** Within an account a trust policy alone lets a role be assumed, so the others must be denied and not just left out. */
function assumptionRules(assumable: string[]): PolicyStatement[] {
  if (assumable.length === 0) return [deny('AssumeNoRole', { actions: ASSUME, resources: ['*'] })];
  return [
    new PolicyStatement({ sid: 'AssumeListedRoles', actions: ASSUME, resources: assumable }),
    deny('AssumeNoOtherRole', { actions: ASSUME, notResources: assumable }),
    deny('ListedRolesAreReadOnly', { notActions: [...READS, ...ASSUME], resources: assumable }),
  ];
}

/** A role that may do what the allowed kinds declare, and nothing to trueup itself. */
export function cloudAccessRole(scope: Construct, home: Home, assumedBy: IPrincipal, assumable: string[]): Role {
  const { account } = Stack.of(scope);
  const limits = [
    // All but reads, which takes in PassRole and AssumeRole.
    deny('TrueupIsReadOnly', {
      notActions: READS,
      resources: [iamArn(account, 'role', `${OWN_PATH}*`), iamArn(account, 'policy', `${OWN_PATH}*`)],
    }),
    ...assumptionRules(assumable),
    ...(home.permissionsBoundary
      ? boundaryRules(boundaryIn(home.permissionsBoundary, account), home.name, account)
      : []),
  ];
  // The limits are part of the role itself, so there is no moment at which it has its actions without them.
  const role = new Role(scope, 'ReconcileRole', {
    path: reconcilePath(home),
    assumedBy,
    inlinePolicies: { Limits: new PolicyDocument({ statements: limits }) },
  });

  const actions = new Set(kinds.filter((kind) => isAllowed(kind, home)).flatMap((kind) => kind.actions));
  chunks([...actions].sort(), ACTIONS_IN_A_POLICY).forEach((some, at) => {
    const statements = [new PolicyStatement({ actions: some, resources: ['*'] })];
    role.addManagedPolicy(new ManagedPolicy(role, `Kinds${at + 1}`, { path: OWN_PATH, statements }));
  });
  if (actions.has('ec2:RunInstances')) {
    // EC2 resolves an image given as resolve:ssm:… with the caller's permissions. AWS's public parameters have no account.
    const resources = [`arn:${Aws.PARTITION}:ssm:*::parameter/aws/service/*`];
    role.addToPolicy(new PolicyStatement({ actions: ['ssm:GetParameters'], resources }));
  }
  Validations.of(role).acknowledge({
    id: 'AwsSolutions-IAM5',
    reason:
      'Manifests name the resources to manage, and the secrets to write, after deployment. Every allowed action is listed by name.',
  });
  return role;
}
