// The gateway, its guardrails and the servers in one process, fed from files.
import { mkdirSync, watchFile } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONSOLE_PATH, type ClientConfig } from '../../gateway/console/shapes.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { publicApp } from '../../gateway/http/public.ts';
import { readiness } from '../../gateway/http/readiness.ts';
import { startSidecar } from '../../guardrails-sidecar/grpc/server.ts';
import { listen } from '../../mcp/server/http/app.ts';
import { isLoopback, originOf } from '../../net/addresses.ts';
import { newToken } from '../../routes/credentials.ts';
import { configsOf } from '../clients/entry.ts';
import { formatFault } from '../files/fault.ts';
import { resourcesIn, type Resources } from '../files/read.ts';
import { readSources, type Reading } from '../files/sources.ts';
import { watchSources } from '../files/watch.ts';
import { tuneHeap } from '../heap.ts';
import { readSavedKeys, savedKeysFile } from '../saved-keys.ts';
import { startService } from '../service.ts';
import { configFolder, modelsFolder } from '../state-folder.ts';
import { localStore } from '../stores.ts';
import { devKey } from './key.ts';
import { devLogin, type LoginArguments } from './login.ts';
import { planOf, type DevPlan } from './plan.ts';
import { endBackgroundDev, leaveRecord } from './record.ts';
import { Report } from './report.ts';

export interface DevArguments extends LoginArguments {
  file?: string[];
  host: string;
  port: number;
  allowHost?: string[];
  allowOrigin?: string[];
  auditArguments?: boolean;
  toolSearch?: boolean;
  /** Set by `cortex stdio`. */
  background?: boolean;
}

/** Enough for a first `npx` to download its package. */
const FIRST_TRY_MS = 20_000;

/** A gateway in the background ends after it has had no window and no call for this many minutes. */
const IDLE_MINUTES = 10;

const faultsIn = ({ faults }: Resources): string => faults.map(formatFault).join('\n');

function warningAbout(saved: Resources, open: boolean): string | undefined {
  if (saved.faults.length > 0) return `${faultsIn(saved)}\nThe last good files stay in effect.`;
  if (open || saved.workspaces.length > 0) return undefined;
  return 'No AgentWorkspace is left, so every caller is refused. Add one, or start again on loopback to need no token.';
}

function defaultFiles(): string[] {
  mkdirSync(configFolder(), { recursive: true });
  return [configFolder()];
}

function endWhenIdle({ mcp, recentCalls }: Gateway): void {
  let [minutes, calls] = [0, 0];
  setInterval(() => {
    minutes = mcp.inFlight.isIdle && calls === recentCalls.count ? minutes + 1 : 0;
    calls = recentCalls.count;
    if (minutes === IDLE_MINUTES) process.kill(process.pid, 'SIGTERM');
  }, 60_000).unref();
}

function firstResources(reading: Reading, file: string[], { host }: DevArguments): Resources {
  const resources = resourcesIn(reading);
  if (resources.faults.length > 0) throw new Error(`the files have faults:\n${faultsIn(resources)}`);
  if (!isLoopback(host) && resources.workspaces.length === 0) {
    throw new Error(`on ${host} callers must show a token: add an AgentWorkspace to the files`);
  }
  if (resources.servers.length === 0)
    console.log(`There is no McpServer in ${file.join(', ')} yet. cortex init brings in yours.`);
  return resources;
}

export async function runDev(options: DevArguments): Promise<void> {
  const { file = defaultFiles(), host, allowHost = [], allowOrigin = [], background } = options;
  const loginAt = devLogin(options);
  const first = await readSources(file);
  const resources = firstResources(first, file, options);
  let saved = readSavedKeys();
  const [key, consoleKey] = [await devKey(), newToken()];
  if (!background) await endBackgroundDev(options.port);

  tuneHeap();
  const { log, onShutdown } = await startService('dev', { pretty: true });
  const sidecar = await startSidecar({ host: '127.0.0.1', port: 0, log });
  const store = await localStore((error) => log.warn({ error: error.message }, 'the store has a fault'));
  const gateway = new Gateway({
    log,
    sidecar: `127.0.0.1:${sidecar.port}`,
    store,
    models: modelsFolder(),
    local: true,
  });
  const unready = readiness(gateway, FIRST_TRY_MS);
  const clientConfigs = (needsToken: boolean): ClientConfig[] =>
    configsOf(open ? { port } : { url: `${gateway.publicOrigin}/mcp`, token: needsToken ? 'YOUR_TOKEN' : undefined });
  const app = await publicApp(gateway, { ownHosts: [], unready, console: { key: consoleKey, clientConfigs } });
  const port = await listen(app, options);
  const origin = originOf(host, port);
  const url = `${origin}/mcp`;
  const here = ['0.0.0.0', '::'].includes(host) ? originOf('127.0.0.1', port) : origin;
  leaveRecord(port, { pid: process.pid, origin: here, key: consoleKey, background });
  if (background) endWhenIdle(gateway);
  const login = loginAt(origin);
  const hosts = [host, new URL(login.origin).hostname, ...allowHost].map((name) => name.toLowerCase());
  const access = { ...login, hosts, origins: allowOrigin };
  onShutdown(async () => {
    await Promise.all([gateway.close(), app.close()]);
    await sidecar.close();
  });

  const report = new Report();
  gateway.onChange = (server) => report.server(server);
  let open = isLoopback(host);
  const run = (current: Resources): DevPlan => {
    // Once a workspace has restricted the tools, no save opens them to everyone again.
    open &&= current.workspaces.length === 0;
    const plan = planOf(current, { key, access, saved, open, local: isLoopback(host), toolSearch: options.toolSearch });
    report.planned(plan);
    sidecar.update(plan.table);
    gateway.update({ ...plan.table, auditArguments: options.auditArguments });
    return plan;
  };
  console.log(`Cortex is listening at ${url}\nIts console is at ${here}${CONSOLE_PATH}#key=${consoleKey}`);
  let [plan, inEffect] = [run(resources), resources];

  let lastWarning: string | undefined;
  void watchSources(file, first, (reading) => {
    const read = resourcesIn(reading);
    if (read.faults.length === 0) report.connection(url, (plan = run((inEffect = read))));
    // Another program's file among ours may change all the time.
    const warning = warningAbout(read, open);
    if (warning && warning !== lastWarning) console.error(warning);
    lastWarning = warning;
  });
  watchFile(savedKeysFile(), { interval: 200, persistent: false }, () => {
    try {
      saved = readSavedKeys();
      plan = run(inEffect);
    } catch (error) {
      console.error((error as Error).message);
    }
  });
  while (unready()) await sleep(25);
  report.connection(url, plan);
}
