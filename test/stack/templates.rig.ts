import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { App } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, test } from 'vitest';
import { ACCOUNT, deploy, homeApp, MEMBER, memberApp } from '../infra/synthesis.ts';

const everything = {
  regions: 'ap-southeast-2',
  memberAccounts: MEMBER,
  assumableRoles: `arn:aws:iam::${ACCOUNT}:role/network-*`,
  permissionsBoundary: `arn:aws:iam::${ACCOUNT}:policy/boundary`,
  alarmEmail: 'alarms@example.org',
  namespaces: 'team-a,team-b',
};
const home = JSON.parse(deploy(homeApp(everything, 'eu-west-1'))[0].outputs.Home);

const APPS: Record<string, () => App> = {
  'the default': () => homeApp(),
  'every option': () => homeApp(everything, 'eu-west-1'),
  'a restored table and few kinds': () =>
    homeApp({
      restoredTableStream: `arn:aws:dynamodb:us-east-1:${ACCOUNT}:table/restored/stream/2030-01-01T00:00:00.000`,
      existingTrail: true,
      allowedKinds: 'VPC,Subnet',
    }),
  'a member account': () => memberApp({ home, externalId: 'from-home', regions: ['eu-north-1'] }, 'eu-west-1'),
};

function findings(app: App): string[] {
  const { violations } = new AwsSolutionsChecks(app).validateScope(app);
  return violations.flatMap(({ ruleName, violatingResources }) =>
    violatingResources.map(({ constructPath }) => `${ruleName} at ${constructPath}`),
  );
}

/** conda-forge's launcher is broken, so this uses the Python that is installed beside it. */
function cfnLint(file: string, region: string): any[] {
  const launcher = process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, 'cfn-lint'))
    .find(existsSync);
  if (!launcher) throw new Error('cfn-lint is not on PATH');
  const python = join(dirname(realpathSync(launcher)), 'python');
  const words = [
    '-c',
    'from cfnlint.runner import main; main()',
    '--format',
    'json',
    '--regions',
    region,
    '--template',
    file,
  ];
  const { stdout, stderr } = spawnSync(python, words, { encoding: 'utf8' });
  if (!stdout) throw new Error(`cfn-lint did not run: ${stderr}`);
  return JSON.parse(stdout);
}

describe.each(Object.entries(APPS))('%s', (_, create) => {
  test("passes cdk-nag's AwsSolutions pack", () => {
    expect(findings(create())).toEqual([]);
  });

  test('has no error that cfn-lint finds', () => {
    const errors = create()
      .synth()
      .stacks.flatMap(({ templateFullPath, environment }) => cfnLint(templateFullPath, environment.region))
      .filter(({ Level }) => Level === 'Error');
    expect(errors.map(({ Rule, Message, Location }) => `${Rule.Id} ${Location.Path.join('.')}: ${Message}`)).toEqual(
      [],
    );
  });
});

test('what is acknowledged hides nothing that is added to the stack', () => {
  const app = homeApp();
  new Bucket(app.node.findChild('Trueup'), 'Careless');
  expect(findings(app).join()).toContain('AwsSolutions-S1 at Trueup/Careless');
});
