import type { IncomingMessage } from 'node:http';
import { isRead } from '../../lib/aws/clouds.ts';
import { type Call, lacking, type Principal, permissionsFor } from './authorization.ts';
import type { Rig } from './rig.ts';
import type { Reply } from './serve.ts';

/** Whoever holds an access key. Someone outside trueup has no policies, and may do anything. */
export type Caller = { name: string; arn: string; session?: string; policies?: Principal['policies'] };

function callIn(request: IncomingMessage, body: string, account: string, region: string, service: string): Call {
  const about = { service, account, region };
  if (service === 'lambda')
    return { ...about, action: 'InvokeFunction', input: { FunctionName: request.url!.split('/')[3] } };
  const target = request.headers['x-amz-target'] as string | undefined;
  if (target) return { ...about, action: target.split('.').at(-1)!, input: JSON.parse(body) };
  const { Action, Version: _, ...input } = Object.fromEntries(new URLSearchParams(body));
  return { ...about, action: Action!, input };
}

function trailEvent({ service, action, account, region, input }: Call, { arn, session }: Caller, failed: boolean): any {
  const place = { account, region: service === 'iam' ? 'us-east-1' : region };
  const assumed = `arn:aws:sts::${account}:assumed-role/${arn.split('/').at(-1)}/${session}`;
  const userIdentity = session
    ? { type: 'AssumedRole', arn: assumed, sessionContext: { sessionIssuer: { type: 'Role', arn } } }
    : { type: 'IAMUser', arn };
  const parameters = Object.entries(input).map(([key, value]) => [
    key.replace(/^./, (first) => first.toLowerCase()),
    value,
  ]);
  return {
    ...place,
    source: `aws.${service}`,
    'detail-type': 'AWS API Call via CloudTrail',
    detail: {
      userIdentity,
      eventTime: new Date().toISOString(),
      eventSource: `${service}.amazonaws.com`,
      eventName: action,
      awsRegion: place.region,
      errorCode: failed ? 'Client.Failure' : undefined,
      requestParameters: Object.fromEntries(parameters),
      readOnly: isRead(action),
      recipientAccountId: account,
    },
  };
}

/** Stands where AWS's endpoints do: authorises each call by the template's policies, then lets moto answer it. */
export async function answerAsAws(rig: Rig, request: IncomingMessage, body: string): Promise<Reply> {
  const [, key, region, service] = /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\//.exec(request.headers.authorization!)!;
  const caller = rig.callers.get(key!)!;
  const call = callIn(request, body, caller.arn.split(':')[4]!, region!, service!);
  const role = rig.stacks.flatMap((stack) => (stack.find(call.input.RoleArn) ? [stack] : []))[0];
  if (caller.policies) {
    rig.calls.push({ ...call, by: caller.name });
    const resourcePolicy = role?.find(call.input.RoleArn)?.props.AssumeRolePolicyDocument;
    const needed = (await permissionsFor(call)).map((permission) => ({ ...permission, resourcePolicy }));
    const lacks = await lacking(caller as Principal, needed);
    if (lacks.length > 0) throw new Error(`${caller.name} is refused ${lacks.join(', ')}`);
  }
  if (service === 'lambda') {
    return rig
      .functionAt(call.input.FunctionName)
      .invoke(JSON.parse(body))
      .then(
        (result) => ({ status: 200, text: JSON.stringify(result) }),
        ({ message }) => ({
          status: 200,
          text: JSON.stringify({ errorMessage: message }),
          headers: { 'x-amz-function-error': 'Unhandled' },
        }),
      );
  }

  const passed = Object.entries(request.headers).filter(([name]) => /^(authorization|content-type|x-amz)/.test(name));
  const reply = await rig.moto.post(
    request.url!,
    { ...Object.fromEntries(passed), 'x-moto-account-id': call.account },
    body,
  );
  if (service === 'dynamodb' && /Put|Delete|Write/.test(call.action)) rig.pollIn(0, ':dynamodb:');
  if (service === 'sqs')
    for (const { DelaySeconds } of call.input.Entries)
      rig.pollIn(DelaySeconds, rig.home.find(call.input.QueueUrl)!.arn);
  const issued = role && /<AccessKeyId>(\w+)</.exec(reply.text)?.[1];
  if (issued) {
    const { RoleArn: arn, RoleSessionName: session } = call.input;
    rig.callers.set(issued, { name: 'member role', arn, session, policies: role.policiesOf(arn) });
  }
  // CloudTrail gives ordinary rules no reads.
  if (['ec2', 'iam'].includes(call.service) && !isRead(call.action) && rig.trailIsLogging)
    rig.inBackground(rig.events.put('default', trailEvent(call, caller, reply.status >= 400)));
  return reply;
}
