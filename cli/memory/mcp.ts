// `cortex memory mcp`: runs the MCP server in front of memory-api.
import { Agent, setGlobalDispatcher } from 'undici';
import { listen } from '../../mcp/server/http/app.ts';
import { createMcp } from '../../memory/mcp/app.ts';
import { originOf } from '../../net/addresses.ts';
import manifest from '../../package.json' with { type: 'json' };
import { startService } from '../service.ts';
import { credentialFor } from './credential.ts';

export interface McpArguments {
  host: string;
  port: number;
  apiUrl: string;
}

/**
 * A connection through a Service stays with its pod, and a call fails if it is sent just as that pod ends. So a
 * connection is used for less time than memory-api's preStop pause, during which new ones go to the next pod.
 */
const CONNECTION_MS = 1000;

export async function runMcp({ host, port, apiUrl }: McpArguments): Promise<void> {
  const credential = credentialFor(host);
  setGlobalDispatcher(new Agent({ clientTtl: CONNECTION_MS }));
  const { log, onShutdown } = await startService('mcp-memory');
  const app = createMcp({ apiUrl, credential, version: manifest.version, log });
  log.info({ url: `${originOf(host, await listen(app, { host, port }))}/mcp` }, 'listening');
  onShutdown(() => app.close());
}
