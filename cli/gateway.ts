// `cortex gateway`: one replica of the gateway in a cluster.
import { followCluster } from '../gateway/cluster/watch.ts';
import type { ClientConfig } from '../gateway/console/shapes.ts';
import { Gateway } from '../gateway/gateway.ts';
import { internalApp } from '../gateway/http/internal.ts';
import { publicApp } from '../gateway/http/public.ts';
import { readiness } from '../gateway/http/readiness.ts';
import { KubeClient } from '../kube/client.ts';
import { listen } from '../mcp/server/http/app.ts';
import { healthLogger } from '../mcp/client/log.ts';
import { GATEWAY } from '../routes/state.ts';
import { configsOf } from './clients/entry.ts';
import { tuneHeap } from './heap.ts';
import { startService } from './service.ts';
import { modelsFolder } from './state-folder.ts';
import { clusterStore } from './stores.ts';

export interface GatewayArguments {
  host: string;
  port: number;
  internalPort: number;
  guardrails: string;
  namespace?: string;
}

/** A server that does not answer must not keep a new replica from serving the others. */
const FIRST_TRY_MS = 5000;
/** The other replicas pass answers on to this one while it drains. */
const ANSWER_PATIENCE_MS = 60_000;

export async function runGateway({ host, port, internalPort, guardrails, namespace }: GatewayArguments): Promise<void> {
  tuneHeap();
  const { log, onShutdown } = await startService('gateway');
  const client = new KubeClient({ namespace });
  const { POD_IP: address } = process.env;
  const store = clusterStore(client, (error) => log.warn({ error: error.message }, 'the store has a fault'));
  const gateway = new Gateway({
    log,
    sidecar: guardrails,
    store,
    models: modelsFolder(),
    self: address ? { address, internalPort } : undefined,
  });
  const logHealth = healthLogger(log);
  gateway.onChange = (backend) => logHealth(backend, backend.name);

  const unready = readiness(gateway, FIRST_TRY_MS);
  const labels = [GATEWAY.service, client.namespace, 'svc', 'cluster.local'];
  const ownHosts = labels.map((_, at) => labels.slice(0, at + 1).join('.'));
  const clientConfigs = (needsToken: boolean): ClientConfig[] =>
    configsOf({ url: `${gateway.publicOrigin}/mcp`, token: needsToken ? 'YOUR_TOKEN' : undefined });
  const app = await publicApp(gateway, { unready, ownHosts, console: { clientConfigs } });
  const internal = internalApp(gateway, unready);
  await Promise.all([listen(app, { host, port }), listen(internal.app, { host, port: internalPort })]);
  log.info({ port, internalPort }, 'listening');

  onShutdown(async () => {
    await Promise.all([gateway.mcp.drain(ANSWER_PATIENCE_MS), internal.relay.drain(ANSWER_PATIENCE_MS)]);
    await Promise.all([gateway.close(), app.close(), internal.app.close()]);
  });
  await followCluster(client, gateway, log);
}
