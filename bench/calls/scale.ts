// What many servers, tools, workspaces and sessions cost the gateway.
import { writeFileSync } from 'node:fs';
import { Pool } from 'undici';
import type { ServerRoute } from '../../routes/table.ts';
import { HELLO, connect } from '../rig/client.ts';
import { bearer, route, shipped, startGateway, workspace, type RunningGateway } from '../rig/cortex.ts';
import { printTable, whole } from '../rig/figures.ts';
import { startServer, type Env } from '../rig/processes.ts';
import { residentMebibytes } from '../rig/usage.ts';
import { report, warmUp, warmUpAll, type Pace, type Subject } from './measure.ts';
import { through } from './subjects.ts';
import { small, toolList, toolSearch } from './workloads.ts';

const SESSIONS = 10_000;

const serversAt = (origin: string, count: number): ServerRoute[] =>
  Array.from({ length: count }, (_, at) => route(at === 0 ? 'bench' : `server-${at}`, { url: `${origin}/mcp` }));

async function crowd(origin: string, pace: Pace): Promise<void> {
  const others = Array.from({ length: 199 }, (_, at) => workspace(`workspace-${at}`));
  const crowded = await startGateway({ servers: serversAt(origin, 200), workspaces: [workspace(), ...others] });
  for (const { name } of others) {
    const { client } = await through(crowded, name, { headers: bearer(name) });
    await toolList(4000).call(client, '', 0);
    await client.close();
  }
  const subjects = [
    await through(await startGateway({ servers: serversAt(origin, 1) }), '1 server, 1 workspace'),
    await through(crowded, '200 servers, 4,000 tools, 200 workspaces'),
  ];
  await warmUpAll(subjects, small(32));
  // Rounds differ by about as much as the target allows, so this takes many short ones.
  await report(subjects, small(32), { rounds: pace.rounds * 5, roundMs: pace.roundMs / 3 });
}

async function lists(origin: string, pace: Pace): Promise<void> {
  const workspaces = [workspace(), workspace('searching', { toolSearch: true })];
  const gateway = await startGateway({ servers: serversAt(origin, 100), workspaces });
  const cortex = await through(gateway, 'Cortex gateway with sidecar');
  writeFileSync('/run/tools.json', JSON.stringify((await cortex.client.request('tools/list', {})).tools));
  const server = await startServer();
  const client = await connect(`${server.origin}/mcp?tools=/run/tools.json`, 'legacy');
  const bare: Subject = { name: 'Bare Node, the same bytes', processes: [server.process], client, prefix: '' };
  await warmUpAll([bare, cortex], small(32));
  for (const subject of [bare, cortex]) await warmUp([subject, toolList(2000)], 2000);
  await report([bare, cortex], toolList(2000), pace);
  await report([await through(gateway, cortex.name, { headers: bearer('searching') })], toolSearch(2000), pace);
}

async function holdStream(pool: Pool, path: string, headers: Env = {}): Promise<void> {
  const { statusCode, body } = await pool.request({ method: 'GET', path, headers });
  if (statusCode !== 200) throw new Error(`a stream was refused with ${statusCode}`);
  body.on('error', () => {}).resume();
}

/** It lists the tools once, as a client does. Resolves to the headers of the session. */
async function openSession(pool: Pool): Promise<Env> {
  const post = async (method: string, headers: Env, expected: string): Promise<unknown> => {
    const response = await pool.request({
      method: 'POST',
      path: '/mcp',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: HELLO }),
    });
    if (!(await response.body.text()).includes(expected)) throw new Error(`${method} failed`);
    return response.headers['mcp-session-id'];
  };
  const session = { ...bearer(), 'mcp-session-id': String(await post('initialize', bearer(), '"serverInfo"')) };
  await post('tools/list', session, 'server-4_tool_19');
  return session;
}

async function growth(
  { origin, processes }: { origin: string; processes: Subject['processes'] },
  open: (requests: Pool, streams: Pool) => Promise<unknown>,
): Promise<string> {
  const before = residentMebibytes(processes);
  const [requests, streams] = [new Pool(origin), new Pool(origin, { bodyTimeout: 0 })];
  for (let opened = 0; opened < SESSIONS; opened++) await open(requests, streams);
  const more = whole(residentMebibytes(processes) - before);
  await Promise.all([requests.destroy(), streams.destroy()]);
  return more;
}

export async function scaleSuite(pace: Pace): Promise<void> {
  const { origin } = await startServer();
  await crowd(origin, pace);
  await lists(origin, pace);
  const fresh = (): Promise<RunningGateway> => startGateway({ servers: serversAt(origin, 5) });
  const bare = await startServer(undefined, shipped('gateway').env);
  const withStream = async (requests: Pool, streams: Pool): Promise<void> =>
    holdStream(streams, '/mcp', await openSession(requests));
  printTable(
    [`${whole(SESSIONS)} idle sessions, 100 tools`, 'MiB more than at start'],
    [
      ['No connection held', await growth(await fresh(), openSession)],
      ['Each with its GET stream open', await growth(await fresh(), withStream)],
      [
        'Bare Node, as many streams',
        await growth({ ...bare, processes: [bare.process] }, (pool) => holdStream(pool, '/sse')),
      ],
    ],
  );
}
