import type { Catalog, Driver } from '../engine/driver.ts';
import { managedDriver } from '../engine/managed/driver.ts';
import { PROVIDER_CONFIG, providerConfigDriver } from '../engine/provider-config.ts';
import type { Kind } from '../model/kind.ts';
import { shownMetadata, shownSpec } from './drivers/notes.ts';
import { COMPOSITION, CONFIGURATION, DEFINITION, REVISION } from './drivers/types.ts';

/** Schemas and patterns need large libraries, which an invocation that meets no Composition never loads. */
function onFirstUse(load: () => Promise<Driver>): Driver {
  let driver: Promise<Driver> | undefined;
  const loaded = (): Promise<Driver> => (driver ??= load());
  return {
    admit: async (manifest, source, context) => (await loaded()).admit(manifest, source, context),
    assess: async (record, context) => (await loaded()).assess(record, context),
    refuseDeletion: async (record, context) => (await loaded()).refuseDeletion?.(record, context),
  };
}

const configurationDriver: Driver = {
  admit: async () => ({ skipped: 'a Configuration describes a Crossplane package, and trueup installs no packages' }),
  assess: () => Promise.reject(new Error('a Configuration is never stored')),
};

/** Every type that an installation knows. */
export function createCatalog(kinds: Kind[]): Catalog {
  const definition = onFirstUse(async () => (await import('./drivers/definition.ts')).definitionDriver);
  const composition = onFirstUse(async () => (await import('./drivers/composition.ts')).compositionDriver);
  const revision = onFirstUse(async () => (await import('./drivers/revision.ts')).revisionDriver);
  const instance = onFirstUse(async () => (await import('./drivers/custom.ts')).customDriver);
  return {
    drivers: new Map<string, Driver>([
      ...kinds.map((kind): [string, Driver] => [kind.type, managedDriver(kind)]),
      [PROVIDER_CONFIG, providerConfigDriver],
      [DEFINITION, { ...definition, versions: ['v1', 'v2'] }],
      [COMPOSITION, { ...composition, versions: ['v1'] }],
      [REVISION, revision],
      [CONFIGURATION, configurationDriver],
    ]),
    kinds: new Map(kinds.map((kind) => [kind.kind, kind])),
    custom: { ...instance, shownSpec, shownMetadata },
  };
}
