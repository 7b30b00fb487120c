import {
  CancelSpotInstanceRequestsCommand,
  ModifyInstanceAttributeCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import type { Target } from '../../../model/kind.ts';
import type { InstanceSpec } from './fields.ts';
import { attributeOf, describeSpotRequests, type ObservedInstance } from './observe.ts';

/** Ends a request that would launch another instance, and gives the last one that it launched. */
async function cancelSpotRequest({ cloud, observed }: Target<ObservedInstance>): Promise<string | undefined> {
  const { SpotInstanceRequestId: id, spotRequest } = observed;
  if (!id || spotRequest?.Type === 'one-time') return undefined;
  await cloud.ec2.send(new CancelSpotInstanceRequestsCommand({ SpotInstanceRequestIds: [id] }));
  const [request] = await describeSpotRequests(cloud, { by: 'id', values: [id] });
  return request?.InstanceId;
}

/** Termination protection is lifted only if the spec says so in as many words. Otherwise AWS refuses. */
export async function terminate(target: Target<ObservedInstance>, spec: Partial<InstanceSpec>): Promise<void> {
  const { cloud, id, observed } = target;
  if (spec.disableAPITermination === false) {
    const { DisableApiTermination } = await attributeOf(cloud, observed, 'disableApiTermination');
    if (DisableApiTermination?.Value)
      await cloud.ec2.send(
        new ModifyInstanceAttributeCommand({ InstanceId: id, DisableApiTermination: { Value: false } }),
      );
  }
  const latest = (await cancelSpotRequest(target)) ?? id;
  await cloud.ec2.send(new TerminateInstancesCommand({ InstanceIds: [latest] }));
}
