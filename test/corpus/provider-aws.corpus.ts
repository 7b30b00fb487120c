import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  DeleteLaunchTemplateCommand,
  DeleteVolumeCommand,
  DescribeVolumesCommand,
  DisassociateAddressCommand,
} from '@aws-sdk/client-ec2';
import { expect, onTestFinished, test } from 'vitest';
import { Clouds } from '../../lib/aws/clouds.ts';
import { admit, storeSpec } from '../../lib/engine/admission.ts';
import { kinds } from '../../lib/kinds/registry.ts';
import { parseDocuments } from '../../lib/manifest/parse.ts';
import { formatPath } from '../../lib/manifest/wording.ts';
import { GLOBAL } from '../../lib/model/cloud.ts';
import { startMoto } from '../support/moto.ts';
import { World } from '../support/world.ts';

type Causes = Record<string, RegExp>;

const folder = join(process.env.TRUEUP_CORPUS!, 'provider-aws');

const OTHER_SERVICES: Causes = {
  'FlowLog/flowlog-example-cloud-watch': /^rejected: .*cloudWatchLogDestinationRef: .*log groups are not managed/,
  'Volume/example': /^rejected: .*kmsKeyIdRef: .*KMS keys are not managed/,
  'VPCEndpointServiceConfiguration/sample-vpc-endpoint-service':
    /^rejected: .*gatewayLoadBalancerARNRefs: .*load balancers are not managed/,
};

const OWN_FAULTS: Causes = {
  // The id is a placeholder.
  'FlowLog/flowlog-example-s3': /^ReconcileError: .*InvalidVpcID\.NotFound: .*vpc-0123456789/,
  // Two policies have one name.
  'Policy/somepolicywithpath': /^Conflict: policy\/external-name is already managed as Policy\/somepolicy\./,
};

const MOTO_LACKS: Causes = {
  // moto reads a route back without the id of its attachment, and has no ReplaceTransitGatewayRoute.
  'TransitGatewayRoute/tgw-route-vpc-attach': /Could not change transitGatewayAttachmentId from unset to tgw-attach-/,
};

const MOTO_CANNOT_DELETE: Causes = {
  // moto leaves the address of a deleted NAT gateway associated.
  'Address/sample-eip': /still associated/,
  // moto has no DeleteLaunchTemplateVersions.
  'LaunchTemplateVersion/test-crossplane-v3': /Could not delete lt-\w+:\d/,
  'LaunchTemplate/test-crossplane-obj': /^WaitingForDependants: It is still used by LaunchTemplateVersion\//,
};

const matching = (causes: Causes) =>
  Object.fromEntries(Object.entries(causes).map(([name, cause]) => [name, expect.stringMatching(cause)]));

async function uncleanIn(world: World): Promise<Record<string, string>> {
  return Object.fromEntries((await world.unclean()).map((line) => line.split(/: (.*)/s).slice(0, 2)));
}

/** Applies each file's own text, in name order, and gives the rejections. */
async function applyFolder(world: World): Promise<Record<string, string>> {
  const rejections: Record<string, string> = {};
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
  for (const file of files.sort()) {
    for (const document of parseDocuments(readFileSync(join(folder, file), 'utf8'))) {
      const { kind, metadata } = document.value as any;
      const admitted: any = await admit(document.value!, document, world.engine);
      const { problems } = admitted.key ? ((await storeSpec(admitted, 'author', world.engine)) as any) : admitted;
      if (!problems) continue;
      const reasons = problems.map(({ path, message }) => `${formatPath(path)}: ${message}`);
      rejections[`${kind}/${metadata.name}`] = `rejected: ${reasons.join('; ')}`;
    }
    await world.settle();
  }
  return rejections;
}

/** What the cloud lists of every kind, without what it makes by itself. */
async function listing({ engine }: World): Promise<string[]> {
  const at = engine.clouds.open();
  const found = kinds.map(async (kind) => {
    const cloud = at({ account: engine.installation.account, region: kind.global ? GLOBAL : 'us-east-1', roles: [] });
    const summaries = (await kind.observe(cloud, { by: 'all' })).map((each) => kind.summarize(each));
    return summaries.filter(({ phase, builtIn }) => phase !== 'gone' && !builtIn).map(({ id }) => `${kind.kind} ${id}`);
  });
  return (await Promise.all(found)).flat().sort();
}

async function expectApplied(world: World, pinned: Causes): Promise<void> {
  const rejections = await applyFolder(world);
  expect({ ...rejections, ...(await uncleanIn(world)) }).toEqual(matching(pinned));
  const statuses = await Promise.all((await world.keys()).map(async (key) => ({ key, ...(await world.status(key)) })));
  const clean = statuses.filter(({ sync }) => sync === 'clean');
  expect(clean.filter(({ ready }) => ready !== 'True').map(({ key }) => key)).toEqual([]);
  expect((await listing(world)).length).toBeGreaterThanOrEqual(clean.length - 1);
  console.log(`${clean.length} of ${statuses.length + Object.keys(rejections).length} resources are clean.`);
}

/** The ProviderConfig can go only once its users are on their way out. */
async function deleteAll(world: World): Promise<void> {
  const isConfig = (key: string) => Number(key.startsWith('ProviderConfig'));
  await world.delete(...(await world.keys()).sort((left, right) => isConfig(left) - isConfig(right)));
}

test.each([
  ['at once', {}],
  ['slowly and with lag', { transitionMs: 45_000, lagMs: 4000 }],
])("provider-aws's examples apply unchanged to a sandbox that works %s, and delete", async (_, faults) => {
  const world = new World({ faults });
  await expectApplied(world, { ...OTHER_SERVICES, ...OWN_FAULTS });
  await deleteAll(world);
  expect(await uncleanIn(world)).toEqual({});
  expect({ table: await world.keys(), cloud: world.live() }).toEqual({ table: [], cloud: [] });
});

test("provider-aws's examples apply unchanged to moto, and delete", { timeout: 300_000 }, async () => {
  const moto = await startMoto();
  onTestFinished(moto.stop);
  const clients = { endpoint: moto.url, credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' } };
  const world = new World({ clients, time: { now: Date.now() } });
  const before = await listing(world);
  await expectApplied(world, { ...OTHER_SERVICES, ...OWN_FAULTS, ...MOTO_LACKS });

  await world.delete(...(await world.keys()).filter((key) => !key.startsWith('ProviderConfig')));
  expect(await uncleanIn(world)).toEqual(matching(MOTO_CANNOT_DELETE));
  const { installation } = world.engine;
  const { ec2 } = new Clouds(installation, clients).open()({ ...installation, roles: [] });
  const { associationId } = (await world.status('Address/sample-eip')).atProvider;
  await ec2.send(new DisassociateAddressCommand({ AssociationId: associationId }));
  await ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateName: 'test-crossplane-obj' }));
  // moto keeps an instance's data volume unless told otherwise, where EC2's API deletes it.
  const { Volumes } = await ec2.send(new DescribeVolumesCommand({}));
  expect(Volumes, 'the /dev/sdx of Instance/sample-instance').toMatchObject([{ Size: 100 }]);
  await ec2.send(new DeleteVolumeCommand({ VolumeId: Volumes![0]!.VolumeId }));
  await world.sweep();
  await deleteAll(world);
  expect(await uncleanIn(world)).toEqual({});
  expect({ table: await world.keys(), cloud: await listing(world) }).toEqual({ table: [], cloud: before });
});
