import {
  type EC2,
  InstanceInterruptionBehavior,
  type RunInstancesRequest,
  type SpotInstanceRequest,
  SpotInstanceType,
} from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { AwsError } from '../core/errors.ts';
import type { Row } from '../core/table.ts';
import { checkOneOf, invalidCombination, invalidValue } from './checks.ts';
import { instances } from './instance.ts';
import { launch, launchTags } from './instance-launch.ts';
import { Ec2Resource, tagged } from './resource.ts';

interface SpotData extends SpotInstanceRequest {
  readonly launch: RunInstancesRequest;
}

export const spotRequests: Ec2Resource<SpotData> = new Ec2Resource<SpotData>({
  type: 'spot-instances-request',
  prefix: 'sir',
  missing: ['InvalidSpotInstanceRequestID.NotFound', 'spot instance request ID'],
  filters: {
    'spot-instance-request-id': (request) => request.SpotInstanceRequestId,
    'instance-id': (request) => request.InstanceId,
    state: (request) => request.State,
    type: (request) => request.Type,
  },
  steps: {
    relaunch(context, { id, data }) {
      if (data.State !== 'open') return;
      try {
        // The new instance has none of the first one's tags, so nothing marks it as anyone's.
        const request = { ...data.launch, TagSpecifications: undefined, ClientToken: undefined };
        const InstanceId = context.world.tentatively(() =>
          launch(context, request, {}, { InstanceLifecycle: 'spot', SpotInstanceRequestId: id }),
        );
        spotRequests.update(context, id, { State: 'active', Status: { Code: 'fulfilled' }, InstanceId });
      } catch (error) {
        if (!(error instanceof AwsError)) throw error;
        spotRequests.update(context, id, { State: 'failed', Fault: { Code: error.name, Message: error.message } });
      }
    },
  },
});

export function requestSpot(context: Context, request: RunInstancesRequest, InstanceId: string): void {
  const { MarketType, SpotOptions = {} } = request.InstanceMarketOptions ?? {};
  const {
    SpotInstanceType: Type = 'one-time',
    InstanceInterruptionBehavior: behavior = 'terminate',
    MaxPrice,
    ValidUntil,
  } = SpotOptions;
  checkOneOf('MarketType', MarketType ?? '', ['spot']);
  checkOneOf('SpotInstanceType', Type, SpotInstanceType);
  checkOneOf('InstanceInterruptionBehavior', behavior, InstanceInterruptionBehavior);
  if ((Type === 'persistent') === (behavior === 'terminate')) {
    throw invalidCombination(
      `The request with type '${Type}' is not supported when instanceInterruptionBehavior is set to '${behavior}'.`,
    );
  }
  if (SpotOptions.BlockDurationMinutes) throw invalidValue('BlockDurationMinutes is no longer supported.');
  if (ValidUntil && Type === 'one-time')
    throw invalidCombination('ValidUntil is supported only for persistent requests.');
  if (MaxPrice !== undefined && !(Number(MaxPrice) > 0.001))
    throw invalidValue(`Invalid value '${MaxPrice}' for maxPrice.`);
  if (request.DisableApiTermination)
    throw invalidCombination('Termination protection cannot be enabled for Spot Instances.');
  const options = { tags: launchTags(request, 'spot-instances-request'), implicit: true };
  const { id } = spotRequests.add(context, options, (SpotInstanceRequestId) => ({
    SpotInstanceRequestId,
    InstanceId,
    Type,
    InstanceInterruptionBehavior: behavior,
    SpotPrice: MaxPrice && Number(MaxPrice).toFixed(6),
    ValidUntil,
    State: 'active',
    Status: { Code: 'fulfilled' },
    CreateTime: new Date(context.now),
    launch: request,
  }));
  instances.update(context, InstanceId, { InstanceLifecycle: 'spot', SpotInstanceRequestId: id });
}

/** A persistent request launches another instance unless it was cancelled first. */
export function afterSpotTermination(context: Context, id: string): void {
  const { State, Type, ValidUntil } = spotRequests.existing(context, id).data;
  if (State === 'cancelled') spotRequests.update(context, id, { Status: { Code: 'instance-terminated-by-user' } });
  if (State !== 'active') return;
  const persists = Type === 'persistent' && !(ValidUntil && ValidUntil.getTime() <= context.now);
  spotRequests.update(context, id, {
    State: persists ? 'open' : 'closed',
    Status: { Code: 'instance-terminated-by-user' },
  });
  if (persists) spotRequests.later(context, id, 'relaunch');
}

function requestView(row: Row<SpotData>): SpotInstanceRequest {
  const { launch: _, ...request } = tagged(row);
  return request;
}

export const spotActions: Actions<EC2> = {
  DescribeSpotInstanceRequests: (input, context) =>
    spotRequests.describe(context, input, input.SpotInstanceRequestIds, 'SpotInstanceRequests', requestView),

  CancelSpotInstanceRequests: ({ SpotInstanceRequestIds = [] }, context) => ({
    CancelledSpotInstanceRequests: SpotInstanceRequestIds.map((id) => {
      const { State } = spotRequests.require(context, id).data;
      const Code = State === 'open' ? 'canceled-before-fulfillment' : 'request-canceled-and-instance-running';
      if (State === 'open' || State === 'active')
        spotRequests.update(context, id, { State: 'cancelled', Status: { Code } });
      return { SpotInstanceRequestId: id, State: 'cancelled' };
    }),
  }),
};
