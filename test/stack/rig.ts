import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { NODE_BUNDLE } from '../../scripts/bundle-functions.ts';
import { ACCOUNT, deploy, MEMBER, memberApp, scratchFolder } from '../infra/synthesis.ts';
import { Deployed } from '../infra/template.ts';
import { startMoto } from '../support/moto.ts';
import type { Call } from './authorization.ts';
import { answerAsAws, type Caller } from './endpoint.ts';
import { EventBridge } from './event-bridge.ts';
import { answerAsGateway } from './gateway.ts';
import { Lambda } from './lambda.ts';
import { pollFor, untilEmpty } from './mappings.ts';
import { Moto } from './moto-api.ts';
import { serve } from './serve.ts';

export const HOME_REGION = 'eu-west-1';
export const EXTERNAL_ID = 'from-home';
const OPTIONS = { regions: 'us-east-1', memberAccounts: MEMBER, namespaces: 'payments' };

const run = promisify(execFile);
const cli = scratchFolder();
let built: Promise<string> | undefined;

/** Bundles trueup's CLI, and synthesises the app with the CDK's own, which asks moto whose account this is. */
async function buildAll(motoUrl: string): Promise<string> {
  const assembly = scratchFolder();
  const context = Object.entries(OPTIONS).flatMap(([name, value]) => ['-c', `trueup:${name}=${value}`]);
  const env = { ...process.env, AWS_REGION: HOME_REGION, AWS_ENDPOINT_URL: motoUrl, CDK_HOME: scratchFolder() };
  await run('node_modules/.bin/cdk', ['synth', '--quiet', '--no-notices', '--no-lookups', '-o', assembly, ...context], {
    env,
  });
  await build({
    ...NODE_BUNDLE,
    entryPoints: ['lib/local/main.ts'],
    outdir: cli,
    splitting: true,
    outExtension: { '.js': '.mjs' },
  });
  return assembly;
}

/** The real app and one member account, brought to life on moto from their templates alone. */
export class Rig {
  /** What AWS would have refused, and every invocation or message that failed. */
  readonly faults: string[] = [];
  /** Every call that a function made. */
  readonly calls: (Call & { by: string })[] = [];
  /** By access key. */
  readonly callers = new Map<string, Caller>([
    ['outsider', { name: 'outsider', arn: `arn:aws:iam::${ACCOUNT}:user/outsider` }],
    ['member', { name: 'outsider', arn: `arn:aws:iam::${MEMBER}:role/admin`, session: 'outsider' }],
  ]);
  readonly events = new EventBridge(this);
  readonly stacks: Deployed[] = [];
  trailIsLogging = true;
  home!: Deployed;
  moto!: Moto;
  awsUrl!: string;
  readonly #functions = new Map<string, Lambda>();
  readonly #gateways = new Map<string, string>();
  /** By the ARN of the mapping's source. */
  readonly #polls = new Map<string, () => Promise<void>>();
  readonly #cleanUps: (() => void)[] = [];
  #underWay = 0;

  /** `edit` may spoil the home stack first. */
  async start(edit?: (home: Deployed) => void): Promise<void> {
    const moto = await startMoto({ MOTO_EC2_LOAD_DEFAULT_AMIS: 'false' });
    this.#cleanUps.push(moto.stop);
    this.moto = new Moto(moto.url);
    this.awsUrl = await this.#serve((request, body) => answerAsAws(this, request, body));
    built ??= buildAll(moto.url);
    const assembly = await built;
    this.#readStacks(assembly);
    this.stacks.push(...deploy(memberApp({ home: JSON.parse(this.home.outputs.Home), externalId: EXTERNAL_ID })));
    edit?.(this.home);

    await this.#createStorage();
    for (const stack of this.stacks) await this.events.create(stack);
    for (const resource of this.home.all('Lambda::Function')) {
      const { Role: arn, Description } = resource.props;
      const lambda = new Lambda(resource, this.home, assembly, this.awsUrl);
      this.#functions.set(resource.id, lambda);
      this.#cleanUps.push(() => lambda.stop());
      const name = Description.replace('trueup ', '');
      this.callers.set(resource.id, { name, arn, session: resource.id, policies: this.home.policiesOf(arn) });
    }
    for (const mapping of this.home.all('Lambda::EventSourceMapping'))
      this.#polls.set(mapping.props.EventSourceArn, untilEmpty(await pollFor(this, mapping)));
  }

