// A client that writes its own bytes, for what no SDK would send or show.
import { createParser } from 'eventsource-parser';
import { request } from 'undici';
import type { Loose } from './clients.ts';
import { tokenOf } from './cortex.ts';

type Headers = Record<string, string | undefined>;

export const bearer = (workspace?: string): Headers => ({ authorization: workspace && `Bearer ${tokenOf(workspace)}` });

/** `messages` fills as they come, and `text` resolves with the last one as it was written. */
export async function open(
  url: string,
  body?: object | string | Buffer,
  headers: Headers = {},
  method = body ? 'POST' : 'GET',
) {
  const abort = new AbortController();
  const response = await request(url, {
    method,
    signal: abort.signal,
    headers: { accept: 'application/json, text/event-stream', 'content-type': body && 'application/json', ...headers },
    body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
  });
  const texts: string[] = [];
  const messages: Loose[] = [];
  const take = (data: string) => {
    texts.push(data);
    if (/^[[{]/.test(data)) messages.push(JSON.parse(data));
  };
  async function read() {
    if (response.headers['content-type'] !== 'text/event-stream') return take(await response.body.text());
    const parser = createParser({ onEvent: ({ data }) => take(data) });
    for await (const chunk of response.body.setEncoding('utf8')) parser.feed(chunk);
  }
  const text = read().then(
    () => texts.at(-1) ?? '',
    () => '',
  );
  const close = () => abort.abort();
  return {
    status: response.statusCode,
    headers: response.headers,
    texts,
    messages,
    text,
    close,
    [Symbol.dispose]: close,
  };
}

export async function post(url: string, body: object | string | Buffer, headers: Headers = {}) {
  const response = await open(url, body, headers);
  const text = await response.text;
  return { ...response, text, ...response.messages.at(-1) };
}

export const rpc = (method: string, params: object = {}, id: unknown = 1) => ({ jsonrpc: '2.0', id, method, params });
export const toolCall = (name: string, args: object = {}, id: unknown = 1) =>
  rpc('tools/call', { name, arguments: args }, id);

/** The body and headers of a modern request. */
export function modern({ method, params, id }: Loose, capabilities = {}, headers: Headers = {}): [object, Headers] {
  const version = '2026-07-28';
  const envelope = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  };
  return [
    rpc(method, { ...params, _meta: { ...params._meta, ...envelope } }, id),
    {
      'mcp-protocol-version': version,
      'mcp-method': method,
      'mcp-name': params.name ?? params.uri ?? params.taskId,
      ...headers,
    },
  ];
}

/** Resolves to the headers of a new legacy session. */
export async function session(url: string, headers: Headers = {}, params: object = {}): Promise<Headers> {
  const hello = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'wire', version: '1' },
    ...params,
  };
  const response = await post(url, rpc('initialize', hello), headers);
  return { ...headers, 'mcp-session-id': response.headers['mcp-session-id'] };
}
