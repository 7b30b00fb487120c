import {
  CLAIM,
  claim,
  compositionOf,
  definition,
  into,
  resource,
  server,
  sibling,
  vpc,
} from '../composition/platform.ts';
import { ours } from './referee.ts';
import { neighbourhood, rehearse } from './rehearsal.ts';
import type { Cast, Recipe, Scenario } from './scenario.ts';
import { checkpointOf, type Simulation } from './simulation.ts';

const user = resource('user', 'User', {}, [into('tags.team', 'spec.team')]);
const subnetOf = (name: string, cidrBlock: string) =>
  resource(name, 'Subnet', { cidrBlock, vpcIdSelector: sibling, mapPublicIPOnLaunch: false });
const [subnet, otherSubnet] = [subnetOf('subnet', '10.0.1.0/24'), subnetOf('other', '10.0.2.0/24')];

/** Going either way, a re-render keeps two children, adds some and drops some. Dropping the instance needs consent. */
const FORMS = [
  { resources: [vpc, subnet, user], census: 'subnet 10.0.1.0/24, user, vpc' },
  { resources: [vpc, otherSubnet, user, server()], census: 'instance, subnet 10.0.2.0/24, user, vpc' },
];

function castOf(simulation: Simulation): Cast {
  const { sandbox } = simulation;
  const ofType = (type: string) => ours(simulation).filter((item) => item.type === type);
  const census = async () => {
    const { Subnets = [] } = await sandbox.call('ec2', 'DescribeSubnets', {});
    const rangeOf = (id: string) => {
      const found = Subnets.find((each) => each.SubnetId === id);
      return found?.MapPublicIpOnLaunch ? `${found.CidrBlock} (drifted)` : found?.CidrBlock;
    };
    const children = ['instance', 'subnet', 'user', 'vpc'].flatMap(ofType);
    return children.map(({ type, id }) => [type, rangeOf(id)].join(' ').trim()).join(', ');
  };
  const subnetId = () => ofType('subnet')[0].id;
  return {
    remains: async () => [await census()].filter(Boolean),
    // A claim's generation covers its own fields. An edit of the Composition reaches it later, so that is judged at the end.
    async mismatch({ at, team }, final) {
      const [found] = ofType('user');
      if (!found || found.tags.team !== team) return `the user's tag team is ${found?.tags.team}, not ${team}`;
      return final && (await census()) !== FORMS[at]!.census ? `the children are ${await census()}` : undefined;
    },
    drift: async () =>
      sandbox.call('ec2', 'ModifySubnetAttribute', { SubnetId: subnetId(), MapPublicIpOnLaunch: { Value: true } }),
    remove: async () => sandbox.call('ec2', 'DeleteSubnet', { SubnetId: subnetId() }),
  };
}

async function build(): Promise<Scenario> {
  const world = await neighbourhood((neighbour) =>
    neighbour.apply(definition(), compositionOf(FORMS[0]!.resources), claim('theirs')),
  );
  const start = checkpointOf(world);
  const scenario: Scenario = {
    ...{ title: 'Composition', subject: CLAIM, change: 're-render', reversible: true, needs: [], untagged: {} },
    ...{ prepared: start, bare: start, cast: castOf },
    manifests: ({ at, team }) => [definition(), compositionOf(FORMS[at]!.resources), claim('a', { team })],
  };
  if (!(await rehearse(scenario, [0, 1, 0]))) throw new Error('The claim does not converge even with no fault');
  return scenario;
}

let built: Promise<Scenario> | undefined;

export const compositionRecipe: Recipe = {
  kind: 'Composition',
  title: 'Composition',
  change: 're-render',
  build: () => (built ??= build()),
};
