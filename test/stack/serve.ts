import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export type Reply = { status: number; text: string; headers?: Record<string, string> };
export type Served = { url: string; close(): void };

/** A loopback server. What the handler throws is reported, and answered with a 502. */
export async function serve(
  handle: (request: IncomingMessage, body: string) => Promise<Reply>,
  report: (fault: string) => void,
): Promise<Served> {
  const server = createServer(async (request, response) => {
    const reply = await handle(request, await text(request)).catch((error): Reply => {
      report(String(error));
      return { status: 502, text: JSON.stringify({ message: String(error) }) };
    });
    response.writeHead(reply.status, reply.headers).end(reply.text);
  });
  // A client whose idle connection is closed under it would see a lost request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => void server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}
