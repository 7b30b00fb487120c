import { DeleteTagsCommand, DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect, onTestFinished, test } from 'vitest';
import type { Deployed } from '../infra/template.ts';
import { manifest } from '../support/world.ts';
import { HOME_REGION, Rig } from './rig.ts';

/** Applies a VPC, drifts it and sweeps. Gives the first step that goes wrong. */
async function firstFailure(edit: (home: Deployed) => void): Promise<string | undefined> {
  const rig = new Rig();
  onTestFinished(() => rig.stop());
  await rig.start(edit);
  const ec2 = new EC2Client(rig.outsider(HOME_REGION));
  const named = async () =>
    (await ec2.send(new DescribeVpcsCommand({ Filters: [{ Name: 'tag:Name', Values: ['it'] }] }))).Vpcs!;
  const vpc = manifest('VPC', 'it', { region: HOME_REGION, cidrBlock: '10.0.0.0/16', tags: { Name: 'it' } });
  const untag = async () =>
    ec2.send(new DeleteTagsCommand({ Resources: [(await named())[0]!.VpcId!], Tags: [{ Key: 'Name' }] }));
  const steps = {
    apply: () => rig.trueup('Write', 'apply -f -', [vpc]),
    drift: untag,
    sweep: () => rig.events.tick('rate(5 minutes)'),
  };
  // moto's first call to EC2 is slow, and a function should not be the one to wait for it.
  await named();
  for (const [name, step] of Object.entries(steps)) {
    await step().catch((error) => rig.faults.push(String(error)));
    await rig.quiet();
    if (rig.faults.length > 0 || (await named()).length !== 1) return name;
  }
  return undefined;
}

const having = (home: Deployed, type: string, text: string) =>
  home.all(type).find(({ props }) => JSON.stringify(props).includes(text))!.props;

test.each<[string, string | undefined, (home: Deployed) => void]>([
  ['no mistake', undefined, () => undefined],
  [
    'a wrong variable',
    'apply',
    (home) => {
      const { Variables } = home.function('changes').props.Environment;
      Variables.TRUEUP_FAST_QUEUE = Variables.TRUEUP_SLOW_QUEUE;
    },
  ],
  [
    'a wrong index',
    'sweep',
    (home) => (having(home, 'DynamoDB::Table', '').GlobalSecondaryIndexes[0].IndexName = 'other'),
  ],
  [
    'a wrong pattern',
    'drift',
    (home) => (having(home, 'Events::Rule', 'errorCode').EventPattern.detail.readOnly = ['false']),
  ],
  ['a wrong route', 'apply', (home) => (having(home, 'ApiGatewayV2::Route', '/v1/apply').RouteKey = 'PUT /v1/apply')],
  [
    'a wrong bundle',
    'drift',
    (home) => (home.function('cloud-events').props.Code = home.function('status-widget').props.Code),
  ],
])('with %s, the first step to fail is %s', async (_, step, edit) => {
  expect(await firstFailure(edit)).toBe(step);
});
