import { Duration, Names, Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { CfnEventBusPolicy, EventBus, type IEventBus, Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { AccountPrincipal, Grant, type IGrantable, type IPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Construct } from 'constructs';
import { Api } from './api.ts';
import { createTrail, forwardOtherRegions, watchCloud } from './cloud-events.ts';
import { createFunctions, type Functions } from './functions.ts';
import { type Home, iamArn, inboxName, knownRegion, reconcilePath } from './home.ts';
import { Monitoring } from './monitoring.ts';
import { checkedOptions, type TrueupProps } from './options.ts';
import { createQueues, type Queues } from './queues.ts';
import { createTable, restoredTable } from './table.ts';

/** One installation. Its stack needs a known region. */
export class Trueup extends Construct {
  /** What `MemberAccount` and `EventForwarder` take. */
  readonly home: Home;
  /** For `--endpoint` or `TRUEUP_ENDPOINT`. */
  readonly endpoint: string;
  readonly table: ITable;
  /** Where changes of conditions are published. */
  readonly bus: IEventBus;
  readonly alarms: ITopic;
  readonly dashboardName: string;
  /** Who calls EC2 and IAM. Grant it the KMS keys that your volumes use. */
  readonly reconciler: IPrincipal;
  readonly #api: Api;
  readonly #functions: Functions;

  constructor(scope: Construct, id: string, props: TrueupProps = {}) {
    super(scope, id);
    const options = checkedOptions(props);
    const { regions = [], memberAccounts = [], assumableRoles = [], sweepMinutes = 5, concurrency = 4 } = options;
    const home = this.#homeFor(options);
    this.home = home;
    this.table = options.restoredTableStream ? restoredTable(this, options.restoredTableStream) : createTable(this);
    this.bus = new EventBus(this, 'Bus', { eventBusName: `${home.id}Conditions` });

    const queues = createQueues(this);
    const memberRoles = memberAccounts.map((account) => iamArn(account, 'role', `${reconcilePath(home)}*`));
    const functions = createFunctions(this, {
      home,
      table: this.table,
      bus: this.bus,
      queues,
      assumableRoles: [...memberRoles, ...assumableRoles],
      concurrency,
      bundles: options.bundles,
    });
    this.#functions = functions;
    this.reconciler = functions.reconcile.grantPrincipal;
    this.#api = new Api(this, 'Api', functions.api);
    this.endpoint = this.#api.endpoint;

    this.#schedule('Sweep', Duration.minutes(sweepMinutes), false);
    this.#schedule('Strays', Duration.days(1), true);
    this.#hearEvents(queues, memberAccounts);
    if (!options.existingTrail) createTrail(this);
    forwardOtherRegions(this, home, regions);

    const monitoring = new Monitoring(this, 'Monitoring', { installation: home.name, functions, queues, sweepMinutes });
    this.alarms = monitoring.topic;
    this.dashboardName = monitoring.dashboard.dashboardName;
    if (options.alarmEmail) this.alarms.addSubscription(new EmailSubscription(options.alarmEmail));
  }

  /** Get, list and history, and the dashboard's list of resources. */
  grantRead(grantee: IGrantable): Grant {
    const resourceArns = [this.#functions['status-widget'].functionArn];
    const widget = Grant.addToPrincipal({ grantee, actions: ['lambda:InvokeFunction'], resourceArns });
    return this.#api.grant(grantee, 'read').combine(widget);
  }

  /** Apply, delete and pause, and all of `grantRead`. Whoever may write IAM specs can grant any permission. */
  grantWrite(grantee: IGrantable): Grant {
    return this.#api.grant(grantee, 'write').combine(this.grantRead(grantee));
  }

  /** Consent to restarts and replacements, and all of `grantRead`. */
  grantApprove(grantee: IGrantable): Grant {
    return this.#api.grant(grantee, 'approve').combine(this.grantRead(grantee));
  }

  /** Lets a team manage the claims and namespaced composites of one namespace, and nothing else. */
  grantNamespace(grantee: IGrantable, namespace: string, { approve = true } = {}): Grant {
    return this.#api.grantNamespace(grantee, namespace, approve ? ['read', 'write', 'approve'] : ['read', 'write']);
  }

  #homeFor({ installation, allowedKinds, permissionsBoundary }: TrueupProps): Home {
    const { stackName, account, node } = Stack.of(this);
    const region = knownRegion(this);
    const name = installation ?? `${stackName}.${account}.${region}`;
    if (node.findAll().some((other) => other instanceof Trueup && other !== this && other.home.name === name))
      throw new Error(`${node.path} has two installations of one name. Give ${this.node.path} its own "installation".`);
    const id = Names.uniqueResourceName(this, { maxLength: 64 });
    return { name, account, region, id, allowedKinds, permissionsBoundary };
  }

  #schedule(id: string, interval: Duration, strays: boolean): void {
    const target = new LambdaFunction(this.#functions.sweep, { event: RuleTargetInput.fromObject({ strays }) });
    new Rule(this, id, { schedule: Schedule.rate(interval), targets: [target] });
  }

  /** Forwarded events get a bus of their own, so that they set off nobody else's rules. */
  #hearEvents({ deadLetters }: Queues, memberAccounts: string[]): void {
    const target = new LambdaFunction(this.#functions['cloud-events'], { deadLetterQueue: deadLetters });
    watchCloud(this, this.home, ['ec2', 'iam'], target);
    const inbox = new EventBus(this, 'Inbox', { eventBusName: inboxName(this.home) });
    const eventPattern = { source: ['aws.ec2', 'aws.iam', 'aws.tag'] };
    new Rule(this, 'Forwarded', { eventBus: inbox, eventPattern, targets: [target] });
    if (memberAccounts.length === 0) return;
    const statement = new PolicyStatement({
      principals: memberAccounts.map((account) => new AccountPrincipal(account)),
      actions: ['events:PutEvents'],
      resources: [inbox.eventBusArn],
    });
    new CfnEventBusPolicy(this, 'Members', {
      eventBusName: inbox.eventBusName,
      statementId: 'Members',
      statement: statement.toStatementJson(),
    });
  }
}
