import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readEvent } from '../../lib/triggers/event-hints.ts';

const account = '111122223333';
const iam = `arn:aws:iam::${account}`;
const instance = 'i-0123456789abcdef0';
const origin = { account, region: 'eu-west-1', time: '2025-03-04T05:06:07.000Z' };
const userIdentity = {
  type: 'AssumedRole',
  arn: `arn:aws:sts::${account}:assumed-role/admin/console`,
  accountId: '999999999999',
  accessKeyId: 'ASIAEXAMPLE',
  sessionContext: { sessionIssuer: { type: 'Role', arn: `${iam}:role/ops/admin`, userName: 'admin' } },
};

const record = (service: string, members: object = {}) => ({
  eventSource: `${service}.amazonaws.com`,
  eventName: 'AnyCall',
  eventTime: '2025-03-04T05:06:07Z',
  awsRegion: origin.region,
  recipientAccountId: account,
  userIdentity,
  ...members,
});
const wrap = (detail: object) => ({ ...origin, source: 'aws.ec2', resources: [], detail });

test('a call names its caller, who is not a resource', () => {
  const call = record('iam', { eventName: 'TagUser', requestParameters: { userName: 'deploy' } });
  expect(readEvent(wrap(call))).toEqual({
    ...origin,
    service: 'iam',
    call: 'TagUser',
    principal: userIdentity.arn,
    issuer: `${iam}:role/ops/admin`,
    sessionName: 'console',
    names: [{ type: 'user', id: 'deploy' }],
  });
  expect(readEvent(call)).toEqual(readEvent(wrap(call)));
});

test.each([
  ['ec2', { instancesSet: { items: [{ instanceId: instance }, { instanceId: instance }] } }, [`ec2 ${instance}`]],
  ['ec2', { OddWrapper: { Id: { content: 'tgw-rtb-0123abcd' } } }, ['ec2 tgw-rtb-0123abcd']],
  ['ec2', { groupId: 'sg-0123abcd', groupName: 'web', zone: 'eu-west-1a' }, ['ec2 sg-0123abcd']],
  ['ec2', { profile: { arn: `${iam}:instance-profile/a/web` } }, ['instance-profile web']],
  ['iam', { roleName: 'app', policyArn: `${iam}:policy/team/read` }, ['role app', 'policy read']],
  ['iam', { RoleName: 'app', PolicyArn: 'arn:aws:iam::aws:policy/ReadOnlyAccess' }, ['role app']],
  ['iam', { roleName: 'app', policyDocument: `{"Principal":{"AWS":"${iam}:role/other"}}` }, ['role app']],
  ['iam', { userName: 'old', newUserName: 'ci-0123abcd' }, ['user old', 'user ci-0123abcd']],
  ['iam', { GROUPNAME: 'ops', instanceProfileName: 'web' }, ['group ops', 'instance-profile web']],
  ['iam', { accessKey: { accessKeyId: 'AKIAEXAMPLE' } }, ['access-key AKIAEXAMPLE']],
  ['iam', { anyKey: `arn:aws-cn:iam::${account}:oidc-provider/id.example/a/b` }, ['oidc-provider id.example/a/b']],
])('%s %j', (service, members, names) => {
  for (const place of ['requestParameters', 'responseElements', 'resources']) {
    expect(readEvent(record(service, { [place]: members }))?.names.map(({ type, id }) => `${type} ${id}`)).toEqual(
      names,
    );
  }
});

test('state and tag changes have no caller', () => {
  const expected = { ...origin, service: 'ec2', names: [{ type: 'ec2', id: instance }] };
  const resources = [`arn:aws:ec2:eu-west-1:${account}:instance/${instance}`];
  expect(readEvent(wrap({ 'instance-id': instance, state: 'stopped' }))).toEqual(expected);
  const detail = { service: 'ec2', tags: { peer: 'vpc-0123abcd' } };
  expect(readEvent({ ...origin, source: 'aws.tag', resources, detail })).toEqual(expected);
});

test.each([
  ['a failed call', record('ec2', { errorCode: 'Client.UnauthorizedOperation' })],
  ['a read', record('iam', { readOnly: true })],
  ['a read in an older record', record('ec2', { eventName: 'DescribeVpcs' })],
  ['another service', wrap(record('s3'))],
  ["another service's tags", { ...origin, source: 'aws.tag', detail: { service: 'rds' } }],
  ['a bad time', record('ec2', { eventTime: 'noon' })],
  ['a bad account', record('ec2', { recipientAccountId: 'me' })],
  ['no detail', { ...origin, source: 'aws.ec2' }],
  ['null', null],
])('%s is no hint', (_name, event) => expect(readEvent(event)).toBeUndefined());

test('any value in any member does no harm', () => {
  const member = fc.constantFrom(...Object.keys(record('')), 'requestParameters', 'resources', 'readOnly');
  fc.assert(
    fc.property(member, fc.jsonValue(), (key, value) => {
      expect([undefined, account]).toContain(readEvent(wrap(record('iam', { [key]: value })))?.account);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('depth does not overflow the stack', () => {
  const requestParameters = JSON.parse(`${'['.repeat(50_000)}"${instance}"${']'.repeat(50_000)}`);
  expect(readEvent(record('ec2', { requestParameters }))?.names).toEqual([{ type: 'ec2', id: instance }]);
});
