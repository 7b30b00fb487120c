import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { join } from 'node:path';
import type { Deployed, Resource } from '../infra/template.ts';

/** A function of the template: its real bundle, in a process for each concurrent invocation. */
export class Lambda {
  /** All that it has printed. */
  output = '';
  invocations = 0;
  readonly #start: () => ChildProcess;
  readonly #timeoutMs: number;
  readonly #started: ChildProcess[] = [];
  readonly #idle: ChildProcess[] = [];

  constructor({ id, props }: Resource, stack: Deployed, assembly: string, awsUrl: string) {
    const folder = join(assembly, `asset.${props.Code.S3Key.replace('.zip', '')}`);
    const env = {
      ...props.Environment.Variables,
      AWS_REGION: stack.region,
      AWS_LAMBDA_FUNCTION_NAME: id,
      // The key tells the endpoint whose policy applies.
      AWS_ACCESS_KEY_ID: id,
      AWS_SECRET_ACCESS_KEY: 'testing',
      AWS_ENDPOINT_URL: awsUrl,
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    const options = { env, silent: true, execArgv: ['--no-warnings'] };
    this.#start = () => fork(new URL('lambda-process.mjs', import.meta.url), [folder, props.Handler], options);
    this.#timeoutMs = props.Timeout * 1000;
  }

  async invoke(event: object): Promise<any> {
    this.invocations++;
    const child = this.#idle.pop() ?? (await this.#coldStart());
    child.send(event);
    const { result, error } = await this.#answerOf(child);
    this.#idle.push(child);
    if (error) throw new Error(error);
    return result;
  }

  stop(): void {
    for (const child of this.#started) child.kill();
  }

  async #coldStart(): Promise<ChildProcess> {
    const child = this.#start();
    this.#started.push(child);
    for (const stream of [child.stdout!, child.stderr!]) stream.on('data', (text) => (this.output += text));
    await this.#answerOf(child);
    return child;
  }

  async #answerOf(child: ChildProcess): Promise<any> {
    const [answer] = await once(child, 'message', { signal: AbortSignal.timeout(this.#timeoutMs) }).catch(() => {
      throw new Error(`The function gave no answer within its timeout. It printed:\n${this.output.slice(-2000)}`);
    });
    return answer;
  }
}

/** Whether the template lets a service invoke a function on behalf of a source. */
export function mayInvoke(stack: Deployed, functionArn: string, service: string, sourceArn: string): boolean {
  return stack.all('Lambda::Permission').some(({ props }) => {
    const source = new RegExp(`^${props.SourceArn.replaceAll('$', '\\$').replaceAll('*', '.*')}$`);
    return (
      props.FunctionName === functionArn && props.Principal === `${service}.amazonaws.com` && source.test(sourceArn)
    );
  });
}
