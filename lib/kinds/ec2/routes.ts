import {
  type Route as AwsRoute,
  CreateRouteCommand,
  DeleteRouteCommand,
  paginateDescribeRouteTables,
  ReplaceRouteCommand,
  type ReplaceRouteRequest,
  type RouteTable,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { Cloud } from '../../model/cloud.ts';
import type { ValueType } from '../../model/field.ts';
import { canonicalCidr, cidr, cidr6, exactly, text } from '../value-types.ts';
import { describing } from './describe.ts';

export const describeRouteTables = describing(
  paginateDescribeRouteTables,
  (page) => page.RouteTables,
  'route-table-id',
);

export const ROUTE_ACTIONS = ['ec2:CreateRoute', 'ec2:DescribeRouteTables', 'ec2:ReplaceRoute', 'ec2:DeleteRoute'];

/** AWS takes a NAT gateway here too, but shows it as `natGatewayId`, so the route would never match. */
export const gatewayId: ValueType<string> = exactly(
  text.schema.refine((given) => !given.startsWith('nat-'), 'names a NAT gateway: give it in natGatewayId'),
);

const id = text.schema.optional();
const destinations = {
  destinationCidrBlock: cidr.schema.optional(),
  destinationIpv6CidrBlock: cidr6.schema.optional(),
  destinationPrefixListId: id,
};
const targets = {
  gatewayId: gatewayId.schema.optional(),
  natGatewayId: id,
  transitGatewayId: id,
  vpcPeeringConnectionId: id,
  egressOnlyInternetGatewayId: id,
  localGatewayId: id,
  carrierGatewayId: id,
  coreNetworkArn: id,
  vpcEndpointId: id,
  instanceId: id,
  networkInterfaceId: id,
};

export const DESTINATIONS = Object.keys(destinations);
export const TARGETS = Object.keys(targets);
export const routeSchema = z.strictObject({ ...destinations, ...targets });

/** One destination and one target. */
export type Route = z.output<typeof routeSchema>;

export function destinationOf(route: Route): string {
  return canonicalCidr(
    route.destinationCidrBlock ?? route.destinationIpv6CidrBlock ?? route.destinationPrefixListId ?? '',
  );
}

export function canonicalRoute(route: Route): Route {
  return {
    ...route,
    destinationCidrBlock: route.destinationCidrBlock && destinationOf(route),
    destinationIpv6CidrBlock: route.destinationIpv6CidrBlock && destinationOf(route),
  };
}

/** AWS shows an endpoint as a gateway, and names both an instance and its interface whichever was given. */
export function fromAwsRoute(route: AwsRoute, prefer: 'instance' | 'interface' = 'instance'): Route {
  const toEndpoint = route.GatewayId?.startsWith('vpce-');
  const toInstance = prefer === 'instance' && route.InstanceId;
  return canonicalRoute({
    destinationCidrBlock: route.DestinationCidrBlock,
    destinationIpv6CidrBlock: route.DestinationIpv6CidrBlock,
    destinationPrefixListId: route.DestinationPrefixListId,
    gatewayId: toEndpoint ? undefined : route.GatewayId,
    vpcEndpointId: toEndpoint ? route.GatewayId : undefined,
    natGatewayId: route.NatGatewayId,
    transitGatewayId: route.TransitGatewayId,
    vpcPeeringConnectionId: route.VpcPeeringConnectionId,
    egressOnlyInternetGatewayId: route.EgressOnlyInternetGatewayId,
    localGatewayId: route.LocalGatewayId,
    carrierGatewayId: route.CarrierGatewayId,
    coreNetworkArn: route.CoreNetworkArn,
    instanceId: toInstance ? route.InstanceId : undefined,
    networkInterfaceId: toInstance ? undefined : route.NetworkInterfaceId,
  });
}

/** The table's routes, but for AWS's own: local ones, propagated ones and those of gateway endpoints. */
export function staticRoutes(table: RouteTable): AwsRoute[] {
  return (table.Routes ?? []).filter(({ GatewayId = '', Origin, DestinationPrefixListId }) => {
    if (Origin === 'EnableVgwRoutePropagation' || Origin === 'Advertisement') return false;
    if (GatewayId === 'local' || GatewayId === 'VpcLattice') return false;
    return !(DestinationPrefixListId && GatewayId.startsWith('vpce-'));
  });
}

function destinationIn(RouteTableId: string, route: Route): ReplaceRouteRequest {
  const { destinationCidrBlock, destinationIpv6CidrBlock, destinationPrefixListId } = canonicalRoute(route);
  return {
    RouteTableId,
    DestinationCidrBlock: destinationCidrBlock,
    DestinationIpv6CidrBlock: destinationIpv6CidrBlock,
    DestinationPrefixListId: destinationPrefixListId,
  };
}

function requestFor(tableId: string, route: Route): ReplaceRouteRequest {
  return {
    ...destinationIn(tableId, route),
    GatewayId: route.gatewayId,
    NatGatewayId: route.natGatewayId,
    TransitGatewayId: route.transitGatewayId,
    VpcPeeringConnectionId: route.vpcPeeringConnectionId,
    EgressOnlyInternetGatewayId: route.egressOnlyInternetGatewayId,
    LocalGatewayId: route.localGatewayId,
    CarrierGatewayId: route.carrierGatewayId,
    CoreNetworkArn: route.coreNetworkArn,
    VpcEndpointId: route.vpcEndpointId,
    InstanceId: route.instanceId,
    NetworkInterfaceId: route.networkInterfaceId,
  };
}

export function createRoute(cloud: Cloud, tableId: string, route: Route): Promise<unknown> {
  return cloud.ec2.send(new CreateRouteCommand(requestFor(tableId, route)));
}

export function replaceRoute(cloud: Cloud, tableId: string, route: Route): Promise<unknown> {
  // Reads call the local target a gateway, but no request may.
  const request =
    route.gatewayId === 'local' ? { ...destinationIn(tableId, route), LocalTarget: true } : requestFor(tableId, route);
  return cloud.ec2.send(new ReplaceRouteCommand(request));
}

/** The route for the VPC's own range cannot be deleted. If it was sent elsewhere, it becomes local again. */
export function removeRoute(cloud: Cloud, tableId: string, route: AwsRoute): Promise<unknown> {
  const destination = destinationIn(tableId, fromAwsRoute(route));
  return route.Origin === 'CreateRouteTable'
    ? cloud.ec2.send(new ReplaceRouteCommand({ ...destination, LocalTarget: true }))
    : cloud.ec2.send(new DeleteRouteCommand(destination));
}
