import type {
  CreateTransitGatewayRouteRequest,
  EC2,
  TransitGatewayRoute,
  TransitGatewayRouteTable,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { paginate } from '../core/paging.ts';
import { dependantsOf, Resource } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { checkRange, invalidCombination, invalidValue, required } from './checks.ts';
import { canonicalCidr } from './cidr.ts';
import { filterItems } from './filters.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { attachments } from './transit-attachment.ts';
import { requireAvailable, transitGateways } from './transit-gateway.ts';

interface StaticRoute {
  readonly tableId: string;
  readonly destination: string;
  /** Absent for a blackhole. */
  readonly attachmentId: string | undefined;
}

/** Static routes only: propagation isn't modelled. */
const transitRoutes = new Resource<StaticRoute>({
  service: 'ec2',
  type: 'transit-gateway-route',
  notFound: (id) =>
    awsError('InvalidRoute.NotFound', `The route ${id.replace(/(.*)_(.*)/, '$2 does not exist in $1')}.`),
  keys: { parent: (route) => route.tableId },
});

export const transitTables: Ec2Resource<TransitGatewayRouteTable> = new Ec2Resource<TransitGatewayRouteTable>({
  type: 'transit-gateway-route-table',
  prefix: 'tgw-rtb',
  missing: ['InvalidRouteTableID.NotFound', 'Transit Gateway Route Table'],
  filters: {
    'transit-gateway-route-table-id': (table) => table.TransitGatewayRouteTableId,
    'transit-gateway-id': (table) => table.TransitGatewayId,
    state: (table) => table.State,
  },
  live: (table) => table.State !== 'deleted',
  needs: (table) => [table.TransitGatewayId],
  steps: {
    settle: (context, { id }) => transitTables.update(context, id, { State: 'available' }),
    delete: (context, { id }) => removeTransitTable(context, id),
  },
});

export function addTransitTable(
  context: Context,
  TransitGatewayId: string,
  options: Parameters<typeof transitTables.add>[1],
): Row<TransitGatewayRouteTable> {
  const row = transitTables.add(context, options, (TransitGatewayRouteTableId) => ({
    TransitGatewayRouteTableId,
    TransitGatewayId,
    State: 'pending',
    CreationTime: new Date(context.now),
  }));
  transitTables.later(context, row.id, 'settle');
  return row;
}

export function removeTransitTable(context: Context, id: string): void {
  for (const route of transitRoutes.find(context, 'parent', id)) transitRoutes.remove(context, route.id);
  transitTables.retire(context, id, { State: 'deleted' });
}

function tableView(row: Row<TransitGatewayRouteTable>, context: Context): TransitGatewayRouteTable {
  const options = transitGateways.get(context, row.data.TransitGatewayId)?.data.Options;
  return {
    ...tagged(row),
    DefaultAssociationRouteTable: options?.AssociationDefaultRouteTableId === row.id,
    DefaultPropagationRouteTable: options?.PropagationDefaultRouteTableId === row.id,
  };
}

function routeView({ data }: Row<StaticRoute>, context: Context): TransitGatewayRoute {
  const route = { DestinationCidrBlock: data.destination, Type: 'static' } as const;
  const target = attachments.get(context, data.attachmentId);
  if (!target || !attachments.isLive(target)) return { ...route, State: 'blackhole' };
  const via = { TransitGatewayAttachmentId: target.id, ResourceId: target.data.VpcId, ResourceType: 'vpc' } as const;
  return { ...route, State: 'active', TransitGatewayAttachments: [via] };
}

function locate(
  context: Context,
  input: CreateTransitGatewayRouteRequest,
): { id: string; tableId: string; destination: string } {
  const tableId = requireAvailable(context, transitTables, input.TransitGatewayRouteTableId).id;
  const text = input.DestinationCidrBlock ?? '';
  const destination = canonicalCidr(text, text.includes(':') ? 6 : 4, 'DestinationCidrBlock');
  return { id: `${tableId}_${destination}`, tableId, destination };
}

function targetOf(context: Context, input: CreateTransitGatewayRouteRequest): string | undefined {
  if (input.Blackhole && input.TransitGatewayAttachmentId)
    throw invalidCombination('A blackhole route cannot have an attachment.');
  if (input.Blackhole) return undefined;
  const { id, data } = requireAvailable(
    context,
    attachments,
    required(input.TransitGatewayAttachmentId, 'TransitGatewayAttachmentId or Blackhole'),
  );
  if (data.TransitGatewayId === transitTables.existing(context, input.TransitGatewayRouteTableId).data.TransitGatewayId)
    return id;
  throw invalidValue(`${id} and ${input.TransitGatewayRouteTableId} belong to different transit gateways.`);
}

export const transitTableActions: Actions<EC2> = {
  CreateTransitGatewayRouteTable(input, context) {
    const { id } = requireAvailable(context, transitGateways, input.TransitGatewayId);
    return { TransitGatewayRouteTable: tableView(addTransitTable(context, id, input), context) };
  },

  DescribeTransitGatewayRouteTables: (input, context) =>
    transitTables.describe(context, input, input.TransitGatewayRouteTableIds, 'TransitGatewayRouteTables', tableView),

  DeleteTransitGatewayRouteTable({ TransitGatewayRouteTableId: id }, context) {
    const row = requireAvailable(context, transitTables, id);
    const { DefaultAssociationRouteTable, DefaultPropagationRouteTable } = tableView(row, context);
    if (DefaultAssociationRouteTable || DefaultPropagationRouteTable || !dependantsOf(context, row.id).next().done) {
      throw awsError('IncorrectState', `${id} is a default route table, or has associations.`);
    }
    return {
      TransitGatewayRouteTable: tableView(
        transitTables.begin(context, row.id, { State: 'deleting' }, 'delete'),
        context,
      ),
    };
  },

  CreateTransitGatewayRoute(input, context) {
    const { id, ...place } = locate(context, input);
    if (transitRoutes.get(context, id)) {
      throw awsError(
        'RouteAlreadyExists',
        `Route ${place.destination} already exists in Transit Gateway Route Table ${place.tableId}.`,
      );
    }
    return {
      Route: routeView(
        transitRoutes.create(context, id, { ...place, attachmentId: targetOf(context, input) }),
        context,
      ),
    };
  },

  ReplaceTransitGatewayRoute(input, context) {
    const { id } = transitRoutes.require(context, locate(context, input).id);
    return { Route: routeView(transitRoutes.update(context, id, { attachmentId: targetOf(context, input) }), context) };
  },

  DeleteTransitGatewayRoute(input, context) {
    const row = transitRoutes.require(context, locate(context, input).id);
    transitRoutes.remove(context, row.id);
    return { Route: { ...routeView(row, context), State: 'deleted' } };
  },

  SearchTransitGatewayRoutes(
    { TransitGatewayRouteTableId: id = '', Filters, MaxResults: limit = 1000, NextToken: token },
    context,
  ) {
    checkRange('MaxResults', limit, 5, 1000);
    if (!transitTables.isLive(transitTables.requireRead(context, id))) throw transitTables.definition.notFound(id);
    const { items, next } = paginate(context, { token, limit }, () =>
      filterItems(
        transitRoutes.readBy(context, 'parent', id).map((row) => routeView(row, context)),
        Filters,
        {
          'route-search.exact-match': (route) => route.DestinationCidrBlock,
          'attachment.transit-gateway-attachment-id': (route) =>
            route.TransitGatewayAttachments?.[0]?.TransitGatewayAttachmentId,
          state: (route) => route.State,
          type: (route) => route.Type,
        },
      ),
    );
    return { Routes: items, AdditionalRoutesAvailable: next !== undefined, NextToken: next };
  },
};
