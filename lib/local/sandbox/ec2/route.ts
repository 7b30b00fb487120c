import type { CreateRouteRequest, EC2, ReplaceRouteRequest, Route } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { Resource } from '../core/resource.ts';
import { invalidValue, onlyOne } from './checks.ts';
import { canonicalCidr, contains, parseCidr } from './cidr.ts';
import { networkInterfaces } from './network-interface.ts';
import { resourceOfId } from './resource.ts';
import { routeTables } from './route-table.ts';
import { subnets } from './subnet.ts';
import { cidrOf, usableBlocks, vpcs } from './vpc.ts';

const DESTINATIONS = ['DestinationCidrBlock', 'DestinationIpv6CidrBlock', 'DestinationPrefixListId'] as const;

/** The form of each target's id. One of a type that the sandbox has no model of is taken to exist. */
const TARGETS = {
  GatewayId: /^(igw|vgw)-/,
  NatGatewayId: /^nat-/,
  InstanceId: /^i-/,
  NetworkInterfaceId: /^eni-/,
  TransitGatewayId: /^tgw-/,
  VpcPeeringConnectionId: /^pcx-/,
  VpcEndpointId: /^vpce-/,
  EgressOnlyInternetGatewayId: /^eigw-/,
  LocalGatewayId: /^lgw-/,
  CarrierGatewayId: /^cagw-/,
  CoreNetworkArn: /^arn:/,
  OdbNetworkArn: /^arn:/,
};
const TARGET_NAMES = Object.keys(TARGETS) as (keyof typeof TARGETS)[];

export const routes = new Resource<{ tableId: string; route: Route }>({
  service: 'ec2',
  type: 'route',
  notFound(id) {
    const [table, destination] = id.split('_');
    return awsError(
      'InvalidRoute.NotFound',
      `no route with destination-cidr-block ${destination} in route table ${table}`,
    );
  },
  keys: {
    parent: ({ tableId }) => tableId,
    destination: ({ route }) => destinationOf(route),
    target: ({ route }) => targetsOf(route),
  },
});

const destinationOf = (route: Route): string => route[onlyOne(route, DESTINATIONS)] ?? '';
const routeId = (tableId: string, route: Route): string => `${tableId}_${destinationOf(route)}`;

function targetsOf(route: Route): string[] {
  return TARGET_NAMES.flatMap((name) => (name === 'VpcEndpointId' ? [] : (route[name] ?? [])));
}

export function putRoute(context: Context, tableId: string, route: Route, implicit = false): void {
  routes.create(
    context,
    routeId(tableId, route),
    { tableId, route: { ...route, Origin: 'CreateRoute' } },
    { implicit },
  );
}

function carries(context: Context, id: string, vpcId: string): boolean {
  const resource = resourceOfId(id);
  const row = resource?.get(context, id);
  return !resource || (!!row && !!resource.model.carries?.(row.data, vpcId, context));
}

/** A table's routes as a read shows them. One whose target is gone stays, as a blackhole. */
export function routesOf(context: Context, tableId: string, vpcId: string): Route[] {
  const vpc = vpcs.read(context, vpcId) ?? vpcs.get(context, vpcId);
  const local = (vpc ? usableBlocks(vpc.data) : []).map(
    (block): Route => ({
      [block.pool ? 'DestinationIpv6CidrBlock' : 'DestinationCidrBlock']: block.cidr,
      GatewayId: 'local',
      Origin: 'CreateRouteTable',
      State: 'active',
    }),
  );
  const added = routes.readBy(context, 'parent', tableId).map(
    ({ data: { route } }): Route => ({
      ...route,
      State: targetsOf(route).every((id) => carries(context, id, vpcId)) ? 'active' : 'blackhole',
    }),
  );
  const redirected = new Set(added.map(destinationOf));
  return [...local.filter((route) => !redirected.has(destinationOf(route))), ...added];
}

function destinationIn(input: CreateRouteRequest): Route {
  const name = onlyOne(input, DESTINATIONS);
  const given = input[name] ?? '';
  if (name === 'DestinationPrefixListId') return { [name]: given };
  return { [name]: canonicalCidr(given, name === 'DestinationCidrBlock' ? 4 : 6, name) };
}

function targetIn(context: Context, input: CreateRouteRequest, vpcId: string): Route {
  const name = onlyOne(input, TARGET_NAMES);
  const id = input[name] ?? '';
  const resource = resourceOfId(id);
  if (!TARGETS[name].test(id)) throw invalidValue(`Invalid value '${id}' for ${name}.`);
  if (name === 'GatewayId' && resource && !resource.read(context, id)) {
    throw awsError('InvalidGatewayID.NotFound', `The gateway ID '${id}' does not exist`);
  }
  resource?.requireLive(context, id);
  if (!carries(context, id, vpcId)) {
    // A transit gateway doesn't exist, as far as a VPC knows, until it is attached.
    if (resource && name === 'TransitGatewayId') throw resource.definition.notFound(id);
    throw invalidValue(`route table ${input.RouteTableId} and ${id} belong to different networks`);
  }
  if (name === 'VpcEndpointId') return { GatewayId: id };
  if (name !== 'InstanceId' && name !== 'NetworkInterfaceId') return { [name]: id };
  // A route to an instance is a route to its interface, and is shown as both.
  const [eni, another] = networkInterfaces.find(context, name === 'InstanceId' ? 'parent' : 'network-interface-id', id);
  if (another) throw awsError('InvalidInstanceID', `There are multiple interfaces attached to instance '${id}'.`);
  const InstanceId = eni?.data.attachment?.InstanceId;
  return { NetworkInterfaceId: eni?.id, InstanceId, InstanceOwnerId: InstanceId && context.account };
}

