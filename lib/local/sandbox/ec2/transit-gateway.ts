import type { EC2, TransitGateway, TransitGatewayOptions } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { dependantsOf } from '../core/resource.ts';
import type { Row } from '../core/table.ts';
import { badParameter, checkOneOf, edited, invalidCombination, refuseUnmodelled } from './checks.ts';
import { formatCidr, parseCidr } from './cidr.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { arnOf } from './tag-rules.ts';
import { attachments } from './transit-attachment.ts';
import { addTransitTable, removeTransitTable, transitTables } from './transit-route-table.ts';

const SWITCHES = {
  AutoAcceptSharedAttachments: 'disable',
  DefaultRouteTableAssociation: 'enable',
  DefaultRouteTablePropagation: 'enable',
  VpnEcmpSupport: 'enable',
  DnsSupport: 'enable',
  SecurityGroupReferencingSupport: 'disable',
  MulticastSupport: 'disable',
} as const;

export const transitGateways: Ec2Resource<TransitGateway> = new Ec2Resource<TransitGateway>({
  type: 'transit-gateway',
  prefix: 'tgw',
  missing: ['InvalidTransitGatewayID.NotFound', 'transitGateway ID'],
  filters: {
    'transit-gateway-id': (gateway) => gateway.TransitGatewayId,
    state: (gateway) => gateway.State,
    'owner-id': (gateway) => gateway.OwnerId,
  },
  live: (gateway) => gateway.State !== 'deleted',
  carries: (gateway, vpcId, context) => attachments.has(context, 'link', `${gateway.TransitGatewayId} ${vpcId}`),
  steps: {
    settle: (context, { id }) => transitGateways.update(context, id, { State: 'available' }),
    delete(context, { id }) {
      for (const table of transitTables.find(context, 'transit-gateway-id', id)) removeTransitTable(context, table.id);
      transitGateways.retire(context, id, { State: 'deleted' });
    },
  },
});

/** A transit gateway and its parts take no change while another is under way. */
export function requireAvailable<Data extends { State?: string | undefined }>(
  context: Context,
  type: Ec2Resource<Data>,
  id: string | undefined,
): Row<Data> {
  const row = type.requireLive(context, id);
  if (row.data.State !== 'available') throw awsError('IncorrectState', `${id} is in invalid state`);
  return row;
}

function checkedOptions(context: Context, gatewayId: string, options: TransitGatewayOptions): TransitGatewayOptions {
  for (const [name, value] of Object.entries(options))
    if (name in SWITCHES) checkOneOf(name, value, ['enable', 'disable']);
  const asn = options.AmazonSideAsn ?? 0;
  if (!(asn >= 64512 && asn <= 65534) && !(asn >= 4200000000 && asn <= 4294967294))
    throw badParameter('AmazonSideAsn', asn);
  const blocks = (options.TransitGatewayCidrBlocks ?? []).map((text) => {
    const cidr = parseCidr(text, text.includes(':') ? 6 : 4);
    if (cidr.length > (cidr.family === 4 ? 24 : 64))
      throw badParameter('TransitGatewayCidrBlocks', text, 'The block is too small.');
    return formatCidr(cidr);
  });
  const defaultTable = (wanted: string | undefined, given: string | undefined): string | undefined => {
    if (wanted !== 'enable') return undefined;
    if (given && transitTables.requireLive(context, given).data.TransitGatewayId !== gatewayId)
      throw transitTables.definition.notFound(given);
    const own = transitTables
      .find(context, 'transit-gateway-id', gatewayId)
      .find((row) => row.implicit && transitTables.isLive(row));
    return given ?? own?.id ?? addTransitTable(context, gatewayId, { implicit: true }).id;
  };
  return {
    ...options,
    TransitGatewayCidrBlocks: blocks.length > 0 ? blocks : undefined,
    AssociationDefaultRouteTableId: defaultTable(
      options.DefaultRouteTableAssociation,
      options.AssociationDefaultRouteTableId,
    ),
    PropagationDefaultRouteTableId: defaultTable(
      options.DefaultRouteTablePropagation,
      options.PropagationDefaultRouteTableId,
    ),
  };
}

export const transitGatewayActions: Actions<EC2> = {
  CreateTransitGateway(input, context) {
    const row = transitGateways.add(context, input, (id) => ({
      TransitGatewayId: id,
      TransitGatewayArn: arnOf(context, 'transit-gateway', id),
      OwnerId: context.account,
      Description: input.Description,
      CreationTime: new Date(context.now),
      State: 'pending',
      Options: checkedOptions(context, id, { AmazonSideAsn: 64512, ...SWITCHES, ...input.Options }),
    }));
    transitGateways.later(context, row.id, 'settle');
    return { TransitGateway: tagged(row) };
  },

  DescribeTransitGateways: (input, context) =>
    transitGateways.describe(context, input, input.TransitGatewayIds, 'TransitGateways', tagged),

  ModifyTransitGateway(input, context) {
    const { id, data } = requireAvailable(context, transitGateways, input.TransitGatewayId);
    const {
      AddTransitGatewayCidrBlocks: added,
      RemoveTransitGatewayCidrBlocks: removed,
      EncryptionSupport,
      ...options
    } = input.Options ?? {};
    refuseUnmodelled(context, { EncryptionSupport }, 'EncryptionSupport');
    // Only a create makes a default table. Later, the call that turns a default on must name one.
    for (const use of ['Association', 'Propagation'] as const) {
      const [name, table] = [`DefaultRouteTable${use}`, `${use}DefaultRouteTableId`] as const;
      if (options[name] === 'enable' && !options[table] && !data.Options?.[table])
        throw invalidCombination(`enable ${name} conflicts with ${table} null`);
    }
    const TransitGatewayCidrBlocks = edited(data.Options?.TransitGatewayCidrBlocks, added, removed);
    const Options = checkedOptions(context, id, { ...data.Options, ...options, TransitGatewayCidrBlocks });
    const Description = input.Description ?? data.Description;
    return {
      TransitGateway: tagged(
        transitGateways.begin(context, id, { State: 'modifying', Description, Options }, 'settle'),
      ),
    };
  },

  DeleteTransitGateway({ TransitGatewayId }, context) {
    const { id } = requireAvailable(context, transitGateways, TransitGatewayId);
    const parts = [...dependantsOf(context, id)].filter((row) => !row.implicit).map((row) => row.id);
    if (parts.length > 0)
      throw awsError('IncorrectState', `${id} has non-deleted attachments or route tables: ${parts.join(', ')}.`);
    return { TransitGateway: tagged(transitGateways.begin(context, id, { State: 'deleting' }, 'delete')) };
  },
};
