import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../manifest/wording.ts';
import { Failure } from './failure.ts';
import type { Outgoing, Signer } from './signing.ts';
import type { Surroundings } from './terminal.ts';

export const LOCAL_ENDPOINT = 'http://127.0.0.1:4590';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
/** Every request is safe to repeat, so passing failures are retried after these waits. */
const RETRY_DELAYS_MS = [200, 800, 2400];
const PASSING_STATUSES = new Set([429, 500, 502, 503, 504]);
const PASSING_ERRORS = new Set(['ECONNRESET', 'EPIPE', 'EAI_AGAIN']);
/** API Gateway gives up after 30 s. */
const SILENCE_MS = 60_000;

export type Reply = { status: number; text: string };

/** Sends requests to one server, signed unless it is on this machine. */
export class Transport {
  readonly endpoint: URL;
  readonly isLocal: boolean;
  readonly #env: Surroundings['env'];
  #signer: Promise<Signer> | undefined;

  constructor(endpoint: string, env: Surroundings['env']) {
    if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
      throw new Failure(`the endpoint ${quote(endpoint)} is not a URL such as ${LOCAL_ENDPOINT}`);
    }
    this.endpoint = new URL(endpoint);
    this.isLocal = LOOPBACK.test(this.endpoint.hostname);
    this.#env = env;
    if (!this.isLocal && this.endpoint.protocol !== 'https:') {
      throw new Failure(`the endpoint ${this.endpoint.host} is not on this machine, so it needs https`);
    }
  }

  async send(method: string, target: string, body: string | undefined, contentType: string): Promise<Reply> {
    const url = new URL(this.endpoint.origin + this.endpoint.pathname.replace(/\/+$/, '') + target);
    const request: Outgoing = { method, url, body, headers: body === undefined ? {} : { 'content-type': contentType } };
    for (let attempt = 0; ; attempt++) {
      const delay = RETRY_DELAYS_MS[attempt];
      try {
        const reply = await exchange({ ...request, headers: await this.#headersFor(request) });
        if (delay === undefined || !PASSING_STATUSES.has(reply.status)) return reply;
      } catch (error) {
        if (error instanceof Failure) throw error;
        const { code = '', message } = error as NodeJS.ErrnoException;
        if (delay === undefined || !PASSING_ERRORS.has(code)) throw this.#unreachable(code || message);
      }
      await sleep(delay);
    }
  }

  async #headersFor(request: Outgoing): Promise<Outgoing['headers']> {
    if (this.isLocal) return request.headers;
    this.#signer ??= import('./signing.ts').then(({ createSigner }) => createSigner(this.endpoint, this.#env));
    return (await this.#signer)(request);
  }

  #unreachable(cause: string): Failure {
    const advice = this.isLocal ? 'start one with "trueup serve", or name another with' : 'check';
    return new Failure(
      `no server answers at ${this.endpoint.origin} (${cause}); ${advice} --endpoint or TRUEUP_ENDPOINT`,
    );
  }
}

// Loading fetch would cost a third of the CLI's start.
async function exchange({ method, url, headers, body }: Outgoing): Promise<Reply> {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(url, { method, headers, timeout: SILENCE_MS }, resolve);
    sent.on('timeout', () => sent.destroy(new Error(`silent for ${SILENCE_MS / 1000} s`)));
    sent.on('error', reject).end(body);
  });
  return { status: response.statusCode ?? 0, text: await text(response) };
}
