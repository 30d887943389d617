// `cortex guardrails`: runs the sidecar on the cluster's route table, or on files.
import { DOCKER_HOST } from '../guardrails-sidecar/grpc/unary.ts';
import type { GuardedTable } from '../guardrails-sidecar/policies.ts';
import { startSidecar, type Sidecar } from '../guardrails-sidecar/grpc/server.ts';
import { compileWorkspace } from '../routes/compile.ts';
import type { Logger } from '../telemetry/log.ts';
import { formatFault } from './files/fault.ts';
import { tuneHeap } from './heap.ts';
import { startService } from './service.ts';

export interface GuardrailsOptions {
  host: string;
  port: number;
  file?: string[];
  namespace?: string;
}

/** A server that is left out would pass unguarded, so any fault ends the command. */
async function tableFromFiles(paths: string[]): Promise<GuardedTable> {
  const { readResources } = await import('./files/read.ts');
  const { localSettings } = await import('./files/settings.ts');
  const resources = await readResources(paths);
  const { servers, faults } = resources;
  if (faults.length > 0) throw new Error(['the files have faults', ...faults.map(formatFault)].join('\n'));
  if (servers.length === 0) throw new Error(`there is no McpServer in ${paths.join(', ')}`);
  const specs = servers.map(({ resource }) => ({
    name: resource.metadata.name,
    guardrails: resource.spec.guardrails ?? {},
  }));
  const workspaces = resources.workspaces.flatMap(({ resource }) => {
    const route = compileWorkspace(resource, { token: undefined, callerHost: DOCKER_HOST });
    return route.ok ? route.value : [];
  });
  return { servers: specs, workspaces, guardrails: localSettings(resources).settings.guardrails };
}

async function followCluster(sidecar: Sidecar, namespace: string | undefined, log: Logger): Promise<void> {
  const { KubeClient } = await import('../kube/client.ts');
  const { watchTable } = await import('../gateway/cluster/table-watch.ts');
  watchTable(new KubeClient({ namespace }), log, (table) => sidecar.update(table));
}

export async function runGuardrails({ host, port, file, namespace }: GuardrailsOptions): Promise<void> {
  tuneHeap();
  const table = file && (await tableFromFiles(file));
  const { log, onShutdown } = await startService('guardrails');
  const sidecar = await startSidecar({ host, port, log, token: process.env.CORTEX_GUARDRAILS_TOKEN });
  onShutdown(() => sidecar.close());
  if (table) sidecar.update(table);
  else await followCluster(sidecar, namespace, log);
  log.info({ host, port: sidecar.port }, 'listening');
}
