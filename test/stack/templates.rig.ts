import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { App } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks } from 'cdk-nag';
import { expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../functions/runtime/settings.ts';
import { ACCOUNT, deploy, homeApp, MEMBER, memberApp, scratchFolder } from '../infra/synthesis.ts';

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
function cfnLintErrors(files: string[]): { file: string; text: string }[] {
  const launcher = process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, 'cfn-lint'))
    .find(existsSync);
  if (!launcher) throw new Error('cfn-lint is not on PATH');
  const python = join(dirname(realpathSync(launcher)), 'python');
  const words = ['-c', 'from cfnlint.runner import main; main()', '--format', 'json', '--template', ...files];
  const { stdout, stderr } = spawnSync(python, words, { encoding: 'utf8', maxBuffer: 1e8 });
  if (!stdout) throw new Error(`cfn-lint did not run: ${stderr}`);
  return JSON.parse(stdout)
    .filter(({ Level }) => Level === 'Error')
    .map(({ Filename, Rule, Location, Message }) => ({
      file: Filename,
      text: `${Rule.Id} ${Location.Path.join('.')}: ${Message}`,
    }));
}

test.each(Object.keys(APPS))("%s passes cdk-nag's AwsSolutions pack", (name) => {
  expect(findings(APPS[name]!())).toEqual([]);
});

test('cfn-lint finds no error in any of their templates, and does in a broken one', () => {
  const broken = join(scratchFolder(), 'broken.json');
  writeFileSync(
    broken,
    JSON.stringify({ Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { Delay: 1 } } } }),
  );
  const files = Object.values(APPS).flatMap((create) =>
    create()
      .synth()
      .stacks.map((stack) => stack.templateFullPath),
  );
  expect(cfnLintErrors([...files, broken])).toEqual([{ file: broken, text: expect.stringContaining('Delay') }]);
});

test("the built package's constructs find their bundles, in plain Node", () => {
  const outdir = scratchFolder();
  const app = `
    import { App, Stack } from 'aws-cdk-lib';
    import { MemberAccount, Trueup } from 'trueup';
    const app = new App({ outdir: process.argv[1] });
    const stack = (id, account) => new Stack(app, id, { env: { account, region: 'eu-west-1' } });
    const { home } = new Trueup(stack('Platform', '${ACCOUNT}'), 'Trueup', { memberAccounts: ['${MEMBER}'] });
    new MemberAccount(stack('Member', '${MEMBER}'), 'Trueup', { home });
    console.log(app.synth().stacks.map((each) => each.stackName).sort().join());`;
  execFileSync('npm', ['run', '-s', 'build']);
  const stacks = execFileSync(process.execPath, ['--input-type=module', '-e', app, outdir], { encoding: 'utf8' });
  expect(stacks).toBe('Member,Member-Trueup-us-east-1,Platform,Platform-Trueup-us-east-1\n');
  expect(readdirSync(outdir).filter((name) => existsSync(join(outdir, name, 'index.mjs')))).toHaveLength(
    FUNCTION_NAMES.length,
  );
});

test('what is acknowledged hides nothing that is added to the stack', () => {
  const app = homeApp();
  new Bucket(app.node.findChild('Trueup'), 'Careless');
  expect(findings(app).join()).toContain('AwsSolutions-S1 at Trueup/Careless');
});
