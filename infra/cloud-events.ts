import { Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { ReadWriteType, Trail } from 'aws-cdk-lib/aws-cloudtrail';
import { EventBus, type EventPattern, type IRuleTarget, Rule } from 'aws-cdk-lib/aws-events';
import { EventBus as EventBusTarget } from 'aws-cdk-lib/aws-events-targets';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import { OWN_PATH } from '../lib/model/owner.ts';
import { type Home, iamArn, inboxArn, knownRegion, reconcilePath } from './home.ts';

export type Service = 'ec2' | 'iam';

const ABSENT = { exists: false };

/** The one region of a partition in which IAM's events appear. */
function iamRegionBeside(region: string): string {
  if (region.startsWith('us-gov-')) return 'us-gov-west-1';
  return region.startsWith('cn-') ? 'cn-north-1' : 'us-east-1';
}

/** Rules on this region's default bus for whatever may have changed a resource, unless trueup did it. */
export function watchCloud(scope: Construct, home: Home, services: Service[], target: IRuleTarget): void {
  const ours = iamArn(Stack.of(scope).account, 'role', reconcilePath(home));
  const calls: EventPattern = {
    source: services.map((service) => `aws.${service}`),
    detailType: ['AWS API Call via CloudTrail', 'AWS Service Event via CloudTrail'],
    detail: {
      errorCode: [ABSENT],
      readOnly: [false, ABSENT],
      userIdentity: { sessionContext: { sessionIssuer: { arn: [{ 'anything-but': { prefix: ours } }, ABSENT] } } },
    },
  };
  const withoutTrail: Record<string, EventPattern> = {
    States: { source: ['aws.ec2'], detailType: ['EC2 Instance State-change Notification'] },
    Tags: { source: ['aws.tag'], detailType: ['Tag Change on Resource'], detail: { service: ['ec2'] } },
  };
  for (const [id, eventPattern] of Object.entries({ Calls: calls, ...(services.includes('ec2') && withoutTrail) }))
    new Rule(scope, id, { eventPattern, targets: [target] });
}

export interface EventForwarderProps {
  home: Home;
  /** Default: both. IAM's events appear only in us-east-1. */
  services?: Service[] | undefined;
}

/** Sends one account's events in one region to an installation. */
export class EventForwarder extends Construct {
  constructor(scope: Construct, id: string, { home, services = ['ec2', 'iam'] }: EventForwarderProps) {
    super(scope, id);
    const role = new Role(this, 'Role', { path: OWN_PATH, assumedBy: new ServicePrincipal('events.amazonaws.com') });
    const inbox = EventBus.fromEventBusArn(this, 'Inbox', inboxArn(home));
    const target = new EventBusTarget(inbox, { role });
    // With the bus as its target resource, the CDK would add a stack of its own to set the bus's policy.
    watchCloud(this, home, services, { bind: (rule) => ({ ...target.bind(rule), targetResource: undefined }) });
  }
}

/** A stack beside the scope's own for each further region, and for IAM's if the scope's stack is elsewhere. */
export function forwardOtherRegions(scope: Construct, home: Home, regions: string[]): void {
  const stack = Stack.of(scope);
  const here = knownRegion(scope);
  const iamRegion = iamRegionBeside(here);
  for (const region of new Set([iamRegion, ...regions])) {
    if (region === here) continue;
    const forwarding = new Stack(stack.node.scope, `${stack.node.id}-${scope.node.id}-${region}`, {
      env: { account: stack.account, region },
      description: `Forwards events to trueup in ${home.region}`,
    });
    forwarding.addStackDependency(stack);
    new EventForwarder(forwarding, 'Forwarder', { home, services: regions.includes(region) ? undefined : ['iam'] });
  }
}

/** EventBridge hears of API calls only while a trail logs them. trueup never reads the files. */
export function createTrail(scope: Construct): void {
  const bucket = new Bucket(scope, 'TrailLogs', {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    encryption: BucketEncryption.S3_MANAGED,
    enforceSSL: true,
    lifecycleRules: [{ expiration: Duration.days(90) }],
    removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
  });
  Validations.of(bucket).acknowledge({
    id: 'AwsSolutions-S1',
    reason: 'The trail exists to feed EventBridge. Nothing reads its files, and it is not meant as an audit record.',
  });
  new Trail(scope, 'Trail', {
    bucket,
    managementEvents: ReadWriteType.WRITE_ONLY,
    isMultiRegionTrail: true,
    includeGlobalServiceEvents: true,
  });
}
