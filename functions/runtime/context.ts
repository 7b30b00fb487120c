import { createCatalog } from '../../lib/composition/catalog.ts';
import type { Context } from '../../lib/engine/driver.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { deployedInstallation } from './settings.ts';
import { store } from './table.ts';

export const context: Context = {
  installation: deployedInstallation(),
  store,
  catalog: createCatalog(kinds),
  clock: Date.now,
  random: Math.random,
};
