// The official SDK's client, through Traefik.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { connect, type ClientKind, type TestClient } from '../../testing/clients.ts';
import { eventually } from '../harness/eventually.ts';
import { ingress, type Stored } from '../harness/index.ts';
import type { Namespace } from './namespace.ts';

export const PUBLIC_HOST = 'cortex.localhost';

export async function tokenOf(namespace: Namespace, workspace: string): Promise<string> {
  return Buffer.from((await namespace.get('secret', `ws-${workspace}`)).data.token, 'base64').toString();
}

export async function connectAs(
  namespace: Namespace,
  workspace: string,
  url = `http://${PUBLIC_HOST}/mcp`,
): Promise<Client & AsyncDisposable> {
  // Traefik takes up a route a moment after it is stored, and tells nobody.
  await eventually(`Traefik to route ${url}`, async () => {
    const response = await ingress.fetch(url, { method: 'POST', signal: AbortSignal.timeout(2000) });
    const text = await response.text();
    if (response.status >= 500 || text.startsWith('404 page not found')) throw new Error(text);
  });
  const requestInit = { headers: { authorization: `Bearer ${await tokenOf(namespace, workspace)}` } };
  const client = new Client({ name: 'e2e', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { fetch: ingress.fetch, requestInit }));
  return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
}

/** Connects a client of either SDK and era. */
export function connectWith(kind: ClientKind, url: string, token: string): Promise<TestClient> {
  return connect(kind, url, {
    fetch(target, init) {
      const headers = { ...Object.fromEntries(new Headers(init?.headers)), authorization: `Bearer ${token}` };
      return ingress.fetch(target, { ...init, headers });
    },
  });
}

/** The text of a tool's result. A result that is an error rejects, like an error of the protocol. */
export async function callText(client: Client, name: string, args: Record<string, unknown> = {}): Promise<string> {
  const result: Stored = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.content[0].text;
}

export async function toolNames(client: Client): Promise<string[]> {
  return (await client.listTools()).tools.map((tool) => tool.name);
}
