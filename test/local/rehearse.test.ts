import { expect, it } from 'vitest';
import { addRehearse } from '../../lib/local/commands/rehearse.ts';
import { claim, composition, definition, vpc } from '../api/served.ts';
import { shell, yaml } from '../cli/shell.ts';
import { manifest } from '../support/world.ts';

async function rehearse(...documents: any[]) {
  const { run, gateway } = await shell([addRehearse]);
  const result = await run(typeof documents[0] === 'string' ? `rehearse -f ${documents[0]}` : 'rehearse -f -', {
    input: yaml(...documents),
  });
  expect(gateway.requests).toEqual([]);
  return result;
}

const subnet = (name: string, forProvider: object) =>
  manifest('Subnet', name, { cidrBlock: '10.0.1.0/24', ...forProvider });
const inMain = { vpcIdRef: { name: 'main' } };
const role = (name: string, trusted: string) =>
  manifest('Role', name, {
    assumeRolePolicyDocument: {
      Version: '2012-10-17',
      Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { AWS: trusted } }],
    },
  });

it('passes every kind, and lists what is rightly outside as assumed', async () => {
  const { code, out } = await rehearse('examples/kinds');
  expect(out).toMatch(/^Assumed:\n( {2}.*\n)* {2}The image ami-\w+ exists\./);
  expect(out).toMatch(/Built \d+ resources in an empty sandbox, and tore them down\./);
  expect(code).toBe(0);
});

it.each([
  [
    'a reference to something undeclared',
    [subnet('a', inMain)],
    /Subnet\/a: WaitingForReference: .*VPC\/main, which has not been applied/,
  ],
  ['a missing definition', [claim('a', 'team')], /Login\/team\/a: WaitingForDefinition/],
  ['a missing Composition', [definition, claim('a', 'team')], /WaitingForComposition/],
  [
    'overlapping CIDRs',
    [vpc('main'), subnet('a', inMain), subnet('b', inMain)],
    /Subnet\/b: Conflict: .*10\.0\.1\.0\/24/,
  ],
  [
    'a hard-coded id',
    [subnet('a', { vpcId: 'vpc-0123456789abcdef0' })],
    /<stdin>:1: Subnet\/a: ReconcileError: .*vpc-0123456789abcdef0/,
  ],
  [
    'an id to adopt',
    [
      vpc('main', '10.0.0.0/16', {
        metadata: { annotations: { 'crossplane.io/external-name': 'vpc-0123456789abcdef0' } },
      }),
    ],
    /VPC\/main: ExternalNotFound/,
  ],
  [
    'roles that trust each other',
    [role('a', 'arn:aws:iam::555566667777:role/b'), role('b', 'arn:aws:iam::555566667777:role/a')],
    /Role\/a: .*555566667777:role\/b[\s\S]*Role\/b: .*555566667777:role\/a/,
  ],
  ['a rejected document', [vpc('main', 'ten')], /Rejected:\n {2}<stdin>:8/],
])('fails on %s', async (_, documents, expected) => {
  expect(await rehearse(...documents)).toMatchObject({ code: 1, out: expect.stringMatching(expected) });
});

it('tells the cause from what it holds back', async () => {
  const instance = manifest('Instance', 'web', { imageId: 'ami-12345678', subnetIdRef: { name: 'a' } });
  const { out, err } = await rehearse(instance, subnet('a', inMain));
  expect(out).toContain('Held back by those:\n  Instance/web\n');
  expect(err).toContain('found 1 problem');
});

it('takes observed resources and other accounts as given', async () => {
  const observing = (name: string, forProvider: object) =>
    manifest('VPC', name, forProvider, {
      managementPolicies: ['Observe'],
      metadata: { annotations: { 'crossplane.io/external-name': `vpc-0000000${name.length}` } },
    });
  const member = {
    apiVersion: 'aws.crossplane.io/v1beta1',
    kind: 'ProviderConfig',
    metadata: { name: 'member' },
    spec: {
      credentials: { source: 'InjectedIdentity' },
      assumeRole: { roleARN: 'arn:aws:iam::222233334444:role/trueup' },
    },
  };
  const { code, out } = await rehearse(
    ...[
      observing('main', { cidrBlock: '10.0.0.0/16' }),
      subnet('a', inMain),
      observing('vague', {}),
      subnet('b', { vpcIdRef: { name: 'vague' } }),
    ],
    ...[member, manifest('User', 'there', {}, { providerConfigRef: { name: 'member' }, deletionPolicy: 'Orphan' })],
    ...[role('trusting', 'arn:aws:iam::999988887777:role/partner'), definition, composition, claim('a', 'team')],
  );
  expect(out).toContain('VPC/main (vpc-00000004) exists: it is only observed.');
  expect(out).toContain('Subnet/b was not rehearsed');
  expect(out).toContain('arn:aws:iam::999988887777:role/partner exists, in another account.');
  expect(out).toContain('Built 5 resources');
  expect(code).toBe(0);
});

it('does not fail for what is only observed, even if that could not be built here', async () => {
  const observed = {
    managementPolicies: ['Observe'],
    metadata: { annotations: { 'crossplane.io/external-name': 'igw-0123abcd' } },
  };
  const { code, out } = await rehearse(manifest('InternetGateway', 'old', { vpcId: 'vpc-0123abcd' }, observed));
  expect(out).toContain('InternetGateway/old (igw-0123abcd) exists: it is only observed.');
  expect(code).toBe(0);
});
