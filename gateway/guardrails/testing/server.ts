import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Loose } from '../../../testing/clients.ts';

const RESULTS: Loose = {
  'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
  'tools/list': { tools: ['act', 'other'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
};

/** A modern HTTP server whose tools give whatever `act` makes of their `params`. Resolves to its URL. */
export async function modernServer(act: (params: Loose) => object | Promise<object>) {
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { id, method, params } = JSON.parse(await text(request));
    const result = method === 'tools/call' ? await act(params) : RESULTS[method];
    const body = result
      ? { result: { resultType: 'complete', ...result } }
      : { error: { code: -32_601, message: '?' } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
  }
  const listener = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  return `http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`;
}
