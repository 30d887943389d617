import { writeFile } from 'node:fs/promises';
import { startAdapter } from '../adapter/adapter.ts';
import { hashToken } from '../routes/credentials.ts';
import { createLogger } from '../telemetry/log.ts';
import { startTelemetry } from '../telemetry/start.ts';
import { tuneHeap } from './heap.ts';
import { onShutdown } from './shutdown.ts';

export interface AdapterArguments {
  host: string;
  port: number;
  allowOrigin?: string[];
  tokenSha256?: string;
  isolation: 'shared' | 'workspace';
  maxProcesses: number;
  idleTimeout: number;
}

/** The kubelet keeps the first 4096 bytes of this file in the pod's status, where the operator reads the cause. */
const TERMINATION_LOG = '/dev/termination-log';

export async function runAdapter(command: string[], options: AdapterArguments): Promise<void> {
  tuneHeap();
  const { CORTEX_TOKEN: token } = process.env;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('CORTEX_')));
  const telemetry = await startTelemetry('adapter');
  const log = createLogger('adapter');
  const adapter = await startAdapter({
    ...options,
    program: { command, env },
    tokenHash: options.tokenSha256?.toLowerCase() ?? (token ? hashToken(token.trim()) : undefined),
    origins: options.allowOrigin ?? [],
    idleTimeoutMs: options.idleTimeout,
    log,
  });
  log.info({ url: `http://${options.host}:${adapter.port}/mcp` }, 'listening');
  onShutdown(async () => {
    await adapter.stop();
    await telemetry.shutdown();
  });

  const { reason, message, detail = '' } = await adapter.hopeless;
  const cause = [message, detail.slice(-3000)].filter(Boolean).join(': ');
  await writeFile(TERMINATION_LOG, `${reason === 'ProcessExited' ? reason : 'NotMcp'}: ${cause}`, { flag: 'r+' }).catch(
    () => {},
  );
  throw new Error(cause);
}
