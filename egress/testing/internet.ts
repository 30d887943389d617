// The egress proxy, and a small internet for it: a nameserver, and servers at a public address on loopback.
import { execFile, execFileSync } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import type { Proxies } from '../../net/proxies.ts';
import { hashToken } from '../../routes/credentials.ts';
import type { HostList } from '../../routes/egress.ts';
import { startNameserver } from '../../testing/servers/nameserver.ts';
import { privateCa } from '../../testing/servers/proxy.ts';
import { Access } from '../access.ts';
import { Denials } from '../denials.ts';
import { dialer } from '../dial.ts';
import { EgressProxy } from '../proxy.ts';

/** From a range for documentation. It exists only in the tests' own network namespace. */
export const PUBLIC = '192.0.2.77';
export const RAW_PORT = 7000;

function page(request: IncomingMessage, response: ServerResponse) {
  const { method, url, headers } = request;
  response.setHeader('set-cookie', ['a=1', 'b=2']);
  void text(request).then((body) => response.end(JSON.stringify({ method, url, headers, body })));
}

export async function startInternet() {
  const cleanup = new DisposableStack();
  execFileSync('ip', ['address', 'replace', `${PUBLIC}/32`, 'dev', 'lo']);
  const { ca, key, cert } = privateCa('DNS:*.example.com');
  const caFile = join(cleanup.use(mkdtempDisposableSync(join(tmpdir(), 'cortex-egress-'))).path, 'ca');
  writeFileSync(caFile, ca);
  const names = cleanup.use(
    await startNameserver({
      'a.example.com': [PUBLIC],
      'b.example.com': [PUBLIC],
      'inside.example.com': ['127.0.0.1'],
      'mixed.example.com': [PUBLIC, '127.0.0.1'],
    }),
  );
  const servers = {
    tls: https.createServer({ key, cert }, page),
    plain: http.createServer(page),
    raw: createServer({ allowHalfOpen: true }),
  };
  const listen = async (server: Server, port: number) => {
    server.on('connection', (socket: Socket) => cleanup.defer(() => void socket.destroy()));
    server.on('connection', (socket: Socket) => socket.on('error', () => {}));
    await once(server.listen(port, port === 0 ? '127.0.0.1' : PUBLIC), 'listening');
    cleanup.defer(() => void server.close());
  };
  await Promise.all([listen(servers.tls, 443), listen(servers.plain, 80), listen(servers.raw, RAW_PORT)]);

  async function startProxy(hosts: string[], proxies: Proxies = { noProxy: [] }) {
    const lines: object[] = [];
    const denials = new Denials(
      pino({ base: null, timestamp: false }, { write: (line) => void lines.push(JSON.parse(line)) }),
    );
    const [access, resolver] = [new Access(denials), new Resolver()];
    resolver.setServers([names.address]);
    const proxy = new EgressProxy(access, dialer(proxies, resolver));
    await listen(proxy.server, 0);
    const { port } = proxy.server.address() as AddressInfo;
    const lists = new Map<string, HostList | undefined>();
    const urlOf = (name: string) => `http://${name}:secret@127.0.0.1:${port}`;
    function setList(name: string, list?: Pick<HostList, 'hosts' | 'reportOnly'>) {
      const next = list && { resource: `McpServer/${name}`, credentialHash: hashToken(`${name}:secret`), ...list };
      access.replace(lists.get(name), next);
      lists.set(name, next);
    }
    setList('one', { hosts });
    /** Runs a program as in a pod, and gives all that it printed. */
    const run = (command: string, args: string[], url = urlOf('one')) =>
      new Promise<string>((resolve) => {
        const env = { PATH: process.env.PATH, https_proxy: url, http_proxy: url, NODE_USE_ENV_PROXY: '1' };
        const trust = { CURL_CA_BUNDLE: caFile, NODE_EXTRA_CA_CERTS: caFile };
        execFile(command, args, { env: { ...env, ...trust } }, (_error, stdout, stderr) => resolve(stdout + stderr));
      });
    const curl = (...args: string[]) => run('curl', ['--silent', '--show-error', ...args]);
    return { proxy, port, url: urlOf('one'), urlOf, setList, denials, lines, run, curl };
  }
  return { ...servers, ca, names, startProxy, [Symbol.dispose]: () => cleanup.dispose() };
}
