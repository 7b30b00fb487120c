import { SMITHY_CONTEXT_KEY } from '@smithy/types';
import { type AwsClient, Clouds } from '../../lib/aws/clouds.ts';
import { sandboxClients } from '../../lib/local/local-cloud.ts';
import { World } from '../support/world.ts';

/** The SDK's own clients with all their middleware, retries included, after `alter` has had them. */
export function sdkClouds({ sandbox, engine }: World, alter: (client: AwsClient) => void): Clouds {
  const options = sandboxClients(sandbox);
  return new Clouds(engine.installation, {
    ...options,
    prepare: (client) => [options.prepare!, alter].forEach((each) => void each(client)),
  });
}

const clients: any[] = [];
let attach: (client: any) => void;

/** Hands each command straight to the sandbox's middleware. The contract suite covers what is skipped. */
function wire(client: any): void {
  const addRelativeTo = (middleware: any) => {
    client.send = async ({ schema, input }) =>
      (await middleware(undefined, { [SMITHY_CONTEXT_KEY]: { operation: schema[2] } })({ input, request: {} })).output;
  };
  attach({ config: client.config, middlewareStack: { addRelativeTo } });
}

const shared = new Clouds(new World().engine.installation, {
  credentials: { accessKeyId: 'sandbox', secretAccessKey: 'sandbox' },
  prepare(client) {
    clients.push(client);
    wire(client);
  },
});

/** Making clients and serialising requests would be much of a schedule's cost. It serves one world at a time. */
export function directClouds({ sandbox }: World): Clouds {
  attach = sandboxClients(sandbox).prepare!;
  clients.forEach(wire);
  return shared;
}
