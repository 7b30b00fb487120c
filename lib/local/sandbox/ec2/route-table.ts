import type { EC2, RouteTable, RouteTableAssociation } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { invalidValue, refuseUnmodelled, required } from './checks.ts';
import { Ec2Resource, join, newId, tagged } from './resource.ts';
import { routes, routesOf } from './route.ts';
import { subnets } from './subnet.ts';
import { once } from './tokens.ts';
import { vpcs } from './vpc.ts';

export const associations = new Resource<RouteTableAssociation>({
  service: 'ec2',
  type: 'route-table-association',
  notFound: (id) => awsError('InvalidAssociationID.NotFound', `The association ID '${id}' does not exist`),
  keys: {
    id: (association) => association.RouteTableAssociationId,
    parent: (association) => association.RouteTableId,
    subnet: (association) => association.SubnetId,
    main: (association) => association.Main,
  },
  needs: (association) => [association.RouteTableId],
});

interface TableData extends RouteTable {
  readonly main: boolean;
}

export const routeTables: Ec2Resource<TableData> = new Ec2Resource<TableData>({
  type: 'route-table',
  prefix: 'rtb',
  missing: ['InvalidRouteTableID.NotFound', 'routeTable ID'],
  maxResults: [5, 100],
  filters: {
    'route-table-id': (table) => table.RouteTableId,
    'vpc-id': (table) => table.VpcId,
    'owner-id': (table) => table.OwnerId,
  },
  joins: () => ({
    'association.route-table-association-id': join(associations, 'id'),
    'association.route-table-id': join(associations, 'parent'),
    'association.subnet-id': join(associations, 'subnet'),
    'association.main': join(associations, 'main'),
    'route.destination-cidr-block': join(routes, 'destination'),
    'route.destination-ipv6-cidr-block': join(routes, 'destination'),
    'route.destination-prefix-list-id': join(routes, 'destination'),
    'route.gateway-id': join(routes, 'target'),
    'route.instance-id': join(routes, 'target'),
    'route.nat-gateway-id': join(routes, 'target'),
    'route.transit-gateway-id': join(routes, 'target'),
    'route.vpc-peering-connection-id': join(routes, 'target'),
  }),
  needs: (table) => (table.main ? [] : [table.VpcId]),
});

const AssociationState = { State: 'associated' } as const;

/** With no subnet, this makes the table its VPC's main one. */
function associate(context: Context, RouteTableId: string, SubnetId?: string): string {
  const id = newId(context, 'rtbassoc');
  const association = { RouteTableAssociationId: id, RouteTableId, SubnetId, Main: !SubnetId, AssociationState };
  return associations.create(context, id, association, { implicit: !SubnetId }).id;
}

export function createMainRouteTable(context: Context, VpcId: string): string {
  const { id } = routeTables.add(context, { implicit: true }, (RouteTableId) => ({
    RouteTableId,
    VpcId,
    OwnerId: context.account,
    main: true,
  }));
  associate(context, id);
  return id;
}

export function deleteRouteTable(context: Context, id: string): void {
  for (const route of routes.find(context, 'parent', id)) routes.remove(context, route.id);
  for (const association of associations.find(context, 'parent', id)) associations.remove(context, association.id);
  routeTables.remove(context, id);
}

function tableView(row: Row<TableData>, context: Context): RouteTable {
  const { main: _, ...table } = tagged(row);
  return {
    ...table,
    Routes: routesOf(context, row.id, table.VpcId ?? ''),
    Associations: associations.readBy(context, 'parent', row.id).map(({ data }) => data),
    PropagatingVgws: [],
  };
}

export function requireTableIn(context: Context, id: string | undefined, vpcId: string | undefined): string {
  const table = routeTables.require(context, id);
  if (table.data.VpcId !== vpcId) throw invalidValue(`Route table ${id} belongs to a network other than ${vpcId}`);
  return table.id;
}

export const routeTableActions: Actions<EC2> = {
  CreateRouteTable(input, context) {
    const row = once(context, input, routeTables, () => {
      const VpcId = vpcs.require(context, input.VpcId).id;
      return routeTables.add(context, input, (RouteTableId) => ({
        RouteTableId,
        VpcId,
        OwnerId: context.account,
        main: false,
      }));
    });
    return { RouteTable: tableView(row, context), ClientToken: input.ClientToken };
  },

  DescribeRouteTables: (input, context) =>
    routeTables.describe(context, input, input.RouteTableIds, 'RouteTables', tableView),

  DeleteRouteTable({ RouteTableId }, context) {
    deleteRouteTable(context, routeTables.requireUnused(context, RouteTableId).id);
    return {};
  },

  AssociateRouteTable(input, context) {
    refuseUnmodelled(context, input, 'GatewayId', 'PublicIpv4Pool');
    const subnet = subnets.require(context, required(input.SubnetId, 'subnetId'));
    const tableId = requireTableIn(context, input.RouteTableId, subnet.data.VpcId);
    const [current] = associations.find(context, 'subnet', subnet.id);
    if (current && current.data.RouteTableId !== tableId) {
      throw awsError(
        'Resource.AlreadyAssociated',
        `the specified association for route table ${tableId} conflicts with an existing association`,
      );
    }
    return { AssociationId: current?.id ?? associate(context, tableId, subnet.id), AssociationState };
  },

  ReplaceRouteTableAssociation({ AssociationId, RouteTableId }, context) {
    const { id, data } = associations.require(context, AssociationId);
    const former = routeTables.existing(context, data.RouteTableId);
    const tableId = requireTableIn(context, RouteTableId, former.data.VpcId);
    associations.remove(context, id);
    if (data.Main) {
      routeTables.update(context, former.id, { main: false });
      routeTables.update(context, tableId, { main: true });
    }
    return { NewAssociationId: associate(context, tableId, data.SubnetId), AssociationState };
  },

  DisassociateRouteTable({ AssociationId }, context) {
    const { id, data } = associations.require(context, AssociationId);
    if (data.Main) throw invalidValue(`cannot disassociate the main route table association ${id}`);
    associations.remove(context, id);
    return {};
  },
};
