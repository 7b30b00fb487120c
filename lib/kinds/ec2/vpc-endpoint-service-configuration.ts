import {
  CreateVpcEndpointServiceConfigurationCommand,
  DeleteVpcEndpointServiceConfigurationsCommand,
  ModifyVpcEndpointServiceConfigurationCommand,
  paginateDescribeVpcEndpointConnections,
  paginateDescribeVpcEndpointServiceConfigurations,
  type ServiceConfiguration,
  type ServiceState,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import { collect } from '../../aws/pages.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Phase } from '../../model/kind.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { flag, oneOf, setOf, text } from '../value-types.ts';
import { describing } from './describe.ts';
import { setChanges } from './set-changes.ts';
import { TAG_ACTIONS, tagOnCreate, withTagSpecifications } from './tagging.ts';
import { throwIfUnsuccessful } from './unsuccessful.ts';

const PHASES: Record<ServiceState, Phase> = {
  Pending: 'pending',
  Available: 'ready',
  Failed: 'unavailable',
  Deleting: 'deleting',
  Deleted: 'gone',
};

const NO_LOAD_BALANCERS = 'load balancers are not managed, so give the ARN';

const specified = withTagSpecifications('vpc-endpoint-service');
const field = fieldsOf<ServiceConfiguration>();
const fields = {
  acceptanceRequired: field.inPlace(flag, (service) => service.AcceptanceRequired, { default: true }),
  privateDNSName: field.inPlace(text, (service) => service.PrivateDnsName || undefined, { default: null }),
  networkLoadBalancerARNs: field.inPlace(setOf(text), (service) => service.NetworkLoadBalancerArns ?? [], {
    default: [],
  }),
  gatewayLoadBalancerARNs: field.inPlace(setOf(text), (service) => service.GatewayLoadBalancerArns ?? [], {
    default: [],
  }),
  supportedIPAddressTypes: field.inPlace(setOf(oneOf('ipv4', 'ipv6')), (service) => service.SupportedIpAddressTypes, {
    default: ['ipv4'],
  }),
  tagSpecifications: specified.field,
};

const modify: UpdateOf<ServiceConfiguration, typeof fields> = ({ cloud, id, observed, changed }) => {
  const network = setChanges(observed.NetworkLoadBalancerArns, changed.networkLoadBalancerARNs);
  const gateway = setChanges(observed.GatewayLoadBalancerArns, changed.gatewayLoadBalancerARNs);
  const addressTypes = setChanges(observed.SupportedIpAddressTypes, changed.supportedIPAddressTypes);
  return cloud.ec2.send(
    new ModifyVpcEndpointServiceConfigurationCommand({
      ServiceId: id,
      AcceptanceRequired: changed.acceptanceRequired,
      PrivateDnsName: changed.privateDNSName,
      RemovePrivateDnsName: ('privateDNSName' in changed && !changed.privateDNSName) || undefined,
      AddNetworkLoadBalancerArns: network[0],
      RemoveNetworkLoadBalancerArns: network[1],
      AddGatewayLoadBalancerArns: gateway[0],
      RemoveGatewayLoadBalancerArns: gateway[1],
      AddSupportedIpAddressTypes: addressTypes[0],
      RemoveSupportedIpAddressTypes: addressTypes[1],
    }),
  );
};

function outputsOf(service: ServiceConfiguration): JsonObject {
  const proof = service.PrivateDnsNameConfiguration;
  return {
    serviceID: service.ServiceId,
    serviceName: service.ServiceName,
    serviceState: service.ServiceState,
    serviceType: service.ServiceType?.map(({ ServiceType }) => ({ serviceType: ServiceType })),
    availabilityZones: service.AvailabilityZones?.toSorted(),
    baseEndpointDNSNames: service.BaseEndpointDnsNames?.toSorted(),
    managesVPCEndpoints: service.ManagesVpcEndpoints,
    payerResponsibility: service.PayerResponsibility,
    privateDNSName: service.PrivateDnsName,
    privateDNSNameConfiguration: proof && {
      name: proof.Name,
      state: proof.State,
      type_: proof.Type,
      value: proof.Value,
    },
  };
}

export const vpcEndpointServiceConfiguration = defineKind({
  kind: 'VPCEndpointServiceConfiguration',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'Offers what is behind a load balancer as a service to which endpoints can connect.',
  identity: 'token',
  actions: [
    'ec2:CreateVpcEndpointServiceConfiguration',
    'ec2:DescribeVpcEndpointServiceConfigurations',
    'ec2:DescribeVpcEndpointConnections',
    'ec2:ModifyVpcEndpointServiceConfiguration',
    'ec2:DeleteVpcEndpointServiceConfigurations',
    ...TAG_ACTIONS,
  ],
  fields,
  rejected: {
    gatewayLoadBalancerARNRefs: NO_LOAD_BALANCERS,
    gatewayLoadBalancerARNSelector: NO_LOAD_BALANCERS,
    networkLoadBalancerARNRefs: NO_LOAD_BALANCERS,
    networkLoadBalancerARNSelector: NO_LOAD_BALANCERS,
  },
  check({ networkLoadBalancerARNs: network = [], gatewayLoadBalancerARNs: gateway = [] }) {
    if (network.length === 0 || gateway.length === 0) return [];
    return [{ path: ['gatewayLoadBalancerARNs'], message: 'cannot be set together with networkLoadBalancerARNs' }];
  },
  tagging: specified.tagging,
  observe: describing(
    paginateDescribeVpcEndpointServiceConfigurations,
    (page) => page.ServiceConfigurations,
    'service-id',
  ),
  summarize: (service: ServiceConfiguration) => ({
    id: present(service.ServiceId, 'service id'),
    phase: PHASES[present(service.ServiceState, 'state')],
    outputs: { serviceConfiguration: outputsOf(service) },
  }),
  async create({ cloud, spec, tags, token }) {
    const { ServiceConfiguration } = await cloud.ec2.send(
      new CreateVpcEndpointServiceConfigurationCommand({
        // The documentation names no default, so the safe one is sent.
        AcceptanceRequired: spec.acceptanceRequired ?? true,
        PrivateDnsName: spec.privateDNSName,
        NetworkLoadBalancerArns: spec.networkLoadBalancerARNs,
        GatewayLoadBalancerArns: spec.gatewayLoadBalancerARNs,
        SupportedIpAddressTypes: spec.supportedIPAddressTypes,
        ClientToken: token,
        TagSpecifications: tagOnCreate('vpc-endpoint-service', tags),
      }),
    );
    return { id: present(ServiceConfiguration?.ServiceId, 'service id') };
  },
  updates: {
    acceptanceRequired: modify,
    privateDNSName: modify,
    networkLoadBalancerARNs: modify,
    gatewayLoadBalancerARNs: modify,
    supportedIPAddressTypes: modify,
  },
  delete: async ({ cloud, id }) =>
    throwIfUnsuccessful(await cloud.ec2.send(new DeleteVpcEndpointServiceConfigurationsCommand({ ServiceIds: [id] }))),
  blockers: ({ cloud, id }) =>
    collect(
      paginateDescribeVpcEndpointConnections(
        { client: cloud.ec2 },
        { Filters: [{ Name: 'service-id', Values: [id] }] },
      ),
      (page) =>
        page.VpcEndpointConnections?.filter((each) => /^(available|pending)/i.test(each.VpcEndpointState ?? '')).map(
          (each) => `endpoint ${each.VpcEndpointId} of account ${each.VpcEndpointOwner}`,
        ),
    ),
});
