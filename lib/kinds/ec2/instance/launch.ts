import { RunInstancesCommand, type RunInstancesRequest } from '@aws-sdk/client-ec2';
import { present } from '../../../aws/failures.ts';
import type { Created, Creation } from '../../../model/kind.ts';
import type { Problem } from '../../../model/problem.ts';
import { nest } from '../../../model/values.ts';
import { tokenFor } from '../client-token.ts';
import { userDataBytes } from '../launch-values.ts';
import { toSdk } from '../sdk-names.ts';
import { tagOnCreate } from '../tagging.ts';
import type { InstanceSpec } from './fields.ts';
import { markedVolumeTags } from './volume-tags.ts';

/** AWS takes a profile's ARN or its name, but not both. */
export function profileOf(spec: InstanceSpec): RunInstancesRequest['IamInstanceProfile'] {
  const [Arn, Name] = [spec['iamInstanceProfile.arn'], spec['iamInstanceProfile.name']];
  return Arn ? { Arn } : Name ? { Name } : undefined;
}

/** provider-aws requires a preference even beside a target, where AWS refuses `open`. */
export function reservationOf(spec: InstanceSpec): RunInstancesRequest['CapacityReservationSpecification'] {
  const preference = spec['capacityReservationSpecification.capacityReservationsPreference'];
  const CapacityReservationId =
    spec['capacityReservationSpecification.capacityReservationTarget.capacityReservationId'];
  if (!CapacityReservationId) return preference && { CapacityReservationPreference: preference };
  return {
    CapacityReservationPreference: preference === 'open' ? undefined : preference,
    CapacityReservationTarget: { CapacityReservationId },
  };
}

export async function launch({ cloud, spec, tags, token }: Creation<InstanceSpec>): Promise<Created> {
  const { ramDiskId, tagSpecifications, ...named } = spec;
  const request = toSdk<RunInstancesRequest>(nest(named));
  const volumeTags = markedVolumeTags(tagSpecifications);
  const spot = request.InstanceMarketOptions?.SpotOptions;
  if (spot?.ValidUntil) spot.ValidUntil = new Date(spot.ValidUntil);
  const { Instances } = await cloud.ec2.send(
    new RunInstancesCommand({
      ...request,
      MinCount: 1,
      MaxCount: 1,
      ClientToken: tokenFor(spec.clientToken, token),
      RamdiskId: ramDiskId,
      KeyName: spec.keyName || undefined,
      UserData: spec.userData ? userDataBytes(spec.userData).toString('base64') : undefined,
      IamInstanceProfile: profileOf(spec),
      CapacityReservationSpecification: reservationOf(spec),
      Placement: request.Placement && { ...request.Placement, GroupName: request.Placement.GroupName || undefined },
      TagSpecifications: [
        ...tagOnCreate('instance', tags),
        ...(Object.keys(volumeTags).length ? tagOnCreate('volume', volumeTags) : []),
      ],
    }),
  );
  return { id: present(Instances?.[0]?.InstanceId, 'instance id') };
}

const ON_THE_INTERFACE = ['subnetId', 'securityGroupIds', 'privateIpAddress', 'ipv6AddressCount', 'ipv6Addresses'];

export function checkLaunch(spec: Partial<InstanceSpec>, has: (path: string) => boolean): Problem[] {
  const [byId, byName] = ['Id', 'Name'].map((form) => has(`launchTemplate.launchTemplate${form}`));
  const [arn, name] = [spec['iamInstanceProfile.arn'], spec['iamInstanceProfile.name']];
  const rules: [broken: unknown, path: string, message: string][] = [
    [!has('imageId') && !byId && !byName, 'imageId', 'is required, unless a launchTemplate gives the image'],
    [byId && byName, 'launchTemplate', 'takes launchTemplateId or launchTemplateName, but not both'],
    [
      has('launchTemplate.version') && !byId && !byName,
      'launchTemplate',
      'needs launchTemplateId or launchTemplateName',
    ],
    [has('ipv6AddressCount') && has('ipv6Addresses'), 'ipv6AddressCount', 'cannot be given with ipv6Addresses'],
    [
      arn && name && !arn.toLowerCase().endsWith(`/${name.toLowerCase()}`),
      'iamInstanceProfile',
      'names two profiles: give arn or name',
    ],
    ...ON_THE_INTERFACE.map((path): [unknown, string, string] => [
      spec.networkInterfaces?.length && has(path),
      path,
      'cannot be given with networkInterfaces: set it on the interface',
    ]),
  ];
  return rules.filter(([broken]) => broken).map(([, path, message]) => ({ path: [path], message }));
}
