import {
  CreateTransitGatewayRouteCommand,
  type CreateTransitGatewayRouteRequest,
  DeleteTransitGatewayRouteCommand,
  paginateSearchTransitGatewayRoutes,
  ReplaceTransitGatewayRouteCommand,
  type TransitGatewayRoute,
  type TransitGatewayRouteState,
} from '@aws-sdk/client-ec2';
import { KnownFailure, present, unlessMissing } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Cloud } from '../../model/cloud.ts';
import type { Phase, Query } from '../../model/kind.ts';
import { defineKind, type SpecOf, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { canonicalCidr, flag, text } from '../value-types.ts';
import { containedId, readThroughParents } from './contained.ts';
import { describeTransitTables, eitherCidr } from './transit.ts';

type Observed = TransitGatewayRoute & { id: string; tableId: string };

const PHASES: Record<TransitGatewayRouteState, Phase> = {
  pending: 'pending',
  active: 'ready',
  blackhole: 'ready',
  deleting: 'deleting',
  deleted: 'gone',
};

function routesOf(cloud: Cloud, tableId: string): Promise<Observed[]> {
  const search = { TransitGatewayRouteTableId: tableId, Filters: [{ Name: 'type', Values: ['static'] }] };
  return collect(paginateSearchTransitGatewayRoutes({ client: cloud.ec2 }, search), (page) => {
    if (page.AdditionalRoutesAvailable && !page.NextToken) {
      throw new KnownFailure('refused', `AWS lists only some of the routes of ${tableId}`);
    }
    return page.Routes?.flatMap((route) =>
      route.DestinationCidrBlock
        ? [{ ...route, tableId, id: containedId(tableId, canonicalCidr(route.DestinationCidrBlock)) }]
        : [],
    );
  });
}

/** AWS searches one table at a time. */
async function routesOfTables(cloud: Cloud, tables: Query): Promise<Observed[]> {
  const ids =
    tables.by === 'all'
      ? (await describeTransitTables(cloud, tables))
          .filter((table) => table.State === 'available')
          .map((table) => present(table.TransitGatewayRouteTableId, 'route table id'))
      : tables.values;
  const routes = await Promise.all(
    ids.map((id) =>
      unlessMissing(routesOf(cloud, id)).catch((error) => {
        if (tables.by === 'all' || !tables.unread) throw error;
        tables.unread(id, error);
        return [];
      }),
    ),
  );
  return routes.flatMap((found) => found ?? []).filter((route) => route.State !== 'deleted');
}

const field = fieldsOf<Observed>();
const fields = {
  transitGatewayRouteTableId: field.replace(text, (route) => route.tableId, { required: true }),
  destinationCIDRBlock: field.replace(eitherCidr, (route) => route.DestinationCidrBlock, { required: true }),
  // Each of these two displaces the other, so neither is late-initialised.
  transitGatewayAttachmentId: field.inPlace(
    text,
    (route) =>
      route.State === 'blackhole' ? undefined : route.TransitGatewayAttachments?.[0]?.TransitGatewayAttachmentId,
    { derived: true },
  ),
  blackhole: field.inPlace(flag, (route) => route.State === 'blackhole', { derived: true }),
};
type Spec = SpecOf<typeof fields>;

const idOf = (spec: Spec): string =>
  containedId(spec.transitGatewayRouteTableId, canonicalCidr(spec.destinationCIDRBlock));

const requestFor = (spec: Spec): CreateTransitGatewayRouteRequest => ({
  TransitGatewayRouteTableId: spec.transitGatewayRouteTableId,
  DestinationCidrBlock: canonicalCidr(spec.destinationCIDRBlock),
  TransitGatewayAttachmentId: spec.transitGatewayAttachmentId,
  Blackhole: spec.blackhole || undefined,
});

const retarget: UpdateOf<Observed, typeof fields> = ({ cloud, spec }) =>
  cloud.ec2.send(new ReplaceTransitGatewayRouteCommand(requestFor(spec)));

export const transitGatewayRoute = defineKind({
  kind: 'TransitGatewayRoute',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: "A static route in a transit gateway's route table.",
  identity: 'unique',
  parent: 'transitGatewayRouteTableId',
  actions: [
    'ec2:CreateTransitGatewayRoute',
    'ec2:SearchTransitGatewayRoutes',
    'ec2:DescribeTransitGatewayRouteTables',
    'ec2:ReplaceTransitGatewayRoute',
    'ec2:DeleteTransitGatewayRoute',
  ],
  fields,
  references: {
    transitGatewayRouteTableId: 'TransitGatewayRouteTable',
    transitGatewayAttachmentId: { kind: 'TransitGatewayVPCAttachment', loose: true },
  },
  check({ blackhole = false }, has) {
    if (blackhole !== has('transitGatewayAttachmentId')) return [];
    const message = blackhole ? 'must be left out of a blackhole route' : 'is required, unless blackhole is true';
    return [{ path: ['transitGatewayAttachmentId'], message }];
  },
  idOf,
  observe: readThroughParents(routesOfTables),
  summarize: (route: Observed) => ({
    id: route.id,
    phase: PHASES[present(route.State, 'state')],
    outputs: {
      state: route.State,
      type_: route.Type,
      transitGatewayAttachments: route.TransitGatewayAttachments?.map((each) => ({
        resourceID: each.ResourceId,
        resourceType: each.ResourceType,
        transitGatewayAttachmentID: each.TransitGatewayAttachmentId,
      })),
    },
  }),
  async create({ cloud, spec }) {
    await cloud.ec2.send(new CreateTransitGatewayRouteCommand(requestFor(spec)));
    return { id: idOf(spec) };
  },
  updates: { transitGatewayAttachmentId: retarget, blackhole: retarget },
  delete: ({ cloud, observed: { tableId, DestinationCidrBlock } }) =>
    cloud.ec2.send(new DeleteTransitGatewayRouteCommand({ TransitGatewayRouteTableId: tableId, DestinationCidrBlock })),
});
