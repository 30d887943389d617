// Replicas in the test's own process, on one store and one provider, and a client that writes its own OAuth requests.
import { hash, randomBytes } from 'node:crypto';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { route, table, testSidecar, workspace } from '../../../guardrails-sidecar/testing/tables.ts';
import { listen } from '../../../mcp/server/http/app.ts';
import { hashToken } from '../../../routes/credentials.ts';
import type { RouteTable, ServerRoute } from '../../../routes/table.ts';
import { temporaryFolder, temporaryStore } from '../../../store/testing/temporary.ts';
import type { Loose } from '../../../testing/clients.ts';
import { browserOf, startProvider, type Visit } from '../../../testing/provider.ts';
import { post, rpc } from '../../../testing/wire.ts';
import { Gateway } from '../../gateway.ts';
import { publicApp } from '../../http/public.ts';

/** No test follows a redirect to it. */
export const REDIRECT = 'http://127.0.0.1:1/callback';

export const formIn = ({ text }: Visit) => /name="form" value="([^"]+)"/.exec(text)![1]!;

export async function startInstall(
  options: { refreshTokens?: boolean | 'with consent'; access?: object; oidc?: object } = {},
) {
  const [provider, folder] = [await startProvider(options), temporaryFolder()];
  onTestFinished(provider.stop);
  const servers = ['a', 'oauth', 'console'].map((name): ServerRoute => ({ ...route(name), forwardIdentity: true }));
  const sidecar = await testSidecar(servers);
  const lines: Loose[] = [];
  const log = pino({ level: 'debug' }, { write: (line) => lines.push(JSON.parse(line)) });
  const workspaces = ['staff', 'admins'].map((name) => ({
    ...workspace,
    name,
    tokenHash: hashToken(`token-of-${name}`),
    grants: [{ name: '*' }],
    oidc: { groups: [name] },
    portHosts: [`${name}.apps.test`],
  }));

  let routes: RouteTable | undefined;
  /** The first replica's address is the install's. */
  async function replica() {
    const gateway = new Gateway({ log, store: await temporaryStore(folder), sidecar: `127.0.0.1:${sidecar.port}` });
    const app = await publicApp(gateway, { ownHosts: [], unready: () => undefined });
    onTestFinished(() => Promise.all([gateway.close(), app.close()]).then(() => {}));
    const origin = `http://127.0.0.1:${await listen(app, { host: '127.0.0.1', port: 0 })}`;
    const access = { hosts: [], origins: [], origin, oidc: { ...provider.route, ...options.oidc }, ...options.access };
    gateway.update((routes ??= { ...table(...servers), access, workspaces }));
    return { gateway, origin };
  }
  const audit = (event: string) => lines.filter((line) => line.audit && line.msg === event);
  return { ...(await replica()), replica, provider, folder, lines, audit };
}

export async function send(url: string, fields: Record<string, string> | string, headers = {}): Promise<Loose> {
  const json = typeof fields === 'string';
  const response = await fetch(url, {
    method: 'POST',
    body: json ? fields : new URLSearchParams(fields),
    headers: json ? { 'content-type': 'application/json', ...headers } : headers,
  });
  return { status: response.status, ...((await response.json()) as object) };
}

export const register = (origin: string, metadata: object = {}) =>
  send(`${origin}/oauth/register`, JSON.stringify({ client_name: 'Agent', redirect_uris: [REDIRECT], ...metadata }));

export const ping = (url: string, token: string) => post(url, rpc('ping'), { authorization: `Bearer ${token}` });

export async function clientAt(origin: string, id?: string) {
  const client_id: string = id ?? (await register(origin)).client_id;
  const code_verifier = randomBytes(32).toString('base64url');
  const pkce = { code_challenge: hash('sha256', code_verifier, 'base64url'), code_challenge_method: 'S256' };
  const link = (more = {}) =>
    `${origin}/oauth/authorize?${new URLSearchParams({ response_type: 'code', client_id, redirect_uri: REDIRECT, state: 'a&b', ...pkce, ...more }).toString()}`;

  async function answer(browser: ReturnType<typeof browserOf>, more = {}, answer = 'allow') {
    const form = { form: formIn(await browser.visit(link(more))), answer };
    const { url } = await browser.visit(`${origin}/oauth/authorize`, { form, until: REDIRECT });
    return Object.fromEntries(new URL(url).searchParams) as Loose;
  }
  const redeem = (code: string, more = {}, at = origin) =>
    send(`${at}/oauth/token`, { grant_type: 'authorization_code', client_id, code, code_verifier, ...more });
  const refresh = ({ refresh_token }: Loose, at = origin, more = {}) =>
    send(`${at}/oauth/token`, { grant_type: 'refresh_token', client_id, refresh_token, ...more });
  const logIn = async (browser = browserOf('ada'), more = {}) => redeem((await answer(browser, more)).code);
  return { id: client_id, link, answer, redeem, refresh, logIn };
}
