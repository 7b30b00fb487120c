import fc from 'fast-check';
import { expect, it } from 'vitest';
import { shortKey } from '../../lib/model/key.ts';
import { served } from '../api/served.ts';
import { manifest } from '../support/world.ts';

const pick = <Value>(...values: Value[]) => fc.constantFrom(...values);
const tags = pick(undefined, { team: 'a' }, { team: 'b' });
const disruption = pick({}, { disruptionPolicy: 'Replace' });
const ingress = (port: number) => [
  { ipProtocol: 'tcp', fromPort: port, toPort: port, ipRanges: [{ cidrIp: '10.0.0.0/8' }] },
];
const resource = (kind: string, fixed: object, varied: Record<string, fc.Arbitrary<unknown>>) =>
  fc.option(
    fc
      .tuple(fc.record(varied), disruption)
      .map(([values, more]) => manifest(kind, 'it', { ...fixed, ...values }, more)),
    { freq: 4 },
  );
const vpcIdRef = { name: 'it' };

const estate = fc
  .tuple(
    resource('VPC', { cidrBlock: '10.0.0.0/16' }, { tags, enableDnsHostNames: pick(undefined, true) }),
    resource(
      'Subnet',
      { vpcIdRef },
      { cidrBlock: pick('10.0.1.0/24', '10.0.2.0/24'), mapPublicIPOnLaunch: pick(undefined, true) },
    ),
    resource(
      'SecurityGroup',
      { vpcIdRef, groupName: 'it', description: 'it' },
      { ingress: pick(undefined, ingress(22), ingress(443)) },
    ),
    resource(
      'Instance',
      {},
      { imageId: pick('ami-11111111', 'ami-22222222'), instanceType: pick('t3.micro', 't3.small'), tags },
    ),
    resource('User', {}, { path: pick(undefined, '/a/'), tags }),
    resource(
      'UserPolicyAttachment',
      { userNameRef: { name: 'it' } },
      { policyArn: pick('arn:aws:iam::aws:policy/A', 'arn:aws:iam::aws:policy/B') },
    ),
  )
  .map((manifests) => manifests.filter(Boolean))
  .filter((manifests) => manifests.length > 0);

/** What was done to a resource, going by the steps that reached AWS. */
function deedOf(messages: string[]): string | undefined {
  const did = (verb: string) => messages.some((message) => message.startsWith(verb));
  if (did('Deleted')) return 'replace';
  if (did('Created')) return 'create';
  if (did('Stopped')) return 'restart';
  return did('Changed') ? 'update' : undefined;
}

it('apply does what plan said, and nothing else', async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(estate, estate, fc.boolean(), async (first, second, tampered) => {
      const { world, call } = served();
      await world.apply(first);
      world.hearsEvents = false;
      if (tampered && world.live('user').length > 0 && second.some(({ kind }) => kind === 'User')) {
        await world.sandbox.call('iam', 'UpdateUser', { UserName: 'it', NewPath: '/tampered/' });
      }
      await world.advance(1000);
      world.forgetCalls();
      const { changes } = (await call('POST', '/v1/plan', second)).body;
      expect([world.writes, world.tableWrites]).toEqual([[], []]);

      const since = new Date(world.time.now).toISOString();
      await world.apply(second);
      await world.sweep();
      for (const key of await world.keys()) {
        const name = shortKey(key);
        const planned = changes.find((change) => change.key === key);
        const status = await world.status(name);
        expect(Boolean(status.approval), `${name} waits for approval`).toBe(
          planned?.needsApproval ??
            (Boolean(status.approval) && !second.some(({ kind }) => name.startsWith(`${kind}/`))),
        );
        if (planned?.needsApproval) await world.approve(name);
        const done = (await world.history(name)).filter((entry) => entry.type === 'action' && entry.time >= since);
        const expected = ['create', 'update', 'restart', 'replace'].includes(planned?.action)
          ? planned.action
          : undefined;
        expect(deedOf(done.map((entry) => entry.message)), name).toBe(expected);
        if (expected === 'update') {
          const changed = done.flatMap((entry) => entry.changes ?? []).map(({ path, after }) => [path, after]);
          expect(changed.sort()).toEqual(planned.differences.map(({ path, desired }) => [path, desired]).sort());
        }
        if (planned) seen.add(planned.action);
      }
    }),
    { seed: 7, numRuns: 60 },
  );
  expect([...seen]).toEqual(expect.arrayContaining(['create', 'update', 'restart', 'replace', 'wait']));
});
