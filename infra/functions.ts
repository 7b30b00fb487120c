import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ArnFormat, Aws, Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  Code,
  FilterCriteria,
  FilterRule,
  type FunctionOptions,
  Function as LambdaFunction,
  RecursiveLoop,
  Runtime,
  StartingPosition,
} from 'aws-cdk-lib/aws-lambda';
import { DynamoEventSource, SqsDlq, SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { FunctionName, Setting } from '../functions/runtime/settings.ts';
import { SECRET_ACTIONS, secretPrefix } from '../lib/engine/secrets.ts';
import { OWN_PATH } from '../lib/model/owner.ts';
import { type Installation, RECONCILE_TIMEOUT_MS } from '../lib/model/ports.ts';
import { itemKeys } from '../lib/store/items.ts';
import { TABLE } from '../lib/store/table.ts';
import { cloudAccessRole } from './cloud-access.ts';
import type { Home } from './home.ts';
import type { Queues } from './queues.ts';
import { grantTable } from './table.ts';

export type Functions = Record<FunctionName, LambdaFunction>;

export interface Wiring {
  home: Home;
  table: ITable;
  queues: Queues;
  bus: IEventBus;
  assumableRoles: string[];
  concurrency: number;
  bundles?: string | undefined;
}

type Definition = FunctionOptions & { settings: Partial<Record<Setting, string>> };

/** In a checkout this file is in infra/. In the package it is bundled into dist/infra/. */
const BUNDLES = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../dist/functions' : '../functions', import.meta.url),
);
const LAMBDA = new ServicePrincipal('lambda.amazonaws.com');

export function createLogGroup(scope: Construct, id: string): LogGroup {
  return new LogGroup(scope, id, { retention: RetentionDays.THREE_MONTHS, removalPolicy: RemovalPolicy.DESTROY });
}

function createFunction(parent: Construct, name: FunctionName, wiring: Wiring, definition: Definition): LambdaFunction {
  const { settings, ...options } = definition;
  const { id: _, ...home } = wiring.home;
  const installation: Installation = { ...home, partition: Aws.PARTITION };
  const bundle = join(wiring.bundles ?? BUNDLES, name);
  if (!existsSync(bundle)) throw new Error(`The bundle ${bundle} is missing. In a checkout, run "npm run build".`);

  const scope = new Construct(parent, name);
  const logGroup = createLogGroup(scope, 'Logs');
  const role = options.role ?? new Role(scope, 'Role', { path: OWN_PATH, assumedBy: LAMBDA });
  logGroup.grantWrite(role);
  const created = new LambdaFunction(scope, 'Function', {
    description: `trueup ${name}`,
    runtime: Runtime.NODEJS_24_X,
    architecture: Architecture.ARM_64,
    code: Code.fromAsset(bundle),
    handler: 'index.handler',
    memorySize: 512,
    timeout: Duration.seconds(60),
    environment: { TRUEUP_INSTALLATION: Stack.of(scope).toJsonString(installation), ...settings },
    logGroup,
    ...options,
    role,
  });
  Validations.of(created).acknowledge({
    id: 'AwsSolutions-L1',
    reason: 'Node 24 is a long-term release, and the runtime changes only with a release of trueup.',
  });
  return created;
}

