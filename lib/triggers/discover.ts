import { admit } from '../engine/admission.ts';
import { holderOf } from '../engine/driver.ts';
import { isAllowed } from '../engine/managed/admit.ts';
import { literalsIn, withReferences } from '../engine/managed/literals.ts';
import { addressIn } from '../engine/managed/targets.ts';
import { accessOf, providerConfigKey } from '../engine/provider-config.ts';
import { type Engine, openInvocation } from '../engine/reconciler.ts';
import { formatPath } from '../manifest/wording.ts';
import { GLOBAL } from '../model/cloud.ts';
import type { Discovered, Discovery, PlainManifest } from '../model/discovery.ts';
import { formatKey, parseKey } from '../model/key.ts';
import { localAddress } from '../model/kind.ts';
import { EXTERNAL_NAME, OWNER_TAG, RESERVED_TAG_PREFIX } from '../model/owner.ts';
import { objectName } from '../model/reference.ts';
import { nest } from '../model/values.ts';
import { ScratchTable } from '../store/scratch-table.ts';
import { Store } from '../store/store.ts';
import { addressOfSpecimen, narrow, readFields, type Specimen, survey, tagsOf, withoutListed } from './survey.ts';

/** More would not fit one answer. */
const MOST_RESOURCES = 4000;

function suggestedName({ kind, sighting, tags, values }: Specimen): string {
  // It was managed before, and under that name the manifests from then still mean it.
  const [, type, former, ...namespaced] = tags?.[OWNER_TAG]?.split('/') ?? [];
  if (type === kind.type && former && namespaced.length === 0 && objectName.safeParse(former).success) return former;
  const given = kind.global ? undefined : tags?.Name || values.groupName || values.launchTemplateName;
  const tidy = (text: unknown): string =>
    String(text ?? '')
      .replace(/arn:[^/]*\/(\S*\/)?/, '')
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 60)
      .replace(/^-|-$/g, '');
  return tidy(given) || tidy(sighting.id) || 'unnamed';
}

/** Names by local address: new ones that no stored record has, and those of the managed resources that are referred to. */
async function namesFor(specimens: Specimen[], { store, catalog }: Engine): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  for await (const { key } of store.entries()) taken.add(key);
  for (const specimen of specimens) {
    const stem = suggestedName(specimen);
    let name = stem;
    for (let count = 2; taken.has(formatKey({ ...specimen.kind, name })); count++) name = `${stem}-${count}`;
    taken.add(formatKey({ ...specimen.kind, name }));
    names.set(addressOfSpecimen(specimen), name);
  }
  const lookups = specimens.flatMap(({ kind, values, cloud }) =>
    literalsIn(kind, nest(values)).map(async ([site, literal]) => {
      const target = catalog.kinds.get(site.kind);
      const holder =
        target && !names.has(localAddress(target, literal))
          ? await holderOf(store, addressIn(target, cloud.place, literal))
          : undefined;
      if (target && holder && !parseKey(holder.key).namespace)
        names.set(localAddress(target, literal), parseKey(holder.key).name);
    }),
  );
  await Promise.all(lookups);
  return names;
}

/** A policy reads better as YAML than as JSON text inside it. */
function withPlainPolicies(name: string, value: unknown): unknown {
  return /document$/i.test(name) && typeof value === 'string' ? JSON.parse(value) : value;
}

