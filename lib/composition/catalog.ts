import type { Catalog, Driver } from '../engine/driver.ts';
import { managedDriver } from '../engine/managed/driver.ts';
import { PROVIDER_CONFIG, providerConfigDriver } from '../engine/provider-config.ts';
import type { Kind } from '../model/kind.ts';

/** Every type that an installation knows. */
export function createCatalog(kinds: Kind[]): Catalog {
  const drivers = new Map<string, Driver>(kinds.map((kind) => [kind.type, managedDriver(kind)]));
  drivers.set(PROVIDER_CONFIG, providerConfigDriver);
  return { drivers, kinds: new Map(kinds.map((kind) => [kind.kind, kind])) };
}