function createReconcile(scope: Construct, wiring: Wiring, settings: Definition['settings']): LambdaFunction {
  const { home, queues, concurrency } = wiring;
  const reconcile = createFunction(scope, 'reconcile', wiring, {
    settings,
    role: cloudAccessRole(scope, home, LAMBDA, wiring.assumableRoles),
    memorySize: 1024,
    timeout: Duration.millis(RECONCILE_TIMEOUT_MS),
    // It queues its own retries, a chain that Lambda would cut after 16 hops. Backoff bounds it.
    recursiveLoop: RecursiveLoop.ALLOW,
  });
  // No batching window, which can add 20 s, and no reserved concurrency, which a new account cannot deploy.
  reconcile.addEventSource(
    new SqsEventSource(queues.fast, { reportBatchItemFailures: true, maxConcurrency: concurrency }),
  );
  reconcile.addEventSource(new SqsEventSource(queues.slow, { reportBatchItemFailures: true, maxConcurrency: 2 }));
  const secrets = Stack.of(scope).formatArn({
    service: 'secretsmanager',
    resource: 'secret',
    resourceName: `${secretPrefix(home.name)}*`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  reconcile.addToRolePolicy(new PolicyStatement({ actions: SECRET_ACTIONS, resources: [secrets] }));
  return reconcile;
}

function createChanges(scope: Construct, wiring: Wiring, settings: Definition['settings']): LambdaFunction {
  const { table, bus, queues } = wiring;
  const changes = createFunction(scope, 'changes', wiring, { settings: { ...settings, TRUEUP_BUS: bus.eventBusName } });
  const records = { Keys: { [TABLE.sortKey]: { S: FilterRule.isEqual(itemKeys.record('').sk) } } };
  changes.addEventSource(
    new DynamoEventSource(table, {
      startingPosition: StartingPosition.TRIM_HORIZON,
      filters: [FilterCriteria.filter({ dynamodb: records })],
      // A failing batch would block its shard for a day. The sweep makes up for the wake-ups that are given up.
      bisectBatchOnError: true,
      retryAttempts: 5,
      onFailure: new SqsDlq(queues.deadLetters),
    }),
  );
  bus.grantPutEventsTo(changes);
  Validations.of(changes.node.scope ?? changes).acknowledge({
    id: 'AwsSolutions-IAM5[Resource::*]',
    reason: 'dynamodb:ListStreams, which Lambda needs to read the stream, takes no resource.',
  });
  return changes;
}

export function createFunctions(scope: Construct, wiring: Wiring): Functions {
  const { table, queues } = wiring;
  const stored = { TRUEUP_TABLE: table.tableName };
  const queued = { TRUEUP_FAST_QUEUE: queues.fast.queueUrl, TRUEUP_SLOW_QUEUE: queues.slow.queueUrl };

  const reconcile = createReconcile(scope, wiring, { ...stored, ...queued });
  const changes = createChanges(scope, wiring, queued);
  const api = createFunction(scope, 'api', wiring, {
    settings: { ...stored, ...queued, TRUEUP_RECONCILE_FUNCTION: reconcile.functionName },
    memorySize: 1024,
    timeout: Duration.seconds(29),
  });
  const cloudEvents = createFunction(scope, 'cloud-events', wiring, {
    settings: { ...stored, ...queued, TRUEUP_RECONCILE_ROLE: reconcile.role?.roleArn },
    deadLetterQueue: queues.deadLetters,
  });
  const sweep = createFunction(scope, 'sweep', wiring, {
    settings: { ...stored, ...queued },
    // The next sweep is the retry.
    retryAttempts: 0,
    maxEventAge: Duration.minutes(5),
  });
  const widget = createFunction(scope, 'status-widget', wiring, { settings: stored });

  grantTable(table, reconcile, 'items', 'index', 'brake', 'write');
  grantTable(table, api, 'items', 'index', 'brake', 'write');
  grantTable(table, widget, 'items', 'index', 'brake');
  grantTable(table, cloudEvents, 'items');
  grantTable(table, sweep, 'index');
  const sends = (sender: LambdaFunction, ...lanes: (keyof Queues)[]): void =>
    sender.addToRolePolicy(
      new PolicyStatement({ actions: ['sqs:SendMessage'], resources: lanes.map((lane) => queues[lane].queueArn) }),
    );
  sends(reconcile, 'fast', 'slow');
  sends(changes, 'fast');
  sends(cloudEvents, 'fast');
  sends(api, 'slow');
  sends(sweep, 'slow');
  api.addToRolePolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [reconcile.functionArn] }));

  return { api, changes, reconcile, sweep, 'cloud-events': cloudEvents, 'status-widget': widget };
}
