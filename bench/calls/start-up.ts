// How long each command takes to end, or to be ready.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { API_VERSION } from '../../crds/resource.ts';
import { apply } from '../rig/cluster.ts';
import { resourceOf, route, startGateway, tokenOf } from '../rig/cortex.ts';
import { median, printTable, whole } from '../rig/figures.ts';
import { CORTEX, STDIO_SERVER, nextPort, start, startServer, until } from '../rig/processes.ts';
import { residentMebibytes } from '../rig/usage.ts';

const RUNS = 5;

/** Resolves to the milliseconds that it took, and to the MiB that it then holds if it goes on running. */
type Start = () => Promise<[ms: number, mebibytes?: number]>;

const ending =
  (command: string[]): Start =>
  async () => {
    const began = performance.now();
    const [code] = (await once(start(command), 'exit')) as [number];
    if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}`);
    return [performance.now() - began];
  };

const serving =
  (command: string[], ...args: string[]): Start =>
  async () => {
    const [port, began, probe] = [nextPort(), performance.now(), command[1] === 'mcp' ? 'healthz' : 'readyz'];
    const child = start([...CORTEX, ...command, '--port', port, ...args]);
    await until(command.join(' '), async () => (await fetch(`http://127.0.0.1:${port}/${probe}`)).ok, 10);
    const figures: [number, number] = [performance.now() - began, residentMebibytes([child])];
    child.kill();
    await once(child, 'exit');
    return figures;
  };

const gatewayOf =
  (url: string, count: number): Start =>
  async () => {
    const { processes, startedInMs } = await startGateway({
      servers: Array.from({ length: count }, (_, at) => route(`server-${at}`, { url })),
    });
    const mebibytes = residentMebibytes(processes);
    for (const one of processes) one.kill('SIGKILL');
    return [startedInMs, mebibytes];
  };

function fileOf(name: string, documents: object[]): string {
  writeFileSync(`/run/${name}`, documents.map((one) => JSON.stringify(one)).join('\n---\n'));
  return `/run/${name}`;
}

async function installResources(servers: object[]): Promise<void> {
  execFileSync('kubectl', ['apply', '--server-side', '-k', 'manifests/cluster']);
  execFileSync('kubectl', ['wait', '--for=condition=Established', 'crd', '--all']);
  await apply(
    ...servers,
    { apiVersion: API_VERSION, kind: 'AgentWorkspace', metadata: { name: 'bench' }, spec: {} },
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'ws-bench' }, stringData: { token: tokenOf('bench') } },
  );
}

async function memoryStarts(): Promise<Record<string, Start>> {
  const [api, mongodb] = [nextPort(), nextPort()];
  start([
    ...CORTEX,
    'memory',
    'local',
    '--data',
    '/run/memory',
    '--port',
    nextPort(),
    '--api-port',
    api,
    '--mongodb-port',
    mongodb,
  ]);
  await until('memory', async () => (await fetch(`http://127.0.0.1:${api}/readyz`)).ok);
  const uri = `mongodb://127.0.0.1:${mongodb}/?directConnection=true`;
  return {
    '`memory api`': serving(['memory', 'api'], '--mongodb-uri', uri),
    '`memory mcp`': serving(['memory', 'mcp'], '--api-url', `http://127.0.0.1:${api}`),
    '`memory export`, empty': ending([...CORTEX, 'memory', 'export', '--mongodb-uri', uri]),
  };
}

export async function startUpSuite(): Promise<void> {
  const url = `${(await startServer()).origin}/mcp`;
  const servers = Array.from({ length: 200 }, (_, at) => resourceOf(`server-${at}`, { command: STDIO_SERVER }));
  const [one, many] = [fileOf('one.yaml', servers.slice(0, 1)), fileOf('many.yaml', servers)];
  await installResources(servers);
  const cortex = (...args: string[]): Start => ending([...CORTEX, ...args]);
  const starts: Record<string, Start> = {
    'Node alone': ending([process.execPath, '--eval', '']),
    '`--help`': cortex('--help'),
    '`import`': cortex('import', fileOf('mcp.json', [{ mcpServers: { remote: { url } } }])),
    '`validate`, 1 server': cortex('validate', '-f', one),
    '`validate`, 200 servers': cortex('validate', '-f', many),
    '`render`, 1 server': cortex('render', '-f', one),
    '`render`, 200 servers': cortex('render', '-f', many),
    '`status`, 200 servers': cortex('status', '--namespace', 'default'),
    '`connect`': cortex('connect', 'bench', '--namespace', 'default', '--url', url),
    '`dev`, with its stdio server': serving(['dev'], '-f', one),
    '`adapter`, with its server': serving(['adapter'], '--', ...STDIO_SERVER),
    '`gateway` and `guardrails`, 1 server': gatewayOf(url, 1),
    '`gateway` and `guardrails`, 200 servers': gatewayOf(url, 200),
    ...(await memoryStarts()),
  };
  const rows: string[][] = [];
  for (const [name, run] of Object.entries(starts)) {
    const runs: Awaited<ReturnType<Start>>[] = [];
    while (runs.length < RUNS) runs.push(await run());
    const held = runs.flatMap(([, mebibytes]) => mebibytes ?? []);
    rows.push([name, whole(median(runs.map(([ms]) => ms))), held.length > 0 ? whole(median(held)) : '']);
  }
  printTable(['Until done or ready', 'ms', 'MiB'], rows);
}
