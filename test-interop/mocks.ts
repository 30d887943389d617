// The web services that the servers use: a page to browse, and a small Grafana.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

export async function serve(listener: (...exchange: Parameters<RequestListener>) => unknown): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export const PAGE = await serve((_request, response) => {
  response.setHeader('content-type', 'text/html');
  response.end(
    '<title>Shop</title><link rel="icon" href="data:,"><button onclick="this.innerText=`Bought`">Buy</button>',
  );
});

const dashboard = { id: 1, uid: 'shop', title: 'Shop', panels: [{ id: 1, title: 'Orders', type: 'stat' }] };
const GRAFANA_API: Record<string, object> = {
  '/api/frontend/settings': { buildInfo: { version: '12.0.0' } },
  '/api/search': [{ id: 1, uid: 'shop', title: 'Shop', type: 'dash-db', url: '/d/shop' }],
  '/api/dashboards/uid/shop': { dashboard, meta: { slug: 'shop' } },
  '/api/datasources': [{ id: 1, uid: 'metrics', name: 'Metrics', type: 'prometheus' }],
};

export const GRAFANA = await serve((request, response) => {
  const body = GRAFANA_API[URL.parse(request.url!, 'http://grafana')!.pathname];
  response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' });
  response.end(JSON.stringify(body ?? { message: 'Not found' }));
});
