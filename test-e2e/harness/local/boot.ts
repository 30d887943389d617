// Runs inside the namespaces: starts the cluster, then the command. Nothing needs stopping, as its exit ends them all.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { originOf } from '../../../net/addresses.ts';
import { diagnosis } from '../diagnosis.ts';
import { published, publishCluster } from '../environment.ts';
import { enforceNetworkPolicies } from '../policy/enforcer.ts';
import { announce, timed } from '../progress.ts';
import { runBesideCluster } from '../provider.ts';
import { installTraefik, TRAEFIK_NODE_PORT } from '../traefik.ts';
import { startControlPlane, type ControlPlane } from './control-plane.ts';
import { API_PORT, CONTROL_PORT, createNetwork, NODE_ADDRESS } from './network.ts';
import { startNode } from './node.ts';
import { startRuntime } from './runtime.ts';
import { createStorage } from './storage.ts';

function serveRestarts(plane: ControlPlane): void {
  createServer((request, response) => {
    text(request)
      .then((downForMs) => plane.restartApiServer({ downForMs: Number(downForMs) }))
      .then(
        () => response.end(),
        (error: Error) => response.writeHead(500).end(error.message),
      );
  }).listen(CONTROL_PORT, '127.0.0.1');
}

async function startCluster(state: string): Promise<void> {
  const logs = join(state, 'logs');
  await createNetwork();
  const [plane] = await Promise.all([
    startControlPlane({ logs, controllerManager: true, port: API_PORT }),
    startRuntime(state, logs),
  ]);
  const { kubeconfig } = plane;
  publishCluster({ provider: 'local', kubeconfig, ingress: originOf(NODE_ADDRESS, TRAEFIK_NODE_PORT) });
  serveRestarts(plane);
  enforceNetworkPolicies();
  await startNode(kubeconfig, logs);
  await Promise.all([createStorage(state), installTraefik()]);
}

process.on('uncaughtException', (error) => {
  announce('THE CLUSTER FAILED');
  console.error(error);
  void diagnosis().then((state) => {
    console.error(state);
    process.exit(1);
  });
});

// kubectl would otherwise leave a discovery cache in the home folder for every port that it has seen.
process.env.KUBECACHEDIR = '/run/kubectl';

await timed('starting the local node', () => startCluster(published('E2E_STATE')));
process.exit(await runBesideCluster(process.argv.slice(2)));
