import { paginateDescribeSecurityGroupRules, type SecurityGroupRule } from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import type { Read } from '../../model/field.ts';
import { exactlyOneOf } from '../checks.ts';
import { defineKind } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { cidr, cidr6, oneOf, text } from '../value-types.ts';
import { readThroughParents } from './contained.ts';
import { describing } from './describe.ts';
import {
  hasPorts,
  type Permission,
  port,
  portProblems,
  protocol,
  RULE_ACTIONS,
  ruleAddress,
  ruleCalls,
  ruleDescription,
  rulesOf,
} from './permissions.ts';

type Observed = { id: string; ruleId: string | undefined; spec: Spec };
type Spec = {
  securityGroupId: string;
  type: 'ingress' | 'egress';
  protocol: string;
  fromPort: number;
  toPort: number;
} & Partial<Record<(typeof PEERS)[number] | 'description', string | undefined>>;

const PEERS = ['cidrBlock', 'ipv6cidrBlock', 'prefixListId', 'sourceSecurityGroupId'] as const;

const describeRules = describing(paginateDescribeSecurityGroupRules, (page) => page.SecurityGroupRules, 'group-id');

function specOf(rule: SecurityGroupRule): Spec {
  return {
    securityGroupId: present(rule.GroupId, 'group id'),
    type: rule.IsEgress ? 'egress' : 'ingress',
    protocol: present(rule.IpProtocol, 'protocol'),
    fromPort: rule.FromPort ?? -1,
    toPort: rule.ToPort ?? -1,
    cidrBlock: rule.CidrIpv4,
    ipv6cidrBlock: rule.CidrIpv6,
    prefixListId: rule.PrefixListId,
    sourceSecurityGroupId: rule.ReferencedGroupInfo?.GroupId,
    description: rule.Description,
  };
}

function ruleOf({ description, ...spec }: Spec): Permission {
  const [rule] = rulesOf({
    ipProtocol: spec.protocol,
    fromPort: spec.fromPort,
    toPort: spec.toPort,
    ipRanges: spec.cidrBlock ? [{ cidrIp: spec.cidrBlock, description }] : [],
    ipv6Ranges: spec.ipv6cidrBlock ? [{ cidrIPv6: spec.ipv6cidrBlock, description }] : [],
    prefixListIds: spec.prefixListId ? [{ prefixListId: spec.prefixListId, description }] : [],
    userIdGroupPairs: spec.sourceSecurityGroupId ? [{ groupId: spec.sourceSecurityGroupId, description }] : [],
  });
  return present(rule, 'peer for a rule');
}

const idOf = (spec: Spec): string => ruleAddress(spec.securityGroupId, spec.type, ruleOf(spec));

/** A protocol without ports has all of them, however the spec says so. */
const portOf =
  (end: 'fromPort' | 'toPort'): Read<number, Observed> =>
  ({ spec }, { desired }) =>
    hasPorts(spec.protocol) ? spec[end] : (desired ?? spec[end]);

const field = fieldsOf<Observed>();
const fields = {
  securityGroupId: field.replace(text, ({ spec }) => spec.securityGroupId, { required: true }),
  type: field.replace(oneOf('ingress', 'egress'), ({ spec }) => spec.type, { required: true }),
  protocol: field.replace(protocol, ({ spec }) => spec.protocol, { required: true }),
  fromPort: field.replace(port, portOf('fromPort'), { required: true }),
  toPort: field.replace(port, portOf('toPort'), { required: true }),
  cidrBlock: field.replace(cidr, ({ spec }) => spec.cidrBlock),
  ipv6cidrBlock: field.replace(cidr6, ({ spec }) => spec.ipv6cidrBlock),
  prefixListId: field.replace(text, ({ spec }) => spec.prefixListId),
  sourceSecurityGroupId: field.replace(text, ({ spec }) => spec.sourceSecurityGroupId),
  description: field.inPlace(
    ruleDescription,
    ({ spec }, { desired }) => spec.description || (desired === '' ? '' : undefined),
    { default: null },
  ),
};

export const securityGroupRule = defineKind({
  kind: 'SecurityGroupRule',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'One inbound or outbound rule of a security group.',
  identity: 'unique',
  parent: 'securityGroupId',
  actions: [...RULE_ACTIONS, 'ec2:DescribeSecurityGroupRules'],
  fields,
  references: { securityGroupId: { kind: 'SecurityGroup', alters: true }, sourceSecurityGroupId: 'SecurityGroup' },
  check: ({ protocol, fromPort, toPort }, has) => [
    ...exactlyOneOf(has, PEERS),
    ...(protocol ? portProblems({ ipProtocol: protocol, fromPort, toPort }) : []),
  ],
  idOf,
  observe: readThroughParents(async (cloud, query): Promise<Observed[]> => {
    return (await describeRules(cloud, query)).map((rule) => {
      const spec = specOf(rule);
      return { id: idOf(spec), ruleId: rule.SecurityGroupRuleId, spec };
    });
  }),
  summarize: ({ id, ruleId }: Observed) => ({ id, externalName: ruleId, outputs: { SecurityGroupRuleId: ruleId } }),
  async create({ cloud, spec }) {
    await ruleCalls(cloud, spec.securityGroupId, spec.type).authorize([ruleOf(spec)]);
    return { id: idOf(spec) };
  },
  updates: {
    description: ({ cloud, observed: { spec }, changed: { description } }) =>
      ruleCalls(cloud, spec.securityGroupId, spec.type).describe([ruleOf({ ...spec, description })]),
  },
  delete: ({ cloud, observed: { spec } }) => ruleCalls(cloud, spec.securityGroupId, spec.type).revoke([ruleOf(spec)]),
});
