// The gateway, its workspaces and its servers.
import type { ChildProcess } from 'node:child_process';
import type { ServerRoute } from '../../routes/table.ts';
import { bearer, route, shipped, startGateway, tokenOf, workspace, type RunningGateway } from '../rig/cortex.ts';
import { CORTEX, STDIO_SERVER, nextPort, startServer, until } from '../rig/processes.ts';
import { launchLimited, watched } from './containers.ts';

/** Each server writes here what it was asked to record, before it answers. */
export const LEDGER = '/run/ledger';

export const WORKSPACES = Array.from({ length: 40 }, (_, at) => `workspace-${at}`);
/** Each of these has a process of the stdio server. */
export const WITH_STDIO = WORKSPACES.slice(0, 5);

/** Nothing is ever done to these, so no call to them may fail. */
export const STEADY = ['plain', 'modern', 'redacted'];
/** These keep a session or a process for each workspace, and are killed and hung. */
export const TROUBLED = ['sessions', 'streamed', 'stdio'];

export interface World {
  gateway: RunningGateway;
  adapter: ChildProcess;
  /** The process behind `sessions` and `streamed`. */
  troubled: Awaited<ReturnType<typeof startServer>>;
  /** The servers that were added last. The earliest of them have been removed again. */
  passing: string[];
  /** Serves these beside the lasting servers. */
  serveAlso(names: string[]): Promise<void>;
}

export async function startWorld(): Promise<World> {
  process.env.LEDGER = LEDGER;
  const [{ origin }, troubled, port] = [await startServer(), await startServer(), nextPort()];
  const env = { ...shipped('gateway').env, CORTEX_TOKEN: tokenOf('bench') };
  const adapter = watched('the adapter', [...CORTEX, 'adapter', '--port', port, '--', ...STDIO_SERVER], env);
  await until('the adapter', async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok);

  const headers = [{ name: 'authorization', value: bearer().authorization }];
  const lasting: ServerRoute[] = [
    route('plain', { url: `${origin}/mcp` }),
    route('modern', { url: `${origin}/mcp?modern&events&idLast` }),
    route('redacted', { url: `${origin}/mcp`, guardrails: { redactSecrets: true } }),
    route('sessions', { url: `${troubled.origin}/mcp?sessions&events`, timeout: '2s' }),
    route('streamed', { url: `${troubled.origin}/sse`, transport: 'sse', timeout: '2s' }),
    route('stdio', { url: `http://127.0.0.1:${port}/mcp`, headers, timeout: '2s' }),
  ];
  const workspaces = WORKSPACES.map((name) => workspace(name));
  const gateway = await startGateway({ servers: lasting, workspaces, launch: launchLimited });
  const serveAlso = (names: string[]): Promise<void> =>
    gateway.serve([...lasting, ...names.map((name) => route(name, { url: `${origin}/mcp?sessions` }))]);
  return { gateway, adapter, troubled, passing: [], serveAlso };
}
