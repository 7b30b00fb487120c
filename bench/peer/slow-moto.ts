import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { DescribeImagesCommand, DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { IAMClient, ListUsersCommand } from '@aws-sdk/client-iam';
import { present } from '../../lib/aws/failures.ts';
import { until } from '../installation.ts';
import { OFFLINE } from '../offline.ts';

const LATENCY_MS = 50;

export interface SlowMoto {
  url: string;
  image: string;
  /** The action of each call through the proxy. */
  calls: string[];
  /** Asked of moto itself, past the proxy. */
  census(): Promise<{ instances: number; users: number }>;
}

async function listening(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** A fresh moto, warmed up, behind a proxy that counts calls and delays each. */
export async function withSlowMoto<Result>(use: (moto: SlowMoto) => Promise<Result>): Promise<Result> {
  const placeholder = createServer();
  const port = await listening(placeholder);
  await once(placeholder.close(), 'close');
  const moto = spawn('moto_server', ['-H', '127.0.0.1', '-p', `${port}`], { env: OFFLINE, stdio: 'ignore' });
  await once(moto, 'spawn');

  const calls: string[] = [];
  const proxy = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    calls.push(new URLSearchParams(body.toString()).get('Action') ?? 'other');
    await sleep(LATENCY_MS);
    const { method, url: path, headers } = incoming;
    request({ host: '127.0.0.1', port, method, path, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    )
      .on('error', () => outgoing.destroy())
      .end(body);
  });
  const direct = {
    endpoint: `http://127.0.0.1:${port}`,
    region: 'us-east-1',
    credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' },
  };
  const [ec2, iam] = [new EC2Client(direct), new IAMClient(direct)];
  const census: SlowMoto['census'] = async () => ({
    instances: (await ec2.send(new DescribeInstancesCommand())).Reservations?.length ?? 0,
    users: (await iam.send(new ListUsersCommand())).Users?.length ?? 0,
  });
  try {
    await until(() => census().then(Boolean, () => false), 200);
    const { Images = [] } = await ec2.send(new DescribeImagesCommand({ Owners: ['amazon'] }));
    const image = present(Images.find((each) => each.Architecture === 'x86_64' && !each.Platform)?.ImageId, 'image');
    return await use({ url: `http://127.0.0.1:${await listening(proxy)}`, image, calls, census });
  } finally {
    proxy.close();
    proxy.closeAllConnections();
    moto.kill();
  }
}
