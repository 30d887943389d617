// The official SDKs' clients, which share no code with Cortex.
import {
  Client as ClientV2,
  SSEClientTransport as SseV2,
  StreamableHTTPClientTransport as HttpV2,
} from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport as SseV1 } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { tokenOf } from './cortex.ts';

/** Test code reads results freely. */
export type Loose = ReturnType<typeof JSON.parse>;

export const CLIENT_KINDS = ['v1', 'v1 over sse', 'v2 modern', 'v2 legacy', 'v2 over sse'] as const;
export type ClientKind = (typeof CLIENT_KINDS)[number];

interface Options {
  as?: string;
  /** Answers to the server's questions. Each that is given is declared as a capability. */
  elicit?: (params: Loose) => unknown;
  sample?: (params: Loose) => unknown;
  roots?: () => unknown;
  fetch?: typeof fetch;
}

export type TestClient = Awaited<ReturnType<typeof connect>>;

function sdkOf(kind: ClientKind, { elicit, sample, roots }: Options) {
  const v1 = kind.startsWith('v1');
  const capabilities = {
    elicitation: elicit && { form: {}, url: {} },
    sampling: sample && {},
    roots: roots && { listChanged: true },
  };
  const info = { name: 'test', version: '1' };
  const versionNegotiation = { mode: kind === 'v2 modern' ? { pin: '2026-07-28' } : 'legacy' } as const;
  const sdk: Loose = v1
    ? new ClientV1(info, { capabilities })
    : new ClientV2(info, { capabilities, versionNegotiation });
  const handlers = [
    [elicit, ElicitRequestSchema, 'elicitation/create'],
    [sample, CreateMessageRequestSchema, 'sampling/createMessage'],
    [roots, ListRootsRequestSchema, 'roots/list'],
  ] as const;
  for (const [handler, schema, method] of handlers) {
    if (handler) sdk.setRequestHandler(v1 ? schema : method, (request: Loose) => handler(request.params));
  }
  return sdk;
}

/** A program that speaks stdio. */
export interface Launch {
  command: string;
  args: string[];
  cwd?: string;
  env?: Record<string, string>;
}

function transportTo(kind: ClientKind, url: string | Launch, { as, fetch }: Options) {
  const [v1, sse] = [kind.startsWith('v1'), kind.endsWith('sse')];
  if (typeof url !== 'string') return new (v1 ? StdioV1 : StdioV2)({ ...url, stderr: 'ignore' });
  const options = { fetch, requestInit: { headers: as ? { authorization: `Bearer ${tokenOf(as)}` } : undefined } };
  const Transport = sse ? (v1 ? SseV1 : SseV2) : v1 ? HttpV1 : HttpV2;
  return new Transport(new URL(sse ? url.replace(/mcp$/, 'sse') : url), options);
}

export async function connect(kind: ClientKind, url: string | Launch, answers: Options = {}) {
  const v1 = kind.startsWith('v1');
  const sdk = sdkOf(kind, answers);
  const heard: Loose[] = [];
  sdk.fallbackNotificationHandler = async (notification: Loose) => void heard.push(notification);

  await sdk.connect(transportTo(kind, url, answers));

  const call = (name: string, args: object = {}, extra?: object): Promise<Loose> =>
    v1 ? sdk.callTool({ name, arguments: args }, undefined, extra) : sdk.callTool({ name, arguments: args }, extra);
  const text = async (name: string, args?: object, extra?: object): Promise<string> =>
    (await call(name, args, extra)).content[0].text;
  return {
    sdk,
    heard,
    call,
    text,
    json: async (name: string, args?: object): Promise<Loose> => JSON.parse(await text(name, args)),
    tools: async (): Promise<string[]> => (await sdk.listTools()).tools.map((tool: Loose) => tool.name),
    [Symbol.asyncDispose]: (): Promise<void> => sdk.close(),
  };
}
