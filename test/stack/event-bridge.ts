import pLimit from 'p-limit';
import type { Deployed, Resource } from '../infra/template.ts';
import { lacking } from './authorization.ts';
import { mayInvoke } from './lambda.ts';
import type { Place } from './moto-api.ts';
import type { Rig } from './rig.ts';

/** A rule whose matches moto puts on a queue, since it can invoke no function. */
type Tap = { stack: Deployed; rule: Resource; queueUrl: string };

/** The templates' buses and rules. moto matches the patterns, and this delivers to the targets. */
export class EventBridge {
  readonly #rig: Rig;
  readonly #taps: Tap[] = [];
  readonly #inTurn = pLimit(1);

  constructor(rig: Rig) {
    this.#rig = rig;
  }

  async create(stack: Deployed): Promise<void> {
    for (const { props } of stack.all('Events::EventBus'))
      await this.#rig.moto.call(stack, 'events', 'CreateEventBus', props);
    for (const rule of stack
      .all('Events::Rule')
      .filter(({ props }) => props.EventPattern && props.State === 'ENABLED')) {
      const queueUrl = await this.subscribe(stack, rule.id, rule.props.EventBusName, rule.props.EventPattern);
      this.#taps.push({ stack, rule, queueUrl });
    }
  }

  /** Gives the URL of a new queue that gets what matches. */
  async subscribe(place: Place, name: string, EventBusName: string | undefined, pattern: object): Promise<string> {
    const { moto } = this.#rig;
    const { QueueUrl } = await moto.call(place, 'sqs', 'CreateQueue', { QueueName: name });
    await moto.call(place, 'events', 'PutRule', { Name: name, EventBusName, EventPattern: JSON.stringify(pattern) });
    const Targets = [{ Id: 'queue', Arn: `arn:aws:sqs:${place.region}:${place.account}:${name}` }];
    await moto.call(place, 'events', 'PutTargets', { Rule: name, EventBusName, Targets });
    return QueueUrl;
  }

  /** Puts an event on a bus, in the event's own account and region unless it is being forwarded. */
  async put(bus: string, event: any, place: Place = event): Promise<void> {
    const { moto } = this.#rig;
    const onBus = ({ stack, rule }: Tap) =>
      stack.account === place.account &&
      stack.region === place.region &&
      (rule.props.EventBusName ?? 'default') === bus;
    const matched = await this.#inTurn(async () => {
      const entry = {
        EventBusName: bus,
        Source: event.source,
        DetailType: event['detail-type'],
        Detail: JSON.stringify(event.detail),
      };
      await moto.call(place, 'events', 'PutEvents', { Entries: [entry] });
      const taps: Tap[] = [];
      for (const tap of this.#taps.filter(onBus))
        if ((await moto.drain(place, tap.queueUrl)).length > 0) taps.push(tap);
      return taps;
    });
    const whole = { version: '0', time: new Date().toISOString(), resources: [], ...event };
    for (const { stack, rule } of matched) await this.#fire(stack, rule, whole);
  }

  /** Fires the home stack's rule that has this schedule. */
  async tick(schedule: string): Promise<void> {
    const { home } = this.#rig;
    const rule = home
      .all('Events::Rule')
      .find(({ props }) => props.ScheduleExpression === schedule && props.State === 'ENABLED');
    if (!rule) throw new Error(`No rule runs at ${schedule}`);
    await this.#fire(home, rule, { source: 'aws.events', 'detail-type': 'Scheduled Event', detail: {} });
  }

  async #fire(stack: Deployed, rule: Resource, event: object): Promise<void> {
    const { home } = this.#rig;
    for (const { Arn, Input, RoleArn } of rule.props.Targets) {
      if (Arn.includes(':function:')) {
        if (!mayInvoke(stack, Arn, 'events', rule.arn)) throw new Error(`${rule.id} may not invoke ${Arn}`);
        await this.#rig.functionAt(Arn).invoke(Input ? JSON.parse(Input) : event);
        continue;
      }
      const bus = home.find(Arn);
      if (!bus) throw new Error(`${rule.id} forwards to ${Arn}, which does not exist`);
      const Statement = home
        .all('Events::EventBusPolicy')
        .flatMap(({ props }) => (props.EventBusName === bus.ref ? props.Statement : []));
      const resourcePolicy = Statement.length > 0 ? { Version: '2012-10-17', Statement } : undefined;
      const role = { arn: RoleArn, policies: stack.policiesOf(RoleArn) };
      const lacks = await lacking(role, [{ action: 'events:PutEvents', resource: Arn, resourcePolicy }]);
      if (lacks.length > 0) throw new Error(`${rule.id} is refused ${lacks}`);
      await this.put(bus.ref, event, home);
    }
  }
}
