// Serves /healthz, /readyz and /metrics for a process that follows the API server.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { PROMETHEUS_CONTENT_TYPE, prometheusText } from './metrics.ts';

export type Answer = [status: number, body: string, type?: string];

async function answer(path: string | undefined, ready: boolean): Promise<Answer | undefined> {
  if (path === '/metrics') return [200, await prometheusText(), PROMETHEUS_CONTENT_TYPE];
  if (path === '/readyz' && !ready) return [503, 'the API server has not answered\n'];
  return path === '/readyz' || path === '/healthz' ? [200, 'ok\n'] : undefined;
}

export async function serveProbes(
  address: { host: string; port: number },
  isReady: () => boolean,
  otherPaths?: (request: IncomingMessage) => Answer | undefined,
): Promise<Server> {
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0], isReady())
      .then((known): Answer => known ?? otherPaths?.(request) ?? [404, 'not found\n'])
      .then(
        ([status, body, type = 'text/plain']) => response.writeHead(status, { 'content-type': type }).end(body),
        () => response.writeHead(500).end(),
      );
  });
  await once(server.listen(address), 'listening');
  return server;
}
