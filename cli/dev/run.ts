// The gateway, its guardrails and the servers in one process, fed from files.
import { setTimeout as sleep } from 'node:timers/promises';
import { Gateway } from '../../gateway/gateway.ts';
import { originOf } from '../../gateway/network.ts';
import { publicApp } from '../../gateway/public-port.ts';
import { readiness } from '../../gateway/readiness.ts';
import { startSidecar } from '../../guardrails-sidecar/server.ts';
import { Coalescer } from '../../mcp/coalescer.ts';
import { listen } from '../../mcp/front/app.ts';
import { isLoopback } from '../../mcp/front/origins.ts';
import { createLogger } from '../../telemetry/log.ts';
import { startTelemetry } from '../../telemetry/start.ts';
import { formatFault, readResources, type Resources } from '../files/read.ts';
import { watchFiles } from '../files/watch.ts';
import { tuneHeap } from '../heap.ts';
import { onShutdown } from '../shutdown.ts';
import { devKey } from './key.ts';
import { planOf, type Plan } from './plan.ts';
import { Report } from './report.ts';

export interface DevArguments {
  file: string[];
  host: string;
  port: number;
  allowHost?: string[];
  allowOrigin?: string[];
  oidcIssuer?: string;
  oidcAudience?: string;
}

/** Enough for a first `npx` to download its package. */
const FIRST_TRY_MS = 20_000;

const faultsIn = ({ faults }: Resources): string => faults.map(formatFault).join('\n');

async function firstResources({ file, host }: DevArguments): Promise<Resources> {
  const resources = await readResources(file);
  if (resources.faults.length > 0) throw new Error(`the files have faults:\n${faultsIn(resources)}`);
  if (!isLoopback(host) && resources.workspaces.length === 0) {
    throw new Error(`on ${host} callers must show a token: add an AgentWorkspace to the files`);
  }
  if (resources.servers.length === 0) console.log(`There is no McpServer in ${file.join(', ')} yet.`);
  return resources;
}

export async function runDev(options: DevArguments): Promise<void> {
  const { file, host, allowHost = [], allowOrigin = [], oidcIssuer, oidcAudience } = options;
  const resources = await firstResources(options);
  const key = await devKey();

  tuneHeap();
  const telemetry = await startTelemetry('dev');
  const log = createLogger('dev', { pretty: true });
  const sidecar = await startSidecar({ host: '127.0.0.1', port: 0, log });
  const gateway = new Gateway({ log, sidecar: `127.0.0.1:${sidecar.port}` });
  const unready = readiness(gateway, FIRST_TRY_MS);
  const app = await publicApp(gateway, { ownHosts: [], unready });
  const origin = originOf(host, await listen(app, options));
  const url = `${origin}/mcp`;
  const oidc = oidcIssuer === undefined ? undefined : { issuer: oidcIssuer, audience: oidcAudience ?? origin };
  const access = { hosts: [host, ...allowHost].map((name) => name.toLowerCase()), origins: allowOrigin, oidc };
  const planOptions = { key, access, loopback: isLoopback(host) };
  onShutdown(async () => {
    await Promise.all([gateway.close(), app.close()]);
    await Promise.all([sidecar.close(), telemetry.shutdown()]);
  });

  const report = new Report();
  gateway.onChange = (server) => report.server(server);
  const run = (current: Resources): Plan => {
    const plan = planOf(current, planOptions);
    report.planned(plan);
    sidecar.update(plan.table);
    gateway.update(plan.table);
    return plan;
  };
  console.log(`Cortex is listening at ${url}`);
  let plan = run(resources);

  const reloads = new Coalescer<never>(async () => {
    const saved = await readResources(file);
    if (saved.faults.length > 0) return console.error(`${faultsIn(saved)}\nThe last good files stay in effect.`);
    report.connection(url, (plan = run(saved)));
  });
  watchFiles(file, () => void reloads.ask([]));
  while (unready()) await sleep(25);
  report.connection(url, plan);
}
