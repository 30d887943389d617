import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installed, output, succeeds } from './command.ts';
import { overIpv6, publishCluster, publishImages } from './environment.ts';
import { BASES } from './images/bases.ts';
import { buildImages, type Builder } from './images/build.ts';
import { suiteRecipes } from './images/suite.ts';
import { timed } from './progress.ts';
import { runBesideCluster, type Provider } from './provider.ts';
import { installTraefik, TRAEFIK_NODE_PORT } from './traefik.ts';

const MONGODB_IMAGE = 'mongo:7.0.34';
const TRAEFIK_IMAGE = 'traefik:v3.7.1';

const docker: Builder = {
  has: async (tag) => succeeds('docker', 'image', 'inspect', tag),
  build: (tag, context, base) => output('docker', ['build', `--tag=${tag}`, `--build-arg=BASE_IMAGE=${base}`, context]),
};

const config = JSON.stringify({
  apiVersion: 'kind.x-k8s.io/v1alpha4',
  kind: 'Cluster',
  nodes: [
    { role: 'control-plane', extraPortMappings: [{ containerPort: TRAEFIK_NODE_PORT, listenAddress: '127.0.0.1' }] },
  ],
});

export const kind: Provider = {
  name: 'kind',
  leavesOut: 'the tests that need the local node, and the run over IPv6',

  obstacle() {
    const missing = ['kind', 'kubectl'].find((program) => !installed(program));
    if (missing) return `${missing} is not installed`;
    return succeeds('docker', 'info') ? undefined : 'no Docker engine answers';
  },

  async run(command, interrupted) {
    if (overIpv6()) return 0;
    const tags = await buildImages(suiteRecipes(BASES), docker, interrupted);
    const folder = await mkdtemp(join(tmpdir(), 'cortex-e2e-'));
    const [name, kubeconfig] = [`cortex-e2e-${process.pid}`, join(folder, 'kubeconfig')];
    const run = (args: string[], input?: string) =>
      output('kind', [...args, `--name=${name}`], { input, env: { KUBECONFIG: kubeconfig } });
    try {
      await timed('starting kind', () => run(['create', 'cluster', '--config=-', '--wait=3m'], config));
      await run(['load', 'docker-image', ...Object.values(tags)]);
      const address = await output('docker', ['port', `${name}-control-plane`, String(TRAEFIK_NODE_PORT)]);
      publishImages({ ...tags, mongodb: MONGODB_IMAGE, traefik: TRAEFIK_IMAGE });
      publishCluster({ provider: 'kind', kubeconfig, ingress: `http://${address.trim()}` });
      await installTraefik();
      return await runBesideCluster(command, interrupted);
    } finally {
      await run(['delete', 'cluster']);
      await rm(folder, { recursive: true });
    }
  },
};
