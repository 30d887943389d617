// The egress proxy beside tinyproxy: the bytes a second of one tunnel, and memory over many connections.
import { execFile, execFileSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { connect, createServer as createTlsServer } from 'node:tls';
import { promisify } from 'node:util';
import { tunnelThrough } from '../../net/tunnel.ts';
import { hashToken } from '../../routes/credentials.ts';
import { encodeHostList, HOST_LIST_LABEL, type HostList } from '../../routes/egress.ts';
import { startNameserver } from '../../testing/servers/nameserver.ts';
import { privateCa } from '../../testing/servers/proxy.ts';
import { apply } from '../rig/cluster.ts';
import { median, printTable, whole } from '../rig/figures.ts';
import { CORTEX, nextPort, start, until } from '../rig/processes.ts';
import { cpuMicroseconds, residentMebibytes } from '../rig/usage.ts';
import type { Pace } from './measure.ts';

/** The address is from a range for documentation, and exists only in the benchmark's own network namespace. */
const [HOST, ADDRESS, BULK_PORT] = ['files.example.com', '203.0.113.1', 7000];
const [MEBIBYTES, LOGIN] = [1024, 'bench:secret'];
const [CONNECTIONS, IN_FLIGHT] = [5000, 50];

interface Proxy {
  name: string;
  url: string;
  process: ChildProcess;
}

async function startProxy(name: string, port: string, command: string[]): Promise<Proxy> {
  const proxy = {
    name,
    url: `http://${LOGIN}@127.0.0.1:${port}`,
    process: start(command, { NODE_OPTIONS: '--max-semi-space-size=8' }),
  };
  await until(name, async () => (await tunnelThrough(proxy.url, `${HOST}:${BULK_PORT}`)).destroy());
  return proxy;
}

async function cortex(): Promise<Proxy> {
  const list: HostList = {
    resource: 'McpServer/bench',
    credentialHash: hashToken(LOGIN),
    hosts: [HOST, `${HOST}:${BULK_PORT}`],
  };
  const metadata = { name: 'bench', namespace: 'default', labels: { [HOST_LIST_LABEL]: '' } };
  await apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: encodeHostList(list) });
  const port = nextPort();
  const flags = ['--namespace', 'default', '--port', port, '--internal-port', nextPort()];
  return startProxy('Cortex', port, [...CORTEX, 'egress', ...flags]);
}

function tinyproxy(): Promise<Proxy> {
  const port = nextPort();
  writeFileSync('/run/tinyproxy.conf', `Port ${port}\nListen 127.0.0.1\nLogLevel Critical\n`);
  return startProxy('tinyproxy', port, ['tinyproxy', '-d', '-c', '/run/tinyproxy.conf']);
}

/** Gives the mebibytes a second. */
async function download({ url }: Proxy): Promise<number> {
  const began = performance.now();
  const flags = ['--fail', '--silent', '--output', '/dev/null', '--noproxy', '', '--proxytunnel', '--proxy', url];
  await promisify(execFile)('curl', [...flags, `http://${HOST}:${BULK_PORT}`]);
  return (MEBIBYTES * 1000) / (performance.now() - began);
}

/** Each connection is a tunnel, a TLS handshake and a short answer. */
async function connectMany({ url }: Proxy, ca: string, count: number): Promise<void> {
  let left = count;
  const lane = async (): Promise<void> => {
    while (left-- > 0) {
      const socket = connect({ socket: await tunnelThrough(url, `${HOST}:443`), servername: HOST, ca });
      await once(socket.on('end', () => socket.end()).resume(), 'close');
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
}

export async function egressSuite({ rounds }: Pace): Promise<void> {
  execFileSync('ip', ['address', 'replace', `${ADDRESS}/32`, 'dev', 'lo']);
  writeFileSync('/run/resolv.conf', 'nameserver 127.0.0.1\n');
  execFileSync('mount', ['--bind', '/run/resolv.conf', '/etc/resolv.conf']);
  using _names = await startNameserver({ [HOST]: [ADDRESS] }, 53);
  const { ca, key, cert } = privateCa(`DNS:${HOST}`);
  const body = Array<Buffer>(MEBIBYTES).fill(Buffer.alloc(2 ** 20));
  const bulk = createServer((_, response) =>
    Readable.from(body).pipe(response.setHeader('content-length', MEBIBYTES * 2 ** 20)),
  );
  const secure = createTlsServer({ key, cert }, (socket) => socket.end('hello').resume());
  await Promise.all([
    once(bulk.listen(BULK_PORT, ADDRESS), 'listening'),
    once(secure.listen(443, ADDRESS), 'listening'),
  ]);

  const proxies = [await tinyproxy(), await cortex()] as const;
  const speeds = proxies.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, proxy] of proxies.entries()) speeds[at]?.push(await download(proxy));
  }
  const medians = speeds.map(([, ...counted]) => median(counted));
  printTable(
    ['One tunnel, 1 GiB', 'MiB/s', 'ratio'],
    medians.map((speed, at) => [proxies[at]?.name ?? '', whole(speed), (speed / (medians[0] ?? NaN)).toFixed(2)]),
  );

  const { process } = proxies[1];
  const rows: string[][] = [];
  for (let done = 0; done < 3 * CONNECTIONS; done += CONNECTIONS / 2) {
    const before = cpuMicroseconds([process]);
    await connectMany(proxies[1], ca, CONNECTIONS / 2);
    const cpu = (cpuMicroseconds([process]) - before) / (CONNECTIONS / 2);
    rows.push([whole(done + CONNECTIONS / 2), whole(residentMebibytes([process])), whole(cpu)]);
  }
  printTable(['After this many connections', 'MiB', 'CPU µs each'], rows);
}
