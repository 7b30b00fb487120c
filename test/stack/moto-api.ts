import pLimit, { type LimitFunction } from 'p-limit';

export type Place = { account: string; region: string };

const PROTOCOLS = {
  dynamodb: ['DynamoDB_20120810', '1.0', 'dynamodb'],
  streams: ['DynamoDBStreams_20120810', '1.0', 'dynamodb'],
  sqs: ['AmazonSQS', '1.0', 'sqs'],
  logs: ['Logs_20140328', '1.1', 'logs'],
  events: ['AWSEvents', '1.1', 'events'],
};

/** What the rig itself asks of moto, in the part of AWS's own services. */
export class Moto {
  readonly url: string;
  /** moto is not safe among its threads, so each service takes one request at a time. */
  readonly #turns = new Map<string, LimitFunction>();

  constructor(url: string) {
    this.url = url;
  }

  post(path: string, headers: Record<string, string>, body: string): Promise<{ status: number; text: string }> {
    const service = headers.authorization!.split('/')[3]!;
    if (!this.#turns.has(service)) this.#turns.set(service, pLimit(1));
    return this.#turns.get(service)!(async () => {
      const response = await fetch(this.url + path, { method: 'POST', headers, body });
      return { status: response.status, text: await response.text() };
    });
  }

  async call({ account, region }: Place, service: keyof typeof PROTOCOLS, action: string, input: object): Promise<any> {
    const [prefix, version, signingName] = PROTOCOLS[service];
    const headers = {
      authorization: `AWS4-HMAC-SHA256 Credential=rig/20300101/${region}/${signingName}/aws4_request, SignedHeaders=host, Signature=0`,
      'content-type': `application/x-amz-json-${version}`,
      'x-amz-target': `${prefix}.${action}`,
      'x-moto-account-id': account,
    };
    const { status, text } = await this.post('/', headers, JSON.stringify(input));
    if (status !== 200) throw new Error(`${service} ${action}: ${text}`);
    return JSON.parse(text || '{}');
  }

  /** Receives and removes all that a queue holds. */
  async drain(place: Place, QueueUrl: string): Promise<any[]> {
    const { Messages = [] } = await this.call(place, 'sqs', 'ReceiveMessage', { QueueUrl, MaxNumberOfMessages: 10 });
    if (Messages.length === 0) return [];
    await this.remove(place, QueueUrl, Messages);
    return [...Messages.map(({ Body }) => JSON.parse(Body)), ...(await this.drain(place, QueueUrl))];
  }

  async remove(place: Place, QueueUrl: string, messages: any[]): Promise<void> {
    const Entries = messages.map(({ ReceiptHandle }, at) => ({ Id: String(at), ReceiptHandle }));
    if (Entries.length > 0) await this.call(place, 'sqs', 'DeleteMessageBatch', { QueueUrl, Entries });
  }
}
