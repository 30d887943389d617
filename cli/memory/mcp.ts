import { originOf } from '../../gateway/network.ts';
import { listen } from '../../mcp/front/app.ts';
import { createMcp } from '../../memory/mcp/app.ts';
import manifest from '../../package.json' with { type: 'json' };
import { createLogger } from '../../telemetry/log.ts';
import { startTelemetry } from '../../telemetry/start.ts';
import { onShutdown } from '../shutdown.ts';
import { credentialFor } from './credential.ts';

export interface McpArguments {
  host: string;
  port: number;
  apiUrl: string;
}

export async function runMcp({ host, port, apiUrl }: McpArguments): Promise<void> {
  const credential = credentialFor(host);
  const telemetry = await startTelemetry('mcp-memory');
  const log = createLogger('mcp-memory');
  const app = createMcp({ apiUrl, credential, version: manifest.version, log });
  log.info({ url: `${originOf(host, await listen(app, { host, port }))}/mcp` }, 'listening');
  onShutdown(async () => {
    await app.close();
    await telemetry.shutdown();
  });
}
