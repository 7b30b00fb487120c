import { CfnOutput } from 'aws-cdk-lib';
import { AccountPrincipal, type IRole, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { cloudAccessRole } from './cloud-access.ts';
import { createTrail, EventForwarder, forwardOtherRegions } from './cloud-events.ts';
import { type Home, iamArn, reconcilePath } from './home.ts';
import { checkedOptions, type TrueupProps } from './options.ts';

export interface MemberAccountProps extends Pick<TrueupProps, 'existingTrail' | 'regions' | 'assumableRoles'> {
  /** The installation's `home` property, or its stack's `Home` output. The role has the same limits as at home. */
  home: Home;
  /** The ProviderConfig must then give it as `externalID`. */
  externalId?: string | undefined;
}

/** Lets an installation manage this account: a role for it to assume, and the forwarding of events to it. */
export class MemberAccount extends Construct {
  readonly role: IRole;

  constructor(scope: Construct, id: string, { home, externalId, ...props }: MemberAccountProps) {
    super(scope, id);
    const { existingTrail, regions = [], assumableRoles = [] } = checkedOptions(props);
    // By path and not by name, so that the trust outlives a role that is created again.
    const reconcile = new AccountPrincipal(home.account).withConditions({
      ArnLike: { 'aws:PrincipalArn': iamArn(home.account, 'role', `${reconcilePath(home)}*`) },
    });
    const trusted = externalId
      ? reconcile.withConditions({ StringEquals: { 'sts:ExternalId': externalId } })
      : reconcile;
    const role = cloudAccessRole(this, home, trusted, assumableRoles);
    role.assumeRolePolicy?.addStatements(new PolicyStatement({ actions: ['sts:TagSession'], principals: [reconcile] }));
    this.role = role;

    if (!existingTrail) createTrail(this);
    new EventForwarder(this, 'Forwarder', { home });
    forwardOtherRegions(this, home, regions);
    new CfnOutput(this, 'RoleArn', { value: role.roleArn, description: "For a ProviderConfig's assumeRole.roleARN" });
  }
}
