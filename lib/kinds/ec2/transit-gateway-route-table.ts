import {
  CreateTransitGatewayRouteTableCommand,
  DeleteTransitGatewayRouteTableCommand,
  paginateGetTransitGatewayRouteTableAssociations,
  type TransitGatewayRouteTable,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { text } from '../value-types.ts';
import { matchingOwners } from './matching.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';
import { describeTransitTables, isDefaultTable, TRANSIT_PHASES } from './transit.ts';

const specified = withTagSpecifications('transit-gateway-route-table');
const field = fieldsOf<TransitGatewayRouteTable>();

export const transitGatewayRouteTable = defineKind({
  kind: 'TransitGatewayRouteTable',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A route table of a transit gateway.',
  identity: 'tag-only',
  deletedBy: 'DeleteTransitGatewayRouteTable',
  actions: [
    'ec2:CreateTransitGatewayRouteTable',
    'ec2:DescribeTransitGatewayRouteTables',
    'ec2:GetTransitGatewayRouteTableAssociations',
    'ec2:DeleteTransitGatewayRouteTable',
    ...TAG_ACTIONS,
  ],
  fields: {
    transitGatewayId: field.replace(text, (table) => table.TransitGatewayId, { required: true }),
    tagSpecifications: specified.field,
  },
  references: { transitGatewayId: 'TransitGateway' },
  tagging: specified.tagging,
  observe: matchingOwners(describeTransitTables),
  summarize: (table: TransitGatewayRouteTable) => ({
    id: present(table.TransitGatewayRouteTableId, 'route table id'),
    phase: TRANSIT_PHASES[present(table.State, 'state')],
    builtIn: isDefaultTable(table),
    outputs: {
      transitGatewayRouteTableID: table.TransitGatewayRouteTableId,
      transitGatewayID: table.TransitGatewayId,
      state: table.State,
      defaultAssociationRouteTable: table.DefaultAssociationRouteTable,
      defaultPropagationRouteTable: table.DefaultPropagationRouteTable,
      creationTime: table.CreationTime?.toISOString(),
    },
  }),
  async create({ cloud, spec, tags }) {
    const { TransitGatewayRouteTable: table } = await cloud.ec2.send(
      new CreateTransitGatewayRouteTableCommand({
        TransitGatewayId: spec.transitGatewayId,
        TagSpecifications: tagOnCreate('transit-gateway-route-table', tags),
      }),
    );
    return { id: present(table?.TransitGatewayRouteTableId, 'route table id') };
  },
  updates: {},
  delete: ({ cloud, id }) =>
    cloud.ec2.send(new DeleteTransitGatewayRouteTableCommand({ TransitGatewayRouteTableId: id })),
  blockers: ({ cloud, id }) =>
    collect(
      paginateGetTransitGatewayRouteTableAssociations({ client: cloud.ec2 }, { TransitGatewayRouteTableId: id }),
      (page) => page.Associations?.map((each) => `its association with ${each.TransitGatewayAttachmentId}`),
    ),
});