  stop(): void {
    this.#polls.clear();
    for (const cleanUp of this.#cleanUps.reverse()) cleanUp();
  }

  functionAt(refOrArn: string): Lambda {
    return this.#functions.get(this.home.find(refOrArn)!.id)!;
  }

  function(name: string): Lambda {
    return this.functionAt(this.home.function(name).ref);
  }

  /** The API's address for a user who holds the policy in one of the stack's outputs, such as `Read`. */
  async endpointFor(grant: string): Promise<string> {
    const policies = this.home.policiesOf(this.home.outputs[`${grant}Policy`]);
    const caller = { arn: `arn:aws:iam::${ACCOUNT}:user/${grant}`, policies };
    if (!this.#gateways.has(grant))
      this.#gateways.set(grant, await this.#serve((request, body) => answerAsGateway(this, caller, request, body)));
    return this.#gateways.get(grant)!;
  }

  /** Runs the real CLI as that user. Manifests go to its standard input. */
  async trueup(
    grant: string,
    words: string,
    manifests: object[] = [],
  ): Promise<{ code: number; stdout: string; stderr: string }> {
    const env = { ...process.env, TRUEUP_ENDPOINT: await this.endpointFor(grant) };
    const running = run(process.execPath, [join(cli, 'main.mjs'), ...words.split(' ')], { env, maxBuffer: 1e8 });
    running.child.stdin!.end(manifests.map((manifest) => JSON.stringify(manifest)).join('\n---\n'));
    const { code = 0, stdout, stderr } = await running.catch((error) => error);
    return { code, stdout, stderr };
  }

  /** For an SDK client of someone outside trueup. */
  outsider(region: string, accessKeyId = 'outsider'): object {
    return { region, endpoint: this.awsUrl, credentials: { accessKeyId, secretAccessKey: 'testing' }, maxAttempts: 1 };
  }

  inBackground(work: Promise<unknown>): void {
    this.#underWay++;
    work.catch((error) => this.faults.push(String(error))).finally(() => this.#underWay--);
  }

  /** Has the mapping of a source poll once there is something to get, since idle polls would keep moto busy. */
  pollIn(seconds: number, partOfArn: string): void {
    const poll = () => {
      for (const [arn, drain] of this.#polls) if (arn.includes(partOfArn)) this.inBackground(drain());
    };
    if (seconds === 0) poll();
    else setTimeout(poll, seconds * 1000 + 50).unref();
  }

  /** Waits until no event or message is on its way, but for delayed ones. */
  async quiet(): Promise<void> {
    while (this.#underWay > 0) await sleep(50);
  }

  /** The errors that the functions have logged. */
  errors(): string[] {
    return [...this.#functions.values()].flatMap(({ output }) => output.match(/^.*"level":"ERROR".*$/gm) ?? []);
  }

  async #serve(handle: Parameters<typeof serve>[0]): Promise<string> {
    const { url, close } = await serve(handle, (fault) => this.faults.push(fault));
    this.#cleanUps.push(close);
    return url;
  }

  #readStacks(assembly: string): void {
    const read = (file: string) => JSON.parse(readFileSync(join(assembly, file), 'utf8'));
    for (const { type, environment, properties } of Object.values<any>(read('manifest.json').artifacts)) {
      if (type !== 'aws:cloudformation:stack') continue;
      const [account, region] = environment.replace('aws://', '').split('/');
      this.stacks.push(new Deployed(read(properties.templateFile), account, region, this.awsUrl));
    }
    this.home = this.stacks.find((stack) => stack.outputs.Endpoint)!;
  }

  async #createStorage(): Promise<void> {
    const { home, moto } = this;
    for (const { id, props } of home.all('DynamoDB::Table')) {
      const StreamSpecification = { StreamEnabled: true, ...props.StreamSpecification };
      await moto.call(home, 'dynamodb', 'CreateTable', { ...props, TableName: id, StreamSpecification });
    }
    for (const { id, props } of home.all('SQS::Queue')) {
      const { VisibilityTimeout = 30, RedrivePolicy } = props;
      const Attributes = { VisibilityTimeout: String(VisibilityTimeout), RedrivePolicy: JSON.stringify(RedrivePolicy) };
      await moto.call(home, 'sqs', 'CreateQueue', { QueueName: id, Attributes });
    }
  }
}
