import { Duration, Stack } from 'aws-cdk-lib';
import {
  Alarm,
  type AlarmProps,
  AlarmStatusWidget,
  ComparisonOperator,
  CustomWidget,
  Dashboard,
  GraphWidget,
  type IMetric,
  MathExpression,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { METRIC_DIMENSION, METRIC_NAMESPACE, type MetricName } from '../lib/model/ports.ts';
import type { Functions } from './functions.ts';
import type { Queues } from './queues.ts';

export interface MonitoringProps {
  installation: string;
  functions: Functions;
  queues: Queues;
  sweepMinutes: number;
}

const DIRTY_MINUTES = 60;
const MISSED_SWEEPS = 3;

/** The dashboard, and four alarms with their topic. */
export class Monitoring extends Construct {
  readonly topic: Topic;
  readonly dashboard: Dashboard;
  readonly #props: MonitoringProps;
  /** Long enough to hold a sweep, which is when resources are counted. */
  readonly #period: Duration;

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    this.#props = props;
    this.#period = Duration.minutes(Math.max(5, props.sweepMinutes));
    this.topic = new Topic(this, 'Alarms', { enforceSSL: true });
    // A policy of its own replaces the topic's default one, which is what let CloudWatch publish.
    this.topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [this.topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
    );
    this.dashboard = this.#createDashboard(this.#createAlarms());
  }

  #metric(metricName: MetricName, statistic: string, label?: string): Metric {
    const dimensionsMap = { [METRIC_DIMENSION]: this.#props.installation };
    return new Metric({
      namespace: METRIC_NAMESPACE,
      metricName,
      dimensionsMap,
      statistic,
      label,
      period: this.#period,
    });
  }

  #createAlarms(): Alarm[] {
    const { queues } = this.#props;
    const period = this.#period;
    const alarm = (id: string, alarmDescription: string, metric: IMetric, more?: Partial<AlarmProps>): Alarm => {
      const created = new Alarm(this, id, {
        alarmDescription,
        metric,
        comparisonOperator: ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
        threshold: 1,
        evaluationPeriods: 1,
        treatMissingData: TreatMissingData.NOT_BREACHING,
        ...more,
      });
      created.addAlarmAction(new SnsAction(this.topic));
      return created;
    };
    const sweepIsStuck = new MathExpression({
      label: 'No sweep ended, or its jobs wait',
      expression: `IF(FILL(sweeps, 0) < 1 OR FILL(age, 0) > ${period.toSeconds()}, 1, 0)`,
      usingMetrics: {
        sweeps: this.#metric('ResourcesClean', 'SampleCount'),
        age: queues.slow.metricApproximateAgeOfOldestMessage(),
      },
      period,
    });
    return [
      alarm(
        'DirtyForLong',
        'For an hour, some resource has needed a person. The dashboard lists each with its reason.',
        this.#metric('ResourcesDirty', 'Minimum'),
        { evaluationPeriods: Math.ceil(DIRTY_MINUTES / period.toMinutes()), treatMissingData: TreatMissingData.IGNORE },
      ),
      alarm(
        'DeadLetters',
        "Work was given up after several tries. Find the cause in the functions' logs, then purge the dead-letter queue.",
        queues.deadLetters.metricApproximateNumberOfMessagesVisible(),
      ),
      alarm(
        'SweepNotFinishing',
        'Sweeps do not end, or their jobs are not taken up. Look at the logs and throttles of sweep and reconcile.',
        sweepIsStuck,
        { evaluationPeriods: MISSED_SWEEPS, treatMissingData: TreatMissingData.BREACHING },
      ),
      alarm(
        'EventFeedBroken',
        "The sweep found drift that no event announced. Check that a trail is logging, and that the resource's region and account forward events.",
        this.#metric('DriftUnannounced', 'Sum'),
      ),
    ];
  }

  #createDashboard(alarms: Alarm[]): Dashboard {
    const { functions, queues } = this.#props;
    const graph = (title: string, left: IMetric[], stacked = false): GraphWidget =>
      new GraphWidget({ title, left, stacked, width: 8, leftYAxis: { min: 0 } });
    const percentiles = (name: MetricName): Metric[] => ['p50', 'p95'].map((each) => this.#metric(name, each, each));
    const states = (['Clean', 'Converging', 'Dirty', 'Unknown'] as const).map((state) =>
      this.#metric(`Resources${state}`, 'Maximum', state.toLowerCase()),
    );
    const named = Object.entries(functions);
    return new Dashboard(this, 'Dashboard', {
      widgets: [
        [new AlarmStatusWidget({ title: 'Alarms', alarms, width: 24, height: 2 })],
        [
          new CustomWidget({
            title: 'Resources that are not clean',
            functionArn: functions['status-widget'].functionArn,
            width: 24,
            height: 9,
            updateOnResize: false,
            updateOnTimeRangeChange: false,
          }),
        ],
        [
          graph('Resources by sync state', states, true),
          graph('Drift', [
            this.#metric('DriftFound', 'Sum', 'found'),
            this.#metric('DriftRepaired', 'Sum', 'repaired'),
            this.#metric('DriftUnannounced', 'Sum', 'found by the sweep alone'),
          ]),
          graph('Resources with our owner tag and no record', [
            this.#metric('StrayResources', 'Sum', 'strays').with({ period: Duration.days(1) }),
          ]),
        ],
        [
          graph('Time to converge', percentiles('TimeToConverge')),
          graph('Time to repair', percentiles('TimeToRepair')),
          graph('Age of the oldest message', [
            queues.fast.metricApproximateAgeOfOldestMessage({ label: 'edits and drift' }),
            queues.slow.metricApproximateAgeOfOldestMessage({ label: 'sweep' }),
          ]),
        ],
        [
          graph('Throttles', [
            this.#metric('Throttles', 'Sum', 'by EC2 and IAM'),
            ...named.map(([name, each]) => each.metricThrottles({ label: `${name}, by Lambda` })),
          ]),
          graph(
            'Errors',
            named.map(([label, each]) => each.metricErrors({ label })),
          ),
          graph('Dead letters', [queues.deadLetters.metricApproximateNumberOfMessagesVisible({ label: 'waiting' })]),
        ],
      ],
    });
  }
}
