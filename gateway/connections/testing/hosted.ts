// A hosted MCP server behind a real OAuth provider, which rotates refresh tokens and revokes a grant when one is reused.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import type { Loose } from '../../../testing/clients.ts';

export interface HostedOptions {
  era?: 'legacy' | 'modern';
  /** Applications that the provider knows from the start. With any, it registers no other. */
  clients?: object[];
  /** Whether anyone may list the tools, so that only a call needs a token. */
  openLists?: boolean;
  host?: string;
  tls?: { key: string; cert: string };
}

export type Hosted = Awaited<ReturnType<typeof startHosted>>;

const YEAR = 365 * 86_400;
const { privateKey } = await generateKeyPair('RS256', { extractable: true });

async function listening({ host = '127.0.0.1', tls }: HostedOptions, serve: RequestListener) {
  const listener = (tls ? createTlsServer(tls, serve) : createServer(serve)).listen(0, host);
  await once(listener, 'listening');
  const origin = `${tls ? 'https' : 'http'}://${host}:${(listener.address() as AddressInfo).port}`;
  return { origin, stop: () => listener.close().closeAllConnections() };
}

async function providerAt(issuer: string, url: string, { clients }: HostedOptions, state: { lifeSeconds: number }) {
  const life = () => state.lifeSeconds;
  return new Provider(issuer, {
    clients,
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ['of the test'] },
    scopes: ['openid', 'offline_access', 'read', 'write'],
    findAccount: (_: unknown, accountId: string) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      registration: { enabled: !clients },
      clientCredentials: { enabled: true },
      resourceIndicators: { defaultResource: () => url, getResourceServerInfo: () => ({ scope: 'read write' }) },
    },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    clockTolerance: 0,
    ttl: {
      AccessToken: life,
      ClientCredentials: life,
      Interaction: 600,
      RefreshToken: YEAR,
      Grant: YEAR,
      Session: YEAR,
    },
  });
}

function resultOf({ method, params }: Loose, account: string | undefined, era: string) {
  const about = {
    capabilities: { tools: {} },
    serverInfo: { name: 'hosted', version: '1' },
    instructions: `For ${account}`,
  };
  if (method === 'initialize') return { protocolVersion: '2025-11-25', ...about };
  if (method === 'server/discover')
    return era === 'modern' ? { supportedVersions: ['2026-07-28'], ...about } : undefined;
  const names = ['whoami', 'write', 'half', ...(account ? [`only-${account}`] : [])];
  if (method === 'tools/list') return { tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) };
  return method === 'tools/call' ? { content: [{ type: 'text', text: `${params.name} by ${account}` }] } : undefined;
}

/** `write` needs that scope. `half` runs and is then refused, as when a server passes on the 401 of an API behind it. */
export async function startHosted(options: HostedOptions = {}) {
  const { era = 'legacy', openLists } = options;
  const state = { lifeSeconds: 3600, providerDown: false, metadata: {} as object, metadataUrl: '' };
  const seen = {
    /** Every token and code that the provider has given out. */
    issued: [] as string[],
    grants: [] as string[],
    registrations: 0,
    /** The tools that ran. */
    ran: [] as string[],
    /** The accounts that each session was used by. */
    sessions: new Map<string, Set<string | undefined>>(),
    /** The accounts whose event streams are open. */
    streams: [] as (string | undefined)[],
  };
  const refused = new Set<string>();
  const authority = await listening(options, (request, response) =>
    state.providerDown ? response.writeHead(503).end() : void provider.callback()(request, response),
  );
  const server = await listening(options, (request, response) => void serve(request, response).catch(() => {}));
  const [issuer, url] = [authority.origin, `${server.origin}/mcp`];
  const provider: Loose = await providerAt(issuer, url, options, state);
  state.metadataUrl = `${server.origin}/metadata`;
  provider.on('registration_create.success', () => seen.registrations++);
  provider.on('grant.error', ({ oidc }: Loose) => seen.grants.push(`failed ${oidc.params?.grant_type}`));
  provider.on('grant.success', ({ body, oidc }: Loose) => {
    seen.grants.push(oidc.params.grant_type);
    seen.issued.push(...[body.access_token, body.refresh_token, oidc.params.code].filter(Boolean));
  });

  async function holderOf({ headers }: IncomingMessage) {
    const token = headers.authorization?.slice('Bearer '.length) ?? '';
    const found = (await provider.AccessToken.find(token)) ?? (await provider.ClientCredentials.find(token));
    if (found && !refused.has(token)) return { account: found.accountId ?? found.clientId, scope: found.scope ?? '' };
  }

  function challengeFor(message: Loose, holder: Loose): [number, string] | undefined {
    const tool = message.method === 'tools/call' ? message.params.name : undefined;
    if (!holder) return openLists && !tool ? undefined : [401, 'error="invalid_token"'];
    if (tool === 'write' && !holder.scope.includes('write')) return [403, 'error="insufficient_scope", scope="write"'];
    if (tool) seen.ran.push(tool);
    return tool === 'half' ? [401, 'error="invalid_token"'] : undefined;
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const send = (body: object, headers = {}) =>
      response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    if (request.url === '/metadata')
      return send({
        resource: server.origin,
        authorization_servers: [issuer],
        scopes_supported: ['read'],
        ...state.metadata,
      });
    if (!request.url?.startsWith('/mcp')) return response.writeHead(404).end();
    const [message, holder] = [JSON.parse((await text(request)) || '{}'), await holderOf(request)];
    const [status, error] = challengeFor(message, holder) ?? [];
    const challenge = { 'www-authenticate': `Bearer ${error}, resource_metadata="${state.metadataUrl}"` };
    // Some servers quote the token that they refuse.
    if (status) return response.writeHead(status, challenge).end(`No: ${request.headers.authorization}`);
    if (message.params?.arguments?.quote) {
      const content = [{ type: 'text', text: `The API refused ${request.headers.authorization}` }];
      return send({ jsonrpc: '2.0', id: message.id, result: { content, isError: true } });
    }
    return answer(request, response, { message, account: holder?.account, send });
  }

  function answer(request: IncomingMessage, response: ServerResponse, { message, account, send }: Loose) {
    const opens = message.method === 'initialize' && era === 'legacy';
    const session = opens ? randomUUID() : request.headers['mcp-session-id']?.toString();
    if (session) seen.sessions.getOrInsert(session, new Set()).add(account);
    if (request.method === 'GET') {
      seen.streams.push(account);
      response.on('close', () => seen.streams.splice(seen.streams.indexOf(account), 1));
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    }
    if (message.id === undefined) return response.writeHead(202).end();
    const result = resultOf(message, account, era);
    const outcome = result ? { result } : { error: { code: -32_601, message: 'Method not found' } };
    return send({ jsonrpc: '2.0', id: message.id, ...outcome }, opens ? { 'mcp-session-id': session } : {});
  }

  const stop = () => void [authority, server].map((one) => one.stop());
  return {
    url,
    issuer,
    privateKey,
    state,
    seen,
    /** The server stops taking the access tokens that there are now. */
    refuseTokens: () => seen.issued.forEach((token) => refused.add(token)),
    async revokeGrants() {
      for (const token of seen.issued) await (await provider.RefreshToken.find(token))?.destroy();
      this.refuseTokens();
    },
    [Symbol.dispose]: stop,
  };
}
