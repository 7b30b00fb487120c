export interface Resource {
  id: string;
  type: string;
  /** What `Ref` gives. */
  ref: string;
  arn: string;
  props: any;
}

/** A template with its functions evaluated, as if deployed with each logical id as the physical name. */
export class Deployed {
  readonly account: string;
  readonly region: string;
  readonly resources: Resource[];
  readonly outputs: Record<string, string>;
  readonly #template: any;
  readonly #queueHost: string;

  constructor(template: any, account: string, region: string, queueHost = 'http://127.0.0.1:9') {
    this.account = account;
    this.region = region;
    this.#template = template;
    this.#queueHost = queueHost;
    this.resources = Object.entries<any>(template.Resources).map(([id, { Type, Properties = {} }]) => {
      const { Ref = id, Arn = '' } = this.#attributes(id);
      return { id, type: Type, ref: Ref, arn: Arn, props: this.#evaluate(Properties) };
    });
    const outputs = Object.entries<any>(template.Outputs ?? {});
    this.outputs = Object.fromEntries(outputs.map(([id, { Value }]) => [id, this.#evaluate(Value)]));
  }

  /** `type` is given without `AWS::`. */
  all(type: string): Resource[] {
    return this.resources.filter((resource) => resource.type === `AWS::${type}`);
  }

  find(refOrArn: string): Resource | undefined {
    return this.resources.find(({ ref, arn }) => ref === refOrArn || arn === refOrArn);
  }

  function(name: string): Resource {
    return this.all('Lambda::Function').find(({ props }) => props.Description === `trueup ${name}`)!;
  }

  inlinePoliciesOf(role: Resource): any[] {
    const attached = this.all('IAM::Policy').filter(({ props }) => props.Roles?.includes(role.ref));
    return [...(role.props.Policies ?? []), ...attached.map(({ props }) => props)].map((each) => each.PolicyDocument);
  }

  /** Of a role, or of a managed policy by itself. */
  policiesOf(arn: string): any[] {
    const holder = this.find(arn)!;
    if (holder.props.PolicyDocument) return [holder.props.PolicyDocument];
    const managed = (holder.props.ManagedPolicyArns ?? []).flatMap((each) => this.policiesOf(each));
    return [...this.inlinePoliciesOf(holder), ...managed];
  }

  #attributes(id: string): Record<string, string> {
    const { Type, Properties: props = {} } = this.#template.Resources[id];
    const arn = (service, rest) => `arn:aws:${service}:${this.region}:${this.account}:${rest}`;
    const iam = (type) => `arn:aws:iam::${this.account}:${type}${props.Path ?? '/'}${id}`;
    const bus = props.EventBusName ? `${this.#evaluate(props.EventBusName)}/` : '';
    return (
      {
        'AWS::ApiGatewayV2::Api': {
          Ref: 'a1b2c3',
          ApiEndpoint: `https://a1b2c3.execute-api.${this.region}.amazonaws.com`,
        },
        'AWS::CloudWatch::Alarm': { Arn: arn('cloudwatch', `alarm:${id}`) },
        'AWS::DynamoDB::Table': {
          Arn: arn('dynamodb', `table/${id}`),
          StreamArn: arn('dynamodb', `table/${id}/stream/1`),
        },
        'AWS::Events::EventBus': { Ref: props.Name, Arn: arn('events', `event-bus/${props.Name}`) },
        'AWS::Events::Rule': { Arn: arn('events', `rule/${bus}${id}`) },
        'AWS::IAM::ManagedPolicy': { Ref: iam('policy') },
        'AWS::IAM::Role': { Arn: iam('role') },
        'AWS::Lambda::Function': { Arn: arn('lambda', `function:${id}`) },
        'AWS::Logs::LogGroup': { Arn: arn('logs', `log-group:${id}:*`) },
        'AWS::S3::Bucket': { Arn: `arn:aws:s3:::${id.toLowerCase()}` },
        'AWS::SNS::Topic': { Ref: arn('sns', id) },
        'AWS::SQS::Queue': { Ref: `${this.#queueHost}/${this.account}/${id}`, Arn: arn('sqs', id), QueueName: id },
      }[Type] ?? {}
    );
  }

  #evaluate(value: any): any {
    if (Array.isArray(value)) return value.map((each) => this.#evaluate(each));
    if (typeof value !== 'object' || value === null) return value;
    const pseudo = { 'AWS::AccountId': this.account, 'AWS::Region': this.region, 'AWS::Partition': 'aws' };
    if (value.Ref) return pseudo[value.Ref] ?? this.#attributes(value.Ref).Ref ?? value.Ref;
    if (value['Fn::Join']) return this.#evaluate(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
    const [id, name] = value['Fn::GetAtt'] ?? [];
    if (id && this.#attributes(id)[name]) return this.#attributes(id)[name];
    if (Object.keys(value)[0]?.startsWith('Fn::')) throw new Error(`Cannot evaluate ${JSON.stringify(value)}`);
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, this.#evaluate(member)]));
  }
}

/** Each custom metric that a dashboard or an alarm names, as its namespace, name and dimensions in one line. */
export function metricsNamedIn(stack: Deployed): string[] {
  const rows = stack
    .all('CloudWatch::Dashboard')
    .flatMap(({ props }) => JSON.parse(props.DashboardBody).widgets)
    .flatMap(({ properties }) => properties.metrics ?? [])
    .map((row) => row.filter((part) => typeof part === 'string'));
  const alarmed = stack
    .all('CloudWatch::Alarm')
    .flatMap(({ props }) => props.Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? props)
    .map(({ Namespace, MetricName, Dimensions }) => [Namespace, MetricName, ...Dimensions.flatMap(Object.values)]);
  const custom = [...rows, ...alarmed].filter(([namespace]) => !namespace.startsWith('AWS/'));
  return [...new Set(custom.map((parts) => parts.join(' ')))].sort();
}

/** The same, for the metrics that CloudWatch would take from a function's output. */
export function metricsEmittedIn(output: string): string[] {
  const emitted = output
    .split('\n')
    .filter((line) => line.startsWith('{"_aws"'))
    .map((line) => JSON.parse(line))
    .flatMap((line) =>
      line._aws.CloudWatchMetrics.flatMap(({ Namespace, Dimensions, Metrics }) =>
        Dimensions.flatMap((names) =>
          Metrics.map(({ Name }) => [Namespace, Name, ...names.flatMap((name) => [name, line[name]])].join(' ')),
        ),
      ),
    );
  return [...new Set(emitted)].sort();
}
