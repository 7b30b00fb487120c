import { readdirSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { kinds } from '../../lib/kinds/registry.ts';
import { GLOBAL } from '../../lib/model/cloud.ts';
import { manifestsIn, World } from '../support/world.ts';

const examples = manifestsIn(...readdirSync('examples/kinds').map((file) => `examples/kinds/${file}`)).filter(
  ({ apiVersion }) => apiVersion.startsWith('iam.'),
);
const world = new World();

beforeAll(() => world.apply(examples));

test.each(kinds.filter(({ service }) => service === 'iam'))(
  'listing every $kind gives the examples, and nothing that AWS keeps for itself',
  async (kind) => {
    const cloud = world.engine.clouds.open()({ account: world.engine.installation.account, region: GLOBAL, roles: [] });
    const listed = (await kind.observe(cloud, { by: 'all' })).map(kind.summarize);
    const own = examples.filter((example) => example.kind === kind.kind);
    const statuses = await Promise.all(own.map(({ metadata }) => world.status(`${kind.kind}/${metadata.name}`)));
    expect(statuses).not.toEqual([]);
    expect(listed.map(({ id, externalName = id, outputs }) => [externalName, outputs])).toEqual(
      statuses.map(({ externalName, atProvider }) => [externalName, atProvider]),
    );
  },
);
