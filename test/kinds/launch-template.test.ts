import { CreateLaunchTemplateCommand } from '@aws-sdk/client-ec2';
import { NormalizedSchema } from '@smithy/core/schema';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { templateData } from '../../lib/kinds/ec2/launch-template-data.ts';
import { sdkName } from '../../lib/kinds/ec2/sdk-names.ts';
import { timeoutError } from '../../lib/local/sandbox/index.ts';
import { MINUTE, manifest, World } from '../support/world.ts';
import { ec2, instancesIn, refuse, web } from './instance-setup.ts';

const template = (launchTemplateData: object) =>
  manifest('LaunchTemplate', 'worker', { launchTemplateName: 'worker', launchTemplateData });
const large = manifest('LaunchTemplateVersion', 'large', {
  launchTemplateIdRef: { name: 'worker' },
  sourceVersion: '1',
  launchTemplateData: { instanceType: 'm5.large' },
});
const versionsIn = async (world: World, Versions?: string[]) =>
  (await ec2(world, 'DescribeLaunchTemplateVersions', { LaunchTemplateName: 'worker', Versions }))
    .LaunchTemplateVersions;

test('the SDK knows every member of launchTemplateData, so none is dropped on the way', () => {
  const unknown = (shape: any, sdk: any): string[] => {
    if (shape instanceof z.ZodOptional) return unknown(shape.unwrap(), sdk);
    if (shape instanceof z.ZodArray) return unknown(shape.element, sdk.getValueSchema());
    if (!(shape instanceof z.ZodObject)) return [];
    const members = sdk.getMemberSchemas();
    return Object.entries(shape.shape).flatMap(([name, inner]) =>
      members[sdkName(name)] ? unknown(inner, members[sdkName(name)]) : name,
    );
  };
  const request = NormalizedSchema.of((new CreateLaunchTemplateCommand({} as never) as any).schema[4]);
  expect(unknown(templateData.schema, request.getMemberSchema('LaunchTemplateData'))).toEqual([]);
});

test('an edit makes one new default version, even if making it the default fails at first', async () => {
  const world = new World();
  await world.apply(template({ keyName: 'a', userData: 'Zmlyc3Q=' }));
  const allow = refuse(world, 'ModifyLaunchTemplate', 'UnauthorizedOperation');
  await world.apply(template({ userData: 'c2Vjb25k' }));
  expect(
    JSON.stringify([await world.status('LaunchTemplate/worker'), await world.history('LaunchTemplate/worker')]),
  ).not.toMatch(/Zmlyc3Q|c2Vjb25k/);
  allow();
  await world.advance(120 * MINUTE);
  expect(await versionsIn(world)).toHaveLength(2);
  expect((await versionsIn(world, ['$Default']))[0].LaunchTemplateData).toEqual({ UserData: 'c2Vjb25k' });
  expect(await world.unclean()).toEqual([]);
});

test('a default version that adds a setting by hand is drift', async () => {
  const world = new World();
  await world.apply(template({ keyName: 'a' }));
  const LaunchTemplateName = 'worker';
  await ec2(world, 'CreateLaunchTemplateVersion', {
    LaunchTemplateName,
    SourceVersion: '1',
    LaunchTemplateData: { UserData: 'aGk=' },
  });
  await ec2(world, 'ModifyLaunchTemplate', { LaunchTemplateName, DefaultVersion: '2' });
  await world.settle();
  expect((await versionsIn(world, ['$Default']))[0].LaunchTemplateData).toEqual({ KeyName: 'a' });
});

test('a version whose reply is lost is made once, inherits from its source, and goes when deleted', async () => {
  const world = new World();
  const end = world.sandbox.intercept(async (call, next) => {
    const reply = await next();
    if (call.action !== 'CreateLaunchTemplateVersion') return reply;
    end();
    throw timeoutError();
  });
  await world.apply(large, template({ keyName: 'a' }));
  expect(await world.unclean()).toEqual([]);
  expect(await world.id('LaunchTemplateVersion/large')).toBe('2');
  expect((await versionsIn(world)).map((each) => each.LaunchTemplateData)).toEqual([
    { KeyName: 'a', InstanceType: 'm5.large' },
    { KeyName: 'a' },
  ]);
  await world.delete('LaunchTemplateVersion/large');
  expect(await versionsIn(world)).toHaveLength(1);
});

/** The version is made, its reply is lost, and trueup does not run again until the lag window has passed. */
async function afterALostVersion(): Promise<World> {
  const world = new World();
  await world.apply(template({ keyName: 'a' }));
  const end = world.sandbox.intercept(async (call, next) => {
    const reply = await next();
    if (call.action === 'CreateLaunchTemplateVersion') throw timeoutError();
    return reply;
  });
  await world.put(large);
  await world.settle(0);
  end();
  world.time.now += 10 * MINUTE;
  return world;
}

test('a version whose reply is lost is not forgotten when its spec changes later', async () => {
  const world = await afterALostVersion();
  const forProvider = { ...large.spec.forProvider, versionDescription: 'edited' };
  await world.apply({ ...large, spec: { forProvider, disruptionPolicy: 'Replace' } });
  expect((await versionsIn(world)).map((each) => each.VersionDescription)).toEqual(['edited', undefined]);
  expect(await world.unclean()).toEqual([]);
});

test('if the spec may no longer create, it names the version and asks', async () => {
  const world = await afterALostVersion();
  await world.apply({ ...large, spec: { ...large.spec, managementPolicies: ['Observe', 'Delete'] } });
  expect(await world.status('LaunchTemplateVersion/large')).toMatchObject({
    reason: 'CreateUncertain',
    message: expect.stringMatching(/may have made lt-\w+:2.*forget that create/),
  });
  await world.approve('LaunchTemplateVersion/large');
  expect((await world.status('LaunchTemplateVersion/large')).reason).toBe('ExternalNotFound');
  expect(await versionsIn(world)).toHaveLength(2);
});

test('an instance waits for the template that it names, and outlives its edits', async () => {
  const world = new World();
  const data = { imageID: 'ami-0dc2d3e4c0f9ebd18', instanceType: 't3.small' };
  const launchTemplate = { launchTemplateName: 'worker', version: '$Latest' };
  await world.apply(web({ imageId: undefined, instanceType: undefined, launchTemplate }), template(data));
  await world.apply(template({ ...data, instanceType: 't3.large' }));
  await world.sweep();
  expect(await world.unclean()).toEqual([]);
  expect(await instancesIn(world)).toMatchObject([{ InstanceType: 't3.small' }]);
});
