// `cortex guardrails`: runs the sidecar on the cluster's route table, or on files.
import type { GuardedTable } from '../guardrails-sidecar/policies.ts';
import { startSidecar, type Sidecar } from '../guardrails-sidecar/grpc/server.ts';
import { createLogger, type Logger } from '../telemetry/log.ts';
import { startTelemetry } from '../telemetry/start.ts';
import { tuneHeap } from './heap.ts';
import { onShutdown } from './shutdown.ts';

export interface GuardrailsOptions {
  host: string;
  port: number;
  file?: string[];
  namespace?: string;
}

/** A server that is left out would pass unguarded, so any fault ends the command. */
async function tableFromFiles(paths: string[]): Promise<GuardedTable> {
  const { formatFault, readResources } = await import('./files/read.ts');
  const { servers, faults } = await readResources(paths);
  if (faults.length > 0) throw new Error(['the files have faults', ...faults.map(formatFault)].join('\n'));
  if (servers.length === 0) throw new Error(`there is no McpServer in ${paths.join(', ')}`);
  return {
    servers: servers.map(({ resource }) => ({
      name: resource.metadata.name,
      guardrails: resource.spec.guardrails ?? {},
    })),
    workspaces: [],
  };
}

async function followCluster(sidecar: Sidecar, namespace: string | undefined, log: Logger): Promise<void> {
  const [{ KubeClient }, { watchTable }] = await Promise.all([
    import('../kube/client.ts'),
    import('../gateway/cluster/table-watch.ts'),
  ]);
  watchTable(new KubeClient({ namespace }), log, (table) => sidecar.update(table));
}

export async function runGuardrails({ host, port, file, namespace }: GuardrailsOptions): Promise<void> {
  tuneHeap();
  const table = file && (await tableFromFiles(file));
  const log = createLogger('guardrails');
  const telemetry = await startTelemetry('guardrails');
  const sidecar = await startSidecar({ host, port, log, token: process.env.CORTEX_GUARDRAILS_TOKEN });
  onShutdown(async () => {
    await sidecar.close();
    await telemetry.shutdown();
  });
  if (table) sidecar.update(table);
  else await followCluster(sidecar, namespace, log);
  log.info({ host, port: sidecar.port }, 'listening');
}
