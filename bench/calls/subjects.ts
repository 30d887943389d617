// Cortex and its peers. Each peer is set up as its own docs say, with logging as low as it goes.
import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import type { ServerRoute } from '../../routes/table.ts';
import { connect, endpointOf, type Client, type Dialect } from '../rig/client.ts';
import { bearer, startGateway, tokenOf, workspace } from '../rig/cortex.ts';
import { logIn, oidc } from '../rig/people.ts';
import { CORTEX, STDIO_SERVER, nextPort, start, until, type Env } from '../rig/processes.ts';
import type { Subject } from './measure.ts';

const peer = (name: string): string[] => [process.execPath, `bench/peers/node_modules/.bin/${name}`];

interface Way {
  dialect?: Dialect;
  prefix?: string;
  env?: Env;
  headers?: Env;
}

export async function through(
  { origin, processes }: { origin: string; processes: Subject['processes'] },
  name: string,
  { dialect = 'legacy', prefix = 'bench_', headers = bearer() }: Way = {},
): Promise<Subject> {
  return { name, processes, prefix, client: await connect(endpointOf(origin, dialect), dialect, headers) };
}

export const denying = (when: string) => ({ deny: [{ when, message: 'Not that.' }] });

/** The gateway as a company runs it: a person is logged in, and the install, the workspace and the server each have a rule. */
export async function fullGateway(servers: ServerRoute[], env?: Env): Promise<Subject> {
  const guardrails = denying('has(args.query) && args.query.contains("DROP TABLE")');
  const gateway = await startGateway({
    servers,
    oidc,
    workspaces: [workspace('bench', { oidc: { groups: ['staff'] }, guardrails })],
    guardrails: denying('annotations.destructiveHint && "contractors" in user.groups'),
    env,
  });
  const [authorization = ''] = await logIn(gateway.namespace, 1);
  return until('the login', () => through(gateway, 'Cortex gateway with sidecar', { headers: { authorization } }));
}

export async function subjectOf(
  name: string,
  command: (port: string) => string[],
  { dialect = 'legacy', prefix = '', env, headers = bearer() }: Way = {},
): Promise<Subject & { url: string }> {
  const port = nextPort();
  const [processes, url] = [[start(command(port), env)], `http://127.0.0.1:${port}/mcp`];
  const client = await until<Client>(name, async () => {
    const opened = await connect(url, dialect, headers);
    if ((await opened.request('tools/list', {})).tools?.length) return opened;
    await opened.close();
    return false;
  });
  return { name, processes, prefix, client, url };
}

export const adapter = (): ReturnType<typeof subjectOf> =>
  subjectOf('Cortex adapter', (port) => [...CORTEX, 'adapter', '--port', port, '--', ...STDIO_SERVER], {
    env: { CORTEX_TOKEN: tokenOf('bench') },
  });

export const bareRelay = (): Promise<Subject> =>
  subjectOf('Fastify and a pipe, with no checks', (port) => [
    process.execPath,
    `${import.meta.dirname}/bare-relay.ts`,
    port,
  ]);

export async function traefik(upstream: string): Promise<Subject> {
  const routers = { all: { rule: 'PathPrefix(`/`)', service: 'mcp' } };
  writeFileSync(
    '/run/traefik.yaml',
    stringify({ http: { routers, services: { mcp: { loadBalancer: { servers: [{ url: upstream }] } } } } }),
  );
  const subject = await subjectOf('Traefik, as a plain proxy', (port) => [
    'traefik',
    `--entryPoints.web.address=127.0.0.1:${port}`,
    '--providers.file.filename=/run/traefik.yaml',
    '--global.checkNewVersion=false',
  ]);
  return { ...subject, dropped: 0 };
}

export function mcpHub(upstream: string): Promise<Subject> {
  writeFileSync('/run/hub.json', JSON.stringify({ mcpServers: { bench: { url: `${upstream}/mcp` } } }));
  return subjectOf('mcp-hub', (port) => [...peer('mcp-hub'), '--port', port, '--config', '/run/hub.json'], {
    dialect: 'sse',
    prefix: 'bench__',
  });
}

export const supergateway = (): Promise<Subject> =>
  subjectOf('supergateway', (port) => [
    ...peer('supergateway'),
    ...`--outputTransport streamableHttp --stateful --logLevel none --port ${port} --stdio`.split(' '),
    STDIO_SERVER.join(' '),
  ]);

export const mcpProxy = (): Promise<Subject> =>
  subjectOf('mcp-proxy', (port) => [
    ...peer('mcp-proxy'),
    '--host',
    '127.0.0.1',
    '--port',
    port,
    '--no-eventStore',
    '--',
    ...STDIO_SERVER,
  ]);