/** Inside the VPC's own range, a route may only send one whole subnet through an appliance. */
function checkNotLocal(context: Context, vpcId: string, route: Route): void {
  if (route.DestinationPrefixListId) return;
  const text = destinationOf(route);
  const cidr = parseCidr(text, route.DestinationCidrBlock ? 4 : 6);
  const block = usableBlocks(vpcs.existing(context, vpcId).data).find((each) => contains(cidrOf(each), cidr));
  if (!block) return;
  if (block.cidr === text) throw awsError('RouteAlreadyExists', `The route identified by ${text} already exists.`);
  const filter = cidr.family === 4 ? 'cidr-block' : 'ipv6-cidr-block-association.ipv6-cidr-block';
  if (isAppliance(route) && subnets.find(context, filter, text).some(({ data }) => data.VpcId === vpcId)) return;
  throw invalidValue(
    `The destination CIDR block ${text} is equal to or more specific than one of this VPC's CIDR blocks.`,
  );
}

function isVpcRange(context: Context, input: CreateRouteRequest): boolean {
  const { VpcId } = routeTables.require(context, input.RouteTableId).data;
  const text = destinationOf(destinationIn(input));
  return usableBlocks(vpcs.existing(context, VpcId).data).some((block) => block.cidr === text);
}

const isAppliance = (route: Route): boolean =>
  Boolean(route.NetworkInterfaceId ?? route.NatGatewayId ?? route.GatewayId?.startsWith('vpce-'));

/** A local route is stored only while it leads to an appliance. */
function replaceLocalRoute(context: Context, input: ReplaceRouteRequest): object {
  const { id: tableId, data } = routeTables.require(context, input.RouteTableId);
  const destination = destinationIn(input);
  const id = routeId(tableId, destination);
  if (input.LocalTarget) {
    if (routes.get(context, id)) routes.remove(context, id);
    return {};
  }
  const route: Route = { ...destination, ...targetIn(context, input, data.VpcId ?? ''), Origin: 'CreateRouteTable' };
  if (!isAppliance(route)) throw invalidValue('A local route can lead only to an interface, NAT gateway or endpoint.');
  if (routes.get(context, id)) routes.update(context, id, { route });
  else routes.create(context, id, { tableId, route });
  return {};
}

function requireRoute(context: Context, input: CreateRouteRequest): string {
  const table = routeTables.require(context, input.RouteTableId);
  const destination = destinationIn(input);
  const text = destinationOf(destination);
  if (isVpcRange(context, input)) {
    throw invalidValue(`cannot remove local route ${text} in route table ${table.id}`);
  }
  const { id, data } = routes.require(context, routeId(table.id, destination));
  if (data.route.DestinationPrefixListId && data.route.GatewayId?.startsWith('vpce-')) {
    throw invalidValue(`cannot remove VPC endpoint route ${text} in route table ${table.id}`);
  }
  return id;
}

function requestedRoute(context: Context, input: CreateRouteRequest): [tableId: string, route: Route] {
  const {
    id,
    data: { VpcId = '' },
  } = routeTables.require(context, input.RouteTableId);
  const route = { ...destinationIn(input), ...targetIn(context, input, VpcId) };
  checkNotLocal(context, VpcId, route);
  return [id, route];
}

export const routeActions: Actions<EC2> = {
  CreateRoute(input, context) {
    const [tableId, route] = requestedRoute(context, input);
    if (routes.get(context, routeId(tableId, route))) {
      throw awsError('RouteAlreadyExists', `The route identified by ${destinationOf(route)} already exists.`);
    }
    putRoute(context, tableId, route);
    return { Return: true };
  },

  ReplaceRoute(input, context) {
    if (isVpcRange(context, input)) return replaceLocalRoute(context, input);
    if (input.LocalTarget) throw invalidValue("Only a route for one of the VPC's CIDR blocks can be local.");
    const [tableId, route] = requestedRoute(context, input);
    if (!routes.get(context, routeId(tableId, route))) {
      throw invalidValue(
        `There is no route defined for '${destinationOf(route)}' in the route table. Use CreateRoute instead.`,
      );
    }
    routes.update(context, requireRoute(context, input), { route: { ...route, Origin: 'CreateRoute' } });
    return {};
  },

  DeleteRoute(input, context) {
    routes.remove(context, requireRoute(context, input));
    return {};
  },
};
