import {
  AssociateRouteTableCommand,
  type Route as AwsRoute,
  CreateRouteTableCommand,
  DeleteRouteTableCommand,
  DisassociateRouteTableCommand,
  type RouteTable,
  type RouteTableAssociation,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { present, unlessMissing } from '../../aws/failures.ts';
import type { Cloud } from '../../model/cloud.ts';
import { sameJson } from '../../model/json.ts';
import type { Problem } from '../../model/problem.ts';
import { attemptEach } from '../attempts.ts';
import { exactlyOneOf, givenIn, inside } from '../checks.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { exactly, flag, text } from '../value-types.ts';
import { containedId } from './contained.ts';
import {
  canonicalRoute,
  createRoute,
  DESTINATIONS,
  describeRouteTables,
  destinationOf,
  fromAwsRoute,
  ROUTE_ACTIONS,
  type Route,
  removeRoute,
  replaceRoute,
  routeSchema,
  staticRoutes,
  TARGETS,
} from './routes.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

const associationsOf = (table: RouteTable): RouteTableAssociation[] =>
  (table.Associations ?? []).filter(({ AssociationState }) =>
    ['associated', 'associating'].includes(AssociationState?.State ?? 'associated'),
  );

const subnetAssociations = (table: RouteTable): RouteTableAssociation[] =>
  associationsOf(table).filter((association) => association.SubnetId);

const otherUses = (table: RouteTable): string[] =>
  associationsOf(table)
    .filter((association) => !association.SubnetId)
    .map(({ Main, GatewayId, PublicIpv4Pool }) =>
      Main ? `${table.VpcId}, whose main route table it is` : `its association with ${GatewayId ?? PublicIpv4Pool}`,
    );

const disassociate = (cloud: Cloud, association: RouteTableAssociation): Promise<unknown> =>
  unlessMissing(
    cloud.ec2.send(new DisassociateRouteTableCommand({ AssociationId: association.RouteTableAssociationId })),
  );

const byDestination = (routes: AwsRoute[]): Map<string, AwsRoute> =>
  new Map(routes.map((route) => [destinationOf(fromAwsRoute(route)), route]));

const localRoutes = (table: RouteTable): Map<string, AwsRoute> =>
  byDestination((table.Routes ?? []).filter((route) => route.GatewayId === 'local'));

/** The declared routes in the form that a read gives. A local route that is there needs no keeping. */
function declaredRoutes(routes: Route[], table: RouteTable): Route[] {
  const existing = byDestination(staticRoutes(table));
  const local = localRoutes(table);
  return routes
    .filter((route) => !(route.gatewayId === 'local' && local.has(destinationOf(route))))
    .map(canonicalRoute)
    .map((route) => {
      const there = existing.get(destinationOf(route));
      return there && sameJson(route, fromAwsRoute(there, 'interface')) ? fromAwsRoute(there) : route;
    });
}

function routeProblems(routes: Route[]): Problem[] {
  const destinations = routes.map(destinationOf);
  return routes.flatMap((route, at) => {
    const repeated = destinations[at] && destinations.indexOf(destinationOf(route)) < at;
    return inside(
      ['routes', at],
      [
        ...exactlyOneOf(givenIn(route), DESTINATIONS),
        ...exactlyOneOf(givenIn(route), TARGETS),
        ...(repeated ? [{ path: [], message: `is a second route to ${destinations[at]}: keep one` }] : []),
      ],
    );
  });
}

const field = fieldsOf<RouteTable>();
const fields = {
  vpcId: field.replace(text, (table) => table.VpcId, { required: true }),
  routes: field.list(exactly(z.array(routeSchema).max(1000)), {
    entries: declaredRoutes,
    read: (table) => staticRoutes(table).map((route) => fromAwsRoute(route)),
    id: destinationOf,
    address: (route, tableId) => containedId(tableId, destinationOf(route)),
    ignoredBy: 'ignoreRoutes',
  }),
  ignoreRoutes: field.setting(flag),
  associations: field.list(exactly(z.array(z.strictObject({ subnetId: text.schema.optional() })).max(1000)), {
    entries: (associations) => associations,
    read: (table) => subnetAssociations(table).map(({ SubnetId }) => ({ subnetId: SubnetId })),
    id: ({ subnetId = '' }: { subnetId?: string | undefined }) => subnetId,
  }),
};

const setRoutes: UpdateOf<RouteTable, typeof fields> = ({ cloud, id, observed, lists: { routes } }) => {
  const local = localRoutes(observed);
  const removed = new Set(routes.removed.map(destinationOf));
  return attemptEach([
    ...routes.added.map(
      (route) => () => (local.has(destinationOf(route)) ? replaceRoute : createRoute)(cloud, id, route),
    ),
    ...routes.changed.map((route) => () => replaceRoute(cloud, id, route)),
    ...[...byDestination(staticRoutes(observed))]
      .filter(([destination]) => removed.has(destination))
      .map(
        ([, route]) =>
          () =>
            unlessMissing(removeRoute(cloud, id, route)),
      ),
  ]);
};

/** A subnet that another table has is never taken from it: AWS says no until that table lets go. */
const setAssociations: UpdateOf<RouteTable, typeof fields> = ({ cloud, id, observed, lists: { associations } }) => {
  const removed = new Set(associations.removed.map(({ subnetId }) => subnetId));
  return attemptEach([
    ...subnetAssociations(observed)
      .filter(({ SubnetId }) => removed.has(SubnetId))
      .map((association) => () => disassociate(cloud, association)),
    ...associations.added.map(
      (association) => () =>
        cloud.ec2.send(new AssociateRouteTableCommand({ RouteTableId: id, SubnetId: association.subnetId })),
    ),
  ]);
};

export const routeTable = defineKind({
  kind: 'RouteTable',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A route table, with its routes and the subnets that use it.',
  identity: 'token',
  deletedBy: 'DeleteRouteTable',
  actions: [
    'ec2:CreateRouteTable',
    'ec2:AssociateRouteTable',
    'ec2:DisassociateRouteTable',
    'ec2:DeleteRouteTable',
    ...ROUTE_ACTIONS,
    ...TAG_ACTIONS,
  ],
  fields,
  references: {
    vpcId: 'VPC',
    'associations[].subnetId': { kind: 'Subnet', loose: true },
    'routes[].gatewayId': { kind: 'InternetGateway', loose: true },
    'routes[].natGatewayId': { kind: 'NATGateway', loose: true },
    'routes[].transitGatewayId': 'TransitGateway',
    'routes[].vpcPeeringConnectionId': { kind: 'VPCPeeringConnection', loose: true },
    'routes[].instanceId': { kind: 'Instance', loose: true },
    'routes[].vpcEndpointId': 'VPCEndpoint',
  },
  check: ({ routes = [], associations = [] }) => [
    ...routeProblems(routes),
    ...associations.flatMap((each, at) => inside(['associations', at], exactlyOneOf(givenIn(each), ['subnetId']))),
  ],
  tagging: ec2Tagging,
  observe: describeRouteTables,
  summarize: (table: RouteTable) => ({
    id: present(table.RouteTableId, 'route table id'),
    aliases: associationsOf(table).flatMap((association) => association.RouteTableAssociationId ?? []),
    builtIn: table.Associations?.some((association) => association.Main),
    outputs: {
      routeTableId: table.RouteTableId,
      ownerId: table.OwnerId,
      routes: (table.Routes ?? [])
        .map((route) => ({ ...fromAwsRoute(route), state: route.State }))
        .sort((left, right) => destinationOf(left).localeCompare(destinationOf(right))),
      associations: associationsOf(table)
        .map((association) => ({
          associationId: association.RouteTableAssociationId ?? '',
          main: association.Main,
          state: association.AssociationState?.State,
          subnetId: association.SubnetId,
        }))
        .sort((left, right) => left.associationId.localeCompare(right.associationId)),
    },
  }),
  async create({ cloud, spec, tags, token }) {
    const { RouteTable } = await cloud.ec2.send(
      new CreateRouteTableCommand({
        VpcId: spec.vpcId,
        ClientToken: token,
        TagSpecifications: tagOnCreate('route-table', tags),
      }),
    );
    return { id: present(RouteTable?.RouteTableId, 'route table id') };
  },
  // Routes come first, so that a subnet moves onto a table that is complete.
  updates: { routes: setRoutes, associations: setAssociations },
  async delete({ cloud, id, observed }) {
    // While something else holds the table, its subnets keep their routes.
    if (otherUses(observed).length === 0)
      for (const association of subnetAssociations(observed)) await disassociate(cloud, association);
    await cloud.ec2.send(new DeleteRouteTableCommand({ RouteTableId: id }));
  },
  blockers: async ({ observed }) => otherUses(observed),
});
