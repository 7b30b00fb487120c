import {
  CreateVpcCommand,
  DeleteVpcCommand,
  DescribeVpcAttributeCommand,
  ModifyVpcAttributeCommand,
  ModifyVpcTenancyCommand,
  paginateDescribeVpcs,
  type Vpc,
} from '@aws-sdk/client-ec2';
import { present } from '../../aws/failures.ts';
import type { Read } from '../../model/field.ts';
import { defineKind, type UpdateOf } from '../define.ts';
import { fieldsOf } from '../field.ts';
import { cidr, flag, oneOf } from '../value-types.ts';
import { describing } from './describe.ts';
import { ec2Tagging, TAG_ACTIONS, tagOnCreate } from './tagging.ts';

type Attribute = 'EnableDnsSupport' | 'EnableDnsHostnames' | 'EnableNetworkAddressUsageMetrics';

const attribute =
  (name: Attribute): Read<boolean, Vpc> =>
  async ({ VpcId }, { cloud }) => {
    const Attribute = `e${name.slice(1)}` as Uncapitalize<Attribute>;
    return (await cloud.ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute })))[name]?.Value;
  };

const field = fieldsOf<Vpc>();
const fields = {
  cidrBlock: field.replace(cidr, (vpc) => vpc.CidrBlock, { required: true }),
  enableDnsSupport: field.inPlace(flag, attribute('EnableDnsSupport'), { default: true, costly: true }),
  enableDnsHostNames: field.inPlace(flag, attribute('EnableDnsHostnames'), { default: false, costly: true }),
  enableNetworkAddressUsageMetrics: field.inPlace(flag, attribute('EnableNetworkAddressUsageMetrics'), {
    default: false,
    costly: true,
  }),
  // AWS can make a dedicated VPC shared, but not the other way round.
  instanceTenancy: field.depends(
    oneOf('default', 'dedicated'),
    (vpc) => vpc.InstanceTenancy,
    (desired) => (desired === 'default' ? 'in-place' : 'replace'),
    { default: 'default' },
  ),
};

const setAttribute =
  (name: Attribute, path: keyof typeof fields & `enable${string}`): UpdateOf<Vpc, typeof fields> =>
  ({ cloud, id, spec }) =>
    cloud.ec2.send(new ModifyVpcAttributeCommand({ VpcId: id, [name]: { Value: spec[path] } }));

export const vpc = defineKind({
  kind: 'VPC',
  service: 'ec2',
  versions: ['v1beta1'],
  description: 'A virtual private cloud.',
  identity: 'tag-only',
  deletedBy: 'DeleteVpc',
  actions: [
    'ec2:CreateVpc',
    'ec2:DescribeVpcs',
    'ec2:DescribeVpcAttribute',
    'ec2:ModifyVpcAttribute',
    'ec2:ModifyVpcTenancy',
    'ec2:DeleteVpc',
    ...TAG_ACTIONS,
  ],
  fields,
  tagging: ec2Tagging,
  observe: describing(paginateDescribeVpcs, (page) => page.Vpcs, 'vpc-id'),
  summarize: (vpc: Vpc) => ({
    id: present(vpc.VpcId, 'VPC id'),
    phase: vpc.State === 'pending' ? 'pending' : 'ready',
    builtIn: vpc.IsDefault,
    outputs: {
      vpcId: vpc.VpcId,
      vpcState: vpc.State,
      ownerId: vpc.OwnerId,
      isDefault: vpc.IsDefault,
      dhcpOptionsId: vpc.DhcpOptionsId,
    },
  }),
  async create({ cloud, spec, tags }) {
    const { Vpc } = await cloud.ec2.send(
      new CreateVpcCommand({
        CidrBlock: spec.cidrBlock,
        InstanceTenancy: spec.instanceTenancy,
        TagSpecifications: tagOnCreate('vpc', tags),
      }),
    );
    return { id: present(Vpc?.VpcId, 'VPC id') };
  },
  updates: {
    enableDnsSupport: setAttribute('EnableDnsSupport', 'enableDnsSupport'),
    enableDnsHostNames: setAttribute('EnableDnsHostnames', 'enableDnsHostNames'),
    enableNetworkAddressUsageMetrics: setAttribute(
      'EnableNetworkAddressUsageMetrics',
      'enableNetworkAddressUsageMetrics',
    ),
    instanceTenancy: ({ cloud, id }) =>
      cloud.ec2.send(new ModifyVpcTenancyCommand({ VpcId: id, InstanceTenancy: 'default' })),
  },
  delete: ({ cloud, id }) => cloud.ec2.send(new DeleteVpcCommand({ VpcId: id })),
});
