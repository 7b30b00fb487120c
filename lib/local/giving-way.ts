import type { MiddlewareStack } from '@smithy/types';
import type { ClientOptions } from '../aws/clouds.ts';
import type { Table } from '../store/table.ts';
import type { Lanes } from './lanes.ts';

// A reply is what sets off a sweep's comparisons, so it is the reply that is held back while an edit is under way.
async function held<Reply>(reply: Promise<Reply>, lanes: Lanes): Promise<Reply> {
  await reply;
  await lanes.giveWay();
  return reply;
}

export function tableGivingWay(table: Table, lanes: Lanes): Table {
  const reads: Pick<Table, 'get' | 'index'> = {
    get: (key, mayLag) => held(table.get(key, mayLag), lanes),
    index: (query) => held(table.index(query), lanes),
  };
  return Object.assign(Object.create(table), reads);
}

export function clientsGivingWay(options: ClientOptions, lanes: Lanes): ClientOptions {
  return {
    ...options,
    prepare(client) {
      options.prepare?.(client);
      const stack = client.middlewareStack as MiddlewareStack<object, object>;
      stack.add((next) => (call) => held(next(call), lanes), { step: 'initialize' });
    },
  };
}
