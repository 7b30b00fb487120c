import {
  CreateTransitGatewayCommand,
  DeleteTransitGatewayCommand,
  ModifyTransitGatewayCommand,
  type ModifyTransitGatewayOptions,
  paginateDescribeTransitGatewayAttachments,
  paginateDescribeTransitGatewayRouteTables,
  paginateDescribeTransitGateways,
  type TransitGateway,
} from '@aws-sdk/client-ec2';
import { z } from 'zod';
import { KnownFailure, present } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { Target } from '../../model/kind.ts';
import { defineKind, type SpecOf, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { canonicalCidr, exactly, setOf } from '../value-types.ts';
import { describing } from './describe.ts';
import { matchingOwners, onlyOwn } from './matching.ts';
import { setChanges } from './set-changes.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';
import { eitherCidr, isDefaultTable, TRANSIT_PHASES, toggle } from './transit.ts';

const ON = { default: 'enable' } as const;
const OFF = { default: 'disable' } as const;

const privateAsn = exactly(
  z
    .int()
    .refine(
      (asn) => (asn >= 64_512 && asn <= 65_534) || (asn >= 4_200_000_000 && asn <= 4_294_967_294),
      'must be a private ASN: 64512 to 65534, or 4200000000 to 4294967294',
    ),
);

const specified = withTagSpecifications('transit-gateway');
const field = fieldsOf<TransitGateway>();
const fields = {
  description: field.inPlace(exactly(z.string().max(255)), (gateway) => gateway.Description ?? '', { default: '' }),
  'options.amazonSideASN': field.inPlace(privateAsn, ({ Options }) => Options?.AmazonSideAsn, { default: 64_512 }),
  'options.autoAcceptSharedAttachments': field.inPlace(
    toggle,
    ({ Options }) => Options?.AutoAcceptSharedAttachments,
    OFF,
  ),
  'options.defaultRouteTableAssociation': field.inPlace(
    toggle,
    ({ Options }) => Options?.DefaultRouteTableAssociation,
    ON,
  ),
  'options.defaultRouteTablePropagation': field.inPlace(
    toggle,
    ({ Options }) => Options?.DefaultRouteTablePropagation,
    ON,
  ),
  'options.dnsSupport': field.inPlace(toggle, ({ Options }) => Options?.DnsSupport, ON),
  'options.vpnECMPSupport': field.inPlace(toggle, ({ Options }) => Options?.VpnEcmpSupport, ON),
  'options.multicastSupport': field.replace(toggle, ({ Options }) => Options?.MulticastSupport, OFF),
  'options.transitGatewayCIDRBlocks': field.inPlace(
    setOf(eitherCidr),
    ({ Options }) => Options?.TransitGatewayCidrBlocks ?? [],
    { default: [] },
  ),
  tagSpecifications: specified.field,
};

/** Those that a create and a modify spell alike. */
function optionsOf(values: Partial<SpecOf<typeof fields>>): ModifyTransitGatewayOptions {
  return {
    AmazonSideAsn: values['options.amazonSideASN'],
    AutoAcceptSharedAttachments: values['options.autoAcceptSharedAttachments'],
    DefaultRouteTableAssociation: values['options.defaultRouteTableAssociation'],
    DefaultRouteTablePropagation: values['options.defaultRouteTablePropagation'],
    DnsSupport: values['options.dnsSupport'],
    VpnEcmpSupport: values['options.vpnECMPSupport'],
  };
}

/** AWS turns a default on only with a table's id. The other default's is used, since a new gateway has one for both. */
function defaultTableFor(wanted: string | undefined, { Options }: TransitGateway): string | undefined {
  if (wanted !== 'enable') return undefined;
  const table = Options?.AssociationDefaultRouteTableId ?? Options?.PropagationDefaultRouteTableId;
  if (table) return table;
  throw new KnownFailure(
    'refused',
    'The gateway has no default route table, and AWS makes one only with a new gateway. Choose one with ' +
      '`aws ec2 modify-transit-gateway`, or set the option to disable',
  );
}

const modify: UpdateOf<TransitGateway, typeof fields> = ({ cloud, id, observed, changed }) => {
  const [AddTransitGatewayCidrBlocks, RemoveTransitGatewayCidrBlocks] = setChanges(
    observed.Options?.TransitGatewayCidrBlocks?.map(canonicalCidr),
    changed['options.transitGatewayCIDRBlocks']?.map(canonicalCidr),
  );
  return cloud.ec2.send(
    new ModifyTransitGatewayCommand({
      TransitGatewayId: id,
      Description: changed.description,
      Options: {
        ...optionsOf(changed),
        AssociationDefaultRouteTableId: defaultTableFor(changed['options.defaultRouteTableAssociation'], observed),
        PropagationDefaultRouteTableId: defaultTableFor(changed['options.defaultRouteTablePropagation'], observed),
        AddTransitGatewayCidrBlocks,
        RemoveTransitGatewayCidrBlocks,
      },
    }),
  );
};

async function blockers({ cloud, id }: Target<TransitGateway>): Promise<string[]> {
  const config = { client: cloud.ec2 };
  const Filters = [{ Name: 'transit-gateway-id', Values: [id] }];
  const found = await Promise.all([
    collect(paginateDescribeTransitGatewayAttachments(config, { Filters }), (page) =>
      page.TransitGatewayAttachments?.filter(({ State = 'available' }) => TRANSIT_PHASES[State] !== 'gone').map(
        (each) => `attachment ${each.TransitGatewayAttachmentId} of ${each.ResourceId}`,
      ),
    ),
    collect(paginateDescribeTransitGatewayRouteTables(config, { Filters }), (page) =>
      page.TransitGatewayRouteTables?.filter((table) => table.State !== 'deleted' && !isDefaultTable(table)).map(
        (table) => `route table ${table.TransitGatewayRouteTableId}`,
      ),
    ),
  ]);
  return found.flat();
}

export const transitGateway = defineKind({
  kind: 'TransitGateway',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A hub that routes between the networks attached to it.',
  identity: 'tag-only',
  deletedBy: 'DeleteTransitGateway',
  actions: [
    'ec2:CreateTransitGateway',
    'ec2:DescribeTransitGateways',
    'ec2:DescribeTransitGatewayAttachments',
    'ec2:DescribeTransitGatewayRouteTables',
    'ec2:ModifyTransitGateway',
    'ec2:DeleteTransitGateway',
    ...TAG_ACTIONS,
  ],
  fields,
  tagging: specified.tagging,
  observe: matchingOwners(
    onlyOwn(
      describing(paginateDescribeTransitGateways, (page) => page.TransitGateways, 'transit-gateway-id'),
      (gateway, { account }) => gateway.OwnerId === account,
    ),
  ),
  summarize: (gateway: TransitGateway) => ({
    id: present(gateway.TransitGatewayId, 'gateway id'),
    phase: TRANSIT_PHASES[present(gateway.State, 'state')],
    outputs: {
      transitGatewayID: gateway.TransitGatewayId,
      transitGatewayARN: gateway.TransitGatewayArn,
      state: gateway.State,
      ownerID: gateway.OwnerId,
      creationTime: gateway.CreationTime?.toISOString(),
      associationDefaultRouteTableID: gateway.Options?.AssociationDefaultRouteTableId,
      propagationDefaultRouteTableID: gateway.Options?.PropagationDefaultRouteTableId,
    },
  }),
  async create({ cloud, spec, tags }) {
    const { TransitGateway } = await cloud.ec2.send(
      new CreateTransitGatewayCommand({
        Description: spec.description,
        Options: {
          ...optionsOf(spec),
          MulticastSupport: spec['options.multicastSupport'],
          TransitGatewayCidrBlocks: spec['options.transitGatewayCIDRBlocks']?.map(canonicalCidr),
        },
        TagSpecifications: tagOnCreate('transit-gateway', tags),
      }),
    );
    return { id: present(TransitGateway?.TransitGatewayId, 'gateway id') };
  },
  updates: {
    description: modify,
    'options.amazonSideASN': modify,
    'options.autoAcceptSharedAttachments': modify,
    'options.defaultRouteTableAssociation': modify,
    'options.defaultRouteTablePropagation': modify,
    'options.dnsSupport': modify,
    'options.vpnECMPSupport': modify,
    'options.transitGatewayCIDRBlocks': modify,
  },
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteTransitGatewayCommand({ TransitGatewayId: id })),
  blockers,
});
