import type { EC2, ServiceConfiguration, ServiceConnectivityType } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { awsError } from '../core/errors.ts';
import { dependantsOf } from '../core/resource.ts';
import { checkOneOf, edited, refuseUnmodelled } from './checks.ts';
import { Ec2Resource, tagged, unsuccessful } from './resource.ts';
import { once } from './tokens.ts';

export const endpointServices = new Ec2Resource<ServiceConfiguration>({
  type: 'vpc-endpoint-service',
  prefix: 'vpce-svc',
  missing: ['InvalidVpcEndpointServiceId.NotFound', 'VpcEndpointService Id'],
  filters: {
    'service-id': (service) => service.ServiceId,
    'service-name': (service) => service.ServiceName,
    'service-state': (service) => service.ServiceState,
  },
  keys: { balancer: (service) => balancersOf(service) },
});

function balancersOf({ NetworkLoadBalancerArns = [], GatewayLoadBalancerArns = [] }: ServiceConfiguration): string[] {
  return [...NetworkLoadBalancerArns, ...GatewayLoadBalancerArns];
}

/** Any well-formed load balancer is taken to exist. */
function checked(context: Context, service: ServiceConfiguration): ServiceConfiguration {
  const network = !!service.NetworkLoadBalancerArns?.length;
  if (network === !!service.GatewayLoadBalancerArns?.length) {
    throw awsError('InvalidParameter', 'A service needs either Network Load Balancers or Gateway Load Balancers.');
  }
  for (const arn of balancersOf(service)) {
    if (!arn.startsWith('arn:') || !arn.includes(network ? ':loadbalancer/net/' : ':loadbalancer/gwy/')) {
      throw awsError('InvalidParameter', `The load balancer ARN '${arn}' is invalid.`);
    }
    if (endpointServices.find(context, 'balancer', arn).some(({ id }) => id !== service.ServiceId)) {
      throw awsError('InvalidParameter', `The load balancer '${arn}' is already associated with another service.`);
    }
  }
  for (const type of service.SupportedIpAddressTypes ?? [])
    checkOneOf('SupportedIpAddressType', type, ['ipv4', 'ipv6']);
  return {
    ...service,
    ServiceType: [{ ServiceType: network ? 'Interface' : 'GatewayLoadBalancer' }],
    PrivateDnsNameConfiguration: service.PrivateDnsName ? { State: 'pendingVerification', Type: 'TXT' } : {},
  };
}

export const endpointServiceActions: Actions<EC2> = {
  CreateVpcEndpointServiceConfiguration(input, context) {
    refuseUnmodelled(context, input, 'SupportedRegions');
    const row = once(context, input, endpointServices, () =>
      endpointServices.add(context, input, (ServiceId) =>
        checked(context, {
          ServiceId,
          ServiceName: `com.amazonaws.vpce.${context.region}.${ServiceId}`,
          BaseEndpointDnsNames: [`${ServiceId}.${context.region}.vpce.amazonaws.com`],
          ServiceState: 'Available',
          ManagesVpcEndpoints: false,
          AcceptanceRequired: input.AcceptanceRequired ?? true,
          PrivateDnsName: input.PrivateDnsName,
          NetworkLoadBalancerArns: input.NetworkLoadBalancerArns,
          GatewayLoadBalancerArns: input.GatewayLoadBalancerArns,
          SupportedIpAddressTypes: (input.SupportedIpAddressTypes ?? ['ipv4']) as ServiceConnectivityType[],
        }),
      ),
    );
    return { ServiceConfiguration: tagged(row), ClientToken: input.ClientToken };
  },

  DescribeVpcEndpointServiceConfigurations: (input, context) =>
    endpointServices.describe(context, input, input.ServiceIds, 'ServiceConfigurations', tagged),

  ModifyVpcEndpointServiceConfiguration(input, context) {
    refuseUnmodelled(context, input, 'AddSupportedRegions', 'RemoveSupportedRegions');
    const { id, data } = endpointServices.require(context, input.ServiceId);
    const types = edited<string>(
      data.SupportedIpAddressTypes,
      input.AddSupportedIpAddressTypes,
      input.RemoveSupportedIpAddressTypes,
    );
    const changed = checked(context, {
      ...data,
      AcceptanceRequired: input.AcceptanceRequired ?? data.AcceptanceRequired,
      PrivateDnsName: input.RemovePrivateDnsName ? undefined : (input.PrivateDnsName ?? data.PrivateDnsName),
      NetworkLoadBalancerArns: edited(
        data.NetworkLoadBalancerArns,
        input.AddNetworkLoadBalancerArns,
        input.RemoveNetworkLoadBalancerArns,
      ),
      GatewayLoadBalancerArns: edited(
        data.GatewayLoadBalancerArns,
        input.AddGatewayLoadBalancerArns,
        input.RemoveGatewayLoadBalancerArns,
      ),
      SupportedIpAddressTypes: types as ServiceConnectivityType[],
    });
    endpointServices.update(context, id, changed);
    return { Return: true };
  },

  DeleteVpcEndpointServiceConfigurations: ({ ServiceIds }, context) => ({
    Unsuccessful: unsuccessful(ServiceIds, (id) => {
      if (!dependantsOf(context, endpointServices.require(context, id).data.ServiceName ?? '').next().done) {
        throw awsError('ExistingVpcEndpointConnections', 'Service has existing active VPC Endpoint connections!');
      }
      endpointServices.remove(context, id);
    }),
  }),
};
