import type { IAM } from '@aws-sdk/client-iam';
import type { Actions } from '../core/context.ts';
import { Resource } from '../core/resource.ts';
import { roles } from './entities.ts';
import { checkDescription, roleCore } from './role.ts';
import { checkName, invalidInput, noSuchEntity } from './rules.ts';
import { parseTrust } from './trust.ts';

/** Each service chooses its role's name, so a caller can't derive it. Other services get their prefix, capitalised. */
const ROLE_NAMES = new Map([
  ['autoscaling', 'AutoScaling'],
  ['ecs', 'ECS'],
  ['eks', 'AmazonEKS'],
  ['elasticache', 'ElastiCache'],
  ['elasticbeanstalk', 'ElasticBeanstalk'],
  ['elasticloadbalancing', 'ElasticLoadBalancing'],
  ['rds', 'RDS'],
  ['spot', 'EC2Spot'],
  ['transitgateway', 'VPCTransitGateway'],
]);

const deletions: Resource<{ roleId: string; done: boolean }> = new Resource({
  service: 'iam',
  type: 'role-deletion-task',
  global: true,
  keys: { role: (data) => data.roleId },
  notFound: (id) => noSuchEntity(`Cannot find deletion status for given id ${id}.`),
  steps: {
    finish(context, { id, data }) {
      for (const role of roles.find(context, 'uniqueId', data.roleId)) roles.remove(context, role.id);
      deletions.update(context, id, { done: true });
    },
  },
});

export const serviceLinkedRoleActions: Actions<IAM> = {
  CreateServiceLinkedRole({ AWSServiceName: service = '', CustomSuffix, Description }, context) {
    const prefix = /^([a-z0-9.-]+)\.amazonaws\.com$/.exec(service)?.[1];
    if (!prefix) throw invalidInput(`Cannot find Service Linked Role template for ${service}`);
    const title = ROLE_NAMES.get(prefix) ?? prefix.replace(/(?:^|[.-])(.)/g, (_, letter) => letter.toUpperCase());
    const suffix = CustomSuffix === undefined ? '' : `_${checkName('customSuffix', CustomSuffix, 64)}`;
    const name = `AWSServiceRoleFor${title}${suffix}`;
    if (roles.get(context, name.toLowerCase())) {
      throw invalidInput(`Service role name ${name} has been taken in this account, please try a different suffix.`);
    }
    const Statement = { Effect: 'Allow', Principal: { Service: service }, Action: 'sts:AssumeRole' };
    const data = {
      attached: [`arn:aws:iam::aws:policy/aws-service-role/${title}ServiceRolePolicy`],
      inline: [],
      trust: parseTrust(context, JSON.stringify({ Version: '2012-10-17', Statement })),
      description: checkDescription(Description),
      maxSessionDuration: 3600,
      linkedService: service,
    };
    return { Role: roleCore(context, roles.add(context, { name, path: `/aws-service-role/${service}/` }, data)) };
  },
  DeleteServiceLinkedRole(input, context) {
    const { name, path, uniqueId, linkedService } = roles.target(context, input.RoleName).data;
    if (!linkedService) throw noSuchEntity(`Cannot find the service-linked role ${name}.`);
    const [running] = deletions.find(context, 'role', uniqueId);
    if (running) return { DeletionTaskId: running.id };
    const id = `task${path}${name}/${context.random.uuid()}`;
    deletions.create(context, id, { roleId: uniqueId, done: false }, { implicit: true });
    deletions.later(context, id, 'finish');
    return { DeletionTaskId: id };
  },
  GetServiceLinkedRoleDeletionStatus: (input, context) => ({
    Status: deletions.requireRead(context, input.DeletionTaskId).data.done ? 'SUCCEEDED' : 'IN_PROGRESS',
  }),
};