async function manifestOf(
  specimen: Specimen,
  names: Map<string, string>,
  { manage, providerConfig }: Discovery,
  { catalog }: Engine,
): Promise<PlainManifest> {
  const { kind, cloud, sighting } = specimen;
  const values = { ...specimen.values, ...(await readFields(specimen, true)) };
  const tags = Object.entries(specimen.tags ?? {}).filter(
    ([key]) => !key.startsWith('aws:') && !key.startsWith(RESERVED_TAG_PREFIX),
  );
  const parameters = withReferences(
    kind,
    JSON.parse(JSON.stringify(nest(values)), withPlainPolicies),
    (site, literal) => {
      const target = catalog.kinds.get(site.kind);
      return target && names.get(localAddress(target, literal));
    },
  );
  return {
    apiVersion: `${kind.group}/${kind.versions.at(-1)}`,
    kind: kind.kind,
    metadata: {
      name: names.get(addressOfSpecimen(specimen)),
      annotations: { [EXTERNAL_NAME]: sighting.externalName ?? sighting.id },
    },
    spec: {
      ...(manage ? {} : { managementPolicies: ['Observe'], deletionPolicy: 'Orphan' }),
      ...(providerConfig ? { providerConfigRef: { name: providerConfig } } : {}),
      forProvider: {
        ...(kind.global ? {} : { region: cloud.place.region }),
        ...parameters,
        ...(tags.length > 0 ? { tags: Object.fromEntries(tags) } : {}),
      },
    },
  };
}

/** Existing resources that no spec holds yet, as manifests that adopt them. It writes nothing. */
export async function discover(real: Engine, request: Discovery): Promise<Discovered> {
  const engine = { ...real, store: new Store(new ScratchTable(real.store.table), real.clock, real.random) };
  const { installation, catalog } = engine;
  const { store } = real;
  const access = accessOf(
    await store.get(providerConfigKey(request.providerConfig ?? 'default')),
    installation.account,
  );
  const { observer } = await openInvocation(engine, [], { resources: Number.POSITIVE_INFINITY });
  const asked = (kind: string): boolean => request.kinds?.includes(kind) ?? true;
  // What lies between a VPC or a tag and the kinds asked for must be read too.
  const narrowed = request.vpcId !== undefined || request.tags !== undefined;
  const surveyed = [...catalog.kinds.values()].filter(
    (kind) => isAllowed(kind, installation) && (asked(kind.kind) || narrowed) && !(request.vpcId && kind.global),
  );
  const surveys = await Promise.all(
    surveyed.map((kind) =>
      survey(
        kind,
        observer.cloudAt({ ...access, region: kind.global ? GLOBAL : (request.region ?? installation.region) }),
      ),
    ),
  );
  const skipped = surveys.filter((each) => typeof each === 'string');
  const found = await narrow(surveys.filter((each) => typeof each !== 'string').flat(), request, catalog.kinds);
  const vpcs = surveys[surveyed.findIndex(({ kind }) => kind === 'VPC')];
  if (request.vpcId && Array.isArray(vpcs) && !vpcs.some(({ sighting }) => sighting.id === request.vpcId))
    skipped.push(
      `there is no VPC ${request.vpcId} in ${request.region ?? installation.region} of account ${access.account}`,
    );
  const held = await Promise.all(
    found.map(({ kind, cloud, sighting }) => holderOf(store, addressIn(kind, cloud.place, sighting.id))),
  );
  const unlisted = new Set(withoutListed(found.filter((each, at) => held[at] || asked(each.kind.kind))));
  const specimens = found.filter((each, at) => !held[at] && !each.sighting.builtIn && unlisted.has(each));
  if (specimens.length > MOST_RESOURCES) {
    return {
      items: [],
      skipped: [
        `${specimens.length} resources match, and the limit is ${MOST_RESOURCES}: narrow them by kind, tag or VPC`,
      ],
    };
  }

  await Promise.all(specimens.map(tagsOf));
  const names = await namesFor(specimens, real);
  const outcomes = specimens.map(async (specimen): Promise<PlainManifest | string> => {
    const manifest = await manifestOf(specimen, names, request, engine);
    const admission = await admit(manifest, undefined, engine);
    const problems =
      'problems' in admission ? admission.problems.map(({ path, message }) => `${formatPath(path)}: ${message}`) : [];
    return problems.length === 0 ? manifest : `${specimen.kind.kind} ${specimen.sighting.id}: ${problems.join('; ')}`;
  });
  const results = await Promise.all(outcomes);
  return {
    items: results.filter((each) => typeof each !== 'string'),
    skipped: [...skipped, ...results.filter((each) => typeof each === 'string')],
  };
}
