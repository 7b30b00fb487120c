import type { Kind } from '../model/kind.ts';
import { address } from './ec2/address.ts';
import { flowLog } from './ec2/flow-log.ts';
import { instance } from './ec2/instance/index.ts';
import { internetGateway } from './ec2/internet-gateway.ts';
import { launchTemplate } from './ec2/launch-template.ts';
import { launchTemplateVersion } from './ec2/launch-template-version.ts';
import { natGateway } from './ec2/nat-gateway.ts';
import { route } from './ec2/route.ts';
import { routeTable } from './ec2/route-table.ts';
import { securityGroup } from './ec2/security-group.ts';
import { securityGroupRule } from './ec2/security-group-rule.ts';
import { subnet } from './ec2/subnet.ts';
import { transitGateway } from './ec2/transit-gateway.ts';
import { transitGatewayRoute } from './ec2/transit-gateway-route.ts';
import { transitGatewayRouteTable } from './ec2/transit-gateway-route-table.ts';
import { transitGatewayVpcAttachment } from './ec2/transit-gateway-vpc-attachment.ts';
import { volume } from './ec2/volume.ts';
import { vpc } from './ec2/vpc.ts';
import { vpcCidrBlock } from './ec2/vpc-cidr-block.ts';
import { vpcEndpoint } from './ec2/vpc-endpoint.ts';
import { vpcEndpointServiceConfiguration } from './ec2/vpc-endpoint-service-configuration.ts';
import { vpcPeeringConnection } from './ec2/vpc-peering-connection.ts';
import { accessKey } from './iam/access-key.ts';
import {
  groupPolicyAttachment,
  groupUserMembership,
  rolePolicyAttachment,
  userPolicyAttachment,
} from './iam/attachments.ts';
import { group } from './iam/group.ts';
import { instanceProfile } from './iam/instance-profile.ts';
import { openIdConnectProvider } from './iam/open-id-connect-provider.ts';
import { policy } from './iam/policy.ts';
import { role } from './iam/role.ts';
import { rolePolicy } from './iam/role-policy.ts';
import { serviceLinkedRole } from './iam/service-linked-role.ts';
import { user } from './iam/user.ts';

/** Schemas, reference pages, IAM actions and the test suites all follow from this list. */
export const kinds: Kind[] = [
  accessKey,
  address,
  flowLog,
  group,
  groupPolicyAttachment,
  groupUserMembership,
  instance,
  instanceProfile,
  internetGateway,
  launchTemplate,
  launchTemplateVersion,
  natGateway,
  openIdConnectProvider,
  policy,
  role,
  rolePolicy,
  rolePolicyAttachment,
  route,
  routeTable,
  securityGroup,
  securityGroupRule,
  serviceLinkedRole,
  subnet,
  transitGateway,
  transitGatewayRoute,
  transitGatewayRouteTable,
  transitGatewayVpcAttachment,
  user,
  userPolicyAttachment,
  volume,
  vpc,
  vpcCidrBlock,
  vpcEndpoint,
  vpcEndpointServiceConfiguration,
  vpcPeeringConnection,
];
