// The gateway, its guardrails and the servers in one process, fed from files.
import { setTimeout as sleep } from 'node:timers/promises';
import { Gateway } from '../../gateway/gateway.ts';
import { publicApp } from '../../gateway/http/public.ts';
import { readiness } from '../../gateway/http/readiness.ts';
import { startSidecar } from '../../guardrails-sidecar/grpc/server.ts';
import { listen } from '../../mcp/server/http/app.ts';
import { isLoopback, originOf } from '../../net/addresses.ts';
import { formatFault } from '../files/fault.ts';
import { resourcesIn, type Resources } from '../files/read.ts';
import { readSources, type Reading } from '../files/sources.ts';
import { watchSources } from '../files/watch.ts';
import { tuneHeap } from '../heap.ts';
import { startService } from '../service.ts';
import { localStore } from '../stores.ts';
import { devKey } from './key.ts';
import { devLogin, type LoginArguments } from './login.ts';
import { planOf, type DevPlan } from './plan.ts';
import { Report } from './report.ts';

export interface DevArguments extends LoginArguments {
  file: string[];
  host: string;
  port: number;
  allowHost?: string[];
  allowOrigin?: string[];
  auditArguments?: boolean;
}

/** Enough for a first `npx` to download its package. */
const FIRST_TRY_MS = 20_000;

const faultsIn = ({ faults }: Resources): string => faults.map(formatFault).join('\n');

function warningAbout(saved: Resources, open: boolean): string | undefined {
  if (saved.faults.length > 0) return `${faultsIn(saved)}\nThe last good files stay in effect.`;
  if (open || saved.workspaces.length > 0) return undefined;
  return 'No AgentWorkspace is left, so every caller is refused. Add one, or start again on loopback to need no token.';
}

function firstResources(reading: Reading, { file, host }: DevArguments): Resources {
  const resources = resourcesIn(reading);
  if (resources.faults.length > 0) throw new Error(`the files have faults:\n${faultsIn(resources)}`);
  if (!isLoopback(host) && resources.workspaces.length === 0) {
    throw new Error(`on ${host} callers must show a token: add an AgentWorkspace to the files`);
  }
  if (resources.servers.length === 0) console.log(`There is no McpServer in ${file.join(', ')} yet.`);
  return resources;
}

export async function runDev(options: DevArguments): Promise<void> {
  const { file, host, allowHost = [], allowOrigin = [] } = options;
  const loginAt = devLogin(options);
  const first = await readSources(file);
  const resources = firstResources(first, options);
  const key = await devKey();

  tuneHeap();
  const { log, onShutdown } = await startService('dev', { pretty: true });
  const sidecar = await startSidecar({ host: '127.0.0.1', port: 0, log });
  const store = await localStore((error) => log.warn({ error: error.message }, 'the store has a fault'));
  const gateway = new Gateway({ log, sidecar: `127.0.0.1:${sidecar.port}`, store });
  const unready = readiness(gateway, FIRST_TRY_MS);
  const app = await publicApp(gateway, { ownHosts: [], unready });
  const origin = originOf(host, await listen(app, options));
  const url = `${origin}/mcp`;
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
    const plan = planOf(current, { key, access, open, local: isLoopback(host) });
    report.planned(plan);
    sidecar.update(plan.table);
    gateway.update({ ...plan.table, auditArguments: options.auditArguments });
    return plan;
  };
  console.log(`Cortex is listening at ${url}`);
  let plan = run(resources);

  let lastWarning: string | undefined;
  void watchSources(file, first, (reading) => {
    const saved = resourcesIn(reading);
    if (saved.faults.length === 0) report.connection(url, (plan = run(saved)));
    // Another program's file among ours may change all the time.
    const warning = warningAbout(saved, open);
    if (warning && warning !== lastWarning) console.error(warning);
    lastWarning = warning;
  });
  while (unready()) await sleep(25);
  report.connection(url, plan);
}
