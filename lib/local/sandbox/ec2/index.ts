import type { EC2 } from '@aws-sdk/client-ec2';
import type { Actions } from '../core/context.ts';
import { addressActions } from './address.ts';
import { endpointServiceActions } from './endpoint-service.ts';
import { flowLogActions } from './flow-log.ts';
import { instanceActions } from './instance.ts';
import { instanceAttributeActions } from './instance-attributes.ts';
import { launchActions } from './instance-launch.ts';
import { profileAssociationActions } from './instance-profile-association.ts';
import { internetGatewayActions } from './internet-gateway.ts';
import { launchTemplateActions } from './launch-template.ts';
import { natGatewayActions } from './nat-gateway.ts';
import { networkAclActions } from './network-acl.ts';
import { networkInterfaceActions } from './network-interface-calls.ts';
import { peeringActions } from './peering.ts';
import { routeActions } from './route.ts';
import { routeTableActions } from './route-table.ts';
import { securityGroupActions } from './security-group.ts';
import { permissionActions } from './security-group-permissions.ts';
import { spotActions } from './spot.ts';
import { subnetActions } from './subnet.ts';
import { tagActions } from './tags.ts';
import { transitAttachmentActions } from './transit-attachment.ts';
import { transitGatewayActions } from './transit-gateway.ts';
import { transitTableActions } from './transit-route-table.ts';
import { volumeActions } from './volume.ts';
import { vpcActions } from './vpc.ts';
import { vpcBlockActions } from './vpc-blocks.ts';
import { endpointActions } from './vpc-endpoint.ts';
import { vpcLifecycleActions } from './vpc-lifecycle.ts';
import { zoneActions } from './zones.ts';

export { prepareRegion } from './vpc-lifecycle.ts';

export const ec2Actions: Actions<EC2> = {
  ...addressActions,
  ...endpointServiceActions,
  ...flowLogActions,
  ...instanceAttributeActions,
  ...launchActions,
  ...profileAssociationActions,
  ...instanceActions,
  ...internetGatewayActions,
  ...launchTemplateActions,
  ...natGatewayActions,
  ...networkAclActions,
  ...networkInterfaceActions,
  ...peeringActions,
  ...routeTableActions,
  ...routeActions,
  ...permissionActions,
  ...securityGroupActions,
  ...spotActions,
  ...subnetActions,
  ...tagActions,
  ...transitAttachmentActions,
  ...transitGatewayActions,
  ...transitTableActions,
  ...volumeActions,
  ...vpcBlockActions,
  ...endpointActions,
  ...vpcLifecycleActions,
  ...vpcActions,
  ...zoneActions,
};
