import { StartInstancesCommand, StopInstancesCommand } from '@aws-sdk/client-ec2';
import { defineKind } from '../../define.ts';
import { NO_KMS } from '../ebs.ts';
import { NO_ELASTIC_GRAPHICS, NO_ELASTIC_INFERENCE, NO_SPOT_BLOCKS } from '../launch-values.ts';
import { ec2Tagging, specifiedTags, TAG_ACTIONS } from '../tagging.ts';
import { fields } from './fields.ts';
import { checkLaunch, launch } from './launch.ts';
import { type ObservedInstance, observeInstances, summarizeInstance } from './observe.ts';
import { terminate } from './terminate.ts';
import { updates } from './updates.ts';

export const instance = defineKind<ObservedInstance, typeof fields>({
  kind: 'Instance',
  service: 'ec2',
  versions: ['v1alpha1'],
  description: 'A virtual machine.',
  identity: 'token',
  holdsData: true,
  actions: [
    'ec2:RunInstances',
    'ec2:DescribeInstances',
    'ec2:DescribeInstanceAttribute',
    'ec2:DescribeInstanceCreditSpecifications',
    'ec2:DescribeIamInstanceProfileAssociations',
    'ec2:DescribeSecurityGroups',
    'ec2:DescribeSpotInstanceRequests',
    'ec2:DescribeVolumes',
    'ec2:StopInstances',
    'ec2:StartInstances',
    'ec2:ModifyInstanceAttribute',
    'ec2:ModifyInstanceCapacityReservationAttributes',
    'ec2:ModifyInstanceCpuOptions',
    'ec2:ModifyInstanceCreditSpecification',
    'ec2:ModifyInstanceMetadataOptions',
    'ec2:ModifyInstancePlacement',
    'ec2:ModifyNetworkInterfaceAttribute',
    'ec2:ModifyVolume',
    'ec2:AssignIpv6Addresses',
    'ec2:UnassignIpv6Addresses',
    'ec2:AssignPrivateIpAddresses',
    'ec2:UnassignPrivateIpAddresses',
    'ec2:MonitorInstances',
    'ec2:UnmonitorInstances',
    'ec2:AssociateIamInstanceProfile',
    'ec2:ReplaceIamInstanceProfileAssociation',
    'ec2:DisassociateIamInstanceProfile',
    'ec2:CancelSpotInstanceRequests',
    'ec2:TerminateInstances',
    'iam:PassRole',
    ...TAG_ACTIONS,
  ],
  fields,
  references: {
    subnetId: 'Subnet',
    securityGroupIds: { kind: 'SecurityGroup', ref: 'securityGroupRefs', selector: 'securityGroupSelector' },
    'iamInstanceProfile.name': { kind: 'InstanceProfile', literalOnly: true, loose: true },
    'iamInstanceProfile.arn': { kind: 'InstanceProfile', output: 'arn', literalOnly: true, loose: true },
    'launchTemplate.launchTemplateName': { kind: 'LaunchTemplate', literalOnly: true, loose: true },
    'networkInterfaces[].subnetId': { kind: 'Subnet', literalOnly: true },
    'networkInterfaces[].groups': { kind: 'SecurityGroup', literalOnly: true },
  },
  rejected: {
    ElasticGpuSpecification: NO_ELASTIC_GRAPHICS,
    elasticInferenceAccelerators: NO_ELASTIC_INFERENCE,
    'instanceMarketOptions.spotOptions.blockDurationMinutes': NO_SPOT_BLOCKS,
    'blockDeviceMappings[].ebs.kmsKeyIdRef': NO_KMS,
    'blockDeviceMappings[].ebs.kmsKeyIdSelector': NO_KMS,
  },
  check: checkLaunch,
  tagging: { ...ec2Tagging, declared: (spec) => specifiedTags(spec.tagSpecifications, 'instance') },
  observe: observeInstances,
  summarize: summarizeInstance,
  create: launch,
  updates,
  power: {
    state: ({ State }) => (State?.Name === 'running' || State?.Name === 'stopped' ? State.Name : 'changing'),
    stop: ({ cloud, id }) => cloud.ec2.send(new StopInstancesCommand({ InstanceIds: [id] })),
    start: ({ cloud, id }) => cloud.ec2.send(new StartInstancesCommand({ InstanceIds: [id] })),
  },
  delete: terminate,
});
