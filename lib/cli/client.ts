import { MOST_STATUS_KEYS, type OperationName, ROUTES } from '../api/routes.ts';
import type { BriefStatus } from '../api/schemas.ts';
import type { ResourceView } from '../engine/view.ts';
import { isObject } from '../model/json.ts';
import { type Key, parseKey } from '../model/key.ts';
import { chunks } from '../model/message.ts';
import { Failure, Refusal } from './failure.ts';
import { commonNamespace, type Target } from './targets.ts';
import type { Reply, Transport } from './transport.ts';

export type Query = Record<string, string | boolean | undefined>;

export interface Request {
  target?: Target | undefined;
  query?: Query | undefined;
  /** Text is sent as YAML, and anything else as JSON. */
  body?: string | object | undefined;
  /** The one namespace that the request is about, if the query or the target doesn't say. */
  within?: string | undefined;
}

export class Client {
  readonly transport: Transport;
  /** Operations for which the caller has turned out to hold only a namespace's grant. */
  readonly #confined = new Set<OperationName>();

  constructor(transport: Transport) {
    this.transport = transport;
  }

  /** Nothing tells a caller its grants, so one that IAM turns away from the general route tries its namespace's. */
  async call<Answer>(operation: OperationName, request: Request = {}): Promise<Answer> {
    const query = { namespace: request.target?.namespace, ...request.query };
    const namespace = request.within ?? query.namespace;
    const send = (ns: string | undefined): Promise<Reply> => this.#send(operation, { ...request, query }, ns);
    const isConfined = namespace !== undefined && this.#confined.has(operation);
    let reply = await send(isConfined ? namespace : undefined);
    if (reply.status === 403 && namespace && !isConfined && routeOf(operation, true)) {
      this.#confined.add(operation);
      reply = await send(namespace);
    }
    return this.#answerIn(reply, operation) as Answer;
  }

  async *pages<Item>(operation: OperationName, request: Request): AsyncGenerator<Item[]> {
    let cursor: string | undefined;
    do {
      const query = { ...request.query, cursor };
      const page: { items: Item[]; cursor?: string } = await this.call(operation, { ...request, query });
      yield page.items;
      cursor = page.cursor;
    } while (cursor);
  }

  async list(query: Query, within?: string): Promise<ResourceView[]> {
    const resources: ResourceView[] = [];
    for await (const page of this.pages<ResourceView>('list', { query, within })) resources.push(...page);
    return resources;
  }

  /** Resources that don't exist are left out. */
  async statuses(keys: Key[]): Promise<Map<Key, BriefStatus>> {
    const within = commonNamespace(keys.map(parseKey));
    const statuses = new Map<Key, BriefStatus>();
    for (const some of chunks(keys, MOST_STATUS_KEYS)) {
      const { items } = await this.call<{ items: BriefStatus[] }>('status', { body: { keys: some }, within });
      for (const item of items) statuses.set(item.key, item);
    }
    return statuses;
  }

  #send(operation: OperationName, { target, query = {}, body }: Request, ns: string | undefined): Promise<Reply> {
    const { method = '', path = '' } = routeOf(operation, ns !== undefined) ?? {};
    const parameters: Query = { ...target, ns };
    const filled = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(parameters[name] ?? ''));
    // URLSearchParams would write a space as "+", which a signature takes for a plus.
    const search = Object.entries(query)
      .flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`]))
      .join('&');
    const [text, type] =
      typeof body === 'string' ? [body, 'application/yaml'] : [JSON.stringify(body), 'application/json'];
    return this.transport.send(method, search ? `${filled}?${search}` : filled, text, type);
  }

  #answerIn({ status, text }: Reply, operation: OperationName): unknown {
    const answer = jsonIn(text);
    if (isObject(answer) && (status === 200 || status === 422)) return answer;
    const message = isObject(answer) && typeof answer.message === 'string' ? answer.message : undefined;
    if (message === undefined) {
      throw new Failure(
        `${this.transport.endpoint.href} answered ${status}, and not as trueup does; check the endpoint`,
      );
    }
    if (status !== 403 || message !== 'Forbidden') throw new Refusal(status, message, isObject(answer) && answer.code);
    const grant = routeOf(operation, false)?.grant;
    throw new Refusal(
      status,
      `forbidden: this needs current AWS credentials with the ${grant} grant, or -n with a namespace's`,
    );
  }
}

function routeOf(operation: OperationName, namespaced: boolean): (typeof ROUTES)[number] | undefined {
  return ROUTES.find((route) => route.operation === operation && route.namespaced === namespaced);
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
