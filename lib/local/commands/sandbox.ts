import { InvalidArgumentError } from 'commander';
import { Failure } from '../../cli/failure.ts';
import type { AddCommand } from '../../cli/session.ts';
import { isObject, type JsonObject } from '../../model/json.ts';

type Caller = { region?: string; account?: string; principal?: string };

function parseInput(text: string): JsonObject {
  try {
    const input: unknown = JSON.parse(text);
    if (isObject(input)) return input;
  } catch {
    // Reported below, with what is wanted.
  }
  throw new InvalidArgumentError(`Give a JSON object, such as '{"UserName":"deployer"}'.`);
}

/** Takes the AWS CLI's spelling too: `create-tags` is `CreateTags`. */
function actionName(text: string): string {
  return text.replace(/(?:^|-)([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

export const addSandbox: AddCommand = (program, session) => {
  program
    .command('sandbox')
    .description("call the local server's sandbox as an outsider, to see drift heal")
    .argument('<service>', 'ec2, iam, sts or secretsmanager')
    .argument('<action>', 'an API action, such as CreateTags')
    .argument('[json]', "the action's input, with the SDK's names", parseInput, {})
    .option('--region <region>', 'the region (default: us-east-1)')
    .option('--account <id>', 'the account (default: the home account)')
    .option('--principal <arn>', 'whom events name as the caller')
    .action(async (service: string, action: string, input: JsonObject, caller: Caller) => {
      const { transport } = session.client;
      if (!transport.isLocal) throw new Failure('only a local server has a sandbox');
      const body = JSON.stringify({ service, action: actionName(action), input, ...caller });
      const { status, text } = await transport.send('POST', '/local/sandbox', body, 'application/json');
      const answer = JSON.parse(text);
      if (status !== 200) throw new Failure(answer.message);
      session.terminal.print(JSON.stringify(answer, undefined, 2).split('\n'));
    });
};
