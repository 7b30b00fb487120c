import {
  paginateDescribeTransitGatewayRouteTables,
  type TransitGatewayAttachmentState,
  type TransitGatewayRouteTable,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { ValueType } from '../../model/field.ts';
import type { Phase } from '../../model/kind.ts';
import { canonicalCidr, cidr, cidr6, oneOf } from '../value-types.ts';
import { describing } from './describe.ts';

/** The states of gateways and their route tables are among those of attachments. */
export const TRANSIT_PHASES: Record<TransitGatewayAttachmentState, Phase> = {
  initiating: 'pending',
  initiatingRequest: 'pending',
  pending: 'pending',
  modifying: 'pending',
  rollingBack: 'pending',
  failing: 'pending',
  rejecting: 'pending',
  pendingAcceptance: 'unavailable',
  available: 'ready',
  deleting: 'deleting',
  deleted: 'gone',
  failed: 'gone',
  rejected: 'gone',
};

export const toggle: ValueType<'enable' | 'disable'> = oneOf('enable', 'disable');

export const eitherCidr: ValueType<string> = {
  schema: z.union([cidr.schema, cidr6.schema], 'must be a CIDR block'),
  canonical: canonicalCidr,
};

export const describeTransitTables = describing(
  paginateDescribeTransitGatewayRouteTables,
  (page) => page.TransitGatewayRouteTables,
  'transit-gateway-route-table-id',
);

export function isDefaultTable(table: TransitGatewayRouteTable): boolean {
  return Boolean(table.DefaultAssociationRouteTable || table.DefaultPropagationRouteTable);
}
