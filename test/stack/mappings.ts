import pLimit from 'p-limit';
import type { Resource } from '../infra/template.ts';
import { lacking } from './authorization.ts';
import type { Rig } from './rig.ts';

/** Hands one batch to the mapping's function. False if there was none. */
type Poll = () => Promise<boolean>;

/** One batch at a time. Calls that come while one is waiting to begin share it. */
export function untilEmpty(poll: Poll): () => Promise<void> {
  const inTurn = pLimit(1);
  return async () => {
    if (inTurn.pendingCount > 0) return;
    await inTurn(async () => {
      while (await poll());
    });
  };
}

/** Only the exact values that a filter can name. */
function matches(pattern: any, value: any): boolean {
  if (Array.isArray(pattern)) return pattern.includes(value);
  return Object.entries(pattern).every(([key, inner]) => matches(inner, value?.[key]));
}

function queuePoll(rig: Rig, props: any): Poll {
  const { home, moto } = rig;
  const QueueUrl = home.find(props.EventSourceArn)!.ref;
  return async () => {
    const request = { QueueUrl, MaxNumberOfMessages: props.BatchSize ?? 10 };
    const { Messages = [] } = await moto.call(home, 'sqs', 'ReceiveMessage', request);
    if (Messages.length === 0) return false;
    const Records = Messages.map(({ MessageId, Body }) => ({
      messageId: MessageId,
      body: Body,
      eventSource: 'aws:sqs',
      eventSourceARN: props.EventSourceArn,
    }));
    const answer = await rig.functionAt(props.FunctionName).invoke({ Records });
    const reported = props.FunctionResponseTypes?.includes('ReportBatchItemFailures') ? answer.batchItemFailures : [];
    const failed = Messages.filter(({ MessageId }) =>
      reported.some(({ itemIdentifier }) => itemIdentifier === MessageId),
    );
    rig.faults.push(...failed.map(({ Body }) => `A message failed: ${Body}`));
    await moto.remove(
      home,
      QueueUrl,
      Messages.filter((message) => !failed.includes(message)),
    );
    return true;
  };
}

async function streamPoll(rig: Rig, props: any): Promise<Poll> {
  const { home, moto } = rig;
  const { Table } = await moto.call(home, 'dynamodb', 'DescribeTable', {
    TableName: props.EventSourceArn.split('/')[1],
  });
  const StreamArn = Table.LatestStreamArn;
  const { StreamDescription } = await moto.call(home, 'streams', 'DescribeStream', { StreamArn });
  const start = { StreamArn, ShardId: StreamDescription.Shards[0].ShardId, ShardIteratorType: props.StartingPosition };
  let { ShardIterator } = await moto.call(home, 'streams', 'GetShardIterator', start);
  const patterns = props.FilterCriteria?.Filters.map(({ Pattern }) => JSON.parse(Pattern)) ?? [{}];
  return async () => {
    const page = await moto.call(home, 'streams', 'GetRecords', { ShardIterator, Limit: props.BatchSize });
    ShardIterator = page.NextShardIterator;
    const Records = page.Records.filter((record) => patterns.some((pattern) => matches(pattern, record)));
    if (Records.length > 0) await rig.functionAt(props.FunctionName).invoke({ Records });
    return page.Records.length > 0;
  };
}

/** Lambda polls with the function's own role. */
export async function pollFor(rig: Rig, { props }: Resource): Promise<Poll> {
  const isQueue = props.EventSourceArn.includes(':sqs:');
  const actions = isQueue
    ? ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes']
    : ['dynamodb:DescribeStream', 'dynamodb:GetShardIterator', 'dynamodb:GetRecords'];
  const needed = actions.map((action) => ({ action, resource: props.EventSourceArn }));
  const destination = props.DestinationConfig?.OnFailure.Destination;
  if (destination) needed.push({ action: 'sqs:SendMessage', resource: destination });
  rig.faults.push(...(await lacking(rig.callers.get(props.FunctionName) as any, needed)));
  return isQueue ? queuePoll(rig, props) : streamPoll(rig, props);
}
