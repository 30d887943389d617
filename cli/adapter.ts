// `cortex adapter`: serves one stdio server over HTTP.
import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { startAdapter, type AdapterOptions } from '../adapter/adapter.ts';
import { cgroupGauge } from '../adapter/cgroup.ts';
import { secretsOf } from '../adapter/secrets.ts';
import { outputMask } from '../guardrails-sidecar/redaction/redact.ts';
import { Homes } from '../mcp/client/transport/stdio/homes.ts';
import { originOf } from '../net/addresses.ts';
import { hashToken } from '../routes/credentials.ts';
import type { Logger } from '../telemetry/log.ts';
import { tuneHeap } from './heap.ts';
import { startService } from './service.ts';
import { homesFolder } from './state-folder.ts';

export interface AdapterArguments {
  host: string;
  port: number;
  allowOrigin?: string[];
  tokenSha256?: string;
  isolation: 'shared' | 'workspace' | 'pod';
  maxProcesses?: number;
  admitByMemory?: boolean;
  fallbackProcesses: number;
  idleTimeout: number;
  startupTimeout?: number;
  homes?: string;
  homeLink?: string[];
  keepHome?: boolean;
  secretPath?: string[];
}

/** The kubelet keeps the first 4096 bytes of this file in the pod's status, where the operator reads the cause. */
const TERMINATION_LOG = '/dev/termination-log';

function homesOf(command: string[], { isolation, homes, homeLink, keepHome }: AdapterArguments): Homes | undefined {
  if (isolation === 'shared') return undefined;
  const [realHome, cwd] = [homedir(), process.cwd()];
  if (keepHome) return new Homes({ realHome });
  if (homes) return new Homes({ realHome, folder: resolve(homes), links: homeLink, isWorkingFolder: cwd === realHome });
  const folder = homesFolder('adapter', JSON.stringify([cwd, command]));
  return new Homes({ realHome, folder, links: homeLink, servesUser: true });
}

function roomOf(options: AdapterArguments, log: Logger): Pick<AdapterOptions, 'memory' | 'maxProcesses'> {
  const memory = options.admitByMemory ? cgroupGauge() : undefined;
  const maxProcesses = options.maxProcesses ?? (memory ? undefined : options.fallbackProcesses);
  if (options.admitByMemory && !memory)
    log.warn({ maxProcesses }, 'no memory limit can be read, so processes are counted');
  return { memory, maxProcesses };
}

export async function runAdapter(command: string[], options: AdapterArguments): Promise<void> {
  tuneHeap();
  const { CORTEX_TOKEN: token } = process.env;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('CORTEX_')));
  const { log, onShutdown } = await startService('adapter');
  const adapter = await startAdapter({
    ...options,
    ...roomOf(options, log),
    program: { command, env, mask: outputMask(secretsOf(process.env, options.secretPath ?? [])) },
    homes: homesOf(command, options),
    tokenHash: options.tokenSha256?.toLowerCase() ?? (token ? hashToken(token.trim()) : undefined),
    origins: options.allowOrigin ?? [],
    idleTimeoutMs: options.idleTimeout,
    startupTimeoutMs: options.startupTimeout,
    log,
  });
  log.info({ url: `${originOf(options.host, adapter.port)}/mcp` }, 'listening');
  onShutdown(() => adapter.stop());

  const { reason, message, detail = '' } = await adapter.fatal;
  const cause = [message, detail.slice(-3000)].filter(Boolean).join(': ');
  const summary = `${['ProcessExited', 'Unreachable'].includes(reason) ? reason : 'NotMcp'}: ${cause}`;
  await writeFile(TERMINATION_LOG, summary, { flag: 'r+' }).catch(() => {});
  throw new Error(cause);
}
