import type { Route as AwsRoute } from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import type { ValueField } from '../../model/field.ts';
import { exactlyOneOf } from '../checks.ts';
import { defineKind, type SpecOf, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { cidr, cidr6, text } from '../value-types.ts';
import { containedId, readThroughParents } from './contained.ts';
import {
  createRoute,
  describeRouteTables,
  destinationOf,
  fromAwsRoute,
  gatewayId,
  ROUTE_ACTIONS,
  type Route,
  removeRoute,
  replaceRoute,
  staticRoutes,
} from './routes.ts';

type Observed = AwsRoute & { id: string; tableId: string };

const field = fieldsOf<Observed>();

/** A route has one target, so a new one displaces the old, and none is late-initialised. */
const target = (name: keyof Route, type = text): ValueField<string, Observed> =>
  field.inPlace(
    type,
    (route, { values }) => fromAwsRoute(route, values.networkInterfaceID ? 'interface' : 'instance')[name],
    { derived: true },
  );

const destinations = {
  destinationCIDRBlock: field.replace(cidr, (route) => route.DestinationCidrBlock),
  destinationIPv6CIDRBlock: field.replace(cidr6, (route) => route.DestinationIpv6CidrBlock),
  destinationPrefixListID: field.replace(text, (route) => route.DestinationPrefixListId),
};
const targets = {
  gatewayId: target('gatewayId', gatewayId),
  natGatewayId: target('natGatewayId'),
  transitGatewayId: target('transitGatewayId'),
  vpcPeeringConnectionId: target('vpcPeeringConnectionId'),
  egressOnlyInternetGatewayID: target('egressOnlyInternetGatewayId'),
  localGatewayID: target('localGatewayId'),
  carrierGatewayID: target('carrierGatewayId'),
  coreNetworkARN: target('coreNetworkArn'),
  vpcEndpointID: target('vpcEndpointId'),
  instanceId: target('instanceId'),
  networkInterfaceID: target('networkInterfaceId'),
};
const fields = {
  routeTableId: field.replace(text, (route) => route.tableId, { required: true }),
  ...destinations,
  ...targets,
};

const routeOf = (spec: SpecOf<typeof fields>): Route => ({
  destinationCidrBlock: spec.destinationCIDRBlock,
  destinationIpv6CidrBlock: spec.destinationIPv6CIDRBlock,
  destinationPrefixListId: spec.destinationPrefixListID,
  gatewayId: spec.gatewayId,
  natGatewayId: spec.natGatewayId,
  transitGatewayId: spec.transitGatewayId,
  vpcPeeringConnectionId: spec.vpcPeeringConnectionId,
  egressOnlyInternetGatewayId: spec.egressOnlyInternetGatewayID,
  localGatewayId: spec.localGatewayID,
  carrierGatewayId: spec.carrierGatewayID,
  coreNetworkArn: spec.coreNetworkARN,
  vpcEndpointId: spec.vpcEndpointID,
  instanceId: spec.instanceId,
  networkInterfaceId: spec.networkInterfaceID,
});

const idOf = (spec: SpecOf<typeof fields>): string => containedId(spec.routeTableId, destinationOf(routeOf(spec)));

const retarget: UpdateOf<Observed, typeof fields> = ({ cloud, observed, spec }) =>
  replaceRoute(cloud, observed.tableId, routeOf(spec));

export const route = defineKind({
  kind: 'Route',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'One route of a route table.',
  identity: 'unique',
  parent: 'routeTableId',
  actions: ROUTE_ACTIONS,
  fields,
  references: {
    routeTableId: { kind: 'RouteTable', alters: true },
    gatewayId: { kind: 'InternetGateway', loose: true },
    natGatewayId: { kind: 'NATGateway', loose: true },
    transitGatewayId: 'TransitGateway',
    vpcPeeringConnectionId: { kind: 'VPCPeeringConnection', loose: true },
    instanceId: { kind: 'Instance', loose: true },
    vpcEndpointID: { kind: 'VPCEndpoint', literalOnly: true },
  },
  check: (_, has) => [...exactlyOneOf(has, Object.keys(destinations)), ...exactlyOneOf(has, Object.keys(targets))],
  idOf,
  observe: readThroughParents(async (cloud, query): Promise<Observed[]> => {
    return (await describeRouteTables(cloud, query)).flatMap((table) => {
      const tableId = present(table.RouteTableId, 'route table id');
      return staticRoutes(table).map((route) => ({
        ...route,
        tableId,
        id: containedId(tableId, destinationOf(fromAwsRoute(route))),
      }));
    });
  }),
  summarize: ({ id, State }: Observed) => ({
    id,
    phase: State === 'blackhole' ? 'unavailable' : 'ready',
    note: State === 'blackhole' ? 'The route is a blackhole: its target is gone, stopped or detached' : undefined,
    outputs: { state: State },
  }),
  async create({ cloud, spec }) {
    await createRoute(cloud, spec.routeTableId, routeOf(spec));
    return { id: idOf(spec) };
  },
  updates: {
    gatewayId: retarget,
    natGatewayId: retarget,
    transitGatewayId: retarget,
    vpcPeeringConnectionId: retarget,
    egressOnlyInternetGatewayID: retarget,
    localGatewayID: retarget,
    carrierGatewayID: retarget,
    coreNetworkARN: retarget,
    vpcEndpointID: retarget,
    instanceId: retarget,
    networkInterfaceID: retarget,
  },
  delete: ({ cloud, observed }) => removeRoute(cloud, observed.tableId, observed),
});
