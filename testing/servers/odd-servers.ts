// Small servers with one tool, `act`, whose odd answers a test writes itself.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Loose } from '../clients.ts';

export const HELLO = {
  protocolVersion: '2025-11-25',
  capabilities: { tools: {}, resources: { subscribe: true } },
  serverInfo: { name: 's', version: '1' },
};
const RESULTS: Loose = { initialize: HELLO, 'tools/list': { tools: [{ name: 'act' }] } };

/** A legacy HTTP server. `odd` answers some requests its own way, and returns whether it did. */
export async function mock(
  odd: (message: Loose, response: ServerResponse, request: IncomingMessage) => unknown,
  { sessions = true } = {},
) {
  const seen: string[] = [];
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const message = JSON.parse((await text(request)) || JSON.stringify({ method: request.method }));
    seen.push(message.method);
    response.setHeader('content-type', 'application/json');
    if (sessions) response.setHeader('mcp-session-id', 'one');
    if (odd(message, response, request)) return;
    if (message.id === undefined) return void response.writeHead(request.method === 'POST' ? 202 : 405).end();
    const result = RESULTS[message.method];
    response.end(
      JSON.stringify({
        jsonrpc: '2.0',
        id: message.id,
        ...(result ? { result } : { error: { code: -32_601, message: '?' } }),
      }),
    );
  }
  const listener = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  const count = (method: string) => seen.filter((one) => one === method).length;
  return { url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`, count };
}

/** A legacy stdio server, whose `handle` is given as source. */
export const scripted = (handle: string) => [
  process.execPath,
  '-e',
  `const results = ${JSON.stringify(RESULTS)}, state = { calls: 0 };
   const send = (id, body) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
   require('readline').createInterface(process.stdin).on('line', (line) => {
     const message = JSON.parse(line), { id, method, params } = message;
     if (id === undefined) return;
     ${handle};
     send(id, results[method] ? { result: results[method] } : { error: { code: -32601, message: '?' } });
   })`,
];
