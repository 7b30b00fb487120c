import type { CreateNatGatewayRequest, EC2, NatGateway } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import type { Row } from '../core/table.ts';
import { addresses, associateAddress, holderOf } from './address.ts';
import { checkOneOf, invalidCombination, refuseUnmodelled, required } from './checks.ts';
import { hasInternetGateway } from './internet-gateway.ts';
import { createInterface, deleteInterfacesOf } from './network-interface.ts';
import { Ec2Resource, tagged } from './resource.ts';
import { subnets } from './subnet.ts';
import { once } from './tokens.ts';

/** AWS accepts a create that has these faults, and the gateway fails afterwards. */
function failureOf(context: Context, { VpcId = '' }: NatGateway, allocationId: string): [string, string] | undefined {
  if (!addresses.get(context, allocationId)) {
    return [
      'InvalidAllocationID.NotFound',
      `Elastic IP address [${allocationId}] could not be associated with this NAT gateway`,
    ];
  }
  if (holderOf(context, allocationId))
    return ['Resource.AlreadyAssociated', `Elastic IP address [${allocationId}] is already associated`];
  if (!hasInternetGateway(context, VpcId))
    return ['Gateway.NotAttached', `Network ${VpcId} has no Internet gateway attached`];
  return undefined;
}

function provision(context: Context, { id, data }: Row<NatGateway>): void {
  if (data.State !== 'pending') return;
  const [primary = {}] = data.NatGatewayAddresses ?? [];
  const [FailureCode, FailureMessage] = (primary.AllocationId && failureOf(context, data, primary.AllocationId)) || [];
  if (FailureCode) {
    deleteInterfacesOf(context, id);
    natGateways.retire(context, id, { State: 'failed', FailureCode, FailureMessage });
    return;
  }
  const address = addresses.get(context, primary.AllocationId);
  const AssociationId = address && associateAddress(context, address, primary.NetworkInterfaceId ?? '');
  natGateways.update(context, id, {
    State: 'available',
    NatGatewayAddresses: [{ ...primary, AssociationId, PublicIp: address?.data.PublicIp, Status: 'succeeded' }],
  });
}

const natGateways: Ec2Resource<NatGateway> = new Ec2Resource<NatGateway>({
  type: 'natgateway',
  prefix: 'nat',
  missing: ['NatGatewayNotFound', 'NAT gateway'],
  filters: {
    'nat-gateway-id': (gateway) => gateway.NatGatewayId,
    state: (gateway) => gateway.State,
    'subnet-id': (gateway) => gateway.SubnetId,
    'vpc-id': (gateway) => gateway.VpcId,
  },
  live: (gateway) => gateway.State !== 'deleted' && gateway.State !== 'failed',
  carries: (gateway, vpcId) =>
    gateway.VpcId === vpcId && (gateway.State === 'available' || gateway.State === 'pending'),
  steps: {
    provision,
    delete(context, { id }) {
      deleteInterfacesOf(context, id);
      natGateways.retire(context, id, { State: 'deleted', DeleteTime: new Date(context.now) });
    },
  },
});

function createGateway(context: Context, input: CreateNatGatewayRequest): Row<NatGateway> {
  refuseUnmodelled(
    context,
    input,
    'VpcId',
    'SecondaryAllocationIds',
    'SecondaryPrivateIpAddresses',
    'SecondaryPrivateIpAddressCount',
  );
  const { ConnectivityType = 'public', AllocationId, PrivateIpAddress } = input;
  checkOneOf('ConnectivityType', ConnectivityType, ['public', 'private']);
  const { SubnetId, VpcId } = subnets.require(context, required(input.SubnetId, 'SubnetId')).data;
  if (ConnectivityType === 'public') addresses.require(context, required(AllocationId, 'AllocationId'));
  else if (AllocationId) throw invalidCombination('A private NAT gateway cannot have an Elastic IP address.');
  return natGateways.add(context, input, (NatGatewayId) => {
    const request = {
      SubnetId,
      PrivateIpAddress,
      InterfaceType: 'nat_gateway',
      Description: `Interface for NAT Gateway ${NatGatewayId}`,
    };
    const eni = createInterface(context, request, { implicit: true, managedBy: NatGatewayId });
    natGateways.later(context, NatGatewayId, 'provision');
    return {
      NatGatewayId,
      SubnetId,
      VpcId,
      ConnectivityType,
      State: 'pending',
      CreateTime: new Date(context.now),
      NatGatewayAddresses: [
        { AllocationId, NetworkInterfaceId: eni.id, PrivateIp: eni.data.addresses[0], IsPrimary: true },
      ],
    };
  });
}

export const natGatewayActions: Actions<EC2> = {
  CreateNatGateway: (input, context) => ({
    NatGateway: tagged(once(context, input, natGateways, () => createGateway(context, input))),
    ClientToken: input.ClientToken,
  }),

  DescribeNatGateways: (input, context) =>
    natGateways.describe(context, input, input.NatGatewayIds, 'NatGateways', tagged),

  DeleteNatGateway({ NatGatewayId }, context) {
    const row = natGateways.require(context, NatGatewayId);
    if (natGateways.isLive(row)) natGateways.begin(context, row.id, { State: 'deleting' }, 'delete');
    return { NatGatewayId };
  },
};
