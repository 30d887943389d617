// A lean MCP client, so that the load costs less than what it measures.
import { createParser } from 'eventsource-parser';
import { Pool } from 'undici';

export interface Result {
  content?: { text: string }[];
  contents?: { text: string }[];
  messages?: { content: { text: string } }[];
  tools?: unknown[];
  structuredContent?: { tools: { name: string }[] };
}

interface Reply {
  id?: number | null;
  result?: Result;
  error?: { code: number; message: string };
}

export interface Params {
  name?: string;
  uri?: string;
  arguments?: object;
}

export interface Client {
  request(method: string, params: Params): Promise<Result>;
  close(): Promise<void>;
}

/** `sse` is the transport of 2024, and `once` a message with no handshake. */
export type Dialect = 'legacy' | 'modern' | 'sse' | 'once';

/** A proper JSON-RPC error, as opposed to a reply that is wrong. */
export class ErrorReply extends Error {
  readonly code: number;

  constructor({ code, message }: NonNullable<Reply['error']>) {
    super(message);
    this.code = code;
  }
}

export const HELLO = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

function resultOf(reply: Reply, id: number): Result {
  if (reply.error && (reply.id ?? id) === id) throw new ErrorReply(reply.error);
  if (reply.id !== id || !reply.result) throw new Error(`wrong reply to ${id}: ${JSON.stringify(reply).slice(0, 300)}`);
  return reply.result;
}

/** Opens the 2024 stream, and resolves to the path that takes messages. */
async function openStream(
  pool: Pool,
  path: string,
  headers: Record<string, string>,
  heard: (reply: Reply) => void,
): Promise<string> {
  const { body } = await pool.request({ method: 'GET', path, headers: { ...headers, accept: 'text/event-stream' } });
  return new Promise((resolve, reject) => {
    const parser = createParser({
      onEvent: ({ event, data }) => (event === 'endpoint' ? resolve(data) : heard(JSON.parse(data) as Reply)),
    });
    body.setEncoding('utf8').on('data', (chunk: string) => parser.feed(chunk));
    body.on('error', reject).on('end', () => reject(new Error('the stream ended')));
  });
}

/** A modern client with several `credentials` sends each in turn. */
export async function connect(
  url: string,
  dialect: Dialect,
  own: Record<string, string> = {},
  credentials: string[] = [],
): Promise<Client> {
  const { origin, pathname, search } = new URL(url);
  const pool = new Pool(origin, { bodyTimeout: 0 });
  const headers: Record<string, string> = {
    ...own,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  // A Map would keep every reply alive until the next full collection, which slows the load.
  const waiting: Record<string, (reply: Reply) => void> = {};
  const path =
    dialect === 'sse'
      ? await openStream(pool, pathname, own, (reply) => waiting[`${reply.id}`]?.(reply))
      : pathname + search;
  let lastId = 0;

  async function post(message: object, more?: Record<string, string | undefined>): Promise<string> {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    const response = await pool.request({ method: 'POST', path, headers: { ...headers, ...more }, body });
    const session = response.headers['mcp-session-id'];
    if (session) headers['mcp-session-id'] = String(session);
    const text = await response.body.text();
    return text.startsWith('{') ? text : text.slice(text.lastIndexOf('\ndata: {"') + 7);
  }

  async function exchange(id: number, method: string, params: Params): Promise<Reply> {
    if (dialect === 'modern') {
      const mirrored = {
        'mcp-protocol-version': '2026-07-28',
        'mcp-method': method,
        'mcp-name': params.name ?? params.uri,
        authorization: credentials[id % credentials.length] ?? own.authorization,
      };
      return JSON.parse(await post({ id, method, params: { ...params, _meta: ENVELOPE } }, mirrored)) as Reply;
    }
    if (dialect !== 'sse') return JSON.parse(await post({ id, method, params })) as Reply;
    const heard = new Promise<Reply>((resolve) => (waiting[id] = resolve));
    const [reply] = await Promise.all([heard, post({ id, method, params })]);
    delete waiting[id];
    return reply;
  }

  const request: Client['request'] = async (method, params) => {
    const id = ++lastId;
    return resultOf(await exchange(id, method, params), id);
  };

  if (dialect === 'legacy' || dialect === 'sse') {
    await request('initialize', HELLO as object);
    headers['mcp-protocol-version'] = HELLO.protocolVersion;
    await post({ method: 'notifications/initialized' });
  }
  return { request, close: () => pool.destroy() };
}

export const endpointOf = (origin: string, dialect: Dialect): string =>
  `${origin}/${dialect === 'sse' || dialect === 'once' ? 'sse' : 'mcp'}`;
