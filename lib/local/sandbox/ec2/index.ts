import type { EC2 } from '@aws-sdk/client-ec2';
import type { Actions } from '../core/context.ts';
import { instanceActions } from './instance.ts';
import { instanceAttributeActions } from './instance-attributes.ts';
import { launchActions } from './instance-launch.ts';
import { profileAssociationActions } from './instance-profile-association.ts';
import { internetGatewayActions } from './internet-gateway.ts';
import { launchTemplateActions } from './launch-template.ts';
import { networkInterfaceActions } from './network-interface-calls.ts';
import { peeringActions } from './peering.ts';
import { routeActions } from './route.ts';
import { routeTableActions } from './route-table.ts';
import { securityGroupActions } from './security-group.ts';
import { permissionActions } from './security-group-permissions.ts';
import { spotActions } from './spot.ts';
import { subnetActions } from './subnet.ts';
import { tagActions } from './tags.ts';
import { volumeActions } from './volume.ts';
import { vpcActions } from './vpc.ts';
import { vpcBlockActions } from './vpc-blocks.ts';
import { vpcLifecycleActions } from './vpc-lifecycle.ts';
import { zoneActions } from './zones.ts';

export { prepareRegion } from './vpc-lifecycle.ts';

export const ec2Actions: Actions<EC2> = {
  ...instanceAttributeActions,
  ...launchActions,
  ...profileAssociationActions,
  ...instanceActions,
  ...internetGatewayActions,
  ...launchTemplateActions,
  ...networkInterfaceActions,
  ...peeringActions,
  ...routeTableActions,
  ...routeActions,
  ...permissionActions,
  ...securityGroupActions,
  ...spotActions,
  ...subnetActions,
  ...tagActions,
  ...volumeActions,
  ...vpcBlockActions,
  ...vpcLifecycleActions,
  ...vpcActions,
  ...zoneActions,
};
