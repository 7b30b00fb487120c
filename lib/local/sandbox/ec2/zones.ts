import type { EC2 } from '@aws-sdk/client-ec2';
import type { Actions, Context } from '../core/context.ts';
import { badParameter, invalidCombination } from './checks.ts';
import { filterItems } from './filters.ts';

export interface Zone {
  readonly ZoneName: string;
  readonly ZoneId: string;
}

const LETTERS: Record<string, string> = { 'us-east-1': 'abcdef', 'us-west-2': 'abcd' };

export function zonesOf({ region }: Context): Zone[] {
  // us-east-1 becomes use1, and ap-southeast-2 becomes apse2.
  const short = region.replace(/north|south|east|west|central/g, (word) => word.charAt(0)).replaceAll('-', '');
  return [...(LETTERS[region] ?? 'abc')].map((letter, index) => ({
    ZoneName: region + letter,
    ZoneId: `${short}-az${index + 1}`,
  }));
}

/** The zone that a request names, or else one of AWS's choosing. */
export function zoneFor(
  context: Context,
  request: { AvailabilityZone?: string | undefined; AvailabilityZoneId?: string | undefined },
): Zone {
  const { AvailabilityZone: name, AvailabilityZoneId: id } = request;
  if (name && id) throw invalidCombination('Only one of availabilityZone and availabilityZoneId may be specified.');
  const zones = zonesOf(context);
  const zone =
    name || id
      ? zones.find(({ ZoneName, ZoneId }) => ZoneName === name || ZoneId === id)
      : zones[context.random.integer(0, zones.length - 1)];
  if (zone) return zone;
  const offered = zones.map((each) => (name ? each.ZoneName : each.ZoneId)).join(', ');
  throw badParameter(name ? 'availabilityZone' : 'availabilityZoneId', name ?? id, `The zones are: ${offered}.`);
}

export const zoneActions: Actions<EC2> = {
  DescribeAvailabilityZones(input, context) {
    const named = [
      ...(input.ZoneNames ?? []).map((AvailabilityZone) => zoneFor(context, { AvailabilityZone })),
      ...(input.ZoneIds ?? []).map((AvailabilityZoneId) => zoneFor(context, { AvailabilityZoneId })),
    ];
    const zones = filterItems(named.length > 0 ? named : zonesOf(context), input.Filters, {
      'zone-name': (zone) => zone.ZoneName,
      'zone-id': (zone) => zone.ZoneId,
      state: () => 'available',
    });
    return { AvailabilityZones: zones.map((zone) => ({ ...zone, State: 'available', RegionName: context.region })) };
  },
};
