// Serves the operator's /healthz, /readyz and /metrics.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { PROMETHEUS_CONTENT_TYPE, prometheusText } from '../telemetry/metrics.ts';

type Answer = [status: number, body: string, type?: string];

async function answer(path: string | undefined, ready: boolean): Promise<Answer> {
  if (path === '/metrics') return [200, await prometheusText(), PROMETHEUS_CONTENT_TYPE];
  if (path === '/readyz' && !ready) return [503, 'the API server has not answered\n'];
  return path === '/readyz' || path === '/healthz' ? [200, 'ok\n'] : [404, 'not found\n'];
}

export async function serveProbes(address: { host: string; port: number }, isReady: () => boolean): Promise<Server> {
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0], isReady()).then(
      ([status, body, type = 'text/plain']) => response.writeHead(status, { 'content-type': type }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(address), 'listening');
  return server;
}
