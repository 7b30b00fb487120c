import { GLOBAL, type Place } from '../../model/cloud.ts';
import type { JsonObject } from '../../model/json.ts';
import { type Key, parseKey } from '../../model/key.ts';
import type { Kind } from '../../model/kind.ts';
import { EXTERNAL_NAME, ownerTagValue } from '../../model/owner.ts';
import type { ResourceRecord, Tags, Values } from '../../model/record.ts';
import { flatten, valueAt } from '../../model/values.ts';
import type { PassContext } from '../driver.ts';
import { providerConfigKey, resolveAccess } from '../provider-config.ts';
import { secretName } from '../secrets.ts';
import { findCycle, type Resolution, resolveReferences, type Wait } from './references.ts';
import {
  BOUNDARY_FIELD,
  boundaryIn,
  declaredTags,
  initialParameters,
  type ManagedSpec,
  type Permissions,
  permissionsOf,
  sets,
} from './spec.ts';

/** What the spec asks for, with its references resolved. */
export interface Desire extends Omit<Resolution, 'parameters'> {
  may: Permissions;
  disruptionPolicy: NonNullable<ManagedSpec['disruptionPolicy']>;
  /** Undefined while its ProviderConfig is missing. */
  place: Place | undefined;
  owner: string;
  /** The external-name annotation. */
  externalName: string | undefined;
  /** The name to create it with, where users choose one. */
  name: string;
  /** Known where it follows from the spec and nothing firm is missing. */
  id: string | undefined;
  values: Values;
  tags: Tags;
  /** The fields, and tags as `tags.KEY`, that only `initProvider` sets. They count only until it has been created. */
  initialOnly: string[];
  secretName: string | undefined;
  cycle: Key[] | undefined;
}

export function tagPath(key: string): string {
  return `tags.${key}`;
}

export function firmWaits({ waits }: Pick<Desire, 'waits'>): Wait[] {
  return waits.filter((wait) => wait.strength === 'firm');
}

function initialOnlyPaths(kind: Kind, { forProvider = {}, initProvider }: ManagedSpec): string[] {
  if (!initProvider) return [];
  const within = (parameters: JsonObject): string[] => [
    ...Object.keys(kind.fields).filter((path) => sets(kind, (each) => valueAt(parameters, each), path)),
    ...Object.keys(declaredTags(parameters)).map(tagPath),
  ];
  const lasting = within(forProvider);
  return within(initProvider).filter((path) => !lasting.includes(path));
}

export async function resolveDesire(kind: Kind, record: ResourceRecord, context: PassContext): Promise<Desire> {
  const { installation } = context;
  const { external, intent, adopted, choices = {}, holds = {} } = record.state;
  const spec = record.spec as ManagedSpec;
  const initial = initialParameters(spec);
  const given = !external || external.finishing ? initial : (spec.forProvider ?? {});
  const configName = spec.providerConfigRef?.name ?? 'default';
  const access = await resolveAccess(configName, context);
  const place = access && { ...access, region: kind.global ? GLOBAL : String(initial.region) };

  // A deletion goes by what was recorded, so a target that is gone cannot hold it up.
  const resolving = place && !(record.deletion && (external || intent));
  const { parameters, ...resolution } = resolving
    ? await resolveReferences(kind, record, given, place, context)
    : { parameters: given, waits: [] as Wait[], choices, holds, targets: {}, usesSelector: false };
  if (!place)
    resolution.waits.push({
      field: '',
      what: `ProviderConfig/${configName}, which has not been applied`,
      key: providerConfigKey(configName),
      strength: 'firm',
    });

  const values = flatten(parameters, Object.keys(kind.fields));
  if (installation.permissionsBoundary && place && BOUNDARY_FIELD in kind.fields) {
    values[BOUNDARY_FIELD] = boundaryIn(installation.permissionsBoundary, place.account);
  }
  const externalName = record.annotations[EXTERNAL_NAME] || undefined;
  const { name: ownName, namespace } = parseKey(record.key);
  const name = externalName ?? adopted ?? ownName;
  const waitingFor = firmWaits(resolution).flatMap((wait) => wait.key ?? []);
  const secret = spec.writeConnectionSecretToRef;
  return {
    ...resolution,
    may: permissionsOf(spec),
    disruptionPolicy: spec.disruptionPolicy ?? 'Never',
    place,
    owner: ownerTagValue(installation.name, record.key),
    externalName,
    name,
    id:
      resolving && firmWaits(resolution).length === 0
        ? kind.idOf?.(values, name, { place, partition: installation.partition })
        : undefined,
    values,
    tags: { ...kind.tagging?.declared?.(values), ...declaredTags(parameters) },
    initialOnly: initialOnlyPaths(kind, spec),
    secretName:
      secret &&
      (kind.secretKeys || kind.connection) &&
      secretName(installation, { ...secret, namespace: namespace ?? secret.namespace }),
    cycle: await findCycle(record.key, waitingFor, context),
  };
}
