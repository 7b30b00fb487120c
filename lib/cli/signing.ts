import { fromNodeProviderChain } from '@aws-sdk/credential-providers';
import { Hash } from '@smithy/core/serde';
import { SignatureV4 } from '@smithy/signature-v4';
import { Failure } from './failure.ts';
import type { Surroundings } from './terminal.ts';

export interface Outgoing {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string | undefined;
}

/** Gives the headers with which to send a request. */
export type Signer = (request: Outgoing) => Promise<Record<string, string>>;

export function createSigner(endpoint: URL, env: Surroundings['env']): Signer {
  const region =
    /\.execute-api\.([a-z0-9-]+)\./.exec(endpoint.hostname)?.[1] || env.AWS_REGION || env.AWS_DEFAULT_REGION;
  if (!region) throw new Failure(`${endpoint.hostname} does not name its region; set AWS_REGION`);
  const chain = fromNodeProviderChain({ clientConfig: { region } });
  const credentials = (): ReturnType<typeof chain> =>
    chain().catch((error: Error) => {
      throw new Failure(`no AWS credentials with which to call ${endpoint.hostname}: ${error.message}`);
    });
  const signer = new SignatureV4({ service: 'execute-api', region, credentials, sha256: Hash.bind(null, 'sha256') });
  return async ({ method, url, headers, body }) => {
    const { protocol, hostname, host, pathname, searchParams } = url;
    const query = Object.fromEntries(searchParams);
    const signed = await signer.sign({
      method,
      protocol,
      hostname,
      path: pathname,
      query,
      headers: { ...headers, host },
      body,
    });
    return signed.headers;
  };
}
