import type { CreateVpcRequest, EC2 } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, invalidValue, refuseUnmodelled } from './checks.ts';
import { internetGateways } from './internet-gateway.ts';
import { putRoute } from './route.ts';
import { createMainRouteTable, deleteRouteTable, routeTables } from './route-table.ts';
import { createDefaultGroup, deleteGroup, securityGroups } from './security-group.ts';
import { createSubnet } from './subnet.ts';
import { type VpcData, vpcs, vpcView } from './vpc.ts';
import { ipv4Block, ipv6Block } from './vpc-blocks.ts';
import { zonesOf } from './zones.ts';

function createVpc(
  context: Context,
  input: CreateVpcRequest,
  isDefault: boolean,
): { vpc: Row<VpcData>; mainTable: string } {
  refuseUnmodelled(context, input, 'VpcEncryptionControl');
  checkOneOf('InstanceTenancy', input.InstanceTenancy, ['default', 'dedicated']);
  const primary = ipv4Block(context, input, 'associated');
  const vpc = vpcs.add(context, { ...input, implicit: isDefault }, (VpcId) => ({
    VpcId,
    OwnerId: context.account,
    State: isDefault ? 'available' : 'pending',
    CidrBlock: primary.cidr,
    DhcpOptionsId: 'dopt-0d0c0000000000001',
    InstanceTenancy: input.InstanceTenancy ?? 'default',
    IsDefault: isDefault,
    blocks: [primary, ipv6Block(context, input) ?? []].flat(),
    attributes: { EnableDnsSupport: true, EnableDnsHostnames: isDefault, EnableNetworkAddressUsageMetrics: false },
  }));
  createDefaultGroup(context, vpc.id);
  return { vpc, mainTable: createMainRouteTable(context, vpc.id) };
}

const usedRegions = new Resource<object>({ service: 'ec2', type: 'region', notFound: invalidValue });

/** Makes the default VPC on a region's first use. If it is then deleted, it stays deleted. */
export function prepareRegion(caller: Context): void {
  if (usedRegions.get(caller, caller.region)) return;
  const context = { ...caller, principal: `arn:aws:iam::${caller.account}:root` };
  usedRegions.create(context, context.region, {}, { implicit: true });
  const { vpc, mainTable } = createVpc(context, { CidrBlock: '172.31.0.0/16' }, true);
  zonesOf(context).forEach(({ ZoneName }, index) => {
    createSubnet(context, { VpcId: vpc.id, AvailabilityZone: ZoneName, CidrBlock: `172.31.${index * 16}.0/20` }, true);
  });
  const gateway = internetGateways.add(context, { implicit: true }, (id) => ({
    id,
    owner: context.account,
    vpcId: vpc.id,
  }));
  putRoute(context, mainTable, { DestinationCidrBlock: '0.0.0.0/0', GatewayId: gateway.id }, true);
}

export const vpcLifecycleActions: Actions<EC2> = {
  CreateVpc(input, context) {
    const { vpc } = createVpc(context, input, false);
    vpcs.later(context, vpc.id, 'settle');
    return { Vpc: vpcView(vpc) };
  },

  DeleteVpc({ VpcId }, context) {
    const { id } = vpcs.requireUnused(context, VpcId);
    // All that is left is the default group and the main route table.
    for (const group of securityGroups.find(context, 'vpc-id', id)) deleteGroup(context, group.id);
    for (const table of routeTables.find(context, 'vpc-id', id)) deleteRouteTable(context, table.id);
    vpcs.remove(context, id);
    return {};
  },
};
