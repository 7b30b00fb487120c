import { type App, CfnOutput, Stack, Validations } from 'aws-cdk-lib';
import { type IGrantable, ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { closest } from 'fastest-levenshtein';
import { OWN_PATH } from '../lib/model/owner.ts';
import { checkedOptions, OPTION_NAMES } from './options.ts';
import { Trueup } from './trueup.ts';

const PREFIX = 'trueup:';
const KNOWN = [...OPTION_NAMES, 'stackName', 'namespaces'];

/** The context keys that begin with `trueup:`. A misspelt limit must not be deployed as no limit. */
function optionsIn(app: App): Record<string, unknown> {
  const options: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(app.node.getAllContext())) {
    if (KNOWN.includes(key)) throw new Error(`Write the option ${key} as ${PREFIX}${key}.`);
    if (!key.startsWith(PREFIX)) continue;
    const name = key.slice(PREFIX.length);
    if (!KNOWN.includes(name))
      throw new Error(`${key} is not an option. Did you mean ${PREFIX}${closest(name, KNOWN)}?`);
    options[name] = value;
  }
  return options;
}

/** An installation in a stack of its own, set up from the app's context, with a policy to attach for each grant. */
export function createStack(app: App, env: { account?: string | undefined; region?: string | undefined }): Trueup {
  const { stackName = 'Trueup', namespaces = [], ...options } = optionsIn(app);
  const stack = new Stack(app, String(stackName), { env, description: 'trueup, a serverless reconciler for AWS' });
  const trueup = new Trueup(stack, 'Trueup', checkedOptions(options));

  const output = (id: string, value: string): CfnOutput => new CfnOutput(stack, id, { value });
  output('Endpoint', trueup.endpoint);
  output('Dashboard', trueup.dashboardName);
  output('AlarmTopic', trueup.alarms.topicArn);
  output('EventBus', trueup.bus.eventBusName);
  output('Table', trueup.table.tableName);
  output('Home', stack.toJsonString(trueup.home));

  const offer = (id: string, grant: (grantee: IGrantable) => unknown): void => {
    const policy = new ManagedPolicy(stack, `${id}Access`, { path: OWN_PATH });
    grant(policy);
    output(`${id}Policy`, policy.managedPolicyArn);
    Validations.of(policy).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason: "The wildcards stand for the kind and the name in a route's path.",
    });
  };
  offer('Read', (grantee) => trueup.grantRead(grantee));
  offer('Write', (grantee) => trueup.grantWrite(grantee));
  offer('Approve', (grantee) => trueup.grantApprove(grantee));
  // A logical id has no hyphens, and a namespace no capitals.
  for (const namespace of new Set(String(namespaces).match(/[^\s,]+/g)))
    offer(`Namespace-${namespace}`.replaceAll('-', 'X'), (grantee) => trueup.grantNamespace(grantee, namespace));
  return trueup;
}
