// Two gateway replicas in the test's own process, on one store, with people who bring their provider's JWTs.
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { mcpServer } from '../../../crds/mcp-server.ts';
import { table, testSidecar, workspace } from '../../../guardrails-sidecar/testing/tables.ts';
import { listen } from '../../../mcp/server/http/app.ts';
import { clusterTarget, compileServer } from '../../../routes/compile.ts';
import { hashToken } from '../../../routes/credentials.ts';
import { resolved } from '../../../routes/problem.ts';
import { temporaryFolder, temporaryStore } from '../../../store/testing/temporary.ts';
import type { Loose } from '../../../testing/clients.ts';
import { server, tokenOf } from '../../../testing/cortex.ts';
import { freePort } from '../../../testing/port.ts';
import { browserOf, startProvider } from '../../../testing/provider.ts';
import { modern, post, rpc, toolCall } from '../../../testing/wire.ts';
import { Gateway } from '../../gateway.ts';
import { internalApp } from '../../http/internal.ts';
import { publicApp } from '../../http/public.ts';
import { LOGINS } from '../records.ts';
import { SignJWT } from 'jose';

const ADDRESSES = ['127.0.0.2', '127.0.0.3'];

/** Each Secret's key is its own value. */
export function routeTo(spec: object, name = 's'): Loose {
  const resource = mcpServer.parse(server(name, spec));
  const readSecret = ({ key }: Loose) => resolved(key);
  return (compileServer(resource, { target: clusterTarget(resource), key: 'key', readSecret }) as Loose).value;
}

export const linkIn = ({ result }: Loose): string => /http\S+/.exec(result.content[0].text)![0];

export async function twoReplicas(route: Loose, access: object = {}) {
  const [provider, sidecar, folder, internalPort] = [
    await startProvider(),
    await testSidecar([]),
    temporaryFolder(),
    await freePort(),
  ];
  onTestFinished(provider.stop);
  const logged: Loose[] = [];
  const log = pino({ level: 'debug' }, { write: (line) => void logged.push(JSON.parse(line)) });
  const [gateways, origins]: [Gateway[], string[]] = [[], []];
  for (const address of ADDRESSES) {
    const store = await temporaryStore(folder);
    const gateway = new Gateway({ log, store, sidecar: `127.0.0.1:${sidecar.port}`, self: { address, internalPort } });
    gateway.network.endpointsOf = (service) => {
      const pods = service === 'agentgateway' ? ADDRESSES : ['127.0.0.1'];
      return { ready: pods, all: pods };
    };
    const [{ app: internal }, app] = [
      internalApp(gateway, () => undefined),
      await publicApp(gateway, { ownHosts: [], unready: () => undefined, console: { clientConfigs: () => [] } }),
    ];
    onTestFinished(() => Promise.all([gateway.close(), app.close(), internal.close()]).then(() => {}));
    await listen(internal, { host: address, port: internalPort });
    origins.push(`http://127.0.0.1:${await listen(app, { host: '127.0.0.1', port: 0 })}`);
    gateways.push(gateway);
  }
  const granted = { ...workspace, grants: [{ name: '*' }] };
  const routes = {
    ...table(route),
    access: { hosts: [], origins: [], origin: origins[0], oidc: provider.route, ...access },
    workspaces: [
      { ...granted, name: 'ci', uid: '1/a', tokenHash: hashToken(tokenOf('ci')) },
      { ...granted, name: 'team', oidc: { groups: ['staff'] } },
    ] as Loose[],
  };
  function update(changes: object = {}) {
    for (const part of [sidecar, ...gateways]) part.update({ ...Object.assign(routes, changes) });
  }
  update();

  /** `ci` is a workspace, and any other name a person. */
  async function tokenFor(name: string) {
    if (name === 'ci') return tokenOf(name);
    const jwt = new SignJWT({
      iss: provider.issuer,
      aud: provider.route.audience,
      sub: name,
      groups: ['staff'],
      email: `${name}@example.com`,
      email_verified: true,
    });
    return jwt
      .setIssuedAt()
      .setExpirationTime('1h')
      .setProtectedHeader({ alg: 'RS256', kid: 'only' })
      .sign(provider.privateKey);
  }
  const tokens = new Map<string, Promise<string>>();
  const headersOf = async (name: string) => ({
    authorization: `Bearer ${await tokens.getOrInsertComputed(name, tokenFor)}`,
  });
  const send = async (name: string, request: object, at = 0, capabilities = {}) =>
    post(`${origins[at]}/mcp`, ...modern(request, capabilities, await headersOf(name)));
  const call = (name: string, tool: string, at = 0) => send(name, toolCall(`s_${tool}`), at);
  const logins = (at = 0) => gateways[at]!.store.entries(LOGINS);
  /** Resolves when both replicas have the same records. */
  const agreed = () => expect.poll(() => logins(1)).toEqual(logins(0));

  /** Opens the link as its own caller, who has an account of the same name at the server. */
  async function follow(name: string, link: string, until?: string) {
    const browser = browserOf(name);
    await browser.visit(link);
    const form = { action: 'connect', ...(name === 'ci' && { token: tokenOf(name) }) };
    const page = await browser.visit(link, { form, until });
    await agreed();
    return { browser, page };
  }

  return {
    gateways,
    origins,
    routes,
    logged,
    update,
    headersOf,
    send,
    call,
    follow,
    logins,
    agreed,
    logIn: async (name: string) => follow(name, linkIn(await call(name, 'whoami'))),
    text: async (name: string, tool: string, at = 0) => {
      const { result, error } = await call(name, tool, at);
      return error?.message ?? result.content[0].text;
    },
    tools: async (name: string, at = 0) =>
      (await send(name, rpc('tools/list'), at)).result.tools.map((tool: Loose) => tool.name),
    audited: (event: string) => logged.filter(({ audit, msg }) => audit && msg === event),
    /** Changes every stored login. */
    async edit(change: (login: Loose) => object) {
      for (const [key] of logins())
        await gateways[0]!.store.update(LOGINS, key, (login) => ({ ...login!, ...change(login) }));
      await agreed();
    },
  };
}
